package gitops

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

func core(kind, namespace, name string) v1alpha1.ObjectReference {
	return v1alpha1.ObjectReference{Version: "v1", Kind: kind, Namespace: namespace, Name: name}
}

func manifestOf(ref v1alpha1.ObjectReference) *unstructured.Unstructured {
	manifest := &unstructured.Unstructured{}
	manifest.SetGroupVersionKind(ref.GroupVersionKind())
	manifest.SetNamespace(ref.Namespace)
	manifest.SetName(ref.Name)
	return manifest
}

func TestUnhashed(t *testing.T) {
	for ref, want := range map[v1alpha1.ObjectReference]string{
		core("ConfigMap", "shop", "app-5k8h7dd4f9"):                          "app",
		core("Secret", "shop", "app-tls-t94mb2k7c8"):                         "app-tls",
		core("ConfigMap", "shop", "app-production"):                          "app-production",
		core("Service", "shop", "app-5k8h7dd4f9"):                            "app-5k8h7dd4f9",
		{APIGroup: "example.com", Kind: "ConfigMap", Name: "app-5k8h7dd4f9"}: "app-5k8h7dd4f9",
	} {
		if got, generated := Unhashed(ref); got.Name != want || generated != (want != ref.Name) {
			t.Errorf("%s: got %s, %t", ref, got, generated)
		}
	}
}

func TestFindOwed(t *testing.T) {
	rendered := []*unstructured.Unstructured{
		manifestOf(core("ConfigMap", "", "twice")),
		manifestOf(core("ConfigMap", "shop", "twice")),
		manifestOf(core("ConfigMap", "", "app-t94mb2k7c8")),
		manifestOf(core("ConfigMap", "", "plain")),
		manifestOf(core("Namespace", "", "pay")),
	}
	manifests := NewManifests(rendered, "shop")
	for name, test := range map[string]struct {
		object    v1alpha1.ObjectReference
		operation v1alpha1.Operation
		want      *unstructured.Unstructured
	}{
		"the last counts":          {core("ConfigMap", "shop", "twice"), v1alpha1.OperationUpdate, rendered[1]},
		"another namespace":        {core("ConfigMap", "pay", "twice"), v1alpha1.OperationUpdate, nil},
		"cluster-scoped":           {core("Namespace", "", "pay"), v1alpha1.OperationDelete, rendered[4]},
		"the next hash":            {core("ConfigMap", "shop", "app-5k8h7dd4f9"), v1alpha1.OperationUpdate, rendered[2]},
		"a deletion does not move": {core("ConfigMap", "shop", "app-5k8h7dd4f9"), v1alpha1.OperationDelete, nil},
		"another generator":        {core("ConfigMap", "shop", "other-5k8h7dd4f9"), v1alpha1.OperationUpdate, nil},
		"a name with no hash":      {core("ConfigMap", "shop", "app"), v1alpha1.OperationUpdate, nil},
		"a manifest with no hash":  {core("ConfigMap", "shop", "plain-5k8h7dd4f9"), v1alpha1.OperationUpdate, nil},
	} {
		if got := manifests.FindOwed(test.object, test.operation); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
	if !manifests.IsOverridden(rendered[0]) || manifests.IsOverridden(rendered[1]) {
		t.Error("only the first of two manifests of an object is overridden")
	}
}

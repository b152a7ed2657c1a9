package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// Decode reads the objects in a YAML stream.
func Decode(manifests string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(manifests), 4096)
	for {
		object := &unstructured.Unstructured{}
		switch err := decoder.Decode(object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, err
		case len(object.Object) > 0:
			objects = append(objects, object)
		}
	}
}

// Apply applies manifests server-side, and fails the test if it cannot. Objects that name no namespace go into this one.
func (i *Identity) Apply(tb testing.TB, namespace, manifests string) {
	tb.Helper()
	Must(tb, i.ApplyYAML(tb.Context(), namespace, manifests))
}

// ApplyYAML is Apply outside a test.
func (i *Identity) ApplyYAML(ctx context.Context, namespace, manifests string) error {
	objects, err := Decode(manifests)
	if err != nil {
		return err
	}
	return i.ApplyObjects(ctx, namespace, objects...)
}

// ApplyObjects applies objects server-side, in order, and waits for each CRD to be served.
func (i *Identity) ApplyObjects(ctx context.Context, namespace string, objects ...*unstructured.Unstructured) error {
	var crds []*unstructured.Unstructured
	for _, object := range objects {
		object = object.DeepCopy()
		if object.GetKind() == "CustomResourceDefinition" {
			crds = append(crds, object)
		} else if err := i.served(ctx, crds); err != nil {
			return err
		} else {
			crds = nil
		}
		if err := i.apply(ctx, namespace, object); err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return i.served(ctx, crds)
}

func (i *Identity) apply(ctx context.Context, namespace string, object *unstructured.Unstructured) error {
	namespaced, err := i.Client.IsObjectNamespaced(object)
	if err != nil {
		return err
	}
	if namespaced && object.GetNamespace() == "" {
		object.SetNamespace(namespace)
	}
	return i.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("harness"), client.ForceOwnership)
}

// served waits until discovery has each served version of the CRDs.
func (i *Identity) served(ctx context.Context, crds []*unstructured.Unstructured) error {
	return Poll(ctx, func(context.Context) error {
		for _, crd := range crds {
			group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
			kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
			versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
			for _, version := range versions {
				if version := version.(map[string]any); version["served"] == true {
					if err := mapped(i.Client.RESTMapper(), group, kind, version["name"].(string)); err != nil {
						return err
					}
				}
			}
		}
		return nil
	})
}

func mapped(mapper meta.RESTMapper, group, kind, version string) error {
	_, err := mapper.RESTMapping(schema.GroupKind{Group: group, Kind: kind}, version)
	return err
}

// Namespace creates a namespace with a name of its own. A mode other than "" makes it managed.
func (e *Env) Namespace(tb testing.TB, mode string) string {
	tb.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	if mode != "" {
		namespace.Labels = map[string]string{v1alpha1.LabelMode: mode}
	}
	Must(tb, e.Client.Create(tb.Context(), namespace))
	// No Pod is admitted before this account exists.
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "default"}}
	Must(tb, client.IgnoreAlreadyExists(e.Client.Create(tb.Context(), account)))
	return namespace.Name
}

// ApplySecret creates or updates an opaque Secret.
func (i *Identity) ApplySecret(ctx context.Context, namespace, name string, data map[string]string) error {
	return i.Client.Apply(ctx, corev1ac.Secret(name, namespace).WithStringData(data), client.FieldOwner("harness"), client.ForceOwnership)
}

package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/policies"
)

const crdKind = "CustomResourceDefinition"

// definition is a CRD in both of the forms that are needed.
type definition struct {
	*apiextensionsv1.CustomResourceDefinition

	object *unstructured.Unstructured
}

// change is one update or deletion of a CRD.
type change struct {
	uid    types.UID
	time   time.Time
	writer v1alpha1.Person
	dryRun bool
	// byFlux is set for a write under kustomize-controller's field manager, or Flux Operator's.
	byFlux bool
	// next is nil for a deletion.
	live, next *definition
}

func changeOf(request *admissionv1.AdmissionRequest) (*change, error) {
	if request.Kind.Kind != crdKind || request.Operation != admissionv1.Update && request.Operation != admissionv1.Delete {
		return nil, errors.New("the review is not of an update or a deletion of a CRD")
	}
	user := request.UserInfo
	c := &change{
		uid: request.UID, time: time.Now(), dryRun: request.DryRun != nil && *request.DryRun,
		writer: v1alpha1.Person{Name: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string][]string{}},
	}
	for key, values := range user.Extra {
		c.writer.Extra[key] = values
	}
	var options struct{ FieldManager string }
	_ = json.Unmarshal(request.Options.Raw, &options) // A deletion names none.
	c.byFlux = options.FieldManager == gitops.KustomizeManager || options.FieldManager == gitops.OperatorManager
	var err error
	if c.live, err = define(request.OldObject.Raw); err == nil && request.Operation == admissionv1.Update {
		c.next, err = define(request.Object.Raw)
	}
	return c, err
}

func define(raw []byte) (*definition, error) {
	d := &definition{&apiextensionsv1.CustomResourceDefinition{}, &unstructured.Unstructured{}}
	if err := errors.Join(json.Unmarshal(raw, d.CustomResourceDefinition), d.object.UnmarshalJSON(raw)); err != nil {
		return nil, fmt.Errorf("reading the review's CRD: %w", err)
	}
	return d, nil
}

func (c *change) reference() v1alpha1.ObjectReference {
	return v1alpha1.ObjectReference{APIGroup: apiextensionsv1.GroupName, Version: "v1", Kind: crdKind, Name: c.live.Name}
}

func (c *change) operation() v1alpha1.Operation {
	if c.next == nil {
		return v1alpha1.OperationDelete
	}
	return v1alpha1.OperationUpdate
}

// harmless is true for what must never wait for a check: metadata, a renewed
// CA, and whatever lets a deletion that has begun come to its end.
func (c *change) harmless() bool {
	return c.live.DeletionTimestamp != nil || c.next != nil && equality.Semantic.DeepEqual(withoutCA(c.live.Spec), withoutCA(c.next.Spec))
}

func withoutCA(spec apiextensionsv1.CustomResourceDefinitionSpec) apiextensionsv1.CustomResourceDefinitionSpec {
	spec.Conversion = spec.Conversion.DeepCopy()
	if c := spec.Conversion; c != nil && c.Webhook != nil && c.Webhook.ClientConfig != nil {
		c.Webhook.ClientConfig.CABundle = nil
	}
	return spec
}

// reason is the emergency annotation, if the write adds or changes it.
func (c *change) reason() string {
	if c.next == nil || c.next.Annotations[v1alpha1.AnnotationEmergency] == c.live.Annotations[v1alpha1.AnnotationEmergency] {
		return ""
	}
	return strings.TrimSpace(c.next.Annotations[v1alpha1.AnnotationEmergency])
}

// sync is the change as a sync of one manifest. The CRD is whole already, so it
// replaces the live one, and what tells Argo CD or Helm how to apply it is moot.
func (c *change) sync() compat.Request {
	request := compat.Request{NoDryRun: true, Apply: policies.Apply{Replace: true}}
	if c.next == nil {
		request.Pruned = []policies.Reference{{Group: apiextensionsv1.GroupName, Kind: crdKind, Name: c.live.Name}}
		return request
	}
	annotations := maps.Clone(c.next.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return key == v1alpha1.AnnotationEmergency || key == corev1.LastAppliedConfigAnnotation ||
			strings.HasPrefix(key, "argocd.argoproj.io/") || strings.HasPrefix(key, "helm.sh/hook")
	})
	manifest := c.next.stub(annotations)
	manifest.SetLabels(c.next.Labels)
	manifest.Object["spec"] = c.next.object.Object["spec"]
	request.Manifests = []compat.Manifest{{Object: manifest}}
	return request
}

// stub is a manifest with the CRD's name, some annotations, and no more.
func (d *definition) stub(annotations map[string]string) *unstructured.Unstructured {
	manifest := &unstructured.Unstructured{}
	manifest.SetGroupVersionKind(d.object.GroupVersionKind())
	manifest.SetName(d.Name)
	manifest.SetAnnotations(annotations)
	return manifest
}

// Package decide judges a person's write to something managed. It does no I/O:
// the caller brings the emergencies, and acts on the verdict.
package decide

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

// Write is one request to change an object.
type Write struct {
	Time        time.Time
	Person      v1alpha1.Person
	Object      v1alpha1.ObjectReference
	Operation   v1alpha1.Operation
	Subresource string
	// Before is nil for a creation, and After for a deletion.
	Before, After map[string]any
	// Orphaning marks a deletion that leaves the object's dependants.
	Orphaning bool
	// FieldManager names the tool that sent it.
	FieldManager string
	// ViaArgoCD marks a write to an Application that Argo CD's server makes for someone.
	ViaArgoCD bool
	// Length is that of an emergency which it opens.
	Length time.Duration
	// WasOpened tells whether an emergency of some name has ever been opened. It keeps a denial from suggesting its reason.
	WasOpened func(name string) bool
}

// Current is the object as it stands, or as it would if it is new.
func (w *Write) Current() *unstructured.Unstructured {
	if w.Before == nil {
		return &unstructured.Unstructured{Object: w.After}
	}
	return &unstructured.Unstructured{Object: w.Before}
}

// Change is the record of the write, made under an emergency.
func (w *Write) Change(fields []v1alpha1.FieldChange, under *v1alpha1.Emergency) v1alpha1.EmergencyChangeSpec {
	current := w.Current()
	return v1alpha1.EmergencyChangeSpec{
		Person:          w.Person,
		Reason:          under.Spec.Reason,
		Emergency:       under.Name,
		Time:            metav1.NewMicroTime(w.Time.Truncate(time.Microsecond)),
		Object:          w.Object,
		Operation:       w.Operation,
		Subresource:     w.Subresource,
		UID:             current.GetUID(),
		ResourceVersion: current.GetResourceVersion(),
		Application:     gitops.MarkedBy(w.Object, current.GetLabels(), current.GetAnnotations()),
		NotOwed:         w.notOwed(fields),
		Fields:          fields,
		Generation:      current.GetGeneration(),
		Orphaning:       w.Orphaning,
	}
}

func (w *Write) is(group, kind string) bool {
	return w.Object.GroupVersionKind().GroupKind() == schema.GroupKind{Group: group, Kind: kind}
}

func (w *Write) application() *v1alpha1.ApplicationReference {
	return gitops.TrackedBy(w.Object, w.Current().GetAnnotations())
}

// owner is the object's controller, unless Argo CD deploys the object itself.
func (w *Write) owner() (owner v1alpha1.ObjectReference, found bool) {
	controller := metav1.GetControllerOfNoCopy(w.Current())
	if controller == nil || w.application() != nil {
		return owner, false
	}
	group := schema.FromAPIVersionAndKind(controller.APIVersion, controller.Kind).Group
	return v1alpha1.ObjectReference{APIGroup: group, Kind: controller.Kind, Name: controller.Name}, true
}

// helmRelease names the release whose history the object is, if it is one.
func (w *Write) helmRelease() string {
	stored := w.is("", "Secret") && w.Current().Object["type"] == "helm.sh/release.v1" ||
		w.is("", "ConfigMap") && helmName.MatchString(w.Object.Name)
	if !stored {
		return ""
	}
	release, _ := Metadata(w.Current().Object, "labels", "name")
	return release
}

// Metadata returns one of an object's labels or annotations.
func Metadata(object map[string]any, field, key string) (value string, found bool) {
	value, found, _ = unstructured.NestedString(object, "metadata", field, key)
	return value, found
}

// IsNamespace tells whether the object is a Namespace.
func IsNamespace(object v1alpha1.ObjectReference) bool {
	return object.APIGroup == "" && object.Kind == "Namespace"
}

// Home is the namespace of the emergencies for an object. own is glassgate's.
func Home(object v1alpha1.ObjectReference, own string) string {
	switch {
	case object.Namespace != "":
		return object.Namespace
	case IsNamespace(object):
		return object.Name
	}
	return own
}

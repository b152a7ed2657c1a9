package gitops

import (
	"cmp"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// kustomizeHash ends the name of a ConfigMap or Secret that Kustomize generates. It changes with the content.
var kustomizeHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// Unhashed returns a generated ConfigMap or Secret without the hash in its
// name: settings-5k8h7dd4f9 becomes settings. Any other object comes back as it is, with false.
func Unhashed(ref v1alpha1.ObjectReference) (v1alpha1.ObjectReference, bool) {
	generated := ref.APIGroup == "" && (ref.Kind == "ConfigMap" || ref.Kind == "Secret")
	if !generated || !kustomizeHash.MatchString(ref.Name) {
		return ref, false
	}
	ref.Name = kustomizeHash.ReplaceAllString(ref.Name, "")
	return ref, true
}

// Manifests finds an object among those that an Application renders. Of several
// manifests of one object the last counts, which is how a later source overrides an earlier one.
type Manifests struct {
	namespace  string
	byObject   map[v1alpha1.ObjectReference]*unstructured.Unstructured
	byUnhashed map[v1alpha1.ObjectReference]*unstructured.Unstructured
}

// NewManifests indexes manifests. The namespace is for those that name none.
func NewManifests(manifests []*unstructured.Unstructured, namespace string) Manifests {
	m := Manifests{
		namespace:  namespace,
		byObject:   map[v1alpha1.ObjectReference]*unstructured.Unstructured{},
		byUnhashed: map[v1alpha1.ObjectReference]*unstructured.Unstructured{},
	}
	for _, manifest := range manifests {
		ref := m.Reference(manifest)
		m.byObject[ref] = manifest
		if unhashed, generated := Unhashed(ref); generated {
			m.byUnhashed[unhashed] = manifest
		}
		// A manifest does not tell whether its kind has namespaces, but whoever asks for it knows.
		ref.Namespace = ""
		m.byObject[ref] = manifest
	}
	return m
}

// Reference names the object of a manifest, with no version, as if its kind had namespaces.
func (m Manifests) Reference(manifest *unstructured.Unstructured) v1alpha1.ObjectReference {
	return v1alpha1.ObjectReference{
		APIGroup: manifest.GroupVersionKind().Group, Kind: manifest.GetKind(),
		Namespace: cmp.Or(manifest.GetNamespace(), m.namespace), Name: manifest.GetName(),
	}
}

// Find returns the manifest of an object, at any API version, or nil.
func (m Manifests) Find(object v1alpha1.ObjectReference) *unstructured.Unstructured {
	return m.byObject[unversioned(object)]
}

// FindOwed returns the manifest that a debt is judged against, or nil. Writing
// an update back to a generator changes the hash in the object's name, so an
// update follows the object to its next hash. A creation or a deletion is about one name.
func (m Manifests) FindOwed(object v1alpha1.ObjectReference, operation v1alpha1.Operation) *unstructured.Unstructured {
	manifest := m.Find(object)
	unhashed, generated := Unhashed(unversioned(object))
	if manifest == nil && generated && operation == v1alpha1.OperationUpdate {
		return m.byUnhashed[unhashed]
	}
	return manifest
}

// IsOverridden tells whether a later manifest of the same object takes this one's place.
func (m Manifests) IsOverridden(manifest *unstructured.Unstructured) bool {
	return manifest.GetName() != "" && m.Find(m.Reference(manifest)) != manifest
}

func unversioned(ref v1alpha1.ObjectReference) v1alpha1.ObjectReference {
	ref.Version = ""
	return ref
}

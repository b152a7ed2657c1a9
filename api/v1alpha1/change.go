package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Operation is what happened to an object or to a field.
// +kubebuilder:validation:Enum=Create;Update;Delete
type Operation string

// The operations.
const (
	OperationCreate Operation = "Create"
	OperationUpdate Operation = "Update"
	OperationDelete Operation = "Delete"
)

// FieldChange is one field's old and new value.
type FieldChange struct {
	// Path locates the field, with list items named by their key:
	// spec.template.spec.containers[name=app].image.
	Path string `json:"path"`
	// Operation tells whether the field was added, changed or removed.
	Operation Operation `json:"operation"`
	// Old is the value before. It is absent for an added field.
	// +optional
	Old *apiextensionsv1.JSON `json:"old,omitempty"`
	// New is the value after. It is absent for a removed field.
	// +optional
	New *apiextensionsv1.JSON `json:"new,omitempty"`
	// OldDigest stands in for an old value that is too large to keep.
	// +optional
	OldDigest string `json:"oldDigest,omitempty"`
	// NewDigest stands in for a new value that is too large to keep.
	// +optional
	NewDigest string `json:"newDigest,omitempty"`
	// Redacted marks a Secret's key. Its values are never kept, and its digests are keyed.
	// +optional
	Redacted bool `json:"redacted,omitempty"`
	// Index is the position of an added or removed list item.
	// +optional
	Index *int32 `json:"index,omitempty"`
}

// EmergencyChangeSpec is one write, as admission saw it.
type EmergencyChangeSpec struct {
	// Person made the write.
	Person Person `json:"person"`
	// Reason is the reason of the emergency.
	Reason string `json:"reason"`
	// Emergency is the name of the emergency. It is in the object's namespace,
	// or in glassgate's own for a cluster-scoped object.
	// +optional
	Emergency string `json:"emergency,omitempty"`
	// Time is when the write was admitted.
	Time metav1.MicroTime `json:"time"`
	// Object is what was written. For a subresource it is the parent.
	Object ObjectReference `json:"object"`
	// Operation is what was done to the object.
	Operation Operation `json:"operation"`
	// Subresource is the subresource that was written to, if any.
	// +optional
	Subresource string `json:"subresource,omitempty"`
	// UID is the object's UID, where it had one.
	// +optional
	UID types.UID `json:"uid,omitempty"`
	// ResourceVersion is the object's resourceVersion before the write.
	// +optional
	ResourceVersion string `json:"resourceVersion,omitempty"`
	// Application is the Argo CD Application that the object said it belongs to.
	// +optional
	Application *ApplicationReference `json:"application,omitempty"`
	// NotOwed, if set, says why Git need not learn of this change.
	// +optional
	NotOwed string `json:"notOwed,omitempty"`
	// Fields are the fields that the write changed. A creation adds all of the
	// object's fields, and a deletion removes them.
	// +optional
	// +listType=atomic
	Fields []FieldChange `json:"fields,omitempty"`

	// Baselines are what Git declared, where the object showed that this need not
	// be the old value. For any other field the old value is taken for Git's.
	// +optional
	// +listType=atomic
	Baselines []Baseline `json:"baselines,omitempty"`

	// Generation is the object's generation before the write, where it has one.
	// +optional
	Generation int64 `json:"generation,omitempty"`

	// Orphaning marks a deletion that left the object's dependants, as --cascade=orphan does.
	// +optional
	Orphaning bool `json:"orphaning,omitempty"`

	// FirstName is the name under which a generated object's debt was opened, if its hash has changed since.
	// +optional
	FirstName string `json:"firstName,omitempty"`
}

// EmergencyChange is the record of one write made in an emergency. It is
// cluster-scoped so that it outlives the namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Person",type=string,JSONPath=`.spec.person.name`
// +kubebuilder:printcolumn:name="Operation",type=string,JSONPath=`.spec.operation`
// +kubebuilder:printcolumn:name="Namespace",type=string,JSONPath=`.spec.object.namespace`
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.object.kind`
// +kubebuilder:printcolumn:name="Object",type=string,JSONPath=`.spec.object.name`
// +kubebuilder:printcolumn:name="Settled",type=string,JSONPath=`.metadata.labels.glassgate\.dev/settled`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.spec.time`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
type EmergencyChange struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="the record of a change cannot be altered"
	Spec EmergencyChangeSpec `json:"spec"`
	// +optional
	Status EmergencyChangeStatus `json:"status,omitzero"`
}

// EmergencyChangeList is a list of changes.
//
// +kubebuilder:object:root=true
type EmergencyChangeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []EmergencyChange `json:"items"`
}

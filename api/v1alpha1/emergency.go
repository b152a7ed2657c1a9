package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// EmergencyDuration is how long an emergency lasts, unless it is closed.
	EmergencyDuration = time.Hour
	// MaxReasonLength is the most characters that a reason may have.
	MaxReasonLength = 1024
)

// EmergencySpec says who may change what, why, and for how long.
type EmergencySpec struct {
	// Person is the only one whom the emergency permits anything.
	Person Person `json:"person"`
	// Reason is why, in the person's words.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason"`
	// Object is what may be changed. A Namespace stands for all that is in it.
	Object ObjectReference `json:"object"`
	// Start is when the emergency was opened.
	Start metav1.Time `json:"start"`
	// End is when it stops permitting anything. Closing an emergency moves End to now.
	End metav1.Time `json:"end"`
}

// Emergency is a lease: one person's permission to change one object, or one
// namespace, for a limited time.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=glassgate
// +kubebuilder:printcolumn:name="Person",type=string,JSONPath=`.spec.person.name`
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.object.kind`
// +kubebuilder:printcolumn:name="Object",type=string,JSONPath=`.spec.object.name`
// +kubebuilder:printcolumn:name="Ends",type=string,JSONPath=`.spec.end`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
type Emergency struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec EmergencySpec `json:"spec"`
}

// EmergencyList is a list of emergencies.
//
// +kubebuilder:object:root=true
type EmergencyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Emergency `json:"items"`
}

package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// EmergencyDuration is how long an emergency lasts by default.
	EmergencyDuration = time.Hour
	// MaxEmergencyDuration is the most that any setting can make one last.
	MaxEmergencyDuration = 24 * time.Hour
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
	// Closed tells that the person ended it, and that it did not run out.
	// +optional
	Closed bool `json:"closed,omitempty"`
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

// NewEmergency returns the emergency that a person opens on an object at a time.
// The namespace is the one that it is to be stored in.
func NewEmergency(namespace string, person Person, object ObjectReference, reason string, at time.Time, length time.Duration) *Emergency {
	start := at.Truncate(time.Second)
	return &Emergency{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace,
			Name:      object.EmergencyName(reason),
			Labels:    map[string]string{LabelObject: object.ID()},
		},
		Spec: EmergencySpec{
			Person: person,
			Reason: reason,
			Object: object,
			Start:  metav1.NewTime(start),
			End:    metav1.NewTime(start.Add(length)),
		},
	}
}

// End is when the emergency stops permitting anything. People write its times by
// their own clocks, so it never outlasts its length from when it was stored.
func (e *Emergency) End() time.Time {
	length := min(e.Spec.End.Sub(e.Spec.Start.Time), MaxEmergencyDuration)
	latest := e.CreationTimestamp.Add(length)
	if !e.CreationTimestamp.IsZero() && latest.Before(e.Spec.End.Time) {
		return latest
	}
	return e.Spec.End.Time
}

// IsOpen tells whether the emergency has not yet ended at a time.
func (e *Emergency) IsOpen(at time.Time) bool { return at.Before(e.End()) }

// Covers tells whether the emergency is about an object, at any API version, or about the namespace that it is in.
func (e *Emergency) Covers(object ObjectReference) bool {
	scope := e.Spec.Object
	scope.Version = object.Version
	wholeNamespace := scope.APIGroup == "" && scope.Kind == "Namespace"
	return scope == object || wholeNamespace && object.Namespace != "" && scope.Name == object.Namespace
}

// EmergencyList is a list of emergencies.
//
// +kubebuilder:object:root=true
type EmergencyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Emergency `json:"items"`
}

package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DebtPhase is how far a debt has come.
// +kubebuilder:validation:Enum=Open;Proposed;Settled
type DebtPhase string

// The phases.
const (
	DebtOpen     DebtPhase = "Open"
	DebtProposed DebtPhase = "Proposed"
	DebtSettled  DebtPhase = "Settled"
)

// Discard gives a debt up: Git will not learn of it, and it is no longer held.
type Discard struct {
	// By is the user name of the person who discards. It must be their own.
	// +kubebuilder:validation:MinLength=1
	By string `json:"by"`
	// Reason is why. For a Secret it says where the value went.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason"`
}

// DebtSpec names the object, and holds what people ask of its debt.
type DebtSpec struct {
	// Object is what the debt is about.
	Object ObjectReference `json:"object"`
	// Discard ends the debt without a write-back.
	// +optional
	Discard *Discard `json:"discard,omitempty"`
}

// OwedField is one field of a debt. Its old value is the one before the
// emergency, and its new value is the live one.
type OwedField struct {
	FieldChange `json:",inline"`

	// Git is the field's value in the rendered manifests, where that is known.
	// +optional
	Git *apiextensionsv1.JSON `json:"git,omitempty"`
}

// DebtStatus is what is owed, and until when.
type DebtStatus struct {
	// Phase is how far the debt has come.
	// +optional
	Phase DebtPhase `json:"phase,omitempty"`
	// Operation is what the changes together did to the object.
	// +optional
	Operation Operation `json:"operation,omitempty"`
	// Fields are the fields that are owed.
	// +optional
	// +listType=atomic
	Fields []OwedField `json:"fields,omitempty"`
	// Application is the Argo CD Application that deploys the object.
	// +optional
	Application *ApplicationReference `json:"application,omitempty"`
	// Deadline is when the debt becomes overdue.
	// +optional
	Deadline *metav1.Time `json:"deadline,omitempty"`
	// PullRequest is the address of the pull request that would pay the debt.
	// +optional
	PullRequest string `json:"pullRequest,omitempty"`
	// Hold adds up the holds of the debt's changes.
	// +optional
	Hold *Hold `json:"hold,omitempty"`
	// Settlement says how the debt ended.
	// +optional
	Settlement *Settlement `json:"settlement,omitempty"`
	// Conditions say why the debt is where it is.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Debt is what is live on one object because of emergencies, and not yet in Git.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=glassgate
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.object.kind`
// +kubebuilder:printcolumn:name="Object",type=string,JSONPath=`.spec.object.name`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Deadline",type=string,JSONPath=`.status.deadline`
type Debt struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec DebtSpec `json:"spec"`
	// +optional
	Status DebtStatus `json:"status,omitzero"`
}

// DebtList is a list of debts.
//
// +kubebuilder:object:root=true
type DebtList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Debt `json:"items"`
}

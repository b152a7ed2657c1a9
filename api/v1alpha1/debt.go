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

// The types of a debt's conditions.
const (
	// ConditionOverdue is true once an unsettled debt is past its deadline.
	ConditionOverdue = "Overdue"
	// ConditionLost is true while something that is owed is no longer live.
	ConditionLost = "Lost"
	// ConditionInGit tells what Git has of the debt, or why that is not known.
	ConditionInGit = "InGit"
	// ConditionStalled is true when no pull request can be written.
	ConditionStalled = "Stalled"
	// ConditionResumed tells, once the hold has let go of a debt or of a field
	// that it had kept from landing, whether the Application has got over the hold.
	ConditionResumed = "Resumed"
)

// Discard gives a debt up: Git will not learn of it, and it is no longer held.
// It covers the changes that the debt showed. A later one starts a new debt.
type Discard struct {
	// By is the user name of the person who discards. It must be their own.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	By string `json:"by"`
	// Reason is why. For a Secret it says where the value went.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason"`
}

// Deferral moves a debt's deadline.
type Deferral struct {
	// By is the user name of the person who defers. It must be their own.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	By string `json:"by"`
	// Reason is why the fix has to stay out of Git for longer.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason"`
	// Until is the new deadline.
	Until metav1.Time `json:"until"`
}

// AcceptedDeferral is a deferral that has taken effect.
type AcceptedDeferral struct {
	Deferral `json:",inline"`

	// Time is when the controller accepted it.
	Time metav1.Time `json:"time"`
	// From is the deadline that it replaced.
	From metav1.Time `json:"from"`
}

// DebtSpec names the object, and holds what people ask of its debt.
type DebtSpec struct {
	// Object is what the debt is about.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a debt cannot be moved to another object"
	Object ObjectReference `json:"object"`
	// Discard ends the debt without a write-back.
	// +optional
	Discard *Discard `json:"discard,omitempty"`
	// WriteBackRequested asks for the pull request now, without waiting for
	// the emergency to end. It is the time of the request.
	// +optional
	WriteBackRequested *metav1.Time `json:"writeBackRequested,omitempty"`
	// Deferral is the latest request to move the deadline.
	// +optional
	Deferral *Deferral `json:"deferral,omitempty"`
}

// OwedField is one field of a debt. Its old value is the one before the
// emergency, and its new value is the live one.
type OwedField struct {
	FieldChange `json:",inline"`

	// Git is the field's value in the rendered manifests, where that is known.
	// +optional
	Git *apiextensionsv1.JSON `json:"git,omitempty"`

	// Baseline is what Git declared for the field, if that need not be the old value.
	// +optional
	Baseline *Baseline `json:"baseline,omitempty"`

	// Steps are the values that people gave the field before the new one, newest first.
	// +optional
	// +listType=atomic
	Steps *[]Value `json:"steps,omitempty"` // A pointer keeps the struct comparable.
}

// DebtStatus is what is owed, and until when.
type DebtStatus struct {
	// Phase is how far the debt has come.
	// +optional
	Phase DebtPhase `json:"phase,omitempty"`
	// Operation is what the changes together did to the object.
	// +optional
	Operation Operation `json:"operation,omitempty"`
	// Orphaning marks a deletion that left the object's dependants. It is owed only until Git's version differs.
	// +optional
	Orphaning bool `json:"orphaning,omitempty"`

	// CurrentName is the name that a generated object has now, if its hash has changed.
	// +optional
	CurrentName string `json:"currentName,omitempty"`

	// Observed is a digest of the live object that this status accounts for. It is
	// empty if the controller cannot read the object.
	// +optional
	Observed string `json:"observed,omitempty"`

	// Fields are the fields that are owed: all of the object's, if it was
	// created or deleted. A settled debt keeps those that were owed last.
	// +optional
	// +listType=atomic
	Fields []OwedField `json:"fields,omitempty"`
	// Reasons are the reasons given for the changes, oldest first.
	// +optional
	// +listType=atomic
	Reasons []string `json:"reasons,omitempty"`
	// People are the user names of those who made the changes.
	// +optional
	// +listType=atomic
	People []string `json:"people,omitempty"`
	// Emergencies are the names of the emergencies that permitted the changes.
	// +optional
	// +listType=atomic
	Emergencies []string `json:"emergencies,omitempty"`
	// Since is the time of the first change.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`
	// LastChange is the time of the latest change.
	// +optional
	LastChange *metav1.MicroTime `json:"lastChange,omitempty"`
	// Application is the Argo CD Application that deploys the object.
	// +optional
	Application *ApplicationReference `json:"application,omitempty"`
	// Deadline is when the debt becomes overdue.
	// +optional
	Deadline *metav1.Time `json:"deadline,omitempty"`
	// LatestDeadline is as far as deferrals can move it.
	// +optional
	LatestDeadline *metav1.Time `json:"latestDeadline,omitempty"`
	// Deferrals are those that have moved it, oldest first.
	// +optional
	// +listType=atomic
	Deferrals []AcceptedDeferral `json:"deferrals,omitempty"`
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
// +kubebuilder:printcolumn:name="Overdue",type=string,JSONPath=`.status.conditions[?(@.type=="Overdue")].status`
// +kubebuilder:printcolumn:name="Lost",type=string,JSONPath=`.status.conditions[?(@.type=="Lost")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.status.since`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.reasons[0]`
// +kubebuilder:printcolumn:name="Person",type=string,priority=1,JSONPath=`.status.people[0]`
// +kubebuilder:printcolumn:name="Deadline",type=string,priority=1,JSONPath=`.status.deadline`
// +kubebuilder:printcolumn:name="Application",type=string,priority=1,JSONPath=`.status.application.name`
// +kubebuilder:printcolumn:name="Pull request",type=string,priority=1,JSONPath=`.status.pullRequest`
// +kubebuilder:printcolumn:name="Resolution",type=string,priority=1,JSONPath=`.status.settlement.resolution`
type Debt struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec DebtSpec `json:"spec"`
	// +optional
	Status DebtStatus `json:"status,omitzero"`
}

// CurrentObject is the debt's object, under the name that it has now.
func (d *Debt) CurrentObject() ObjectReference {
	object := d.Spec.Object
	if d.Status.CurrentName != "" {
		object.Name = d.Status.CurrentName
	}
	return object
}

// DebtList is a list of debts.
//
// +kubebuilder:object:root=true
type DebtList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Debt `json:"items"`
}

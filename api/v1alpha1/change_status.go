package v1alpha1

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AnnotationStatus holds a change's outcome, settlement and terms as JSON, because a
// restore from backup drops the status.
const AnnotationStatus = "glassgate.dev/status"

// Outcome tells whether an admitted write reached storage.
// +kubebuilder:validation:Enum=Stored;NotStored;Unknown
type Outcome string

// The outcomes.
const (
	OutcomeStored    Outcome = "Stored"
	OutcomeNotStored Outcome = "NotStored"
	OutcomeUnknown   Outcome = "Unknown"
)

// Resolution is how a change or a debt ended.
type Resolution string

// The resolutions.
const (
	ResolutionWrittenBack Resolution = "WrittenBack"
	ResolutionSuperseded  Resolution = "Superseded"
	ResolutionReverted    Resolution = "Reverted"
	ResolutionDiscarded   Resolution = "Discarded"
	ResolutionNeverStored Resolution = "NeverStored"
	ResolutionNotOwed     Resolution = "NotOwed"
)

// Settlement says how, when and by whom a change or a debt was ended.
type Settlement struct {
	// Resolution is how it ended.
	Resolution Resolution `json:"resolution"`
	// Time is when.
	Time metav1.Time `json:"time"`
	// By is the person who reverted or discarded it.
	// +optional
	By string `json:"by,omitempty"`
	// Commit is the Git revision that settled it.
	// +optional
	Commit string `json:"commit,omitempty"`
	// Note is the reason given for a discard, or glassgate's own explanation.
	// +optional
	Note string `json:"note,omitempty"`
}

// PartSettlement says how some fields of a change were ended.
type PartSettlement struct {
	Settlement `json:",inline"`

	// Paths are the paths of the fields.
	// +listType=atomic
	Paths []string `json:"paths"`
}

// Hold counts the times that a GitOps controller was kept from undoing a change.
type Hold struct {
	// Count is how many of its writes were held.
	Count int64 `json:"count"`
	// LastTime is when the latest was.
	LastTime metav1.Time `json:"lastTime"`
}

// Terms are what a change remembers of its Debt, which does not last as long.
// All but the deferrals are filled in as the change is settled.
type Terms struct {
	// Application deployed the object.
	// +optional
	Application *ApplicationReference `json:"application,omitempty"`
	// PullRequest is the address of the pull request that the debt had.
	// +optional
	PullRequest string `json:"pullRequest,omitempty"`
	// Deadline is when the debt was due, after its deferrals.
	// +optional
	Deadline *metav1.Time `json:"deadline,omitempty"`
	// Deferrals are those that moved the deadline, oldest first.
	// +optional
	// +listType=atomic
	Deferrals []AcceptedDeferral `json:"deferrals,omitempty"`
}

// EmergencyChangeStatus is what became of a change.
type EmergencyChangeStatus struct {
	// Outcome is empty while the write is only an attempt.
	// +optional
	Outcome Outcome `json:"outcome,omitempty"`
	// Released lists the paths of the fields that are no longer owed or held,
	// while others of this change still are.
	// +optional
	// +listType=set
	Released []string `json:"released,omitempty"`
	// Parts say how the released fields were ended.
	// +optional
	// +listType=atomic
	Parts []PartSettlement `json:"parts,omitempty"`
	// Missed tells that the object was seen without the write, once that should have been stored.
	// +optional
	Missed bool `json:"missed,omitempty"`

	// Baselines are those that the controller has learnt from Git.
	// +optional
	// +listType=atomic
	Baselines []Baseline `json:"baselines,omitempty"`

	// Seen is written by the webhook.
	// +optional
	Seen Sighting `json:"seen,omitzero"`

	// Hold is written by the webhook.
	// +optional
	Hold *Hold `json:"hold,omitempty"`
	// Settlement is set once nothing of the change is owed.
	// +optional
	Settlement *Settlement `json:"settlement,omitempty"`
	// Terms are set once the change is deferred or settled.
	// +optional
	Terms *Terms `json:"terms,omitempty"`
}

// SavedStatus is what a change's metadata remembers of its status: the outcome,
// the settlement and the terms. Where only LabelSettled is left, the settlement has the
// time at which the record was created.
func SavedStatus(change metav1.Object) EmergencyChangeStatus {
	var status EmergencyChangeStatus
	if json.Unmarshal([]byte(change.GetAnnotations()[AnnotationStatus]), &status) != nil {
		status = EmergencyChangeStatus{}
	}
	if resolution := change.GetLabels()[LabelSettled]; resolution != "" && status.Settlement == nil {
		status.Settlement = &Settlement{Resolution: Resolution(resolution), Time: change.GetCreationTimestamp()}
	}
	return status
}

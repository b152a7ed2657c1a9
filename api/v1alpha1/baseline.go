package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Value is a value of a field. With neither of its parts, the field is absent.
type Value struct {
	// JSON is the value itself.
	// +optional
	JSON *apiextensionsv1.JSON `json:"value,omitempty"`

	// Digest stands in for a value that is too large to keep. That of a Secret's value is keyed.
	// +optional
	Digest string `json:"digest,omitempty"`
}

// BaselineSource is how a baseline became known.
type BaselineSource string

// The sources of a baseline.
const (
	// BaselineUnknown means that the live value was not Git's, and that nothing has shown Git's yet.
	BaselineUnknown BaselineSource = "Unknown"
	// BaselineLive means that the live object showed no sign of drift.
	BaselineLive BaselineSource = "Live"
	// BaselineLastApplied is the annotation of client-side apply.
	BaselineLastApplied BaselineSource = "LastApplied"
	// BaselineFirstSync is the engine's first write after the change.
	BaselineFirstSync BaselineSource = "FirstSync"
	// BaselineRendered is the revision that was synced at the time of the change.
	BaselineRendered BaselineSource = "Rendered"
	// BaselineCaughtUp is a value that a person wrote, and that Git has taken since.
	BaselineCaughtUp BaselineSource = "CaughtUp"
)

// Baseline is what Git declared for a field when an emergency first changed it.
// While Git still declares that, a sync may not undo the change.
type Baseline struct {
	// Path locates the field, or the outermost thing around it that Git lacked.
	Path string `json:"path"`

	// Source is how it became known: Live, LastApplied, FirstSync, Rendered or CaughtUp. With Unknown there is no value.
	Source BaselineSource `json:"source"`

	Value `json:",inline"`

	// Drifted tells that the old live value did not come from Git. Otherwise it
	// is what the API server and its webhooks made of Git's value.
	// +optional
	Drifted bool `json:"drifted,omitempty"`

	// Unknown are the paths inside the value at which Git's is not known.
	// +optional
	// +listType=atomic
	Unknown []string `json:"unknown,omitempty"`
}

// LossCause is why a fix is no longer live.
type LossCause string

// The causes of a loss.
const (
	// LossGitChanged means that Git has a new value for the field.
	LossGitChanged LossCause = "GitChanged"
	// LossTied means that the fix did not go together with Git's new value for another field.
	LossTied LossCause = "Tied"
	// LossNotCarried means that the object was created anew, and that the fix's value was not at hand.
	LossNotCarried LossCause = "NotCarried"
	// LossUndone means that the field was found as it was before the fix.
	LossUndone LossCause = "Undone"
	// LossReplaced means that it was found with another value, which no sync wrote.
	LossReplaced LossCause = "Replaced"
	// LossHazard means that holding it could have made the engine delete or uninstall something.
	LossHazard LossCause = "Hazard"
)

// Loss is a field whose fix the webhook has seen go.
type Loss struct {
	// Path locates the field. It is empty for the creation or the deletion of the object.
	// +optional
	Path string `json:"path,omitempty"`

	// Cause is GitChanged, Tied, NotCarried, Undone, Replaced or Hazard.
	Cause LossCause `json:"cause"`

	// Detail says, for Tied, which rule the mixture would have broken, and for Hazard what the danger was.
	// +optional
	Detail string `json:"detail,omitempty"`
}

// Sighting is what an engine's writes have shown the webhook of a change. The
// webhook sees every kind, and goes on while the controller is down.
type Sighting struct {
	// Live tells that the change has been seen in the live object.
	// +optional
	Live bool `json:"live,omitempty"`

	// Baselines are those that the engine's writes have shown.
	// +optional
	// +listType=atomic
	Baselines []Baseline `json:"baselines,omitempty"`

	// CaughtUp is when a write last showed that Git has taken one of the values.
	// +optional
	CaughtUp *metav1.MicroTime `json:"caughtUp,omitempty"`

	// Losses are the fields whose fix was not live after the latest write.
	// +optional
	// +listType=atomic
	Losses []Loss `json:"losses,omitempty"`

	// DeletedBy is the engine that has deleted the object, until it creates it again.
	// +optional
	DeletedBy string `json:"deletedBy,omitempty"`

	// Deleted is the object as it was then. A Secret, or a large object, is not kept.
	// +optional
	Deleted *apiextensionsv1.JSON `json:"deleted,omitempty"`

	// CurrentName is the name that the object has now, if it is generated and its hash has changed.
	// +optional
	CurrentName string `json:"currentName,omitempty"`
}

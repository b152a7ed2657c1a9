package settle

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

// LiveTimeout bounds the reading of a live object, so that a broken conversion
// webhook or aggregated API takes up no worker.
const LiveTimeout = 5 * time.Second

// Live is an object as it is in the cluster.
type Live struct {
	// Object is nil if it does not exist, or was not read.
	Object map[string]any
	// Version is the API version that it was read at.
	Version string
	// Unreadable says why it was not read. Failure is set too if another try may do better.
	Unreadable string
	Failure    error
}

// Unstructured gives access to the metadata. It is empty if there is no object.
func (l Live) Unstructured() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: l.Object}
}

// standing tells an object that exists and is not on its way out.
func (l Live) standing() bool {
	return l.Object != nil && l.Unstructured().GetDeletionTimestamp() == nil
}

// The reasons of the InGit condition for which it is not known what Git has.
const (
	ReasonNoEngine      = "ArgoCDNotConfigured"
	ReasonNoApplication = "NoApplication"
	ReasonUnreachable   = "Unreachable"
	ReasonAsking        = "Asking"
	ReasonUnseen        = "NotSeen"
)

// ReasonResuming is that of the Resumed condition while the Application may still need a sync.
const ReasonResuming = "Waiting"

// Git is what Git has of one object, as its engine renders it.
type Git struct {
	gitops.Declaration

	// Unknown is the reason for which nothing is known, and Why says it in words.
	Unknown, Why string
	// Ref is the object's Application, where that is known.
	Ref *v1alpha1.ApplicationReference
	// Snapshot is nil if nothing is known.
	Snapshot *gitops.Snapshot
}

// absent tells that no Application is to be expected, as opposed to one that cannot be asked now.
func (g Git) absent() bool {
	return g.Unknown == ReasonNoEngine || g.Unknown == ReasonNoApplication
}

// WorkingCopies share the cache's specs, which nothing changes, and have their own status.
func WorkingCopies(stored []v1alpha1.EmergencyChange) []*v1alpha1.EmergencyChange {
	changes := make([]*v1alpha1.EmergencyChange, len(stored))
	for i, change := range stored {
		change.Status = *change.Status.DeepCopy()
		if IsAttempt(&change) {
			saved := v1alpha1.SavedStatus(&change)
			change.Status.Outcome, change.Status.Settlement = saved.Outcome, saved.Settlement
		}
		changes[i] = &change
	}
	sortChanges(changes)
	return changes
}

package hold

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/text"
)

const (
	// largestNoted is the size in bytes up to which a deleted object fits into a record's status.
	largestNoted = 200 << 10
	longestRule  = 300
)

// confirm tells, by the live object, which writes were stored. It returns the
// changes without those that were not, or not yet. The controller may be down,
// or may not read the kind.
func (d *decider) confirm(renamed bool) []*debt.Change {
	outcomes := map[*debt.Change]v1alpha1.Outcome{}
	for _, change := range d.open {
		if outcomes[change] = change.Status.Outcome; change.Status.Outcome == v1alpha1.OutcomeUnknown {
			change.Status.Outcome = ""
		}
	}
	var unshown []*debt.Change
	if !renamed {
		unshown = debt.Confirm(d.open, debt.Live{Object: d.Sealer.Seal(d.Live, d.secrets...), Version: d.Object.Version}, d.Time)
	}
	for _, change := range d.open {
		status, wasUnknown := &change.Status, outcomes[change] == v1alpha1.OutcomeUnknown
		if debt.IsStored(change) && outcomes[change] != v1alpha1.OutcomeStored && d.Live != nil {
			status.Seen.Live = true
		}
		if wasUnknown && d.Live != nil {
			status.Missed = status.Outcome == v1alpha1.OutcomeNotStored
		}
		if wasUnknown && !status.Missed && slices.Contains(unshown, change) {
			for _, f := range debt.Unreleased(change) {
				noteLoss(change, v1alpha1.Loss{Path: f.Path, Cause: v1alpha1.LossUndone})
			}
		}
		if debt.IsAttempt(change) {
			status.Outcome = v1alpha1.OutcomeUnknown
		}
	}
	return slices.DeleteFunc(slices.Clone(d.Changes), func(change *debt.Change) bool { return slices.Contains(unshown, change) })
}

// lose is for a fix that the write takes away. That is certain only once the write is final.
func (d *decider) lose(change *debt.Change, loss v1alpha1.Loss) {
	loss.Detail = text.Shorten(text.Line(loss.Detail), longestRule)
	d.Lost = append(d.Lost, Lost{Loss: loss, Change: change})
	if d.Final {
		noteLoss(change, loss)
	}
}

// noteLoss keeps the first cause that was seen.
func noteLoss(change *debt.Change, loss v1alpha1.Loss) {
	if _, known := debt.LossOf(change, loss.Path); !known {
		change.Status.Seen.Losses = append(change.Status.Seen.Losses, loss)
	}
}

// noteLive takes back a loss: the write that caused it was refused after all, or the fix is there again.
func (d *decider) noteLive(e *debt.Entry) {
	seen := &e.Latest().Status.Seen
	seen.Losses = slices.DeleteFunc(seen.Losses, func(loss v1alpha1.Loss) bool { return loss.Path != "" && field.Under(e.Path, loss.Path) })
}

// noteBaseline goes by the write as the engine sent it. The final one has the hold's own work in it.
func (d *decider) noteBaseline(e *debt.Entry, baseline v1alpha1.Baseline) {
	if seen := &e.Latest().Status.Seen; !d.Final && !d.IsRepeat {
		seen.Baselines = debt.Note(seen.Baselines, baseline)
	}
}

func (d *decider) noteCaughtUp(e *debt.Entry, owed v1alpha1.OwedField, git debt.Manifest) {
	d.NeedsHistory = d.NeedsHistory || debt.IsGuess(owed.Baseline)
	if !git.HasBaseline(owed) {
		d.noteInGit(e, git)
	}
}

// noteInGit notes that Git has one of a field's values. Flux's field manager alone never shows that.
func (d *decider) noteInGit(e *debt.Entry, git debt.Manifest) {
	if gitops.IsFluxManager(d.Manager) && !d.ByOwner {
		return
	}
	seen := &e.Latest().Status.Seen
	before := slices.Clone(seen.Baselines)
	if d.noteBaseline(e, git.Baseline(e.Path, v1alpha1.BaselineCaughtUp)); !equality.Semantic.DeepEqual(before, seen.Baselines) {
		seen.CaughtUp = new(metav1.NewMicroTime(d.Time.Truncate(time.Microsecond)))
	}
}

// noteFirstSync takes the value of a write that is held for Git's, where the baseline was only a guess.
func (d *decider) noteFirstSync(e *debt.Entry, owed v1alpha1.OwedField, incoming debt.Manifest) {
	if debt.IsUnknown(owed.Baseline) {
		d.NeedsHistory = true
		d.noteBaseline(e, incoming.Baseline(e.Path, v1alpha1.BaselineFirstSync))
		return
	}
	// A list can have what an apply has left of the fix.
	_, isList := incoming.At(e.Path).([]any)
	if d.HasHistory && debt.IsGuess(owed.Baseline) && !isList {
		d.noteBaseline(e, incoming.Baseline(e.Path, v1alpha1.BaselineFirstSync))
	}
}

// noteDeletion keeps the object, so that the creation which a forced sync goes on with can be held like an update.
func (d *decider) noteDeletion() {
	object := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(d.Live)}
	found := debt.Found{Object: d.Live, Owners: d.LiveOwners}
	if found.LastSynced() == nil || !found.SyncedByEngine() {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	}
	seen := &d.open[len(d.open)-1].Status.Seen
	seen.DeletedBy, seen.Deleted = d.Engine, nil
	if !d.Sealer.Mask(d.Live).HidesAny() {
		seen.Deleted = field.Store(object.Object, largestNoted).JSON
	}
}

// lastSeen is the object as an engine has deleted it, or nil. One that a person has written to since is out of date.
func (d *decider) lastSeen() map[string]any {
	value, _ := field.Decode(d.open[len(d.open)-1].Status.Seen.Deleted)
	object, _ := value.(map[string]any)
	return object
}

// noteArrival notes that the object is there, under the write's name.
func (d *decider) noteArrival(renamed bool) {
	if (&unstructured.Unstructured{Object: d.Incoming}).GetDeletionTimestamp() != nil {
		return
	}
	for _, change := range d.open {
		seen := &change.Status.Seen
		seen.DeletedBy, seen.Deleted = "", nil
		if renamed {
			seen.CurrentName = d.Object.Name
		}
	}
}

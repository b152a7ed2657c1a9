// Package debt says what the records of emergency changes come to. It is the one
// answer to "what is owed?" and to "does this manifest pay it?", for the hold,
// the controller, the gate, write-back and the plugin. It does no I/O.
//
// An object's records go through four steps:
//
//	Open     puts them in order                       change.go
//	Confirm  tells which writes were stored           confirm.go
//	Fold     sums them up, field by field             ledger.go
//	Owed     adds what Git had, and the earlier steps baseline.go
//
// A Manifest then judges each owed field (judge.go), and Release ends it (release.go).
package debt

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// Change is the record of one write.
type Change = v1alpha1.EmergencyChange

// Open returns working copies of one object's records, in order. They share the
// specs, which nothing changes, and have a status of their own. That has what a
// restore from backup dropped, and what the webhook has seen of the write.
func Open(stored []Change) []*Change {
	changes := make([]*Change, len(stored))
	for i := range stored {
		changes[i] = workingCopy(stored[i])
	}
	Sort(changes)
	return changes
}

func workingCopy(change Change) *Change {
	change.Status = *change.Status.DeepCopy()
	status, saved := &change.Status, v1alpha1.SavedStatus(&change)
	status.Outcome = cmp.Or(status.Outcome, saved.Outcome)
	status.Settlement = cmp.Or(status.Settlement, saved.Settlement)
	status.Terms = cmp.Or(status.Terms, saved.Terms)
	if status.Seen.Live && status.Settlement == nil {
		status.Outcome = v1alpha1.OutcomeStored
	}
	return &change
}

// Sort puts changes in the order in which they would have been stored. That is
// by time, except that among writes to one incarnation of the object the
// resourceVersion knows better: replicas' clocks differ, and admission can be
// shown a stale object.
func Sort(changes []*Change) {
	slices.SortFunc(changes, func(a, b *Change) int {
		return cmp.Or(a.Spec.Time.Compare(b.Spec.Time.Time), cmp.Compare(a.Name, b.Name))
	})
	versioned := func(change *Change) bool {
		_, err := resourceversion.CompareResourceVersion(change.Spec.ResourceVersion, "1")
		return err == nil
	}
	sameIncarnation := func(a, b *Change) bool { return a.Spec.UID == b.Spec.UID && versioned(a) && versioned(b) }
	for _, run := range runs(changes, sameIncarnation) {
		slices.SortStableFunc(run, func(a, b *Change) int {
			order, _ := resourceversion.CompareResourceVersion(a.Spec.ResourceVersion, b.Spec.ResourceVersion)
			return order
		})
	}
}

// runs cuts a slice between neighbours that do not belong together.
func runs(changes []*Change, together func(a, b *Change) bool) (result [][]*Change) {
	start := 0
	for end := 1; end <= len(changes); end++ {
		if end == len(changes) || !together(changes[end-1], changes[end]) {
			result = append(result, changes[start:end])
			start = end
		}
	}
	return result
}

// Subject is the object whose debt a change belongs to. A generated object's
// debt keeps its first name when the hash changes.
func Subject(spec *v1alpha1.EmergencyChangeSpec) v1alpha1.ObjectReference {
	object := spec.Object
	object.Name = cmp.Or(spec.FirstName, object.Name)
	return object
}

// Current is the object that some changes are about, under the name that it has now.
func Current(changes []*Change) v1alpha1.ObjectReference {
	latest := changes[len(changes)-1]
	object := latest.Spec.Object
	object.Name = cmp.Or(latest.Status.Seen.CurrentName, object.Name)
	return object
}

// IsAttempt tells a change that has been admitted, and of which no more is known.
func IsAttempt(change *Change) bool { return change.Status.Outcome == "" }

// IsStored tells a change that has been seen in the live object.
func IsStored(change *Change) bool { return change.Status.Outcome == v1alpha1.OutcomeStored }

// WasOwed tells a change that is, or has been, part of a debt.
func WasOwed(change *Change) bool {
	settlement := change.Status.Settlement
	neverStored := change.Status.Outcome == v1alpha1.OutcomeNotStored || settlement != nil && settlement.Resolution == v1alpha1.ResolutionNeverStored
	return !IsAttempt(change) && !neverStored && WhyNotOwed(change) == ""
}

// IsOwed tells a change that is, or may be, stored, and is not settled.
func IsOwed(change *Change) bool { return WasOwed(change) && change.Status.Settlement == nil }

// WhyNotOwed is empty for a change that Git must learn of.
func WhyNotOwed(change *Change) string {
	spec := &change.Spec
	if spec.NotOwed == "" && isUpdate(change) && len(spec.Fields) == 0 {
		return "It changed nothing that Git declares."
	}
	return spec.NotOwed
}

func isCreation(change *Change) bool { return change.Spec.Operation == v1alpha1.OperationCreate }
func isUpdate(change *Change) bool   { return change.Spec.Operation == v1alpha1.OperationUpdate }
func isDeletion(change *Change) bool { return change.Spec.Operation == v1alpha1.OperationDelete }

// Overlap tells whether two writes have to do with the same field.
func Overlap(a, b *Change) bool {
	if !isUpdate(a) || !isUpdate(b) {
		return true
	}
	return slices.ContainsFunc(a.Spec.Fields, func(f v1alpha1.FieldChange) bool { return touches(b, f.Path) })
}

// touches tells whether a write changed a field, something in it or what holds it.
func touches(change *Change, path string) bool {
	return slices.ContainsFunc(change.Spec.Fields, func(f v1alpha1.FieldChange) bool { return field.Overlap(f.Path, path) })
}

// LossOf is what the webhook has seen become of a change's field, if that is
// no longer live. The empty path stands for the creation or the deletion itself.
func LossOf(change *Change, path string) (v1alpha1.Loss, bool) {
	for _, loss := range change.Status.Seen.Losses {
		if loss.Path == path || loss.Path != "" && field.Under(path, loss.Path) {
			return loss, true
		}
	}
	return v1alpha1.Loss{}, false
}

// IsOverruled tells a loss in which Git won, as opposed to one that nobody wanted.
func IsOverruled(loss v1alpha1.Loss) bool {
	return loss.Cause == v1alpha1.LossGitChanged || loss.Cause == v1alpha1.LossTied
}

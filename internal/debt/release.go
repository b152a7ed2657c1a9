package debt

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// Resolutions are in the order of their weight. Where fields ended in different
// ways, the later in this list names the whole.
var Resolutions = []v1alpha1.Resolution{
	v1alpha1.ResolutionNeverStored, v1alpha1.ResolutionNotOwed, v1alpha1.ResolutionReverted,
	v1alpha1.ResolutionSuperseded, v1alpha1.ResolutionWrittenBack, v1alpha1.ResolutionDiscarded,
}

// SettlementAt has its time in whole seconds, as it is stored.
func SettlementAt(now time.Time, resolution v1alpha1.Resolution, note string) v1alpha1.Settlement {
	return v1alpha1.Settlement{Resolution: resolution, Time: metav1.NewTime(now.Truncate(time.Second)), Note: note}
}

// SumUp is the weightiest of some settlements, at the time of the last.
func SumUp(settlements []v1alpha1.Settlement) v1alpha1.Settlement {
	sum, last := settlements[0], settlements[0].Time
	for _, next := range settlements[1:] {
		if slices.Index(Resolutions, next.Resolution) >= slices.Index(Resolutions, sum.Resolution) {
			sum = next
		}
		if last.Before(&next.Time) {
			last = next.Time
		}
	}
	sum.Time = last
	return sum
}

// Settle ends all that is left of some changes.
func Settle(last v1alpha1.Settlement, changes ...*Change) {
	for _, change := range changes {
		if change.Status.Settlement != nil {
			continue
		}
		whole := SumUp(append(partsOf(change), last))
		if whole.Resolution != last.Resolution {
			// An earlier part names the whole. A later baseline depends on how each field ended.
			for _, f := range Unreleased(change) {
				Release(f.Path, last, change)
			}
		}
		change.Status.Settlement = &whole
	}
}

func partsOf(change *Change) (settlements []v1alpha1.Settlement) {
	for _, part := range change.Status.Parts {
		settlements = append(settlements, part.Settlement)
	}
	return settlements
}

// Release ends one field of some changes, and tells whether it had not ended already.
func Release(path string, settlement v1alpha1.Settlement, changes ...*Change) (news bool) {
	for _, change := range changes {
		status := &change.Status
		if isReleased(change, path) {
			continue
		}
		if len(status.Parts) == 0 || status.Parts[len(status.Parts)-1].Settlement != settlement {
			status.Parts = append(status.Parts, v1alpha1.PartSettlement{Settlement: settlement})
		}
		part := &status.Parts[len(status.Parts)-1]
		part.Paths = append(part.Paths, path)
		status.Released = append(status.Released, path)
		news = true
	}
	return news
}

// IsRelease tells a change of whose debt something has ended.
func IsRelease(change *Change) bool {
	return WasOwed(change) && (change.Status.Settlement != nil || len(change.Status.Released) > 0)
}

func isReleased(change *Change, path string) bool {
	return slices.ContainsFunc(change.Status.Released, func(released string) bool { return field.Under(path, released) })
}

// Unreleased are the recorded fields of a change that have not ended whole.
func Unreleased(change *Change) []v1alpha1.FieldChange {
	return slices.DeleteFunc(slices.Clone(change.Spec.Fields), func(f v1alpha1.FieldChange) bool { return isReleased(change, f.Path) })
}

// SettleReleased settles the changes that have no field left. A deletion and the
// creation that follows it are an update only together, so they go last, as
// does any change of which only parts of a value were owed.
func SettleReleased(k *kind.Kind, changes []*Change) {
	l := Fold(k, changes)
	allEnded := len(l.Entries) == 0 && l.Operation() == v1alpha1.OperationUpdate
	for _, change := range l.Changes {
		status := &change.Status
		ended := allEnded || isUpdate(change) && len(Unreleased(change)) == 0
		if !ended || len(status.Parts) == 0 {
			continue
		}
		status.Settlement = new(SumUp(partsOf(change)))
		if len(status.Parts) == 1 && len(status.Released) == len(change.Spec.Fields) && onlyOwnReleased(change) {
			status.Released, status.Parts = nil, nil // They would only repeat the settlement.
		}
	}
}

func onlyOwnReleased(change *Change) bool {
	return !slices.ContainsFunc(change.Spec.Fields, func(f v1alpha1.FieldChange) bool { return !slices.Contains(change.Status.Released, f.Path) })
}

// FinishReleases finishes a release that a crash cut short. Releases are stored
// newest change first, and a field that ended in one change ended in all before it.
func FinishReleases(changes []*Change) {
	var open []*Change
	for _, change := range changes {
		if !WasOwed(change) || GaveWay(change) {
			continue
		}
		if settlement := change.Status.Settlement; settlement != nil && !isUpdate(change) {
			Settle(*settlement, open...)
			open = nil
		}
		for _, part := range endedParts(change) {
			for _, path := range part.Paths {
				Release(path, part.Settlement, touching(open, path)...)
			}
		}
		if IsOwed(change) {
			open = append(open, change)
		}
	}
}

func touching(changes []*Change, path string) []*Change {
	return slices.DeleteFunc(slices.Clone(changes), func(change *Change) bool { return !touches(change, path) })
}

// endedParts are the fields of a change that are no longer owed.
func endedParts(change *Change) []v1alpha1.PartSettlement {
	if change.Status.Settlement == nil {
		return change.Status.Parts
	}
	rest := v1alpha1.PartSettlement{Settlement: *change.Status.Settlement}
	for _, f := range Unreleased(change) {
		rest.Paths = append(rest.Paths, f.Path)
	}
	return append(slices.Clip(change.Status.Parts), rest)
}

// endOf is how a change's field ended, or is empty while it is owed.
func endOf(change *Change, path string) v1alpha1.Resolution {
	for _, part := range change.Status.Parts {
		if slices.ContainsFunc(part.Paths, func(released string) bool { return field.Under(path, released) }) {
			return part.Resolution
		}
	}
	if change.Status.Settlement != nil {
		return change.Status.Settlement.Resolution
	}
	return ""
}

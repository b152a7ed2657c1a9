package settle

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// ResolutionsByWeight says which resolution names the whole, where fields ended
// in different ways: the later in this list.
var ResolutionsByWeight = []v1alpha1.Resolution{
	v1alpha1.ResolutionNeverStored, v1alpha1.ResolutionNotOwed, v1alpha1.ResolutionReverted,
	v1alpha1.ResolutionSuperseded, v1alpha1.ResolutionWrittenBack, v1alpha1.ResolutionDiscarded,
}

func settlementAt(now time.Time, resolution v1alpha1.Resolution, note string) v1alpha1.Settlement {
	return v1alpha1.Settlement{Resolution: resolution, Time: metav1.NewTime(now.Truncate(time.Second)), Note: note}
}

// sumUp is the weightiest of some settlements, at the time of the last.
func sumUp(settlements []v1alpha1.Settlement) v1alpha1.Settlement {
	sum := settlements[0]
	for _, next := range settlements[1:] {
		last := sum.Time
		if slices.Index(ResolutionsByWeight, next.Resolution) >= slices.Index(ResolutionsByWeight, sum.Resolution) {
			sum = next
		}
		if sum.Time = last; last.Before(&next.Time) {
			sum.Time = next.Time
		}
	}
	return sum
}

// settleChange ends all that is left of a change.
func settleChange(change *v1alpha1.EmergencyChange, last v1alpha1.Settlement) {
	if change.Status.Settlement == nil {
		change.Status.Settlement = new(sumUp(append(partsOf(change), last)))
	}
}

func partsOf(change *v1alpha1.EmergencyChange) []v1alpha1.Settlement {
	var settlements []v1alpha1.Settlement
	for _, part := range change.Status.Parts {
		settlements = append(settlements, part.Settlement)
	}
	return settlements
}

// release ends some recorded fields.
func release(origins []origin, settlement v1alpha1.Settlement) {
	for _, o := range origins {
		status := &o.change.Status
		if len(status.Parts) == 0 || status.Parts[len(status.Parts)-1].Settlement != settlement {
			status.Parts = append(status.Parts, v1alpha1.PartSettlement{Settlement: settlement})
		}
		part := &status.Parts[len(status.Parts)-1]
		status.Released, part.Paths = append(status.Released, o.field.Path), append(part.Paths, o.field.Path)
	}
}

// settleReleased settles the changes that have no field left. A deletion and
// the creation that follows it are an update only together, so they go last.
func settleReleased(changes []*v1alpha1.EmergencyChange) {
	left := func(change *v1alpha1.EmergencyChange) bool {
		return owing(change) && (len(change.Status.Parts) == 0 || len(unreleased(change)) > 0)
	}
	anyLeft := slices.ContainsFunc(changes, left)
	for _, change := range changes {
		if !owing(change) || left(change) || anyLeft && change.Spec.Operation != v1alpha1.OperationUpdate {
			continue
		}
		status := &change.Status
		status.Settlement = new(sumUp(partsOf(change)))
		if len(status.Parts) == 1 {
			status.Released, status.Parts = nil, nil // They would only repeat the settlement.
		}
	}
}

// catchUp finishes a release that a crash cut short. Releases are written
// newest change first, and a field that ended in one change ended in all before it.
func catchUp(changes []*v1alpha1.EmergencyChange) {
	var l ledger
	for _, change := range changes {
		if !wasOwed(change) {
			continue
		}
		for _, part := range endedParts(change) {
			l.entries = slices.DeleteFunc(l.entries, func(e *entry) bool {
				ended := slices.ContainsFunc(part.Paths, func(path string) bool { return overlap(path, e.Path) })
				if ended {
					release(e.origins, part.Settlement)
				}
				return ended
			})
		}
		if settlement := change.Status.Settlement; settlement != nil && change.Spec.Operation != v1alpha1.OperationUpdate {
			settleAll(l.changes, *settlement)
			l = ledger{}
		}
		l.add(change)
	}
}

// endedParts are the fields of a change that are no longer owed.
func endedParts(change *v1alpha1.EmergencyChange) []v1alpha1.PartSettlement {
	if change.Status.Settlement == nil {
		return change.Status.Parts
	}
	whole := v1alpha1.PartSettlement{Settlement: *change.Status.Settlement}
	for _, field := range change.Spec.Fields {
		whole.Paths = append(whole.Paths, field.Path)
	}
	return []v1alpha1.PartSettlement{whole}
}

// wasOwed tells a change that is, or has been, part of a debt.
func wasOwed(change *v1alpha1.EmergencyChange) bool {
	settlement := change.Status.Settlement
	return !IsAttempt(change) && WhyNotOwed(change) == "" && (settlement == nil || settlement.Resolution != v1alpha1.ResolutionNeverStored)
}

// WhyNotOwed is empty for a change that Git must learn of.
func WhyNotOwed(change *v1alpha1.EmergencyChange) string {
	if spec := &change.Spec; spec.NotOwed != "" || spec.Operation != v1alpha1.OperationUpdate || len(spec.Fields) > 0 {
		return spec.NotOwed
	}
	return "It changed nothing that Git declares."
}

// IsRelease tells a change of which the hold has let go, wholly or in part.
func IsRelease(change *v1alpha1.EmergencyChange) bool {
	return wasOwed(change) && (change.Status.Settlement != nil || len(change.Status.Released) > 0)
}

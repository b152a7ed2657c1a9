package settle

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// inFlight is how long after its record a write may still be stored. The API
// server gives a write 34 s, and a retry within 10 s shares the record.
const inFlight = 50 * time.Second

// sortChanges puts changes in the order in which they would have been stored.
// That is by time, except that among writes to one incarnation of the object
// the resourceVersion knows better: replicas' clocks differ, and admission can
// be shown a stale object.
func sortChanges(changes []*v1alpha1.EmergencyChange) {
	slices.SortFunc(changes, func(a, b *v1alpha1.EmergencyChange) int {
		return cmp.Or(a.Spec.Time.Compare(b.Spec.Time.Time), cmp.Compare(a.Name, b.Name))
	})
	versioned := func(change *v1alpha1.EmergencyChange) bool {
		_, err := resourceversion.CompareResourceVersion(change.Spec.ResourceVersion, "1")
		return err == nil
	}
	for _, run := range runs(changes, func(a, b *v1alpha1.EmergencyChange) bool {
		return a.Spec.UID == b.Spec.UID && versioned(a) && versioned(b)
	}) {
		slices.SortStableFunc(run, func(a, b *v1alpha1.EmergencyChange) int {
			order, _ := resourceversion.CompareResourceVersion(a.Spec.ResourceVersion, b.Spec.ResourceVersion)
			return order
		})
	}
}

// runs cuts a slice between neighbours that do not belong together.
func runs[T any](items []T, together func(a, b T) bool) [][]T {
	var result [][]T
	for start, end := 0, 1; start < len(items); end++ {
		if end == len(items) || !together(items[end-1], items[end]) {
			result, start = append(result, items[start:end]), end
		}
	}
	return result
}

// trace is what an object shows of a write.
type trace int

const (
	traceUnclear trace = iota
	traceFound
	// tracePartial has some new values, and third values for the rest.
	tracePartial
	traceNone
)

// confirm gives an outcome to the attempts for which there is one by now.
//
// It walks back from the live object. Stored or not, every record shows what
// its fields were before it, so undoing the later records gives the object as
// each write left it. Writes that saw the same resourceVersion are rivals.
func confirm(changes []*v1alpha1.EmergencyChange, live Live, now time.Time) {
	if !slices.ContainsFunc(changes, IsAttempt) {
		return
	}
	if live.Unreadable != "" {
		for _, change := range changes {
			// A read that failed is tried again, but not for so long that the debt is late.
			if IsAttempt(change) && (live.Failure == nil || now.Sub(change.Spec.Time.Time) > LiveTimeout) {
				change.Status.Outcome = v1alpha1.OutcomeUnknown
			}
		}
		return
	}
	past := newRewind(live)
	for _, rivals := range slices.Backward(runs(changes, sawSameVersion)) {
		past.confirmRivals(rivals, now)
	}
}

// IsAttempt tells a change of which it is not yet known whether it was stored.
func IsAttempt(change *v1alpha1.EmergencyChange) bool { return change.Status.Outcome == "" }

func sawSameVersion(a, b *v1alpha1.EmergencyChange) bool {
	return a.Spec.ResourceVersion != "" && a.Spec.ResourceVersion == b.Spec.ResourceVersion && a.Spec.UID == b.Spec.UID
}

// rewind is an object being wound back through its records.
type rewind struct {
	live Live
	// object is nil while it does not exist, and has unknown gaps if partial.
	object  map[string]any
	partial bool
	// uid is of the incarnation that object is.
	uid types.UID
	// stored are the stored changes that it has been wound back through.
	stored []*v1alpha1.EmergencyChange
}

func newRewind(live Live) *rewind {
	r := &rewind{live: live}
	if live.Object != nil {
		r.object, r.uid = runtime.DeepCopyJSON(live.Object), live.Unstructured().GetUID()
	}
	return r
}

func (r *rewind) confirmRivals(rivals []*v1alpha1.EmergencyChange, now time.Time) {
	traces := make([]trace, len(rivals))
	var found []*v1alpha1.EmergencyChange
	for i, change := range rivals {
		// A controller may have changed some fields since, unless a rival explains them better.
		if traces[i] = r.trace(change); traces[i] == traceFound || traces[i] == tracePartial && len(rivals) == 1 || isStored(change) {
			found = append(found, change)
		}
	}
	for _, change := range slices.Backward(found) {
		if !slices.ContainsFunc(found, func(other *v1alpha1.EmergencyChange) bool { return explains(other, change) }) || isStored(change) {
			change.Status.Outcome = v1alpha1.OutcomeStored
			r.stored = append(r.stored, change)
		}
	}
	beaten := slices.ContainsFunc(rivals, isStored)
	for i, change := range rivals {
		if !IsAttempt(change) {
			continue
		}
		if overtaken := r.overtaken(change); overtaken || now.Sub(change.Spec.Time.Time) >= inFlight {
			r.giveUp(change, traces[i], beaten && (overtaken || traces[i] == traceNone), now)
		}
	}
	for _, change := range rivals {
		r.undo(change)
	}
}

func isStored(change *v1alpha1.EmergencyChange) bool {
	return change.Status.Outcome == v1alpha1.OutcomeStored
}

// explains tells that what looks like the work of a write is that of a rival,
// which did all of it and more. If two people did just the same, there is no
// telling whose was stored, and both count.
func explains(rival, change *v1alpha1.EmergencyChange) bool {
	if rival == change || !covers(rival, change) {
		return false
	}
	return !covers(change, rival) || isStored(rival) && rival.Spec.Person.Name == change.Spec.Person.Name
}

func covers(a, b *v1alpha1.EmergencyChange) bool {
	if a.Spec.Operation != v1alpha1.OperationUpdate || b.Spec.Operation != v1alpha1.OperationUpdate {
		return a.Spec.Operation == v1alpha1.OperationDelete
	}
	return !slices.ContainsFunc(b.Spec.Fields, func(inner v1alpha1.FieldChange) bool {
		return !slices.ContainsFunc(a.Spec.Fields, func(outer v1alpha1.FieldChange) bool { return field.Under(inner.Path, outer.Path) })
	})
}

// overtaken tells a write that is no longer in flight, because one that was
// stored since changed the same fields: it meets a conflict, and its retry gets a
// new record. It has to be judged now, while that evidence is not yet settled.
func (r *rewind) overtaken(change *v1alpha1.EmergencyChange) bool {
	spec := &change.Spec
	return spec.Operation != v1alpha1.OperationCreate && slices.ContainsFunc(r.stored, func(later *v1alpha1.EmergencyChange) bool {
		return later.Spec.Operation != v1alpha1.OperationUpdate || slices.ContainsFunc(later.Spec.Fields, func(a v1alpha1.FieldChange) bool {
			return slices.ContainsFunc(spec.Fields, func(b v1alpha1.FieldChange) bool { return overlap(a.Path, b.Path) })
		})
	})
}

func overlap(a, b string) bool { return field.Under(a, b) || field.Under(b, a) }

// giveUp ends the wait for a write that has not shown up.
func (r *rewind) giveUp(change *v1alpha1.EmergencyChange, seen trace, beaten bool, now time.Time) {
	untouched := r.live.Object != nil && r.live.Unstructured().GetResourceVersion() == change.Spec.ResourceVersion
	watched := now.Sub(change.Spec.Time.Time) < 2*inFlight
	switch {
	case beaten || untouched || seen == traceNone && watched:
		change.Status.Outcome = v1alpha1.OutcomeNotStored
		settleChange(change, settlementAt(now, v1alpha1.ResolutionNeverStored, ""))
	case seen == traceNone:
		change.Status.Outcome = v1alpha1.OutcomeUnknown
		settleChange(change, settlementAt(now, v1alpha1.ResolutionNeverStored,
			"The object shows nothing of this write. It was never stored, or was undone while the controller was not running."))
	default:
		change.Status.Outcome = v1alpha1.OutcomeUnknown
	}
}

func (r *rewind) trace(change *v1alpha1.EmergencyChange) trace {
	spec := &change.Spec
	var found bool
	switch {
	case !IsAttempt(change):
		return traceUnclear
	case spec.Operation == v1alpha1.OperationCreate:
		found = r.object != nil && (spec.UID == "" || spec.UID == r.uid)
		if restored := change.CreationTimestamp.Sub(spec.Time.Time) > inFlight; !found && restored && r.object != nil {
			return traceUnclear // A restore gives the object a new UID.
		}
	case spec.Operation == v1alpha1.OperationDelete:
		survived := r.live.standing() && (spec.UID == "" || spec.UID == r.live.Unstructured().GetUID())
		found = !survived && !slices.ContainsFunc(r.stored, func(later *v1alpha1.EmergencyChange) bool {
			return later.Spec.Operation == v1alpha1.OperationDelete && later.Spec.UID == spec.UID
		})
	case r.object == nil || spec.Object.Version != r.live.Version:
		return traceUnclear
	case len(spec.Fields) == 0:
		found = r.live.Object == nil || r.live.Unstructured().GetResourceVersion() != spec.ResourceVersion
	default:
		return r.traceFields(spec.Fields)
	}
	if found {
		return traceFound
	}
	return traceNone
}

func (r *rewind) traceFields(fields []v1alpha1.FieldChange) trace {
	news, olds := 0, 0
	for _, f := range fields {
		switch value := valueAt(r.object, f.Path); {
		case value == nil && r.partial:
		case field.IsNew(f, value):
			news++
		case field.IsOld(f, value):
			olds++
		}
	}
	switch {
	case news == len(fields):
		return traceFound
	case news > 0 && olds == 0:
		return tracePartial
	case olds > 0 && news == 0:
		return traceNone
	}
	return traceUnclear
}

// undo winds the object back to what the record saw.
func (r *rewind) undo(change *v1alpha1.EmergencyChange) {
	spec := &change.Spec
	switch {
	case spec.Operation == v1alpha1.OperationCreate:
		// A creation is admitted even where the object exists, so only a stored one shows that it did not.
		if isStored(change) {
			r.object, r.uid = nil, ""
		}
		return
	case spec.Operation == v1alpha1.OperationDelete:
		r.object, r.partial = map[string]any{}, false
	case r.object == nil:
		r.object, r.partial = map[string]any{}, true
	}
	r.uid = spec.UID
	// A value that was not kept stays as it is, and makes an earlier write unclear.
	_ = field.Undo(r.object, spec.Fields...)
}

// valueAt is nil for an absent field.
func valueAt(object map[string]any, path string) any {
	parsed, err := field.Parse(path)
	if err != nil {
		return nil
	}
	value, _ := field.Get(object, parsed)
	return value
}

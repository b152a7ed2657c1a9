package debt

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

const (
	// InFlight is how long after its record a write may still be stored. The API
	// server gives a write 34 s, and a retry within 10 s shares the record.
	InFlight = 50 * time.Second
	// usualFlight is how long a write takes at most, unless another webhook is slow.
	usualFlight = 2 * time.Second
)

// Live is an object as it is in the cluster.
type Live struct {
	// Object is nil if it does not exist.
	Object map[string]any
	// Version is the API version that it was read at.
	Version string
	// WatchedSince is the time from which each new record was looked into at once.
	WatchedSince time.Time
}

// Meta reads the object's metadata.
func (l Live) Meta() *unstructured.Unstructured { return &unstructured.Unstructured{Object: l.Object} }

// Exists tells an object that is there, and not on its way out.
func (l Live) Exists() bool { return l.Object != nil && l.Meta().GetDeletionTimestamp() == nil }

// trace is what an object shows of a write.
type trace int

const (
	traceUnclear trace = iota
	traceFound
	// tracePartial has some new values, and third values for the rest.
	tracePartial
	traceNone
)

// Confirm gives an outcome to the attempts for which there is one by now, and
// returns those of which the object shows nothing.
//
// It walks back from the live object. Stored or not, every record shows what
// its fields were before it, so undoing the later records gives the object as
// each write left it. With 7 live:
//
//	record    saw version   the object after it
//	5 -> 7    11            has 7: stored
//	2 -> 9    10            has 5, as the record above saw: beaten by its rival
//	2 -> 5    10            has 5: stored
//
// A write that the object does not show may also have been stored and then
// undone. It is called NotStored only with proof, and is otherwise still owed.
func Confirm(changes []*Change, live Live, now time.Time) (unshown []*Change) {
	if !slices.ContainsFunc(changes, IsAttempt) {
		return nil
	}
	r := &rewind{live: live, now: now, changes: changes}
	if live.Object != nil {
		r.object, r.uid, r.generation = runtime.DeepCopyJSON(live.Object), live.Meta().GetUID(), live.Meta().GetGeneration()
	}
	for _, rivals := range slices.Backward(runs(changes, sawSameVersion)) {
		r.confirmRivals(rivals)
	}
	return r.unshown
}

func sawSameVersion(a, b *Change) bool {
	return a.Spec.ResourceVersion != "" && a.Spec.ResourceVersion == b.Spec.ResourceVersion && a.Spec.UID == b.Spec.UID
}

// rewind is an object being wound back through its records.
type rewind struct {
	live    Live
	now     time.Time
	changes []*Change
	// object is nil while it does not exist, and has unknown gaps if partial.
	object  map[string]any
	partial bool
	// uid and generation are those of object.
	uid        types.UID
	generation int64
	// stored are the stored changes that it has been wound back through.
	stored  []*Change
	unshown []*Change
}

// confirmRivals judges the writes that saw one version of the object. Only one of them can have been stored on it.
func (r *rewind) confirmRivals(rivals []*Change) {
	traces := make([]trace, len(rivals))
	var found []*Change
	for i, change := range rivals {
		traces[i] = r.trace(change)
		// A controller may have changed some fields since, unless a rival accounts for them.
		alone := traces[i] == tracePartial && len(rivals) == 1
		if traces[i] == traceFound || alone || IsStored(change) {
			found = append(found, change)
		}
	}
	for _, change := range slices.Backward(found) {
		mistaken := slices.ContainsFunc(found, func(rival *Change) bool { return accountsFor(rival, change) })
		if IsStored(change) || !mistaken {
			change.Status.Outcome = v1alpha1.OutcomeStored
			r.stored = append(r.stored, change)
		}
	}
	beaten := slices.ContainsFunc(rivals, IsStored)
	for i, change := range rivals {
		if IsAttempt(change) {
			r.awaitOrEnd(change, traces[i], beaten)
		}
	}
	for _, change := range rivals {
		r.undo(change)
	}
}

// accountsFor tells that a rival did all that a write would have done, so that
// the object shows the write although it was not stored. A write that sets the
// image is such a case beside one that sets that image and the replicas. If two
// people did just the same, there is no telling whose was stored, and both count.
func accountsFor(rival, change *Change) bool {
	// The CRD guard's record of a write owes nothing, and stands beside the webhook's.
	if rival == change || rival.Spec.NotOwed != change.Spec.NotOwed || !covers(rival, change) {
		return false
	}
	isRepeat := IsStored(rival) && rival.Spec.Person.Is(change.Spec.Person)
	return isRepeat || !covers(change, rival)
}

func covers(a, b *Change) bool {
	if !isUpdate(a) || !isUpdate(b) {
		return isDeletion(a)
	}
	for _, inner := range b.Spec.Fields {
		if !slices.ContainsFunc(a.Spec.Fields, func(outer v1alpha1.FieldChange) bool { return field.Under(inner.Path, outer.Path) }) {
			return false
		}
	}
	return true
}

// awaitOrEnd ends the wait for a write that has not shown up, once it cannot be in flight any more.
func (r *rewind) awaitOrEnd(change *Change, seen trace, beaten bool) {
	age := r.now.Sub(change.Spec.Time.Time)
	untouched := r.live.Object != nil && r.live.Meta().GetResourceVersion() == change.Spec.ResourceVersion
	if untouched && age >= usualFlight {
		change.Status.Missed = true
	}
	if seen == traceNone {
		r.unshown = append(r.unshown, change)
	}
	// A write meets a conflict if another to the same fields was stored since, and its retry gets a new record.
	overtaken := !isCreation(change) && slices.ContainsFunc(r.stored, func(later *Change) bool { return Overlap(later, change) })
	switch {
	case !overtaken && age < InFlight:
	case untouched, beaten && overtaken, seen == traceNone && (beaten || r.provesNotStored(change)):
		SettleNeverStored(change, r.now)
	default:
		change.Status.Outcome = v1alpha1.OutcomeUnknown
	}
}

// SettleNeverStored ends a change whose write did not happen.
func SettleNeverStored(change *Change, now time.Time) {
	change.Status.Outcome = v1alpha1.OutcomeNotStored
	Settle(SettlementAt(now, v1alpha1.ResolutionNeverStored, ""), change)
}

// provesNotStored rules out that a write which the object does not show was stored and then undone.
func (r *rewind) provesNotStored(change *Change) bool {
	spec := &change.Spec
	switch {
	case change.Status.Missed, isDeletion(change):
		return true
	case isCreation(change):
		existed := r.live.Object != nil && r.live.Meta().GetCreationTimestamp().Time.Before(spec.Time.Time)
		watched := !r.live.WatchedSince.IsZero() && r.live.WatchedSince.Before(spec.Time.Time)
		return existed || watched
	}
	// Storing a change to the spec and undoing it would have taken two generations.
	tooFewWrites := spec.Generation > 0 && spec.UID == r.uid && r.generation < spec.Generation+2 && touches(change, "spec")
	return tooFewWrites || r.showsEarlierFix(change)
}

// showsEarlierFix tells that a write's fields have what an earlier emergency
// change gave them. Whatever undid the write would not have put that back.
func (r *rewind) showsEarlierFix(change *Change) bool {
	for _, earlier := range r.changes[:slices.Index(r.changes, change)] {
		for _, f := range earlier.Spec.Fields {
			if isUpdate(earlier) && touches(change, f.Path) && field.IsNew(f, field.At(r.object, f.Path)) {
				return true
			}
		}
	}
	return false
}

func (r *rewind) trace(change *Change) trace {
	spec := &change.Spec
	var found bool
	switch {
	case !IsAttempt(change):
		return traceUnclear
	case isCreation(change):
		found = r.object != nil && (spec.UID == "" || spec.UID == r.uid)
		restored := change.CreationTimestamp.Sub(spec.Time.Time) > InFlight
		if !found && restored && r.object != nil {
			return traceUnclear // A restore gives the object a new UID.
		}
	case isDeletion(change):
		survived := r.live.Exists() && (spec.UID == "" || spec.UID == r.live.Meta().GetUID())
		deletedLater := slices.ContainsFunc(r.stored, func(later *Change) bool { return isDeletion(later) && later.Spec.UID == spec.UID })
		found = !survived && !deletedLater
	case r.object == nil || spec.Object.Version != r.live.Version:
		return traceUnclear
	case len(spec.Fields) == 0:
		found = r.live.Object == nil || r.live.Meta().GetResourceVersion() != spec.ResourceVersion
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
		switch value := field.At(r.object, f.Path); {
		case value == nil && (r.partial || field.IsSealedAbove(r.object, parse(f.Path))):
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
func (r *rewind) undo(change *Change) {
	switch {
	case isCreation(change):
		// A creation is admitted even where the object exists, so only a stored one shows that it did not.
		if IsStored(change) {
			r.object, r.uid = nil, ""
		}
		return
	case isDeletion(change):
		r.object, r.partial = map[string]any{}, false
	case r.object == nil:
		r.object, r.partial = map[string]any{}, true
	}
	r.uid, r.generation = change.Spec.UID, change.Spec.Generation
	for _, f := range slices.Backward(change.Spec.Fields) {
		// A field that has lost its place stays absent, and makes an earlier write unclear.
		_ = field.Put(r.object, f.Path, field.Before(f), f.Index)
	}
}

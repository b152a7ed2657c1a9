package hold

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// Fields are some of the fields that are owed.
type Fields struct {
	Paths []string
	// Change is the latest change among them.
	Change *v1alpha1.EmergencyChange
}

func (f *Fields) add(owed owedField) {
	if !slices.Contains(f.Paths, owed.Path) {
		f.Paths = append(f.Paths, owed.Path)
	}
	if f.Change == nil || owed.change.Spec.Time.After(f.Change.Spec.Time.Time) {
		f.Change = owed.change
	}
}

// Keep returns the incoming object with the live value in each owed field that
// it would put back, and says which those are. live is nil for a creation.
func (o Owed) Keep(live, incoming map[string]any) (held map[string]any, kept Fields) {
	held = runtime.DeepCopyJSON(incoming)
	if live == nil {
		return held, o.replay(held)
	}
	outdated := o.outdated(live, incoming)
	for _, owed := range o.outermostFirst() {
		want, _ := field.Get(live, owed.path)
		got, _ := field.Get(held, owed.path)
		// A field that went with what held it has no live value to keep.
		gone := want == nil && owed.Operation != v1alpha1.OperationDelete
		if !outdated[owed.Path] || gone || field.Equal(want, got) {
			continue
		}
		if want == nil && field.Remove(held, owed.path) || restore(held, live, owed.path) {
			kept.add(owed)
		}
	}
	return held, kept
}

// outdated finds the fields in which the incoming object has a value that an
// emergency replaced. It steps back through the object's history, because a
// change within a field also changes what that field was.
func (o Owed) outdated(live, incoming map[string]any) map[string]bool {
	outdated := map[string]bool{}
	past := runtime.DeepCopyJSON(live)
	for i, owed := range slices.Backward(o.fields) {
		value, _ := field.Get(incoming, owed.path)
		if owed.Redacted || field.IsOld(owed.FieldChange, value) {
			outdated[owed.Path] = true
		}
		// What cannot be undone is told by its digest, above.
		_ = field.Undo(past, owed.FieldChange)
		if i > 0 && o.fields[i-1].change == owed.change {
			continue
		}
		for _, other := range o.fields {
			was, _ := field.Get(past, other.path)
			if value, _ := field.Get(incoming, other.path); field.Equal(was, value) {
				outdated[other.Path] = true
			}
		}
	}
	return outdated
}

func (o Owed) outermostFirst() []owedField {
	fields := slices.Clone(o.fields)
	slices.SortStableFunc(fields, func(a, b owedField) int { return len(a.path) - len(b.path) })
	return fields
}

// restore copies a field from the live object. It fails where Git has removed
// what holds the field: a probe or a container cannot be made of one field.
func restore(held, live map[string]any, path field.Path) bool {
	value, found := field.Get(live, path)
	return found && field.HasPlace(held, path) &&
		field.Set(held, path, runtime.DeepCopyJSONValue(value), position(held, live, path)) == nil
}

// position puts a list item back after the nearest one that it follows in the
// live list. In another place it would cause a rollout, or break $(VAR).
func position(held, live map[string]any, path field.Path) *int32 {
	step, list := path[len(path)-1], path[:len(path)-1]
	if !step.IsItem() {
		return nil
	}
	liveList, _ := field.Get(live, list)
	heldList, _ := field.Get(held, list)
	liveItems, _ := liveList.([]any)
	heldItems, _ := heldList.([]any)
	for _, earlier := range slices.Backward(liveItems[:slices.IndexFunc(liveItems, step.Matches)]) {
		if i := slices.IndexFunc(heldItems, step.To(earlier).Matches); i >= 0 {
			return new(int32(i + 1))
		}
	}
	return new(int32(0))
}

// replay makes the changes again on an object that is being created anew, as a
// forced sync does. Only here does a value come from a record and not from the
// cluster, so the controller must have seen it live.
func (o Owed) replay(object map[string]any) (kept Fields) {
	for _, owed := range o.fields {
		value, _ := field.Get(object, owed.path)
		undone := outcomeOf(owed.change) == v1alpha1.OutcomeStored && field.IsOld(owed.FieldChange, value)
		if undone && field.HasPlace(object, owed.path) && field.Apply(object, owed.FieldChange) == nil {
			kept.add(owed)
		}
	}
	return kept
}

// Overridden returns the owed fields to which a write, as it will be stored, gives a third value.
func (o Owed) Overridden(live, final map[string]any) (overridden Fields) {
	for _, owed := range o.fields {
		was, _ := field.Get(live, owed.path)
		is, _ := field.Get(final, owed.path)
		if field.IsNew(owed.FieldChange, was) && !field.Equal(was, is) {
			overridden.add(owed)
		}
	}
	return overridden
}

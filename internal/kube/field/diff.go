package field

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

var (
	undeclaredMetadata = []string{
		"name", "generateName", "namespace", "uid", "resourceVersion", "generation", "selfLink",
		"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields",
	}
	undeclaredAnnotations = []string{
		lastApplied, v1alpha1.AnnotationEmergency,
		"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation",
	}
)

// Diff lists the fields that differ, in the order in which Apply needs them.
// Before is nil for a creation, and after for a deletion.
//
// It leaves out the object's type and name, its status, the metadata that
// Kubernetes and kubectl maintain, and the emergency annotation. List items are
// matched by key; a list that has no key, or was reordered, is one value. What
// the zero Redactor hides is redacted.
func Diff(before, after map[string]any) []v1alpha1.FieldChange { return DiffBy(nil, before, after) }

// DiffBy is Diff with the list keys of the object's schema.
func DiffBy(keys SchemaKeys, before, after map[string]any) []v1alpha1.FieldChange {
	return diff(keys, Redactor{}.Mask(before, after), before, after)
}

func diff(keys SchemaKeys, mask Mask, before, after map[string]any) []v1alpha1.FieldChange {
	d := differ{keys: keys, mask: mask}
	d.maps(nil, Declared(before), Declared(after))
	return d.changes
}

// DiffAt is DiffBy for two values of the field at a path. It redacts nothing.
func DiffAt(keys SchemaKeys, path Path, before, after any) []v1alpha1.FieldChange {
	d := differ{keys: keys}
	d.values(slices.Clip(path), before, after)
	return d.changes
}

// Declared is a shallow copy of the part of an object that Diff compares.
func Declared(object map[string]any) map[string]any {
	metadata := without(object["metadata"], undeclaredMetadata...)
	metadata["annotations"] = without(metadata["annotations"], undeclaredAnnotations...)
	dropEmpty(metadata, "annotations", "labels")
	object = without(object, "apiVersion", "kind", "status")
	object["metadata"] = metadata
	return object
}

func without(value any, keys ...string) map[string]any {
	fields, _ := value.(map[string]any)
	rest := make(map[string]any, len(fields))
	maps.Copy(rest, fields)
	for _, key := range keys {
		delete(rest, key)
	}
	return rest
}

func dropEmpty(fields map[string]any, keys ...string) {
	for _, key := range keys {
		if value, ok := fields[key].(map[string]any); ok && len(value) == 0 {
			delete(fields, key)
		}
	}
}

type differ struct {
	keys    SchemaKeys
	mask    Mask
	changes []v1alpha1.FieldChange
}

func (d *differ) values(path Path, before, after any) {
	if Equal(before, after) {
		return
	}
	// The path to an item of a sensitive list would show its key.
	if d.mask.covers(path) {
		d.add(path, before, after, nil)
		return
	}
	if from, to, ok := both[map[string]any](before, after); ok && splitsMap(path, before, after, len(from), len(to)) {
		d.maps(path, from, to)
		return
	}
	from, to, areLists := both[[]any](before, after)
	if areLists && !path[len(path)-1].IsItem() && filled(before, len(from)) && filled(after, len(to)) {
		if changes, keyed := d.lists(path, from, to); keyed {
			d.changes = append(d.changes, changes...)
			return
		}
	}
	d.add(path, before, after, nil)
}

// both succeeds if each value is a T or absent.
func both[T any](before, after any) (from, to T, ok bool) {
	from, fromOK := before.(T)
	to, toOK := after.(T)
	return from, to, (fromOK || before == nil) && (toOK || after == nil)
}

// filled is false for a collection that is there but empty. Changes to its
// entries could not tell it from an absent one, so it is recorded whole.
func filled(value any, entries int) bool { return value == nil || entries > 0 }

func splitsMap(path Path, before, after any, from, to int) bool {
	if isOpenMap(path) {
		return filled(before, from) && filled(after, to)
	}
	return before != nil && after != nil
}

func (d *differ) maps(path Path, before, after map[string]any) {
	for _, key := range keysOf(before, after) {
		d.values(append(path, Step{Key: key}), before[key], after[key])
	}
}

func keysOf(before, after map[string]any) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// lists gives removals from the back, then additions from the front, so that
// each index is right when its turn comes, in Apply and in Undo. It fails for
// lists that have no key, or whose items have changed places.
func (d *differ) lists(path Path, before, after []any) ([]v1alpha1.FieldChange, bool) {
	var schemaKey []string
	if d.keys != nil {
		schemaKey = d.keys(path.Names())
	}
	p, ok := pairItems(path[len(path)-1].Key, schemaKey, before, after)
	if !ok || !p.inOrder() {
		return nil, false
	}
	items := differ{keys: d.keys, mask: d.mask}
	for i, id := range slices.Backward(p.from.ids) {
		if _, kept := p.to.first[id]; !kept && p.from.first[id] == i {
			items.add(append(path, p.from.steps[i]), p.from.value(before, id), nil, new(int32(i)))
		}
	}
	for i, id := range p.to.ids {
		at := append(slices.Clip(path), p.to.steps[i])
		switch _, kept := p.from.first[id]; {
		case p.to.first[id] != i:
		case kept:
			items.values(at, p.from.value(before, id), p.to.value(after, id))
		default:
			items.add(at, nil, p.to.value(after, id), new(int32(i)))
		}
	}
	return items.changes, p.unique() || replays(path, items.changes, before, after)
}

// replays tells whether changes lead from one list to the other, and back. The
// value of a shared key does not say where each of its items stands.
func replays(path Path, changes []v1alpha1.FieldChange, before, after []any) bool {
	list := runtime.DeepCopyJSONValue(before)
	for _, change := range changes {
		list, _ = ApplyIn(list, path, change)
	}
	if items, _ := list.([]any); !Equal(items, after) {
		return false
	}
	for _, change := range slices.Backward(changes) {
		list, _ = ApplyIn(list, path, Reverse(change))
	}
	items, _ := list.([]any)
	return Equal(items, before)
}

func (d *differ) add(path Path, before, after any, index *int32) {
	change := v1alpha1.FieldChange{Path: path.String(), Operation: v1alpha1.OperationUpdate, Index: index}
	change.Redacted = d.mask.Hides(path)
	if before == nil {
		change.Operation = v1alpha1.OperationCreate
	} else if !change.Redacted {
		change.Old = Encode(before)
	}
	if after == nil {
		change.Operation = v1alpha1.OperationDelete
	} else if !change.Redacted {
		change.New = Encode(after)
	}
	d.changes = append(d.changes, change)
}

package field

import (
	"maps"
	"slices"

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
// matched by key; a list that has no key, or was reordered, is one value. A
// Secret's values are redacted.
func Diff(before, after map[string]any) []v1alpha1.FieldChange {
	d := differ{secret: secretOf(before, after)}
	d.maps(nil, declared(before), declared(after))
	return d.changes
}

// declared is a shallow copy of the part of an object that Diff compares.
func declared(object map[string]any) map[string]any {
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
	secret  *secret
	changes []v1alpha1.FieldChange
}

func (d *differ) values(path Path, before, after any) {
	if Equal(before, after) {
		return
	}
	if from, to, ok := both[map[string]any](before, after); ok && splitsMap(path, before, after, len(from), len(to)) {
		d.maps(path, from, to)
		return
	}
	if from, to, ok := both[[]any](before, after); ok && filled(before, len(from)) && filled(after, len(to)) && d.lists(path, from, to) {
		return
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

// lists records removals from the back, then additions from the front, so that
// each index is right when its turn comes, in Apply and in Undo.
func (d *differ) lists(path Path, before, after []any) bool {
	from, to, ok := matchLists(path[len(path)-1].Key, before, after)
	if !ok {
		return false
	}
	for i, id := range slices.Backward(from.ids) {
		if _, kept := to.index[id]; !kept {
			d.add(append(path, from.steps[i]), before[i], nil, new(int32(i)))
		}
	}
	for i, id := range to.ids {
		if was, kept := from.index[id]; kept {
			d.values(append(path, to.steps[i]), before[was], after[i])
		} else {
			d.add(append(path, to.steps[i]), nil, after[i], new(int32(i)))
		}
	}
	return true
}

func (d *differ) add(path Path, before, after any, index *int32) {
	change := v1alpha1.FieldChange{Path: path.String(), Operation: v1alpha1.OperationUpdate, Index: index}
	change.Redacted = d.secret.hides(path, before) || d.secret.hides(path, after)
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

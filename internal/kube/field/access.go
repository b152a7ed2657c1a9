package field

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

// ErrNoParent means that a path leads through a list item that is not there,
// or through a value of another type.
var ErrNoParent = errors.New("what should hold the field is not there")

// Get returns the value at a path. It is not a copy. Items that share their key
// are one value, a list, and a path that goes on through them takes the last.
func Get(object map[string]any, path Path) (value any, found bool) {
	value = In(object, path)
	return value, value != nil
}

// At is Get for a printed path. It is nil for an absent field.
func At(object map[string]any, path string) any {
	steps, err := Parse(path)
	if err != nil {
		return nil
	}
	return In(object, steps)
}

// In is Get for a path that starts inside any value.
func In(value any, path Path) any {
	for i, step := range path {
		if !step.IsItem() {
			fields, _ := value.(map[string]any)
			value = fields[step.Key]
			continue
		}
		items, _ := value.([]any)
		matches := positions(items, step)
		switch {
		case len(matches) == 0:
			return nil
		case len(matches) > 1 && i == len(path)-1:
			return slices.DeleteFunc(slices.Clone(items), func(item any) bool { return !step.Matches(item) })
		}
		value = items[matches[len(matches)-1]]
	}
	return value
}

func positions(items []any, step Step) (matches []int) {
	for i, item := range items {
		if step.Matches(item) {
			matches = append(matches, i)
		}
	}
	return matches
}

// Set puts a value at a path, and makes the maps and the list that should hold
// it. A new list item goes in at index, or last if that is nil or too large.
// After an error the object is as it was.
func Set(object map[string]any, path Path, value any, index *int32) error {
	if object == nil || len(path) == 0 {
		return ErrNoParent
	}
	if _, ok := set(object, path, value, index); !ok {
		return fmt.Errorf("%s: %w", path, ErrNoParent)
	}
	return nil
}

func set(parent any, path Path, value any, index *int32) (any, bool) {
	if len(path) == 0 {
		return value, true
	}
	if path[0].IsItem() {
		return setItem(parent, path, value, index)
	}
	if parent == nil {
		parent = map[string]any{}
	}
	fields, ok := parent.(map[string]any)
	if !ok {
		return nil, false
	}
	child, ok := set(fields[path[0].Key], path[1:], value, index)
	if ok {
		fields[path[0].Key] = child
	}
	return fields, ok
}

func setItem(parent any, path Path, value any, index *int32) (any, bool) {
	items, ok := parent.([]any)
	if !ok && parent != nil {
		return nil, false
	}
	matches := positions(items, path[0])
	if len(path) == 1 {
		return replaceItems(items, matches, asItem(value, path[0]), index), true
	}
	if len(matches) == 0 {
		return nil, false
	}
	last := matches[len(matches)-1]
	child, ok := set(items[last], path[1:], value, index)
	if ok {
		items[last] = child
	}
	return items, ok
}

// replaceItems puts one item, or a list of items that share a key, in the places
// of those that had the key. Any more follow the last, or go in at index.
func replaceItems(items []any, places []int, value any, index *int32) []any {
	values, several := value.([]any)
	if !several {
		values = []any{value}
	}
	shared := min(len(places), len(values))
	for i := range shared {
		items[places[i]] = values[i]
	}
	for _, place := range slices.Backward(places[shared:]) {
		items = slices.Delete(items, place, place+1)
	}
	at := len(items)
	switch {
	case shared > 0:
		at = places[shared-1] + 1
	case index != nil:
		at = max(0, min(at, int(*index)))
	}
	return slices.Insert(items, at, values[shared:]...)
}

// Remove takes away the value at a path, and tells whether there was one. A
// list, or a map such as labels, goes with its last entry.
func Remove(object map[string]any, path Path) bool {
	if _, found := Get(object, path); !found || len(path) == 0 {
		return false
	}
	holder, last := path[:len(path)-1], path[len(path)-1]
	parent, _ := Get(object, holder)
	switch parent := parent.(type) {
	case map[string]any:
		delete(parent, last.Key)
		if len(parent) == 0 && isOpenMap(holder) {
			Remove(object, holder)
		}
	case []any:
		rest := slices.DeleteFunc(slices.Clone(parent), last.Matches)
		if len(rest) == 0 {
			return Remove(object, holder)
		}
		set(object, holder, rest, nil)
	}
	return true
}

// isOpenMap tells a map whose entries have nothing to do with each other, so
// that each is a field of its own even when the whole map comes or goes.
func isOpenMap(path Path) bool {
	if len(path) == 0 {
		return false
	}
	switch path[len(path)-1].Key {
	case "labels", "annotations", "nodeSelector", "limits", "requests":
		return true
	case "data", "binaryData", "stringData":
		return len(path) == 1
	}
	return false
}

// Holders are the maps and list items on the way to a field, outermost first.
// A list, or a map such as labels, is not among them: it comes with its first entry.
func (p Path) Holders() (holders []Path) {
	for i := 1; i < len(p); i++ {
		if !p[i].IsItem() && !isOpenMap(p[:i]) {
			holders = append(holders, p[:i])
		}
	}
	return holders
}

// Lacking is the outermost of a field's holders that a value lacks, or else the field itself.
func Lacking(value any, path Path) Path {
	for _, holder := range path.Holders() {
		if In(value, holder) == nil {
			return holder
		}
	}
	return path
}

// HasPlace tells whether a field could be set without making up what holds it.
func HasPlace(object map[string]any, path Path) bool { return len(Lacking(object, path)) == len(path) }

// Take makes a field of an object what it is in another version of that object,
// where it may be absent. It fails if the object has no place for the field.
func Take(object, from map[string]any, path Path) bool {
	value := In(from, path)
	if value == nil {
		Remove(object, path)
		return true
	}
	return HasPlace(object, path) && Set(object, path, runtime.DeepCopyJSONValue(value), position(object, from, path)) == nil
}

// position puts a list item after the nearest one that it follows in the other
// version. In another place it would cause a rollout, or break $(VAR).
func position(object, from map[string]any, path Path) *int32 {
	step, list := path[len(path)-1], path[:len(path)-1]
	if !step.IsItem() {
		return nil
	}
	theirs, _ := In(from, list).([]any)
	ours, _ := In(object, list).([]any)
	for _, earlier := range slices.Backward(theirs[:slices.IndexFunc(theirs, step.Matches)]) {
		if i := slices.IndexFunc(ours, step.To(earlier).Matches); i >= 0 {
			return new(int32(i + 1))
		}
	}
	return new(int32(0))
}

// With is a copy of a value in which the field at a path inside it is another,
// or absent for nil. It fails if the value lacks a list item on the way.
func With(value any, path Path, inner any, index *int32) (any, bool) {
	const root = "value"
	holder := map[string]any{root: runtime.DeepCopyJSONValue(value)}
	path = slices.Concat(Keys(root), path)
	if inner == nil {
		Remove(holder, path)
		return holder[root], true
	}
	err := Set(holder, path, inner, index)
	return holder[root], err == nil
}

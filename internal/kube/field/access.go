package field

import (
	"errors"
	"fmt"
	"slices"
)

// ErrNoParent means that a path leads through a list item that is not there,
// or through a value of another type.
var ErrNoParent = errors.New("what should hold the field is not there")

// Get returns the value at a path. It is not a copy.
func Get(object map[string]any, path Path) (value any, found bool) {
	value = object
	for _, step := range path {
		if !step.IsItem() {
			fields, _ := value.(map[string]any)
			value = fields[step.Key]
			continue
		}
		items, _ := value.([]any)
		i := slices.IndexFunc(items, step.Matches)
		if i < 0 {
			return nil, false
		}
		value = items[i]
	}
	return value, value != nil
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
	if i := slices.IndexFunc(items, path[0].Matches); i >= 0 {
		child, ok := set(items[i], path[1:], value, index)
		if ok {
			items[i] = child
		}
		return items, ok
	}
	if len(path) > 1 {
		return nil, false
	}
	at := len(items)
	if index != nil {
		at = max(0, min(at, int(*index)))
	}
	return slices.Insert(items, at, value), true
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
		if len(parent) == 1 {
			return Remove(object, holder)
		}
		i := slices.IndexFunc(parent, last.Matches)
		set(object, holder, slices.Delete(parent, i, i+1), nil)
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

// HasPlace tells whether the object has what holds the field at a path, or lacks
// only the list, or the map such as labels, that comes with its first entry.
func HasPlace(object map[string]any, path Path) bool {
	holder := path[:len(path)-1]
	if path[len(path)-1].IsItem() || isOpenMap(holder) {
		holder = holder[:max(0, len(holder)-1)]
	}
	_, found := Get(object, holder)
	return found
}

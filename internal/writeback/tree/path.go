package tree

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Path leads into a value by position. A step is a key, or the index of a list
// item. The fields of a live object have a field.Path, which finds items by their keys.
type Path []any

func (p Path) String() string {
	var path strings.Builder
	for _, step := range p {
		if key, ok := step.(string); ok {
			path.WriteString("." + key)
		} else {
			fmt.Fprintf(&path, "[%d]", step)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

// Child returns a longer path.
func (p Path) Child(steps ...any) Path { return append(slices.Clone(p), steps...) }

// Find returns what is at the path. An entry that is null is found too.
func (p Path) Find(value any) (inner any, found bool) {
	for _, step := range p {
		if index, isIndex := step.(int); isIndex && index < len(List(value)) {
			value = List(value)[index]
		} else if value, found = Mapping(value)[Text(step)]; !found {
			return nil, false
		}
	}
	return value, true
}

// In returns what is at the path, or nil.
func (p Path) In(value any) any {
	inner, _ := p.Find(value)
	return inner
}

// With returns a value with a part replaced, or for nil removed. It copies only what it changes.
func (p Path) With(value, part any) any {
	if len(p) == 0 {
		return part
	}
	if index, isIndex := p[0].(int); isIndex {
		items := slices.Clone(List(value))
		for len(items) <= index {
			items = append(items, nil)
		}
		items[index] = p[1:].With(items[index], part)
		return items
	}
	fields := map[string]any{}
	maps.Copy(fields, Mapping(value))
	key := Text(p[0])
	if fields[key] = p[1:].With(fields[key], part); fields[key] == nil {
		delete(fields, key)
	}
	return fields
}

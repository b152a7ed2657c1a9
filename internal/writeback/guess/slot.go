package guess

import (
	"maps"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// Slot is a value as it is now. One that is not set anywhere is nil.
type Slot struct {
	Path tree.Path
	Old  any
	// names are the keys on the path, and the names of the list items on it.
	names []string
	// allWords are those of all the names, and lastWords those of the last name that has any.
	allWords, lastWords words
}

func (s Slot) below(step any, value any, name string) Slot {
	child := Slot{Path: s.Path.Child(step), Old: value, names: append(slices.Clone(s.names), name), allWords: wordsOf(name), lastWords: nameOr(name, s.lastWords)}
	maps.Copy(child.allWords, s.allWords)
	return child
}

func (s Slot) child(key string) Slot { return s.below(key, tree.Mapping(s.Old)[key], key) }

// children are the entries of a mapping, or the items of a list.
func (s Slot) children() (children []Slot) {
	for _, key := range slices.Sorted(maps.Keys(tree.Mapping(s.Old))) {
		children = append(children, s.child(key))
	}
	for i, item := range tree.List(s.Old) {
		children = append(children, s.below(i, item, tree.Text(tree.Mapping(item)["name"])))
	}
	return children
}

// slotsOf lists all values, and those that are not set but seem to exist: what
// a template names, and what the neighbours of the object's own entry have.
func slotsOf(values map[string]any, references []string, objectName string) []Slot {
	var slots []Slot
	seen := map[string]bool{}
	add := func(s Slot) {
		if key := s.Path.String(); !seen[key] {
			slots, seen[key] = append(slots, s), true
		}
	}
	var visit func(holder Slot)
	visit = func(holder Slot) {
		children := holder.children()
		for _, s := range children {
			add(s)
			visit(s)
			if len(holder.Path) > 0 && s.names[len(s.names)-1] == objectName && !tree.IsScalar(s.Old) {
				for _, key := range keysOfAny(children) {
					add(s.child(key))
				}
			}
		}
	}
	root := Slot{Old: values}
	visit(root)
	for _, reference := range references {
		s := root
		for key := range strings.SplitSeq(reference, ".") {
			if s.Old != nil && tree.Mapping(s.Old) == nil {
				break
			}
			s = s.child(key)
			add(s)
		}
	}
	return slots
}

func keysOfAny(slots []Slot) []string {
	var values []any
	for _, s := range slots {
		values = append(values, s.Old)
	}
	return tree.Keys(values...)
}

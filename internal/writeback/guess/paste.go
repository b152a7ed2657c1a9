package guess

import (
	"slices"
	"strings"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// pasted guesses maps and lists that are pasted into the field, or into
// something that holds it: resources, podAnnotations, extraEnv.
func (g *guesser) pasted(object map[string]any, f edit.Field) {
	want := tree.Clone(object)
	if f.ApplyTo(want) != nil {
		return
	}
	for depth := len(f.Steps); depth > 0; depth-- {
		holder := f.Steps[:depth]
		was, is := tree.At(object, holder), tree.At(want, holder)
		if tree.IsScalar(was) || tree.IsScalar(is) || holder[depth-1].IsItem() && depth == len(f.Steps) {
			continue
		}
		g.pastedAt(f, depth, was, is)
	}
}

// pastedAt guesses the values behind the holder of a field, which is depth steps into its path.
func (g *guesser) pastedAt(f edit.Field, depth int, was, is any) {
	name := fieldName(f.Steps[:depth])
	// Something large, such as a container, is seldom one value.
	penalty := (len(f.Steps) - depth) / 2
	for _, s := range g.slots {
		switch {
		case vacant(s.Old) && fits(s.Old, is):
			if part, ok := within(nil, f, depth); ok && f.Value != nil {
				g.add(s, part, name, noEvidence-penalty)
			}
			// A template can have a default, which any value replaces whole.
			if g.context.score(s, name, noEvidence) > 0 && is != nil {
				g.add(s, is, name, noEvidence-penalty-1)
			}
		case tree.IsScalar(s.Old) || !fits(s.Old, was) || !fits(s.Old, is):
		case overlaps(s.Old, was):
			evidence := someEvidence
			// Several values can feed one map. For an addition, the name says more than what is there already.
			if f.Operation == v1alpha1.OperationCreate && g.context.score(s, name, noEvidence) > 0 {
				evidence /= 2
			}
			if part, ok := within(s.Old, f, depth); ok {
				g.add(s, part, name, evidence-penalty)
			}
		case g.context.score(s, name, noEvidence) > 0:
			if part, ok := within(s.Old, f, depth); ok {
				g.add(s, part, name, noEvidence-penalty-1)
			}
		}
	}
}

// fits tells whether two values can be of one shape.
func fits(a, b any) bool {
	return !tree.IsScalar(a) && (a == nil || b == nil || (tree.Mapping(a) == nil) == (tree.Mapping(b) == nil))
}

// within applies the field to a value that stands at some depth of its path.
func within(value any, f edit.Field, depth int) (any, bool) {
	holder := map[string]any{"v": tree.Clone(value)}
	f.Steps = append(field.Keys("v"), f.Steps[depth:]...)
	if f.ApplyTo(holder) != nil {
		return nil, false
	}
	if holder["v"] == nil && tree.List(value) != nil {
		return []any{}, true
	}
	return holder["v"], true
}

// overlaps tells whether something of a value shows in what is rendered.
func overlaps(value, rendered any) bool {
	for key, child := range tree.Mapping(value) {
		if overlaps(child, tree.Mapping(rendered)[key]) {
			return true
		}
	}
	return tree.IsScalar(value) && tree.SameAmount(value, rendered) || slices.ContainsFunc(tree.List(value), func(item any) bool {
		return slices.ContainsFunc(tree.List(rendered), func(other any) bool { return overlaps(item, other) })
	})
}

// items guesses for a list without keys, such as args, of which a value is often only a part.
func (g *guesser) items(name words, old, value []any) {
	added := slices.DeleteFunc(slices.Clone(value), func(item any) bool { return tree.Has(old, item) })
	removed := slices.DeleteFunc(slices.Clone(old), func(item any) bool { return tree.Has(value, item) })
	if len(added)+len(removed) == 0 {
		return
	}
	for _, s := range g.slots {
		if own := tree.List(s.Old); s.Old == nil || own != nil && !slices.ContainsFunc(own, func(item any) bool { return !tree.Has(old, item) }) {
			kept := slices.DeleteFunc(append([]any{}, value...), func(item any) bool { return !tree.Has(own, item) && !tree.Has(added, item) })
			// A list that is empty is meant for additions. One that is not would have to be copied whole.
			switch {
			case len(own) > 0:
				g.add(s, kept, name, someEvidence+len(removed))
			case len(kept) > 0 && g.context.score(s, name, noEvidence) > 0:
				g.add(s, kept, name, someEvidence+1)
			case len(kept) > 0:
				g.add(s, kept, name, noEvidence)
			}
		}
	}
	switch {
	case len(added) == 1 && len(removed) == 1:
		g.parts(wordsOf(tree.Text(added[0])), tree.Text(removed[0]), tree.Text(added[0]))
	case len(added) == 1 && tree.IsScalar(added[0]):
		flag, argument, _ := strings.Cut(strings.TrimLeft(tree.Text(added[0]), "-"), "=")
		g.pair(name, flag, nil, argument)
	case len(removed) == 1 && tree.IsScalar(removed[0]):
		flag, argument, _ := strings.Cut(strings.TrimLeft(tree.Text(removed[0]), "-"), "=")
		g.pair(name, flag, argument, nil)
	}
}

// variable guesses for a variable that comes or goes.
func (g *guesser) variable(f edit.Field, old any) {
	last := f.Steps[len(f.Steps)-1]
	if !last.IsItem() || last.Item[0].Field != "name" {
		return
	}
	payload := func(item any) any {
		if from := tree.Mapping(item)["valueFrom"]; from != nil {
			return from
		}
		return tree.Mapping(item)["value"]
	}
	g.pair(fieldName(f.Steps[:len(f.Steps)-1]), last.Item[0].Value, payload(old), payload(f.Value))
}

// pair guesses for a named thing in a list. A chart may have a map of such
// things, or a value for just that one.
func (g *guesser) pair(holder words, key string, old, value any) {
	name := wordsOf(key)
	for _, s := range g.slots {
		_, listed := tree.Mapping(s.Old)[key]
		switch {
		case listed && value == nil:
			g.add(s.child(key), nil, name, sameValue)
		case value == nil && tree.IsScalar(s.Old) && tree.Text(s.Old) == tree.Text(old):
			g.add(s, nil, name, someEvidence)
		case value != nil && (s.Old == nil || tree.Mapping(s.Old) != nil) && (tree.IsEmpty(s.Old) || g.context.score(s, holder, noEvidence) > 0):
			g.add(s, tree.Path{key}.With(s.Old, value), holder, noEvidence)
		}
		if tree.IsScalar(value) && (s.Old == nil || tree.IsScalar(s.Old)) && name.covers(s) {
			g.add(s, typedLike(s.Old, value), name, noEvidence)
		}
		if s.Old == (value == nil) && name.covers(s) {
			g.add(s, value != nil, name, noEvidence)
		}
	}
}

// extraObject guesses the list in which a chart takes whole manifests.
func (g *guesser) extraObject(manifest any) {
	name := wordsOf("objects manifests deploy resources templates")
	for _, s := range g.slots {
		if len(s.Path) == 1 && (s.Old == nil || tree.List(s.Old) != nil) && g.context.score(s, name, noEvidence) > 0 {
			g.add(s, append(slices.Clone(tree.List(s.Old)), manifest), name, noEvidence)
		}
	}
}

// listed guesses a list of whole manifests that has the deleted object.
func (g *guesser) listed(ref v1alpha1.ObjectReference) {
	isIt := func(item any) bool {
		return tree.Mapping(item)["kind"] == ref.Kind && tree.Name(tree.Mapping(item)) == ref.Name
	}
	for _, s := range g.slots {
		if slices.ContainsFunc(tree.List(s.Old), isIt) {
			g.add(s, slices.DeleteFunc(slices.Clone(tree.List(s.Old)), isIt), nil, 2*sameValue)
		}
	}
}

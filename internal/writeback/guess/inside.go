package guess

import (
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// maxParts bounds the differences within one field that are guessed for one by one.
const maxParts = 8

// inside guesses for a field that is one value to Kubernetes and has parts all
// the same: a list without keys, or a text of YAML. A value can stand behind any level.
// Where an Application's sources change in
//
//	[{helm: {values: "image: {tag: 1}"}}]  →  [{helm: {values: "image: {tag: 2}"}}]
//
// it looks for values like the source, like helm, like the text, like image, and like the tag.
func (g *guesser) inside(name words, was, is any) {
	isText := tree.Settings(was) != nil && tree.Settings(is) != nil
	if !isText && (tree.List(was) == nil || len(tree.List(was)) != len(tree.List(is))) {
		return
	}
	if parts := g.descend(name, was, is); len(parts) <= maxParts {
		g.each(parts)
	}
}

// descend guesses for the mappings on the way down, and returns the guessing for each innermost difference.
func (g *guesser) descend(name words, was, is any) (parts []func(*guesser)) {
	if field.Equal(was, is) {
		return nil
	}
	if settings := tree.Settings(is); settings != nil && (was == nil || tree.Settings(was) != nil) {
		g.scalars(name, was, is)
		was, is = tree.Settings(was), settings
	}
	switch old, value := tree.Mapping(was), tree.Mapping(is); {
	case value != nil && !tree.IsScalar(was):
		g.mappings(name, old, value)
		for _, key := range tree.Keys(old, value) {
			parts = append(parts, g.descend(nameOr(key, name), old[key], value[key])...)
		}
	case tree.List(was) != nil && len(tree.List(was)) == len(tree.List(is)):
		for i, item := range tree.List(is) {
			parts = append(parts, g.descend(nameOr(tree.Text(tree.Mapping(item)["name"]), name), tree.List(was)[i], item)...)
		}
	default:
		parts = append(parts, func(one *guesser) {
			one.scalars(name, was, is)
			one.image(name, tree.Text(was), tree.Text(is))
			one.items(name, tree.List(was), tree.List(is))
		})
	}
	return parts
}

// nameOr returns the words of a key, or those of its holder if it has none, as with "value".
func nameOr(key string, holder words) words {
	if name := wordsOf(key); len(name) > 0 {
		return name
	}
	return holder
}

// mappings guesses the values that are printed as a mapping, or as a part of it.
func (g *guesser) mappings(name words, was, is map[string]any) {
	changes := field.DiffAt(nil, field.Keys("v"), was, is)
	for _, s := range g.slots {
		switch {
		case len(was) == 0 && tree.IsEmpty(s.Old) && tree.List(s.Old) == nil:
			g.add(s, is, name, noEvidence)
		case tree.Mapping(s.Old) != nil && overlaps(s.Old, was):
			if holder := (map[string]any{"v": tree.Clone(s.Old)}); field.Apply(holder, changes...) == nil {
				g.add(s, holder["v"], name, sameValue)
			}
		}
	}
}

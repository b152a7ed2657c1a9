package guess

import (
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// image guesses the values of an image. Several can change at once, and the tag
// is often empty or missing, and stands for the chart's appVersion.
func (g *guesser) image(name words, old, value string) {
	if !name["image"] || old == "" || value == "" {
		return
	}
	oldRepository, oldTag, oldDigest := render.SplitImage(old)
	repository, tag, digest := render.SplitImage(value)
	tags := spellings(oldTag, tag)
	for _, s := range g.slots {
		set, evidence := s.moveImage(oldRepository, repository)
		last := s.lastWords
		switch {
		case evidence > noEvidence || last["image"] && !tree.IsScalar(s.Old) && tree.List(s.Old) == nil:
			set = slices.Concat(set, s.assign("digest", oldDigest, digest),
				s.assign("sha", strings.TrimPrefix(oldDigest, "sha256:"), strings.TrimPrefix(digest, "sha256:")))
			g.withTag(set, s.tag(), tags, g.context.score(s, name, evidence))
		case (last["tag"] || last["version"]) && vacant(s.Old) && repository == oldRepository:
			g.withTag(nil, s, tags, g.context.score(s, wordsOf("image tag"), noEvidence))
		}
	}
}

// withTag adds a guess for each spelling of a new tag, or one without if the tag stays.
func (g *guesser) withTag(set []Assignment, tag Slot, spellings []string, score int) {
	if len(spellings) == 0 && len(set) > 0 {
		g.guesses = append(g.guesses, Guess{set, score})
	}
	for i, spelling := range spellings {
		g.guesses = append(g.guesses, Guess{append(slices.Clone(set), Assignment{tag, spelling}), score - i})
	}
}

// spellings are what a value may hold for a new tag. Some templates add the v, or a variant such as -distroless.
func spellings(old, tag string) []string {
	if tag == old || tag == "" {
		return nil
	}
	all := []string{tag, strings.TrimPrefix(tag, "v")}
	if version, variant, found := strings.Cut(tag, "-"); found && strings.HasSuffix(old, "-"+variant) {
		all = append(all, version)
	}
	return slices.Compact(all)
}

// tag is the slot of an image's tag. By convention that is tag, even where the values do not list it.
func (s Slot) tag() Slot {
	for _, key := range []string{"tag", "imageTag", "version"} {
		if _, listed := tree.Mapping(s.Old)[key]; listed {
			return s.child(key)
		}
	}
	return s.child("tag")
}

// moveImage assigns the repository and the registry, if the slot has the old ones.
func (s Slot) moveImage(from, to string) (set []Assignment, evidence int) {
	for _, key := range []string{"repository", "repo", "image", "name"} {
		part := tree.Text(tree.Mapping(s.Old)[key])
		registry, found := strings.CutSuffix(from, part)
		if part == "" || !found || key == "name" && !s.lastWords["image"] {
			continue
		}
		rest, sameRegistry := strings.CutPrefix(to, registry)
		if host, path, hosted := strings.Cut(to, "/"); !sameRegistry && hosted {
			set, rest = s.assign("registry", registry, host), path
		}
		return append(set, s.assign(key, part, rest)...), 2 * sameValue
	}
	return nil, noEvidence
}

// assign sets a key of the slot, if it has that key and the text changes.
func (s Slot) assign(key, from, to string) []Assignment {
	if _, listed := tree.Mapping(s.Old)[key]; !listed || from == to {
		return nil
	}
	return []Assignment{{s.child(key), to}}
}

package helm

import (
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// image guesses the values of an image. Several can change at once, and the tag
// is often empty and stands for the chart's appVersion.
func (g *guesser) image(name words, old, value string) {
	if !name["image"] || old == "" || value == "" {
		return
	}
	oldRepository, oldTag, oldDigest := render.SplitImage(old)
	repository, tag, digest := render.SplitImage(value)
	for _, s := range g.slots {
		if _, tagged := tree.Mapping(s.old)["tag"]; !tagged {
			continue
		}
		set, evidence := s.moveImage(oldRepository, repository)
		set = slices.Concat(set, s.assign("digest", oldDigest, digest),
			s.assign("sha", strings.TrimPrefix(oldDigest, "sha256:"), strings.TrimPrefix(digest, "sha256:")))
		for i, spelling := range []string{tag, strings.TrimPrefix(tag, "v")} { // Some templates add the v.
			all := set
			if tag != oldTag && tag != "" {
				all = slices.Concat(set, s.assign("tag", oldTag, spelling))
			}
			if len(all) > 0 {
				g.guesses = append(g.guesses, guess{all, g.context.score(s.path, name, evidence) - i})
			}
		}
	}
}

// moveImage assigns the repository and the registry, if the slot has the old ones.
func (s slot) moveImage(from, to string) (set []assignment, evidence int) {
	for _, key := range []string{"repository", "repo", "image", "name"} {
		part := tree.Text(tree.Mapping(s.old)[key])
		registry, found := strings.CutSuffix(from, part)
		if part == "" || !found {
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
func (s slot) assign(key, from, to string) []assignment {
	old, known := tree.Mapping(s.old)[key]
	if !known || from == to {
		return nil
	}
	return []assignment{{slot: slot{s.path.child(key), old}, value: to}}
}

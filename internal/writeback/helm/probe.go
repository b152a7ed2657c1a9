package helm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

const (
	// maxProbes bounds the renders that one field's probing takes.
	maxProbes = 16
	// Markers have six digits. Helm prints larger numbers as floats.
	firstMarker = 731_000
	maxMarkers  = 5_000
)

// probe sorts guesses by experiment, for when names and current values do not
// give the answer away. It puts a unique marker in many values at once, renders,
// and sees which land in the object. Those go first, then those of which it
// learnt nothing. The rest are dropped.
func (v valueFile) probe(ctx context.Context, guesses []guess) []guess {
	p := prober{valueFile: v, landed: map[string]bool{}}
	var marked []assignment
	seen := map[string]bool{}
	for _, g := range guesses {
		if key := g.set[0].path.String(); !seen[key] && len(marked) < maxMarkers {
			a := g.set[0]
			a.marker = firstMarker + len(marked)
			if a.value, seen[key] = mark(a.old, a.value, a.marker); seen[key] {
				marked = append(marked, a)
			}
		}
	}
	for queue := [][]assignment{marked}; len(queue) > 0 && p.renders < maxProbes && ctx.Err() == nil; queue = queue[1:] {
		// A marker can break a template, or hide the object. Then each half is tried alone.
		if batch := queue[0]; len(batch) > 0 && !p.render(ctx, batch) && len(batch) > 1 {
			queue = append(queue, batch[:len(batch)/2], batch[len(batch)/2:])
		}
	}
	var hits, unknown []guess
	for _, g := range guesses {
		if landed, known := p.landed[g.set[0].path.String()]; landed {
			hits = append(hits, g)
		} else if !known && g.score > 0 {
			unknown = append(unknown, g)
		}
	}
	return append(hits, unknown...)
}

type prober struct {
	valueFile
	landed  map[string]bool
	renders int
}

// render tells whether it learnt where a batch of markers lands.
func (p *prober) render(ctx context.Context, batch []assignment) bool {
	p.renders++
	// Of two nested values, the marker of the inner one has to go in last.
	batch = slices.SortedStableFunc(slices.Values(batch), func(a, b assignment) int { return len(a.path) - len(b.path) })
	top := map[string]any{}
	override(top, p.values, guess{set: batch}.applyTo(p.values), true)
	s, options := p.Source, *p.Source.Helm
	s.Helm, options.SkipSchemaValidation = &options, true
	s.ValueFiles = append(slices.Clone(s.ValueFiles), probeValues)
	objects, err := p.renderer.Render(ctx, p.Workspace.With(probeValues, field.Encode(top).Raw), s)
	if err != nil {
		return false
	}
	// A marker may have renamed the object, so it is known by its template.
	var seen string
	for _, o := range objects {
		if target := p.Target; target.Object == nil || o.File == target.File && o.GetKind() == target.GetKind() {
			seen += string(field.Encode(o.Object).Raw)
		}
	}
	if seen == "" {
		return false
	}
	for _, a := range batch {
		p.landed[a.path.String()] = strings.Contains(seen, fmt.Sprint(a.marker))
	}
	return true
}

var probeValues = render.File{Repo: TopValues.Repo, Path: "markers"}

// mark returns the new value with a marker in the first scalar that it changes.
// A removal or a switch has no room for one.
func mark(old, value any, marker int) (any, bool) {
	switch value := value.(type) {
	case string:
		return fmt.Sprint("m", marker), value != old
	case int64, float64:
		return int64(marker), value != old
	case []any:
		for i, item := range value {
			if slices.ContainsFunc(tree.List(old), func(o any) bool { return field.Equal(o, item) }) {
				continue
			}
			if marked, ok := mark(nil, item, marker); ok {
				return valuePath{i}.with(value, marked), true
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if marked, ok := mark(tree.Mapping(old)[key], value[key], marker); ok {
				return valuePath{key}.with(value, marked), true
			}
		}
	}
	return value, false
}

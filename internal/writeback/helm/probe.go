package helm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/guess"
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
func (s search) probe(ctx context.Context, guesses []guess.Guess) []guess.Guess {
	p := prober{search: s, landed: map[string]bool{}}
	var marked []marking
	seen := map[string]bool{}
	for _, g := range guesses {
		if key := g.Set[0].Path.String(); !seen[key] && len(marked) < maxMarkers {
			m := marking{g.Set[0], firstMarker + len(marked)}
			if m.Value, seen[key] = mark(m.Old, m.Value, m.marker); seen[key] {
				marked = append(marked, m)
			}
		}
	}
	for queue := [][]marking{marked}; len(queue) > 0 && p.renders < maxProbes && ctx.Err() == nil; queue = queue[1:] {
		// A marker can break a template, or hide the object. Then each half is tried alone.
		if batch := queue[0]; len(batch) > 0 && !p.render(ctx, batch) && len(batch) > 1 {
			queue = append(queue, batch[:len(batch)/2], batch[len(batch)/2:])
		}
	}
	var hits, unknown []guess.Guess
	for _, g := range guesses {
		if landed, known := p.landed[g.Set[0].Path.String()]; landed {
			hits = append(hits, g)
		} else if !known && g.Score > 0 {
			unknown = append(unknown, g)
		}
	}
	return append(hits, unknown...)
}

// marking is an assignment with a marker in it.
type marking struct {
	guess.Assignment
	marker int
}

type prober struct {
	search
	landed  map[string]bool
	renders int
}

var markerFile = render.SpecFile("markers")

// render tells whether it learnt where a batch of markers lands.
func (p *prober) render(ctx context.Context, batch []marking) bool {
	p.renders++
	// Of two nested values, the marker of the inner one has to go in last.
	var marked guess.Guess
	for _, m := range slices.SortedStableFunc(slices.Values(batch), func(a, b marking) int { return len(a.Path) - len(b.Path) }) {
		marked.Set = append(marked.Set, m.Assignment)
	}
	// All the values are in one file, so that no parameter hides a marker.
	s, options := p.Source, *p.Source.Helm
	s.Helm, s.Values = &options, []render.Place{{File: markerFile}}
	options.SkipSchemaValidation, options.SkipCRDs, options.Parameters = true, true, nil
	top := map[string]any{}
	for _, d := range differences(nil, p.chart.Defaults(p.Workspace, p.Source), marked.ApplyTo(p.values)) {
		_ = field.Set(top, field.Keys(d.keys...), d.value, nil) // No difference lies within another.
	}
	rendered, err := p.renderer.Render(ctx, p.Workspace.With(markerFile, field.Encode(top).Raw), s)
	seen := p.textOfTarget(rendered.Objects)
	if err != nil || seen == "" {
		return false
	}
	for _, m := range batch {
		p.landed[m.Path.String()] = strings.Contains(seen, fmt.Sprint(m.marker))
	}
	return true
}

// textOfTarget goes by the object's template if a marker has renamed it.
func (p *prober) textOfTarget(objects []render.Object) (text string) {
	for _, o := range objects {
		if p.Target.Object != nil && (o.File != p.Target.File || o.GetKind() != p.Target.GetKind()) {
			continue
		}
		if o.GetName() == p.Target.GetName() {
			return string(field.Encode(o.Object).Raw)
		}
		text += string(field.Encode(o.Object).Raw)
	}
	return text
}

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
				return tree.Path{i}.With(value, marked), true
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if marked, ok := mark(tree.Mapping(old)[key], value[key], marker); ok {
				return tree.Path{key}.With(value, marked), true
			}
		}
	}
	return value, false
}

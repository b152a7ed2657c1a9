// Package helm proposes the values that might stand behind a field, likeliest
// first. It proves nothing: its caller renders each proposal.
package helm

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

const (
	// firstGuesses are tried as they are ranked. One of them is right nearly always.
	firstGuesses = 3
	// laterGuesses are tried after probing has sorted the rest.
	laterGuesses = 20
)

// TopValues stands for values that win over all others. It is in no repository.
var TopValues = render.File{Repo: "no repository", Path: "values"}

var simpleParameter = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)

// OnTop returns a source and a workspace in which the Application's inline
// values and parameters are the file TopValues.
func OnTop(s render.Source, w render.Workspace) (render.Source, render.Workspace) {
	w = w.With(TopValues, append([]byte{}, s.InlineValues...))
	options := *s.Helm
	s.Helm, s.InlineValues, s.ValueFiles = &options, nil, append(slices.Clone(s.ValueFiles), TopValues)
	options.Parameters = slices.DeleteFunc(slices.Clone(options.Parameters), func(p render.HelmParameter) bool {
		if !simpleParameter.MatchString(p.Name) || strings.ContainsAny(p.Value, `${\`) {
			return false
		}
		moved, err := edit.Mapping(w, TopValues, func(values map[string]any) error {
			return field.Set(values, field.Keys(strings.Split(p.Name, ".")...), parameterValue(p), nil)
		})
		w = moved
		return err == nil
	})
	return s, w
}

// parameterValue types a value as helm --set does.
func parameterValue(p render.HelmParameter) any {
	if n, err := strconv.ParseInt(p.Value, 10, 64); err == nil && !p.ForceString && tree.Text(n) == p.Value {
		return n
	}
	if !p.ForceString && (p.Value == "true" || p.Value == "false") {
		return p.Value == "true"
	}
	return p.Value
}

// Setting is a proposal to set some values.
type Setting struct {
	edit.Proposal
	// Values completes "set …": `image.tag to "2"`.
	Values string
	// LongShot is set on all but a likely first guess.
	LongShot bool
}

// Propose returns the edits to one value file that might reach a goal. It
// renders the chart only if the caller goes past the first few.
func Propose(ctx context.Context, renderer *render.Renderer, chart *render.Chart, file render.File, goal edit.Goal) (iter.Seq[Setting], error) {
	values, err := chart.Values(goal.Workspace, goal.Source)
	if err != nil {
		return nil, err
	}
	v := valueFile{goal, renderer, chart, file, values}
	guesses := guessValues(values, chart.References, goal)
	first := min(len(guesses), firstGuesses)
	return func(yield func(Setting) bool) {
		for i, g := range guesses[:first] {
			if !yield(v.setting(g, i > 0 || g.score < likely)) {
				return
			}
		}
		rest := v.probe(ctx, guesses[first:])
		for _, g := range rest[:min(len(rest), laterGuesses)] {
			if !yield(v.setting(g, true)) {
				return
			}
		}
	}, nil
}

func (v valueFile) setting(g guess, longShot bool) Setting {
	proposal := edit.Proposal{What: "Setting " + g.String(), Make: func() (render.Workspace, error) { return v.with(g) }}
	return Setting{proposal, g.String(), longShot}
}

// valueFile is a file that values are written to.
type valueFile struct {
	edit.Goal
	renderer *render.Renderer
	chart    *render.Chart
	file     render.File
	// values are all values as they are now, merged.
	values map[string]any
}

// with returns the workspace in which the merged values are as the guess has
// them. The file gets only what differs, though Helm takes a list whole.
func (v valueFile) with(g guess) (render.Workspace, error) {
	w, want := v.Workspace, g.applyTo(v.values)
	if !w.Exists(v.file) {
		w = w.With(v.file, []byte{})
	}
	edited, err := edit.Mapping(w, v.file, func(own map[string]any) error {
		override(own, v.values, want, false)
		return nil
	})
	if err != nil {
		return w, err
	}
	// A key that was taken out may show through from below. Then it takes a null.
	now, err := v.chart.Values(edited, v.Source)
	if err != nil || field.Equal(now, want) {
		return edited, err
	}
	return edit.Mapping(w, v.file, func(own map[string]any) error {
		override(own, v.values, want, true)
		return nil
	})
}

// override changes a file's own values so that the merged ones go from have to want.
func override(own, have, want map[string]any, nulls bool) {
	for key, value := range have {
		if value == nil || want[key] != nil {
			continue
		}
		if delete(own, key); nulls {
			own[key] = nil
		}
	}
	for key, value := range want {
		switch {
		case value == nil || yamledit.Equal(have[key], value):
		case tree.Mapping(value) != nil && tree.Mapping(have[key]) != nil:
			if tree.Mapping(own[key]) == nil {
				own[key] = map[string]any{}
			}
			override(tree.Mapping(own[key]), tree.Mapping(have[key]), tree.Mapping(value), nulls)
		default:
			own[key] = value
		}
	}
}

// valuePath leads to a Helm value. A step is a key, or the index of a list item.
type valuePath []any

func (p valuePath) String() string {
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

func (p valuePath) child(step any) valuePath { return append(slices.Clone(p), step) }

// with returns values with one replaced. It copies only what it changes.
func (p valuePath) with(values, value any) any {
	if len(p) == 0 {
		return value
	}
	if index, ok := p[0].(int); ok {
		items := slices.Clone(tree.List(values))
		if index < len(items) {
			items[index] = p[1:].with(items[index], value)
		}
		return items
	}
	fields := map[string]any{}
	maps.Copy(fields, tree.Mapping(values))
	key := tree.Text(p[0])
	if fields[key] = p[1:].with(fields[key], value); fields[key] == nil {
		delete(fields, key)
	}
	return fields
}

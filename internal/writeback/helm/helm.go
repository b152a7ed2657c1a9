// Package helm proposes the values that might stand behind a field, likeliest
// first. It proves nothing: its caller renders each proposal.
package helm

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/guess"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

const (
	// firstGuesses are tried as they are ranked. One of them is right nearly always.
	firstGuesses = 3
	// laterGuesses are tried after probing has sorted the rest.
	laterGuesses = 20
)

// search is the search for the values behind one field. Its goal's Source is the chart.
type search struct {
	edit.Goal
	renderer *render.Renderer
	chart    *render.Chart
	// homes are the places that a new value can go to, the best first.
	homes []render.Place
	// values are all values as they are now, merged.
	values map[string]any
}

// Propose returns the edits to a chart's values that might reach a goal. It
// renders the chart only if the caller goes past the first few.
func Propose(ctx context.Context, renderer *render.Renderer, goal edit.Goal, homes []render.Place) (iter.Seq[edit.Proposal], error) {
	chart, err := renderer.Chart(ctx, goal.Workspace, goal.Source)
	if err != nil {
		return nil, err
	}
	values, err := chart.Values(goal.Workspace, goal.Source)
	if err != nil {
		return nil, err
	}
	s := search{goal, renderer, chart, homes, values}
	guesses := guess.Values(values, chart.References, goal)
	first := min(len(guesses), firstGuesses)
	return func(yield func(edit.Proposal) bool) {
		for i, g := range guesses[:first] {
			if !yield(s.proposal(g, i > 0 || !g.IsLikely())) {
				return
			}
		}
		rest := s.probe(ctx, guesses[first:])
		for _, g := range rest[:min(len(rest), laterGuesses)] {
			if !yield(s.proposal(g, true)) {
				return
			}
		}
		if goal.Creates() && goal.Source.RemoteChart == nil && goal.Source.Flux == nil {
			yield(newTemplate(goal))
		}
	}, nil
}

func (s search) proposal(g guess.Guess, longShot bool) edit.Proposal {
	var all []edit.Proposal
	for _, home := range s.homes {
		all = append(all, edit.Proposal{
			What: "Setting " + g.String(), Advice: "set " + g.String(), LongShot: longShot,
			Make: func() (render.Workspace, error) { return s.write(g.ApplyTo(s.values), home) },
		})
	}
	all[0].Elsewhere = all[1:]
	return all[0]
}

// Homes lists the places that a new value of a chart can go to, the most fitting first:
// the value files from the last, which is the most specific, and then the inline values.
// The chart's own values.yaml is among them if there is no plain value file.
func Homes(w render.Workspace, chart render.Source, withOwn bool) []render.Place {
	if chart.Flux != nil {
		return chart.Values[len(chart.Values)-1:] // Flux deploys a change to a chart's own files only with a new version.
	}
	var files, inline []render.Place
	for _, place := range slices.Backward(chart.Values) {
		switch {
		case place.At != nil:
			inline = append(inline, place)
		case w.Exists(place.File):
			files = append(files, place)
		}
	}
	isPlain := func(place render.Place) bool { return !render.IsEncrypted(w, place.File) }
	own, err := w.Resolve(chart.Folder.Join("values.yaml"))
	if !withOwn || chart.RemoteChart != nil || err != nil || slices.ContainsFunc(files, isPlain) {
		return slices.Concat(files, inline)
	}
	defaults := []render.Place{{File: own}}
	if chart.Helm.Values != "" || len(chart.Helm.ValuesObject)+len(chart.Helm.Parameters) > 0 {
		return slices.Concat(inline, defaults, files)
	}
	return slices.Concat(defaults, inline, files)
}

// newTemplate adds an object to the chart as it is, with nothing in it left for Helm to fill in.
func newTemplate(goal edit.Goal) edit.Proposal {
	file := goal.FreeFile(goal.Source.Folder.Join("templates"), "")
	return edit.Proposal{What: "Adding " + file.Path, Make: func() (render.Workspace, error) {
		content, err := yamledit.Append(nil, goal.NewManifest())
		return goal.Workspace.With(file, []byte(strings.ReplaceAll(string(content), "{{", `{{ "{{" }}`))), err
	}}
}

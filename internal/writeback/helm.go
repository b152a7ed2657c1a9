package writeback

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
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

// topValues stands for values that win over all others. It is in no repository.
var topValues = render.File{Repo: "no repository", Path: "values"}

// searchValues looks for the Helm values behind the change. If they cannot be
// written, it still looks, so that the stall can say what to set.
func (a *attempt) searchValues(ctx context.Context) error {
	file, refusal := a.valueFile()
	if refusal == nil {
		_, err := a.solve(ctx, file)
		if err == nil || len(a.source.InlineValues)+len(a.source.Helm.Parameters) == 0 {
			return err
		}
		refusal = stallOf(err)
	}
	advice, err := a.onTop().solve(ctx, topValues)
	switch {
	case err != nil && refusal.Reason == SetInApplication:
		return err
	case err != nil:
		return refusal
	case file != render.File{}:
		refusal = stall(SetInApplication, "The Application's own values or parameters win over %s.", file.Path)
	}
	return stall(refusal.Reason, "%s This would do it: set %s.", refusal.Message, strings.Join(advice, ", and "))
}

// valueFile picks the file to write to: the last, which wins and is the most
// specific. It takes an earlier one only if the later ones are off limits, and
// the chart's own values.yaml only if there is no other.
func (a *attempt) valueFile() (render.File, *Stall) {
	files := slices.DeleteFunc(slices.Clone(a.source.ValueFiles), func(f render.File) bool { return !a.Workspace.Exists(f) })
	if own, err := a.Workspace.Resolve(a.source.Folder.Join("values.yaml")); len(files) == 0 && err == nil && a.source.RemoteChart == nil {
		files = append(files, own)
	}
	var first *Stall
	for _, file := range slices.Backward(files) {
		refusal := a.mayEdit(a.source, file)
		if values, _, _ := render.ReadMapping(a.Workspace, file); values["sops"] != nil {
			refusal = stall(UnsupportedSource, "%s is encrypted.", file.Path)
		}
		if refusal == nil {
			return file, nil
		}
		first = cmp.Or(first, refusal)
	}
	return render.File{}, cmp.Or(first, stall(SetInApplication, "The chart has no value file in Git, so its values are in the Application."))
}

var simpleParameter = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)

// onTop returns a fresh attempt in which the Application's inline values and
// parameters are the file topValues.
func (a *attempt) onTop() *attempt {
	s, options := *a.source, *a.source.Helm
	s.Helm, s.InlineValues, s.ValueFiles = &options, nil, append(slices.Clone(s.ValueFiles), topValues)
	at := view{a.Workspace.With(topValues, append([]byte{}, a.source.InlineValues...)), s.view.objects}
	options.Parameters = slices.DeleteFunc(slices.Clone(options.Parameters), func(p render.HelmParameter) bool {
		if !simpleParameter.MatchString(p.Name) || strings.ContainsAny(p.Value, `${\`) {
			return false
		}
		moved, err := editMapping(at.workspace, topValues, func(values map[string]any) error {
			return field.Set(values, field.Keys(strings.Split(p.Name, ".")...), parameterValue(p), nil)
		})
		at.workspace = moved
		return err == nil
	})
	return &attempt{planner: a.planner, source: &s, change: a.change, at: at, adviceOnly: true}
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

// solve pays each field by an edit to one value file, and returns what it set.
func (a *attempt) solve(ctx context.Context, file render.File) (set []string, err error) {
	chart, err := a.renderer.Chart(ctx, a.at.workspace, a.source.Source)
	if err != nil {
		return nil, err
	}
	err = a.eachField(func(f owedField) error {
		values, err := chart.Values(a.at.workspace, a.source.Source)
		if err != nil {
			return err
		}
		v := valueFile{a, chart, file, values}
		tried := 0
		works := func(g guess) bool {
			told := a.nearest
			ok := ctx.Err() == nil && a.try(ctx, proposal{"Setting " + g.String(), func() (render.Workspace, error) { return v.with(g) }})
			if ok {
				set = append(set, g.String())
			} else if (g.score < likely || tried > 0) && a.nearest != nil && a.nearest.Reason == NoProvableEdit {
				a.nearest = told // That a long shot breaks the chart is no news.
			}
			tried++
			return ok
		}
		guesses := guessValues(values, chart.References, a.change, a.object(), f)
		first := min(len(guesses), firstGuesses)
		if slices.ContainsFunc(guesses[:first], works) {
			return nil
		}
		rest := v.probe(ctx, guesses[first:])
		if slices.ContainsFunc(rest[:min(len(rest), laterGuesses)], works) {
			return nil
		}
		return a.failure(f)
	})
	return set, err
}

// valueFile is a file that values are written to.
type valueFile struct {
	*attempt
	chart *render.Chart
	file  render.File
	// values are all values as they are now, merged.
	values map[string]any
}

// with returns the workspace in which the merged values are as the guess has
// them. The file gets only what differs, though Helm takes a list whole.
func (v valueFile) with(g guess) (render.Workspace, error) {
	w, want := v.at.workspace, g.applyTo(v.values)
	if !w.Exists(v.file) {
		w = w.With(v.file, []byte{})
	}
	edited, err := editMapping(w, v.file, func(own map[string]any) error {
		override(own, v.values, want, false)
		return nil
	})
	if err != nil {
		return w, err
	}
	// A key that was taken out may show through from below. Then it takes a null.
	now, err := v.chart.Values(edited, v.source.Source)
	if err != nil || field.Equal(now, want) {
		return edited, err
	}
	return editMapping(w, v.file, func(own map[string]any) error {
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

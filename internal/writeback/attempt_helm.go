package writeback

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/writeback/helm"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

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
	advice, err := a.onTop().solve(ctx, helm.TopValues)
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

// onTop returns a fresh attempt that writes values over the Application's own.
func (a *attempt) onTop() *attempt {
	s, at := *a.source, a.source.view
	s.Source, at.workspace = helm.OnTop(s.Source, a.Workspace)
	return &attempt{planner: a.planner, source: &s, change: a.change, at: at, adviceOnly: true}
}

// solve pays each field by an edit to one value file, and returns what it set.
func (a *attempt) solve(ctx context.Context, file render.File) (set []string, err error) {
	chart, err := a.renderer.Chart(ctx, a.at.workspace, a.source.Source)
	if err != nil {
		return nil, err
	}
	err = a.eachField(func(f owedField) error {
		settings, err := helm.Propose(ctx, a.renderer, chart, file, a.goal(f))
		if err != nil {
			return err
		}
		for setting := range settings {
			told := a.nearest
			if ctx.Err() == nil && a.try(ctx, setting.Proposal) {
				set = append(set, setting.Values)
				return nil
			}
			if setting.LongShot && a.nearest != nil && a.nearest.Reason == NoProvableEdit {
				a.nearest = told // That a long shot breaks the chart is no news.
			}
		}
		return a.failure(f)
	})
	return set, err
}

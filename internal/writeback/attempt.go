package writeback

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/appset"
	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/helm"
	"github.com/glassgate/glassgate/internal/writeback/kustomize"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// attempt is the search for the edits of one change. It moves from one proved
// view to the next, each of which owes less than the last.
type attempt struct {
	*planner
	source *source
	change Change
	// all has the change and those that are written along with it.
	all     []Change
	at      view
	outcome Outcome
	// refusals tell why edits that pay the current field may not be made, and miss why the likeliest one fails.
	refusals []*Stall
	miss     string
	// adviceOnly skips the checks of who may edit a file. The edits are then only described, in advice.
	adviceOnly bool
	advice     []string
}

// trial is an edit that pays some of the change.
type trial struct {
	edit.Proposal
	proof
	view view
	// through are the Applications and ApplicationSets that it was carried through.
	through []string
}

func (a *attempt) object() render.Object { return a.at.object(a.change.Object) }

// search pays one field after the other.
func (a *attempt) search(ctx context.Context) error {
	for unpaid := a.change.unpaid(a.at); len(unpaid) > 0; unpaid = a.change.unpaid(a.at) {
		t, err := a.pay(ctx, unpaid[0])
		if err != nil {
			return err
		}
		a.at = t.view
		a.outcome.Notes = addNew(a.outcome.Notes, t.notes...)
		a.outcome.Effects = addNew(a.outcome.Effects, t.effectNames()...)
		a.outcome.Through = addNew(a.outcome.Through, t.through...)
		if t.Advice != "" {
			a.advice = addNew(a.advice, t.Advice)
		}
	}
	return nil
}

// pay returns the first edit that gives a field and changes nothing else, or else the next best.
func (a *attempt) pay(ctx context.Context, f owedField) (*trial, error) {
	a.refusals, a.miss = nil, ""
	var best *trial
	for p, err := range a.proposals(ctx, goalOf(a.at, a.change.Object, f.Field)) {
		var t *trial
		if err == nil {
			t, err = a.try(ctx, a.at, p, f)
		}
		switch {
		case err != nil:
			return nil, err
		case t == nil:
		case len(t.effects) == 0:
			return t, nil
		case !t.repeats(f) && t.isBetterThan(best):
			best = t
		}
	}
	if best == nil {
		return nil, a.failure(f)
	}
	return a.settleFor(ctx, best, f)
}

// goalOf is all that a proposer is told.
func goalOf(v view, ref v1alpha1.ObjectReference, f edit.Field) edit.Goal {
	return edit.Goal{
		Source: v.source, Workspace: v.workspace, Objects: v.objects,
		Ref: ref, Target: v.object(ref), Stem: Slug(ref.Kind+"-"+render.WithoutHash(ref.Name), 100), Field: f,
	}
}

// proposals has the edits that might reach a goal, in the order in which a reviewer would like them.
// A chart's values come after what sets the field on top of them, and before a new patch.
func (a *attempt) proposals(ctx context.Context, goal edit.Goal) iter.Seq2[edit.Proposal, error] {
	var first, last []edit.Proposal
	var err error
	chart := goal.Target.Chart
	switch goal.Source.Kind {
	case render.Helm:
		chart = &goal.Source
	case render.Kustomize:
		first, last, err = kustomize.Propose(goal)
	case render.Generator:
		first, err = appset.Propose(goal)
	default:
		first, err = edit.Plain(goal)
	}
	values := slices.Values([]edit.Proposal{})
	if chart != nil && err == nil {
		homes := helm.Homes(goal.Workspace, *chart, goal.Source.Kind == render.Helm)
		goal.Source = *chart
		values, err = helm.Propose(ctx, a.renderer, goal, homes)
	}
	return func(yield func(edit.Proposal, error) bool) {
		if err != nil {
			yield(edit.Proposal{}, err)
			return
		}
		for _, some := range []iter.Seq[edit.Proposal]{slices.Values(first), values, slices.Values(last)} {
			for p := range some {
				if !yield(p, ctx.Err()) {
					return
				}
			}
		}
	}
}

// try makes a proposal in the first place where that is allowed. It returns nil if there is none, or if it pays nothing.
func (a *attempt) try(ctx context.Context, from view, p edit.Proposal, f owedField) (*trial, error) {
	for _, placed := range append([]edit.Proposal{p}, p.Elsewhere...) {
		t := a.evaluate(ctx, from, placed, f)
		if t == nil || a.adviceOnly {
			return t, nil
		}
		err := a.permit(ctx, from, t)
		refusal, isRefusal := errors.AsType[*Stall](err)
		if !isRefusal {
			return t, err
		}
		if len(t.effects) == 0 || !p.LongShot {
			a.refusals = append(a.refusals, refusal)
		}
	}
	return nil, nil
}

// evaluate makes an edit, and compares what the source then renders with the last proved view.
func (a *attempt) evaluate(ctx context.Context, from view, p edit.Proposal, f owedField) *trial {
	edited, err := p.Make()
	if err != nil {
		a.missed(p, p.What+" failed: "+brief(err)+".")
		return nil
	}
	files := changedFiles(from.workspace, edited)
	if len(files) == 0 {
		return nil
	}
	for _, file := range files {
		if _, known := a.before[file]; !known {
			a.before[file], _ = from.workspace.Read(file) // A new file has no content yet.
		}
	}
	next, err := a.source.render(ctx, a.renderer, edited)
	if err != nil {
		a.missed(p, "After "+lowerFirst(p.What)+" the source does not render: "+brief(err)+".")
		return nil
	}
	if !a.change.progresses(a.at, next) || slices.ContainsFunc(a.all, func(c Change) bool { return c.regresses(a.at, next) }) {
		return nil
	}
	if f.Value != nil && variableUses(next.object(a.change.Object)) < variableUses(a.object()) {
		return nil // A variable is never replaced by its value.
	}
	t := &trial{Proposal: p, view: next, proof: a.source.prove(a.all, a.at, next)}
	t.effects = append(t.effects, copiedLines(a.at.workspace, edited, f)...)
	return t
}

func variableUses(o render.Object) int {
	return strings.Count(string(field.Encode(o.Unsubstituted).Raw), "${")
}

func (a *attempt) missed(p edit.Proposal, why string) {
	if a.miss == "" && !p.LongShot {
		a.miss = " " + why
	}
}

// permit returns a Stall if a trial may not be made. If it edits the Application, it gains the edits that go with that.
func (a *attempt) permit(ctx context.Context, from view, t *trial) error {
	files := changedFiles(from.workspace, t.view.workspace)
	for _, file := range files {
		if refusal := a.mayEdit(a.source, from, file); refusal != nil {
			return refusal
		}
	}
	if !slices.Contains(files, from.source.Spec()) {
		return nil
	}
	var err error
	t.view.workspace, t.through, err = a.carry(ctx, from.source, from.workspace, t.view.workspace)
	return err
}

// failure tells why no edit pays a field.
func (a *attempt) failure(f owedField) *Stall {
	if len(a.refusals) > 0 {
		first, last := a.refusals[0], a.refusals[len(a.refusals)-1]
		switch {
		case last.Reason == RenderFailed:
			return last // It may pass, and then there is an edit.
		case a.Deployer == nil || *first == *last:
			return first
		}
		return NewStall(first.Reason, first.Message+" "+last.Message)
	}
	goal := "the source render " + f.Path + " as it is live"
	if f.Whole() {
		goal = "the source render " + a.change.Object.String()
	}
	if f.Whole() && a.change.deletes() {
		goal = "the source leave out " + a.change.Object.String()
	}
	switch a.at.source.Kind {
	case render.Helm:
		return stall(NoProvableEdit, "No value was found that makes %s, and glassgate does not edit templates.%s", goal, a.miss)
	case render.Generator:
		return stall(SharedFile, "No parameter of this Application alone gives %s, and the template is for all of them.", f.Path)
	}
	return stall(NoProvableEdit, "No edit was found that makes %s.%s", goal, a.miss)
}

// withAdvice adds the values to set to a stall that is only about where they may be written.
func (a *attempt) withAdvice(ctx context.Context, start view, err error) error {
	refusal, isRefusal := errors.AsType[*Stall](err)
	if !isRefusal || len(a.refusals) == 0 || a.depth > 0 {
		return err
	}
	free := &attempt{planner: a.planner, source: a.source, change: a.change, all: a.all, at: start, adviceOnly: true}
	if free.search(ctx) != nil || len(free.advice) == 0 || len(free.outcome.Effects) > 0 {
		return err
	}
	return stall(refusal.Reason, "%s This would do it: %s.", refusal.Message, strings.Join(free.advice, ", and "))
}

// polish makes each file's edits again in one step, where that keeps more of its lines and renders the same.
func (a *attempt) polish(ctx context.Context, start view) {
	w := a.at.workspace
	for _, file := range changedFiles(start.workspace, w) {
		old, err := start.workspace.Read(file)
		if err != nil || w.Edits[file] == nil || !reads(w, a.at.source, file) {
			continue
		}
		if redone := yamledit.Redo(old, w.Edits[file]); keptLines(old, redone) > keptLines(old, w.Edits[file]) {
			w = w.With(file, redone)
		}
	}
	if len(changedFiles(a.at.workspace, w)) == 0 {
		return
	}
	if again, err := a.source.render(ctx, a.renderer, w); err == nil && a.source.renderedDiff(a.at, again) == "" {
		a.at = again
	}
}

func lowerFirst(sentence string) string { return string(sentence[0]|' ') + sentence[1:] }

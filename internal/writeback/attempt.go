package writeback

import (
	"context"
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/kustomize"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// attempt is the search for the edits of one change. It moves from one proved
// view to the next, each of which owes less than the last.
type attempt struct {
	*planner
	source *source
	change Change
	at     view
	notes  []string
	// nearest is why the best edit for the current field was refused.
	nearest *Stall
	// adviceOnly skips the checks of who may edit a file, for edits that are only advice.
	adviceOnly bool
}

func (a *attempt) object() render.Object { return a.at.object(a.change.Object) }
func (a *attempt) done() bool            { return len(a.source.unpaid(a.change, a.at)) == 0 }

// goal is all that a proposer is told.
func (a *attempt) goal(f owedField) edit.Goal {
	ref := a.change.Object
	return edit.Goal{
		Source: a.source.Source, Workspace: a.at.workspace, Objects: a.at.objects,
		Ref: ref, Target: a.object(), Stem: Slug(ref.Kind+"-"+render.WithoutHash(ref.Name), 100), Field: f.Field,
	}
}

func (a *attempt) search(ctx context.Context) error {
	if a.source.Kind == render.Helm {
		return a.searchValues(ctx)
	}
	if locked := a.Locked[a.source.Folder.Repo]; locked != nil {
		return locked
	}
	propose := edit.Plain
	if a.source.Kind == render.Kustomize {
		propose = kustomize.Propose
	}
	return a.eachField(func(f owedField) error {
		proposals, err := propose(a.goal(f))
		if err != nil || a.tryAll(ctx, proposals) {
			return err
		}
		if option := kustomize.Override(a.goal(f), a.nearest == nil); option != "" {
			return stall(SetInApplication, "The Application's kustomize.%s wins over the repository. Make %s %s there, or in its .argocd-source file.",
				option, f.Path, field.DescribeNew(f.FieldChange))
		}
		return a.failure(f)
	})
}

// eachField calls pay for the first unpaid field, until there is none.
func (a *attempt) eachField(pay func(owedField) error) error {
	for !a.done() {
		a.nearest = nil
		if err := pay(a.source.unpaid(a.change, a.at)[0]); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) tryAll(ctx context.Context, proposals []edit.Proposal) bool {
	return slices.ContainsFunc(proposals, func(p edit.Proposal) bool { return ctx.Err() == nil && a.try(ctx, p) })
}

// try takes a proposal if it is allowed and proved.
func (a *attempt) try(ctx context.Context, p edit.Proposal) bool {
	edited, err := p.Make()
	if err != nil {
		a.refuse(stall(NoProvableEdit, "%s failed: %s.", p.What, brief(err)))
		return false
	}
	files := changedFiles(a.at.workspace, edited)
	if len(files) == 0 {
		return false
	}
	for _, file := range files {
		if _, known := a.before[file]; !known {
			a.before[file], _ = a.at.workspace.Read(file) // A new file has no content yet.
		}
	}
	next, err := a.source.render(ctx, a.renderer, edited)
	if err != nil {
		a.refuse(stall(NoProvableEdit, "After %s the source does not render: %s.", lowerFirst(p.What), brief(err)))
		return false
	}
	proof := a.source.prove(a.change, a.Changes, a.at, next)
	if !proof.progress {
		if f := a.source.unpaid(a.change, a.at)[0]; f.shuffled(next.object(a.change.Object).Object) && !f.shuffled(a.object().Object) {
			a.refuse(stall(SideEffects, "%s gives %s what is live, but in another order or layout.", p.What, f.Path))
		}
		return false
	}
	if len(proof.effects) > 0 {
		a.refuse(stall(SideEffects, "%s would also change %s.", p.What, some(proof.effects)))
		return false
	}
	for _, file := range files {
		if refusal := a.mayEdit(a.source, file); refusal != nil && !a.adviceOnly {
			a.refuse(refusal)
			return false
		}
	}
	a.at = next
	for _, note := range proof.notes {
		if !slices.Contains(a.notes, note) {
			a.notes = append(a.notes, note)
		}
	}
	return true
}

// refuse keeps the refusal that came closest to an edit.
func (a *attempt) refuse(s *Stall) {
	closeness := func(s *Stall) int { return slices.Index([]Reason{NoProvableEdit, SideEffects, SharedFile}, s.Reason) }
	if a.nearest == nil || closeness(s) > closeness(a.nearest) {
		a.nearest = s
	}
}

func (a *attempt) failure(f owedField) *Stall {
	if a.nearest != nil && a.nearest.Reason != NoProvableEdit {
		return a.nearest
	}
	goal := "the source render " + f.Path + " as it is live"
	if f.Whole() {
		goal = "the source render " + a.change.Object.String()
	}
	if f.Whole() && a.change.deletes() {
		goal = "the source leave out " + a.change.Object.String()
	}
	what := "No edit was found that makes " + goal + "."
	if a.source.Kind == render.Helm {
		what = "No value was found that makes " + goal + ", and glassgate does not edit templates."
	}
	if a.nearest != nil {
		what += " " + a.nearest.Message
	}
	return NewStall(NoProvableEdit, what)
}

// isInGit tells that the source pays the debt as it is.
func (a *attempt) isInGit() bool {
	return a.done() || a.change.creates() && a.change.declared(a.object().Object).JudgeObject(a.change.status) == debt.Paid
}

// checkGit refuses to write over what Git has changed since the emergency.
func (a *attempt) checkGit() error {
	object, ref := a.object(), a.change.Object
	manifest := a.change.declared(object.Object)
	if a.change.Operation != v1alpha1.OperationUpdate && manifest.JudgeObject(a.change.status) == debt.Changed {
		if a.change.deletes() {
			return stall(Conflict, "Git has a new version of %s, which takes the place of the deleted one.", ref)
		}
		return stall(Conflict, "Git has a %s too, which differs from the live one.", ref)
	}
	if object.Object == nil || a.change.Operation != v1alpha1.OperationUpdate {
		return nil
	}
	for _, f := range a.source.unpaid(a.change, a.at) {
		switch {
		case ref.Version != "" && object.GroupVersionKind().Version != ref.Version && tree.At(object.Object, f.Steps[:min(2, len(f.Steps))]) == nil:
			return stall(NoProvableEdit, "%s was changed at version %s, and Git declares it at %s.", ref, ref.Version, object.GroupVersionKind().Version)
		case a.source.isRandom(identify(object), f.Path):
			return stall(NoProvableEdit, "The chart renders %s differently each time.", f.Path)
		case manifest.Judge(f.owed[0]) == debt.Changed || f.ApplyTo(tree.Clone(object.Object)) != nil:
			return stall(Conflict, "Git has moved: %s was %s before the emergency and is %s live, but the source renders %s.",
				f.Path, field.DescribeOld(f.FieldChange), field.DescribeNew(f.FieldChange), tree.Describe(tree.At(object.Object, f.Steps)))
		}
	}
	return nil
}

func lowerFirst(sentence string) string { return string(sentence[0]|' ') + sentence[1:] }

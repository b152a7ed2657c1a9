package writeback

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

const (
	// fewEffects are as many as are worth taking back one by one, or worth showing for a long shot.
	fewEffects = 8
	// steadyingTries bounds the proposals for taking back one effect.
	steadyingTries = 8
	// mostCopied is how many lines an edit may add, beyond those that the change adds.
	mostCopied = 40
)

// effect is something that an edit does, and that nobody owes.
type effect struct {
	// name completes "… would also change".
	name string
	// undo is set for a field of an object, and has the value from before the edit.
	object v1alpha1.ObjectReference
	undo   *edit.Field
}

// isBetterThan prefers an edit that something spoke for, and then the one with fewer effects.
func (t *trial) isBetterThan(best *trial) bool {
	switch {
	case t.LongShot && len(t.effects) > fewEffects:
		return false
	case best == nil:
		return true
	case t.LongShot != best.LongShot:
		return best.LongShot
	}
	return len(t.effects) < len(best.effects)
}

// repeats tells that an edit pays a field only by adding what holds it a second time, such as its container.
func (t *trial) repeats(f owedField) bool {
	return slices.ContainsFunc(t.effects, func(e effect) bool { return e.undo != nil && e.undo.Path != f.Path && field.Under(f.Path, e.undo.Path) })
}

// settleFor decides on the best edit for a field, where every edit has effects.
func (a *attempt) settleFor(ctx context.Context, best *trial, f owedField) (*trial, error) {
	refusals := a.refusals
	steadied, err := a.steady(ctx, best, f)
	a.refusals = refusals
	switch {
	case err != nil || steadied != nil:
		return steadied, err
	case a.AcceptEffects:
		return best, nil
	}
	a.refusals = nil
	return nil, stall(SideEffects, "%s would also change %s.", best.What, some(best.effectNames()))
}

// steady looks for further edits that take back all effects of one, or returns nil.
// Where an init container falls back on the main container's resources:
//
//	resources.limits.memory: 512Mi        pays the debt, and moves the init container too
//	init.resources.limits.memory: 128Mi   keeps that as it was
func (a *attempt) steady(ctx context.Context, t *trial, f owedField) (*trial, error) {
	if len(t.effects) > fewEffects || slices.ContainsFunc(t.effects, func(e effect) bool { return e.undo == nil }) {
		return nil, nil
	}
	if len(t.effects) == 0 {
		return t, nil
	}
	tries := 0
	for p, err := range a.proposals(ctx, goalOf(t.view, t.effects[0].object, *t.effects[0].undo)) {
		var next *trial
		if err == nil {
			next, err = a.try(ctx, t.view, p, f)
		}
		if err != nil {
			return nil, err
		}
		if next != nil && len(next.effects) < len(t.effects) {
			next.Advice, next.through = t.Advice+", and "+next.Advice, addNew(t.through, next.through...)
			return a.steady(ctx, next, f)
		}
		if tries++; tries == steadyingTries {
			break
		}
	}
	return nil, nil
}

// copiedLines is an effect if an edit has to repeat a long block, which then no longer follows its original.
func copiedLines(before, after render.Workspace, f owedField) []effect {
	if f.Whole() {
		return nil
	}
	added := 0
	for _, file := range changedFiles(before, after) {
		old, _ := before.Read(file) // A new file has no lines yet.
		added += bytes.Count(after.Edits[file], []byte("\n")) - bytes.Count(old, []byte("\n"))
	}
	owed := max(len(side(f.FieldChange))-len(side(field.Reverse(f.FieldChange))), 0)
	if added-owed <= mostCopied {
		return nil
	}
	return []effect{{name: fmt.Sprintf("where %d lines come from: they are copied, and no longer follow their original", added-owed)}}
}

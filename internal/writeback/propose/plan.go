package propose

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

// verdictAge is how long the engine's verdict on an edit stands, so that each look does not push a branch.
const verdictAge = 6 * time.Hour

func changesOf(debts []*Debt) (changes []writeback.Change) {
	for _, d := range debts {
		changes = append(changes, d.Change)
	}
	return changes
}

func (r *run) plan(ctx context.Context, request writeback.Request, changes []writeback.Change) (*writeback.Result, error) {
	renderer := &render.Renderer{GitAccess: r.gitAccess, ChartAccess: r.Config.chartAccess}
	defer func() { _ = renderer.Close() }()
	request.Changes, request.AcceptEffects, request.WillConfirm = changes, true, true
	return writeback.Plan(ctx, renderer, request)
}

// provedPlan is plan with only such edits as are proved whole. Where glassgate
// cannot render all of a source, the engine is asked, and what fails is left out.
func (r *run) provedPlan(ctx context.Context, request writeback.Request, debts []*Debt) (*writeback.Result, error) {
	changes := changesOf(debts)
	for {
		result, err := r.plan(ctx, request, changes)
		if err != nil || !result.NeedsConfirming() {
			return result, err
		}
		verdict, err := r.verdict(ctx, result, debts)
		if err != nil {
			return nil, err
		}
		if len(verdict.Stalls) == 0 {
			result.AddEffects(verdict.Effects)
			return result, nil
		}
		for i, stall := range verdict.Stalls {
			changes[i] = changes[i].Refused(stall)
		}
	}
}

func (r *run) verdict(ctx context.Context, result *writeback.Result, debts []*Debt) (writeback.Verdict, error) {
	asked := []any{r.Application.UID, r.Application.Sources}
	for _, file := range result.Files() {
		asked = append(asked, file, result.Edits[file])
	}
	for _, d := range debts {
		asked = append(asked, d.UID, d.Generation, d.Change.Fields) // Asking again makes a new generation.
	}
	key := digest(32, asked...)
	if known, found := r.Memory.confirmed().Get(key); found {
		return known.(writeback.Verdict), nil
	}
	verdict, err := r.askEngine(ctx, result, changesOf(debts))
	if err == nil {
		r.Memory.confirmed().Set(key, verdict, verdictAge)
	}
	return verdict, err
}

// askEngine has the engine render the edits from a branch that lasts only for that.
func (r *run) askEngine(ctx context.Context, result *writeback.Result, changes []writeback.Change) (verdict writeback.Verdict, err error) {
	var renders writeback.EngineRenders
	var revisions []string
	for _, s := range r.Application.Sources {
		revisions = append(revisions, r.commitOf(s))
	}
	if renders.Before, err = r.Engine.Preview(ctx, r.Name, revisions); err != nil {
		return verdict, err
	}
	if renders.Again, err = r.Engine.Preview(ctx, r.Name, revisions); err != nil {
		return verdict, err
	}
	trials := map[*checkout]string{}
	defer func() {
		for c, id := range trials {
			// The next run deletes a branch that is left.
			_ = c.Push(context.WithoutCancel(ctx), r.trialBranch(c), "", id)
		}
	}()
	edited := slices.Clone(revisions)
	for i, s := range r.Application.Sources {
		c := r.checkoutOf(s)
		if c == nil || len(c.filesOf(result)) == 0 {
			continue
		}
		if trials[c] == "" {
			if trials[c], err = r.pushTrial(ctx, c, result); err != nil {
				delete(trials, c)
				return verdict, err
			}
		}
		edited[i] = trials[c]
	}
	renders.After, err = r.Engine.Preview(ctx, r.Name, edited)
	if err == nil {
		return result.Confirm(changes, renders), nil
	}
	// The edit is to blame only if the engine still renders without it.
	if _, down := r.Engine.Preview(ctx, r.Name, revisions); down != nil {
		return verdict, errors.Join(err, down)
	}
	return result.Reject(stall(writeback.NoProvableEdit, "Argo CD does not render the source with the edit: %s", text.Shorten(err.Error(), 600))), nil
}

func (r *run) trialBranch(c *checkout) string {
	return c.repo.branchPrefix + r.folder() + "trial-" + digest(8, c.branch)
}

func (r *run) pushTrial(ctx context.Context, c *checkout, result *writeback.Result) (id string, err error) {
	if id, err = c.Commit(ctx, c.filesOf(result), "Let Argo CD render an edit [skip ci]"); err != nil {
		return "", err
	}
	branch := r.trialBranch(c)
	refs, err := c.Refs(ctx)
	if err != nil {
		return "", err
	}
	return id, c.Push(ctx, branch, id, refs.Tip(branch))
}

package webhook

import (
	"context"
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/webhook/internal/decide"
	"github.com/glassgate/glassgate/webhook/internal/hold"
	"github.com/glassgate/glassgate/webhook/internal/review"
	"github.com/glassgate/glassgate/webhook/internal/store"
)

// decideHold reads the object's records, decides, and notes on them what the write shows.
func (w *webhook) decideHold(ctx context.Context, request *review.Request, write *decide.Write, final bool) (decision hold.Decision, err error) {
	ctx, cancel := context.WithDeadline(ctx, write.Time.Add(store.CallTimeout))
	defer cancel()
	lookup, cancel := context.WithTimeout(ctx, store.LookupTimeout)
	defer cancel()
	records, err := w.openChanges(lookup, write)
	if err != nil || len(records) == 0 {
		return decision, err
	}
	held := hold.Write{
		Time: write.Time, Object: write.Object, Engine: write.Person.Name, Manager: request.FieldManager, Final: final,
		Kind: w.kinds.of(lookup, request, write.Object.GroupVersionKind()), Sealer: w.key.Sealer(w.settings.Redactor, write.Object),
		Live: write.Before, LiveOwners: request.OldManaged.Owners(),
		Incoming: write.After, IncomingOwners: request.Managed.Owners(),
	}
	held.DryRun, held.IsRepeat = request.DryRun, isMarked(write.After)
	held.ByOwner, held.Hazard = w.judgeWriter(lookup, request, write)
	// flux diff sends the same dry run, from any branch.
	if request.DryRun && !held.ByOwner {
		return decision, nil
	}
	if decision = hold.Decide(ctx, held, records); decision.NeedsHistory {
		if records, err = w.withHistory(lookup, records); err != nil {
			return hold.Decision{}, err
		}
		held.HasHistory = true
		decision = hold.Decide(ctx, held, records)
	}
	w.warner("could not note what a write has shown")(w.notes.Store(ctx, records, decision.Changes))
	return decision, nil
}

func (w *webhook) openChanges(ctx context.Context, write *decide.Write) ([]v1alpha1.EmergencyChange, error) {
	changes, err := w.unsettled.Of(ctx, write.Object)
	if _, generated := gitops.Unhashed(write.Object); generated {
		marks := write.Current()
		changes = hold.Lineage(write.Object, gitops.MarkedBy(write.Object, marks.GetLabels(), marks.GetAnnotations()), changes, true)
	}
	return changes, err
}

// mayOwe tells, with no call to the API server, whether there is any sign of a change to an object.
func (w *webhook) mayOwe(write *decide.Write) bool {
	_, generated := gitops.Unhashed(write.Object)
	mayHaveChangedIt := func(emergency v1alpha1.Emergency) bool {
		return (generated || emergency.Covers(write.Object)) && emergency.IsOpen(write.Time.Add(-decide.RecreateGrace))
	}
	return w.unsettled.Seen(write.Object) || slices.ContainsFunc(w.leases.Seen(decide.Home(write.Object, w.namespace)), mayHaveChangedIt)
}

// withHistory adds the settled records to an object's open ones.
func (w *webhook) withHistory(ctx context.Context, open []v1alpha1.EmergencyChange) ([]v1alpha1.EmergencyChange, error) {
	settled, err := w.changes.Settled(ctx, debt.Subject(&open[0].Spec))
	isSettled := map[string]bool{}
	for i := range settled {
		isSettled[settled[i].Name] = true
	}
	stillOpen := slices.DeleteFunc(slices.Clone(open), func(change v1alpha1.EmergencyChange) bool { return isSettled[change.Name] })
	return append(settled, stillOpen...), err
}

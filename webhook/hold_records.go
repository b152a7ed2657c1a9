package webhook

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/webhook/internal/decide"
	"github.com/glassgate/glassgate/webhook/internal/hold"
	"github.com/glassgate/glassgate/webhook/internal/review"
	"github.com/glassgate/glassgate/webhook/internal/store"
)

const (
	// holdTimeout ends the hold's reads and writes before the API server gives up on the call, and lets the write through.
	holdTimeout = 9 * time.Second
	notesAtOnce = 8
)

// decideHold reads the object's records, decides, and notes on them what the
// write shows. After an error, likely tells whether there is a sign of any record.
func (w *webhook) decideHold(ctx context.Context, request *review.Request, write *decide.Write, final bool) (decision hold.Decision, likely bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, holdTimeout)
	defer cancel()
	records, likely, err := w.openChanges(ctx, write)
	if err != nil || len(records) == 0 {
		return decision, likely, err
	}
	held := hold.Write{
		Time: write.Time, Object: write.Object, Engine: write.Person.Name, Manager: request.FieldManager, Final: final,
		Kind: w.kinds.of(ctx, request, write.Object.GroupVersionKind()), Sealer: w.key.Sealer(write.Object),
		Live: write.Before, LiveOwners: request.OldManaged.Owners(),
		Incoming: write.After, IncomingOwners: request.Managed.Owners(),
	}
	if decision = hold.Decide(ctx, held, records); decision.NeedsHistory {
		if records, err = w.withHistory(ctx, records); err != nil {
			return hold.Decision{}, true, err
		}
		held.HasHistory = true
		decision = hold.Decide(ctx, held, records)
	}
	w.note(ctx, records, decision.Changes)
	return decision, true, nil
}

// openChanges misses nothing that was recorded before the call, on any replica.
// A change that the last survey lacks was made under an emergency that had not ended by then.
func (w *webhook) openChanges(ctx context.Context, write *decide.Write) (changes []v1alpha1.EmergencyChange, likely bool, err error) {
	object := write.Object
	likely, asOf := w.unsettled.Known(object)
	if !likely {
		if likely, err = w.hadEmergency(ctx, object, asOf); !likely {
			return nil, false, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, store.LookupTimeout)
	defer cancel()
	changes, err = w.unsettled.Of(ctx, object)
	if _, generated := gitops.Unhashed(object); generated {
		marks := write.Current()
		changes = hold.Lineage(object, gitops.MarkedBy(object, marks.GetLabels(), marks.GetAnnotations()), changes, true)
	}
	return changes, true, err
}

// hadEmergency tells whether an emergency can have permitted a change to an
// object since some time. After an error it goes by those that it has seen before.
func (w *webhook) hadEmergency(ctx context.Context, object v1alpha1.ObjectReference, since time.Time) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, store.LookupTimeout)
	defer cancel()
	home := decide.Home(object, w.namespace)
	emergencies, err := w.leases.List(ctx, home)
	if err != nil {
		emergencies = w.leases.Seen(home).Emergencies
	}
	_, generated := gitops.Unhashed(object)
	return slices.ContainsFunc(emergencies, func(emergency v1alpha1.Emergency) bool {
		return (generated || emergency.Covers(object)) && emergency.End().Add(decide.RecreateGrace).After(since)
	}), err
}

// withHistory adds the settled records to an object's open ones.
func (w *webhook) withHistory(ctx context.Context, open []v1alpha1.EmergencyChange) ([]v1alpha1.EmergencyChange, error) {
	ctx, cancel := context.WithTimeout(ctx, store.LookupTimeout)
	defer cancel()
	all, err := w.changes.History(ctx, debt.Subject(&open[0].Spec))
	if err != nil {
		return nil, err
	}
	stored := map[string]bool{}
	for i := range all {
		stored[all[i].Name] = true
	}
	queued := slices.DeleteFunc(open, func(change v1alpha1.EmergencyChange) bool { return stored[change.Name] })
	return append(all, queued...), nil
}

// note stores what has been seen before the write goes on, so that the next
// write finds it on any replica. The newest records matter most.
func (w *webhook) note(ctx context.Context, stored []v1alpha1.EmergencyChange, seen []*debt.Change) {
	ctx, cancel := context.WithTimeout(ctx, store.RecordTimeout)
	defer cancel()
	byName := map[string]*debt.Change{}
	for i := range stored {
		byName[stored[i].Name] = &stored[i]
	}
	var group errgroup.Group
	group.SetLimit(notesAtOnce)
	for _, change := range slices.Backward(seen) {
		if change.Labels[v1alpha1.LabelSettled] == "" {
			group.Go(func() error { return w.unsettled.Note(ctx, byName[change.Name], change) })
		}
	}
	if err := group.Wait(); err != nil {
		w.log.Warn("could not note what a write has shown", zap.Error(err))
	}
}

package debts

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/controller/settle"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// gather reads in an order that matters. The changes are from before the live
// object, so it shows every one of them that was stored by then. The witnesses
// are from after it, so it shows no write that is in neither.
func (r *reconciler) gather(ctx context.Context, object objectKey, changes []*debt.Change, existing *v1alpha1.Debt) (settle.Facts, error) {
	current := debt.Current(changes)
	f := settle.Facts{Now: r.options.Now(), Deadline: r.options.Deadline, MaxDeferral: r.options.MaxDeferral, Changes: changes, Debt: existing, Redactor: r.options.Redactor}
	f.Kind = r.kindOf(ctx, current.GroupVersionKind())
	f.Live = readLive(ctx, r.server, current)
	f.Live.WatchedSince = r.awake.since()
	notBefore := lastNews(changes)
	if since, found := r.differing.Load(object); found && f.Now.Sub(since.(time.Time)) >= settle.LookSoon {
		f.Verified = true
		notBefore = slices.MaxFunc([]time.Time{notBefore, since.(time.Time)}, time.Time.Compare)
	}
	// A sync that was held may have been of a new commit.
	if held := lastHeld(changes); held.After(notBefore) && (existing == nil || existing.Status.Hold == nil || existing.Status.Hold.LastTime.Time.Before(held)) {
		r.answers.snapshots.hurry(object)
	}
	moved := existing != nil && f.Live.Unreadable == "" && existing.Status.Observed != debt.Fingerprint(f.Live.Object)
	if f.Witnessed = f.Verified || moved || slices.ContainsFunc(changes, debt.IsAttempt); f.Witnessed {
		var err error
		if f.Witnesses, err = r.readWitnesses(ctx, object, changes); err != nil {
			return settle.Facts{}, err
		}
	}
	owed := slices.DeleteFunc(slices.Clone(changes), func(change *debt.Change) bool { return debt.WhyNotOwed(change) != "" })
	if len(owed) == 0 {
		f.Git = unanswered(nil, errPending)
		return f, nil
	}
	f.Git = r.answers.declared(ctx, question{
		object: keyOf(current), asker: object, hint: applicationHint(owed, f.Live, existing),
		operation: debt.Operation(owed), notBefore: notBefore,
	})
	if f.Git.Manifest != nil {
		f.Git.Kind = r.kindOf(ctx, (&unstructured.Unstructured{Object: f.Git.Manifest}).GroupVersionKind())
	}
	if f.Git.Manifest != nil && !f.Git.Opaque {
		f.Git.Synced = r.synced(ctx, object, f)
	}
	f.Autoscaled = slices.ContainsFunc(owed, changesReplicas) && r.autoscaled(ctx, object)
	return f, nil
}

// kindOf goes on without a schema that cannot be read. Less can then be told, and so less is settled.
func (r *reconciler) kindOf(ctx context.Context, gvk schema.GroupVersionKind) *kind.Kind {
	ctx, cancel := context.WithTimeout(ctx, settle.LiveTimeout)
	defer cancel()
	k, _ := r.kinds.Kind(ctx, gvk)
	return k
}

// synced has the answers that the engine has given so far about the time before each change that needs one.
func (r *reconciler) synced(ctx context.Context, asker objectKey, f settle.Facts) map[*debt.Change]gitops.Declaration {
	answers := map[*debt.Change]gitops.Declaration{}
	for _, change := range settle.Unrendered(f.Kind, f.Changes) {
		if declaration, err := r.answers.applied(ctx, *f.Git.Ref, change, asker); err == nil {
			answers[change] = declaration
		}
	}
	return answers
}

// lastNews is the time of the latest change, or of the write that showed that Git has one. An older answer would name the wrong commit.
func lastNews(changes []*debt.Change) time.Time {
	last := changes[len(changes)-1].Spec.Time.Time
	for _, change := range changes {
		if seen := change.Status.Seen.CaughtUp; seen != nil && seen.After(last) {
			last = seen.Time
		}
	}
	return last
}

func lastHeld(changes []*debt.Change) (last time.Time) {
	for _, change := range changes {
		if hold := change.Status.Hold; hold != nil && hold.LastTime.After(last) {
			last = hold.LastTime.Time
		}
	}
	return last
}

func changesReplicas(change *v1alpha1.EmergencyChange) bool {
	return slices.ContainsFunc(change.Spec.Fields, func(f v1alpha1.FieldChange) bool { return f.Path == settle.ReplicasPath })
}

// applicationHint prefers the engine's own mark, then what was found before. The
// record of a scale names no Application, and a deleted object has no mark.
func applicationHint(changes []*v1alpha1.EmergencyChange, live settle.Live, existing *v1alpha1.Debt) *v1alpha1.ApplicationReference {
	if ref := gitops.DeployedBy(debt.Current(changes), live.Meta().GetLabels(), live.Meta().GetAnnotations()); ref != nil {
		return ref
	}
	if existing != nil && !settle.IsSettled(existing) && existing.Status.Application != nil {
		return existing.Status.Application
	}
	for _, change := range slices.Backward(changes) {
		if change.Spec.Application != nil {
			return change.Spec.Application
		}
	}
	return nil
}

// readWitnesses asks the API server for the open changes that the cache lacks.
func (r *reconciler) readWitnesses(ctx context.Context, object objectKey, changes []*v1alpha1.EmergencyChange) ([]*v1alpha1.EmergencyChange, error) {
	var list v1alpha1.EmergencyChangeList
	selector := fmt.Sprintf("%s=%s,!%s", v1alpha1.LabelObject, object.ref().ID(), v1alpha1.LabelSettled)
	if err := r.server.List(ctx, &list, &client.ListOptions{Raw: &metav1.ListOptions{LabelSelector: selector}}); err != nil {
		return nil, fmt.Errorf("listing its changes: %w", err)
	}
	cached := sets.New[string]()
	for _, change := range changes {
		cached.Insert(change.Name)
	}
	return debt.Open(slices.DeleteFunc(list.Items, func(change v1alpha1.EmergencyChange) bool { return cached.Has(change.Name) })), nil
}

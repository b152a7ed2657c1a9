package debts

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/controller/settle"
	"github.com/glassgate/glassgate/internal/gitops"
)

// reconciler keeps one object's changes and its debt up to date.
type reconciler struct {
	options Options
	// client reads from the cache, and server from the API server.
	client  client.Client
	server  client.Reader
	events  events.EventRecorder
	answers *engineCache
	schemas *utilcache.LRUExpireCache
	// differing has the time since which an object has not been as its changes left it.
	differing sync.Map
}

// Reconcile implements reconcile.TypedReconciler.
func (r *reconciler) Reconcile(ctx context.Context, object objectKey) (reconcile.Result, error) {
	again, err := r.reconcile(ctx, object)
	switch {
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
		// A person, or the write-back, wrote to the debt meanwhile.
		return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, nil
	case err != nil:
		return reconcile.Result{}, fmt.Errorf("the debt of %s: %w", settle.Located(object.ref()), err)
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

func (r *reconciler) reconcile(ctx context.Context, object objectKey) (time.Duration, error) {
	var stored v1alpha1.EmergencyChangeList
	if err := r.client.List(ctx, &stored, client.MatchingFields{byObject: object.ref().ID()}, client.UnsafeDisableDeepCopy); err != nil {
		return 0, fmt.Errorf("listing open changes: %w", err)
	}
	debt, err := r.readDebt(ctx, object)
	if err != nil {
		return 0, err
	}
	if len(stored.Items) == 0 {
		r.differing.Delete(object)
		return r.reconcileClosed(ctx, debt)
	}
	f, err := r.gather(ctx, object, settle.WorkingCopies(stored.Items), debt)
	if err != nil {
		return 0, err
	}
	p := settle.Decide(f)
	if p.Differs {
		r.differing.LoadOrStore(object, f.Now)
	} else {
		r.differing.Delete(object)
	}
	return p.Again, r.write(ctx, stored.Items, f, p)
}

// readDebt is nil if there is none. The debt of an object whose namespace has
// been deleted is in glassgate's own.
func (r *reconciler) readDebt(ctx context.Context, object objectKey) (*v1alpha1.Debt, error) {
	for _, namespace := range slices.Compact([]string{object.Namespace, r.options.Namespace}) {
		if namespace == "" {
			continue
		}
		var debt v1alpha1.Debt
		if err := r.server.Get(ctx, client.ObjectKey{Namespace: namespace, Name: object.ref().DebtName()}, &debt); apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("reading it: %w", err)
		}
		return r.keepIfHome(ctx, &debt)
	}
	return nil, nil
}

// gather reads in an order that matters. The changes are from before the live
// object, so it shows every one of them that was stored by then. The witnesses
// are from after it, so it shows no write that is in neither.
func (r *reconciler) gather(ctx context.Context, object objectKey, changes []*v1alpha1.EmergencyChange, debt *v1alpha1.Debt) (settle.Facts, error) {
	latest := changes[len(changes)-1]
	f := settle.Facts{Now: r.options.Now(), Deadline: r.options.Deadline, Changes: changes, Debt: debt}
	f.Live = readLive(ctx, r.server, latest.Spec.Object)
	var differsSince time.Time
	if since, found := r.differing.Load(object); found && f.Now.Sub(since.(time.Time)) >= settle.LookSoon {
		f.Verified, differsSince = true, since.(time.Time)
	}
	if f.Verified || slices.ContainsFunc(changes, settle.IsAttempt) {
		var err error
		if f.Witnesses, err = r.readWitnesses(ctx, object, changes); err != nil {
			return settle.Facts{}, err
		}
	}
	owed := slices.DeleteFunc(slices.Clone(changes), func(change *v1alpha1.EmergencyChange) bool { return settle.WhyNotOwed(change) != "" })
	if len(owed) == 0 {
		f.Git = unanswered(nil, errPending)
		return f, nil
	}
	q := question{
		object:    object,
		hint:      applicationHint(owed, f.Live, debt),
		operation: settle.Operation(owed),
		notBefore: latest.Spec.Time.Time,
	}
	if differsSince.After(q.notBefore) {
		q.notBefore = differsSince
	}
	f.Git = r.answers.declared(ctx, q)
	if f.Git.Manifest != nil {
		f.Git.Manifest = r.withDefaults(ctx, f.Git.Manifest)
	}
	f.Autoscaled = slices.ContainsFunc(owed, changesReplicas) && r.autoscaled(ctx, object)
	return f, nil
}

func changesReplicas(change *v1alpha1.EmergencyChange) bool {
	return slices.ContainsFunc(change.Spec.Fields, func(field v1alpha1.FieldChange) bool { return field.Path == settle.ReplicasPath })
}

// applicationHint prefers Argo CD's own mark, then what was found before. The
// record of a scale names no Application, and a deleted object has no mark.
func applicationHint(changes []*v1alpha1.EmergencyChange, live settle.Live, debt *v1alpha1.Debt) *v1alpha1.ApplicationReference {
	if ref := gitops.TrackedBy(changes[0].Spec.Object, live.Unstructured().GetAnnotations()); ref != nil {
		return ref
	}
	if debt != nil && !settle.IsSettled(debt) && debt.Status.Application != nil {
		return debt.Status.Application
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
	return settle.WorkingCopies(slices.DeleteFunc(list.Items, func(change v1alpha1.EmergencyChange) bool { return cached.Has(change.Name) })), nil
}

package controller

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
	"github.com/glassgate/glassgate/internal/gitops"
)

// debtReconciler keeps one object's changes and its debt up to date.
type debtReconciler struct {
	options Options
	// client reads from the cache, and server from the API server.
	client  client.Client
	server  client.Reader
	events  events.EventRecorder
	git     *gitReader
	schemas *utilcache.LRUExpireCache
	// differing has the time since which an object has not been as its changes left it.
	differing sync.Map
}

// Reconcile implements reconcile.TypedReconciler.
func (r *debtReconciler) Reconcile(ctx context.Context, object objectKey) (reconcile.Result, error) {
	again, err := r.reconcile(ctx, object)
	switch {
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
		// A person, or the write-back, wrote to the debt meanwhile.
		return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, nil
	case err != nil:
		return reconcile.Result{}, fmt.Errorf("the debt of %s: %w", located(object.ref()), err)
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

func (r *debtReconciler) reconcile(ctx context.Context, object objectKey) (time.Duration, error) {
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
		return r.tend(ctx, debt)
	}
	f, err := r.gather(ctx, object, workingCopies(stored.Items), debt)
	if err != nil {
		return 0, err
	}
	p := decide(f)
	if p.differs {
		r.differing.LoadOrStore(object, f.now)
	} else {
		r.differing.Delete(object)
	}
	return p.again, r.write(ctx, stored.Items, f, p)
}

// workingCopies share the cache's specs, which nothing changes, and have their own status.
func workingCopies(stored []v1alpha1.EmergencyChange) []*v1alpha1.EmergencyChange {
	changes := make([]*v1alpha1.EmergencyChange, len(stored))
	for i, change := range stored {
		change.Status = *change.Status.DeepCopy()
		if isAttempt(&change) {
			saved := v1alpha1.SavedStatus(&change)
			change.Status.Outcome, change.Status.Settlement = saved.Outcome, saved.Settlement
		}
		changes[i] = &change
	}
	sortChanges(changes)
	return changes
}

// readDebt is nil if there is none. The debt of an object whose namespace has
// been deleted is in glassgate's own.
func (r *debtReconciler) readDebt(ctx context.Context, object objectKey) (*v1alpha1.Debt, error) {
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
func (r *debtReconciler) gather(ctx context.Context, object objectKey, changes []*v1alpha1.EmergencyChange, debt *v1alpha1.Debt) (facts, error) {
	latest := changes[len(changes)-1]
	f := facts{now: r.options.Now(), deadline: r.options.Deadline, changes: changes, debt: debt}
	f.live = readLive(ctx, r.server, latest.Spec.Object)
	var differsSince time.Time
	if since, found := r.differing.Load(object); found && f.now.Sub(since.(time.Time)) >= lookSoon {
		f.verified, differsSince = true, since.(time.Time)
	}
	if f.verified || slices.ContainsFunc(changes, isAttempt) {
		var err error
		if f.witnesses, err = r.readWitnesses(ctx, object, changes); err != nil {
			return facts{}, err
		}
	}
	owed := slices.DeleteFunc(slices.Clone(changes), func(change *v1alpha1.EmergencyChange) bool { return whyNotOwed(change) != "" })
	if len(owed) == 0 {
		f.git = unanswered(nil, errPending)
		return f, nil
	}
	question := gitQuestion{
		object:    object,
		hint:      applicationHint(owed, f.live, debt),
		operation: (&ledger{changes: owed}).operation(),
		notBefore: latest.Spec.Time.Time,
	}
	if differsSince.After(question.notBefore) {
		question.notBefore = differsSince
	}
	if f.git = r.git.read(ctx, question); f.git.manifest != nil {
		f.git.manifest = r.withDefaults(ctx, f.git.manifest)
	}
	f.autoscaled = slices.ContainsFunc(owed, changesReplicas) && r.autoscaled(ctx, object)
	return f, nil
}

func changesReplicas(change *v1alpha1.EmergencyChange) bool {
	return slices.ContainsFunc(change.Spec.Fields, func(field v1alpha1.FieldChange) bool { return field.Path == replicasPath })
}

// applicationHint prefers Argo CD's own mark, then what was found before. The
// record of a scale names no Application, and a deleted object has no mark.
func applicationHint(changes []*v1alpha1.EmergencyChange, live liveState, debt *v1alpha1.Debt) *v1alpha1.ApplicationReference {
	if ref := gitops.TrackedBy(changes[0].Spec.Object, live.unstructured().GetAnnotations()); ref != nil {
		return ref
	}
	if debt != nil && !isSettled(debt) && debt.Status.Application != nil {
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
func (r *debtReconciler) readWitnesses(ctx context.Context, object objectKey, changes []*v1alpha1.EmergencyChange) ([]*v1alpha1.EmergencyChange, error) {
	var list v1alpha1.EmergencyChangeList
	selector := fmt.Sprintf("%s=%s,!%s", v1alpha1.LabelObject, object.ref().ID(), v1alpha1.LabelSettled)
	if err := r.server.List(ctx, &list, &client.ListOptions{Raw: &metav1.ListOptions{LabelSelector: selector}}); err != nil {
		return nil, fmt.Errorf("listing its changes: %w", err)
	}
	cached := sets.New[string]()
	for _, change := range changes {
		cached.Insert(change.Name)
	}
	return workingCopies(slices.DeleteFunc(list.Items, func(change v1alpha1.EmergencyChange) bool { return cached.Has(change.Name) })), nil
}

package debts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/controller/settle"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// reconciler keeps one object's changes and its debt up to date.
type reconciler struct {
	options Options
	// client reads from the cache, and server from the API server.
	client  client.Client
	server  client.Reader
	events  events.EventRecorder
	answers *engineCache
	objects *watcher
	kinds   *kind.Catalog
	awake   *awake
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
		r.objects.forget(object)
		if debt == nil || !settle.IsResuming(&debt.Status) {
			r.answers.forget(object)
		}
		return r.reconcileClosed(ctx, debt)
	}
	if debt != nil && !settle.IsSettled(debt) && settle.IsResuming(&debt.Status) {
		if _, err := r.resume(ctx, debt); err != nil {
			return 0, err
		}
	}
	changes, count := r.follow(ctx, object, stored.Items)
	f, err := r.gather(ctx, object, changes, debt)
	if err != nil {
		return 0, err
	}
	p := settle.Decide(f)
	if p.Differs {
		r.differing.LoadOrStore(object, f.Now)
	} else {
		r.differing.Delete(object)
	}
	inTurn := wait.Jitter(debtPace.gap(count, f.Now.Sub(changes[len(changes)-1].Spec.Time.Time)), 0.1)
	if f.Live.Failure != nil {
		inTurn = settle.LookEvery
	}
	return min(cmp.Or(p.Again, inTurn), inTurn), r.write(ctx, stored.Items, f, p)
}

// follow opens an object's records, and has any later change to the object cause a look. It also counts the debts.
func (r *reconciler) follow(ctx context.Context, object objectKey, stored []v1alpha1.EmergencyChange) (changes []*debt.Change, count int) {
	changes = debt.Open(stored)
	return changes, r.objects.follow(ctx, object, debt.Current(changes))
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

// Package pullrequest is the reconciler that writes debts back as pull requests.
// Of a Debt it writes only the pull request's address, the phase that goes with
// that, and the Stalled condition.
package pullrequest

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/controller/settle"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/internal/writeback/propose"
)

// lookEvery is how often a pull request is checked against its branch and the forge.
const lookEvery = 5 * time.Minute

// Engine is the part of gitops.Engine that pull requests need.
type Engine interface {
	propose.Engine
	List(ctx context.Context, notBefore time.Time) ([]gitops.Application, error)
}

type reconciler struct {
	config propose.Config
	// engine is nil where there is none.
	engine    Engine
	client    client.Client
	server    client.Reader
	discovery discovery.DiscoveryInterface
	kinds     *kind.Catalog
	now       func() time.Time
	memory    propose.Memory
	// changed has the time at which each key's debts last changed.
	changed sync.Map
}

// Add adds the reconciler to a manager. With no repositories configured it only
// answers requests, to say so.
func Add(mgr manager.Manager, engine Engine, config propose.Config, now func() time.Time) error {
	versions, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	kinds, err := kind.NewCatalog(mgr.GetConfig())
	if err != nil {
		return err
	}
	r := &reconciler{kinds: kinds, config: config, engine: engine, client: mgr.GetClient(), server: mgr.GetAPIReader(), discovery: versions, now: now}
	changed := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return inputs(e.ObjectOld) != inputs(e.ObjectNew) }}
	return builder.TypedControllerManagedBy[string](mgr).Named("pull-requests").
		Watches(&v1alpha1.Debt{}, handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, debt client.Object) []string {
			return []string{r.touch(debt.(*v1alpha1.Debt))}
		}), builder.WithPredicates(changed)).
		Watches(&v1alpha1.Emergency{}, handler.TypedEnqueueRequestsFromMapFunc(r.keysUnder), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WithOptions(controller.TypedOptions[string]{
			MaxConcurrentReconciles: 2,
			ReconciliationTimeout:   15 * time.Minute,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[string](time.Second, time.Minute),
		}).
		Complete(r)
}

// keyOf is the name of a debt's Application. The namespace is left out, because
// a reference may or may not name Argo CD's own.
func keyOf(debt *v1alpha1.Debt) string {
	if debt.Status.Application == nil {
		return ""
	}
	return debt.Status.Application.Name
}

// touch is keyOf for a debt that has changed. Its Application is then read anew.
func (r *reconciler) touch(debt *v1alpha1.Debt) string {
	r.changed.Store(keyOf(debt), r.now())
	return keyOf(debt)
}

// listedSince is how old a list of Applications may be for a key. The looks that nothing has caused share one.
func (r *reconciler) listedSince(key string) time.Time {
	since := r.now().Add(-lookEvery)
	if changed, found := r.changed.Load(key); found && changed.(time.Time).After(since) {
		return changed.(time.Time)
	}
	return since
}

// inputs is all of a debt that its pull request depends on. Holds, for one, are counted far too often to act on.
func inputs(object client.Object) string {
	debt := object.(*v1alpha1.Debt)
	s := debt.Status
	parts := []any{debt.UID, debt.Generation, s.Phase == v1alpha1.DebtSettled, s.Operation, s.Application, s.Reasons, s.People, s.LastChange, hasNoApplication(debt)}
	for _, f := range s.Fields {
		parts = append(parts, f.FieldChange, f.Baseline)
	}
	text, _ := json.Marshal(parts) // They came from JSON.
	return string(text)
}

// hasNoApplication tells that the debt's Application was looked for, and there is none.
func hasNoApplication(debt *v1alpha1.Debt) bool {
	c := meta.FindStatusCondition(debt.Status.Conditions, v1alpha1.ConditionInGit)
	return debt.Status.Application == nil && c != nil && c.Reason != settle.ReasonAsking
}

func (r *reconciler) keysUnder(ctx context.Context, emergency client.Object) []string {
	var debts v1alpha1.DebtList
	_ = r.client.List(ctx, &debts, client.InNamespace(emergency.GetNamespace())) // It reads the cache.
	var keys []string
	for i := range debts.Items {
		if debt := &debts.Items[i]; debt.Status.Phase != v1alpha1.DebtSettled && isBehind(emergency.(*v1alpha1.Emergency), debt) {
			keys = append(keys, r.touch(debt))
		}
	}
	return keys
}

// Package debts is the reconciler that turns the records of emergency changes
// into debts, and follows each debt until it is settled.
//
// The changes are the truth, and a Debt is a view of them. For one object at a
// time the reconciler gathers facts (its open changes, its debt, the live object
// and what Git has), calls the planner in package settle, and writes.
package debts

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/controller/settle"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

const (
	// byObject indexes changes by the ID of their object.
	byObject = "spec.object"
	workers  = 8
)

// SettledTotal counts the changes that were settled. The caller of Add registers it.
var SettledTotal = prometheus.NewCounterVec(prometheus.CounterOpts{
	Name: "glassgate_changes_settled_total",
	Help: "Changes that were settled, by resolution.",
}, []string{"resolution"})

// Options are the reconciler's settings.
type Options struct {
	// Name is the controller's, in the Events that it reports.
	Name string
	// Namespace is glassgate's own. It has the debts of objects that are in no namespace, or in one that is gone.
	Namespace string
	// Deadline is how long after its first change a debt becomes overdue.
	Deadline time.Duration
	// MaxDeferral is how far deferrals can move that.
	MaxDeferral time.Duration
	// Retention is how long settled changes are kept. No debt outlasts them.
	Retention time.Duration
	// Engine is nil where Git cannot be seen.
	Engine gitops.Engine
	// Cluster has this cluster's names among the engine's destinations, for messages.
	Cluster []string
	// Redactor says which of Git's values a debt may not show.
	Redactor field.Redactor
	// Now is the clock.
	Now func() time.Time
}

// objectKey is an object's reference with no version.
type objectKey v1alpha1.ObjectReference

func keyOf(ref v1alpha1.ObjectReference) objectKey {
	ref.Version = ""
	return objectKey(ref)
}

func (k objectKey) ref() v1alpha1.ObjectReference { return v1alpha1.ObjectReference(k) }

// objectOf is the object that a change or a debt is about.
func objectOf(record client.Object) objectKey {
	if change, ok := record.(*v1alpha1.EmergencyChange); ok {
		return keyOf(debt.Subject(&change.Spec))
	}
	return keyOf(record.(*v1alpha1.Debt).Spec.Object)
}

// Add adds the reconciler to a manager, whose cache must have only the open changes.
func Add(ctx context.Context, mgr manager.Manager, options Options) error {
	// A counter that appears at 1 shows no increase.
	for _, resolution := range debt.Resolutions {
		SettledTotal.WithLabelValues(string(resolution))
	}
	err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.EmergencyChange{}, byObject, func(change client.Object) []string {
		return []string{objectOf(change).ref().ID()}
	})
	if err != nil {
		return err
	}
	kinds, err := kind.NewCatalog(mgr.GetConfig())
	if err != nil {
		return err
	}
	watching, err := client.NewWithWatch(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return err
	}
	r := &reconciler{
		options: options,
		client:  mgr.GetClient(),
		server:  mgr.GetAPIReader(),
		events:  mgr.GetEventRecorder(options.Name),
		kinds:   kinds,
		awake:   &awake{now: options.Now},
	}
	if err := mgr.Add(r.awake); err != nil {
		return err
	}
	toObject := handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, record client.Object) []objectKey {
		return []objectKey{objectOf(record)}
	})
	// Sources start before any worker does.
	answers := ctrlsource.TypedFunc[objectKey](func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[objectKey]) error {
		r.answers = newEngineCache(options, queue.Add)
		// A rollout changes its object many times in a row.
		r.objects = newWatcher(watching, func(object objectKey) { queue.AddAfter(object, settle.LookSoon) })
		go r.answers.run(ctx)
		return nil
	})
	return builder.TypedControllerManagedBy[objectKey](mgr).Named("debts").
		Watches(&v1alpha1.EmergencyChange{}, toObject).
		Watches(&v1alpha1.Debt{}, toObject).
		WatchesRawSource(answers).
		WithOptions(controller.TypedOptions[objectKey]{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[objectKey](50*time.Millisecond, settle.LookEvery),
		}).
		Complete(r)
}

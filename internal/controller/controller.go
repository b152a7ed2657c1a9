// Package controller turns the records of emergency changes into debts, and
// follows each debt until it is settled.
//
// The changes are the truth, and a Debt is a view of them. For one object at a
// time the reconciler gathers facts (its open changes, its debt, the live object
// and what Git has), calls the pure planner, and writes. The planner confirms
// attempts (confirm.go), folds them (ledger.go), settles what it can (settle.go)
// and describes the rest (status.go).
//
// Settled changes are never cached, so memory does not grow with the log.
package controller

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
)

const (
	controllerName = "glassgate-controller"
	// byObject indexes changes by the ID of their object.
	byObject    = "spec.object"
	debtWorkers = 8
)

// Options are the controller's settings.
type Options struct {
	// Namespace is glassgate's own. It has the leader's lease, and the debts
	// of objects that are in no namespace, or in one that is gone.
	Namespace string
	// Deadline is how long after its first change a debt becomes overdue.
	Deadline time.Duration
	// Retention is how long settled changes and ended emergencies are kept.
	Retention time.Duration
	// HealthListen and MetricsListen are addresses to listen on.
	HealthListen, MetricsListen string
	// ArgoCD is nil where Git cannot be seen.
	ArgoCD *argocd.Client
	// Cluster has this cluster's server URL or name, or both, among Argo CD's destinations.
	Cluster []string
	// Notifier is nil where nobody is to be told.
	Notifier *Notifier
	// Now is the clock.
	Now func() time.Time
}

// NewManager sets up the controller. Other reconcilers can be added before it
// is started. Its cache has every debt and emergency, but only the open changes.
func NewManager(ctx context.Context, config *rest.Config, options Options) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	open, err := labels.Parse("!" + v1alpha1.LabelSettled)
	if err := errors.Join(err, clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, fmt.Errorf("registering kinds: %w", err)
	}
	mgr, err := manager.New(config, manager.Options{
		Scheme: scheme,
		Cache: cache.Options{
			DefaultTransform: cache.TransformStripManagedFields(),
			ByObject:         map[client.Object]cache.ByObject{&v1alpha1.EmergencyChange{}: {Label: open}},
		},
		Client:                        client.Options{FieldOwner: controllerName},
		HealthProbeBindAddress:        options.HealthListen,
		Metrics:                       metricsserver.Options{BindAddress: options.MetricsListen},
		LeaderElection:                true,
		LeaderElectionID:              controllerName,
		LeaderElectionNamespace:       options.Namespace,
		LeaderElectionReleaseOnCancel: true,
		// An incident often comes with a slow API server, which is no time to resign.
		LeaseDuration: new(30 * time.Second),
		RenewDeadline: new(25 * time.Second),
	})
	if err != nil {
		return nil, fmt.Errorf("reaching the cluster and glassgate's CRDs in it: %w", err)
	}
	err = errors.Join(
		addDebts(ctx, mgr, options),
		mgr.Add(sweeper{mgr.GetClient(), mgr.GetAPIReader(), options.Retention, options.Now}),
		mgr.Add(census{mgr.GetCache(), options.Now}),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("cache", cacheSynced(mgr.GetCache())),
	)
	if err == nil && options.Notifier != nil {
		err = addNotifications(mgr, options.Notifier, options.Now)
	}
	if err != nil {
		return nil, fmt.Errorf("setting up the controller: %w", err)
	}
	return mgr, nil
}

func cacheSynced(informers cache.Informers) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), time.Second)
		defer cancel()
		if !informers.WaitForCacheSync(ctx) {
			return errors.New("the open changes have not been read yet")
		}
		return nil
	}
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
	if debt, ok := record.(*v1alpha1.Debt); ok {
		return keyOf(debt.Spec.Object)
	}
	return keyOf(record.(*v1alpha1.EmergencyChange).Spec.Object)
}

func addDebts(ctx context.Context, mgr manager.Manager, options Options) error {
	err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.EmergencyChange{}, byObject, func(change client.Object) []string {
		return []string{objectOf(change).ref().ID()}
	})
	if err != nil {
		return err
	}
	r := &debtReconciler{
		options: options,
		client:  mgr.GetClient(),
		server:  mgr.GetAPIReader(),
		events:  mgr.GetEventRecorder(controllerName),
		schemas: utilcache.NewLRUExpireCache(schemasKept),
	}
	toObject := handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, record client.Object) []objectKey {
		return []objectKey{objectOf(record)}
	})
	// Sources start before any worker does.
	answers := ctrlsource.TypedFunc[objectKey](func(_ context.Context, queue workqueue.TypedRateLimitingInterface[objectKey]) error {
		r.git = newGitReader(options, queue.Add)
		return nil
	})
	return builder.TypedControllerManagedBy[objectKey](mgr).Named("debts").
		Watches(&v1alpha1.EmergencyChange{}, toObject).
		Watches(&v1alpha1.Debt{}, toObject).
		WatchesRawSource(answers).
		WithOptions(controller.TypedOptions[objectKey]{
			MaxConcurrentReconciles: debtWorkers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[objectKey](50*time.Millisecond, lookEvery),
		}).
		Complete(r)
}

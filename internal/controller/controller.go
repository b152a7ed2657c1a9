// Package controller sets up the controller's manager, its metrics and its parts:
// debts follows each debt until it is settled, notify posts the news, and
// retention deletes old records. They meet only in the resources.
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
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/controller/debts"
	"github.com/glassgate/glassgate/internal/controller/notify"
	"github.com/glassgate/glassgate/internal/controller/retention"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
)

const controllerName = "glassgate-controller"

// Options are the controller's settings.
type Options struct {
	// Namespace is glassgate's own. It has the leader's lease, and the debts
	// of objects that are in no namespace, or in one that is gone.
	Namespace string
	// Deadline is how long after its first change a debt becomes overdue.
	Deadline time.Duration
	// MaxDeferral is how far deferrals can move that.
	MaxDeferral time.Duration
	// Retention is how long settled changes and ended emergencies are kept.
	Retention time.Duration
	// HealthListen and MetricsListen are addresses to listen on.
	HealthListen, MetricsListen string
	// Engine is nil where Git cannot be seen.
	Engine gitops.Engine
	// Cluster has this cluster's server URL or name, or both, among Argo CD's destinations.
	Cluster []string
	// Notifier is nil where nobody is to be told.
	Notifier *notify.Notifier
	// Redactor says which of Git's values a debt may not show.
	Redactor field.Redactor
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
		debts.Add(ctx, mgr, debts.Options{
			Name: controllerName, Namespace: options.Namespace, Deadline: options.Deadline, MaxDeferral: options.MaxDeferral, Retention: options.Retention,
			Engine: options.Engine, Cluster: options.Cluster, Redactor: options.Redactor, Now: options.Now,
		}),
		retention.Add(mgr, options.Retention, options.Now),
		mgr.Add(census{mgr.GetCache(), options.Now}),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("cache", cacheSynced(mgr.GetCache())),
	)
	if err == nil && options.Notifier != nil {
		err = notify.Add(mgr, options.Notifier, options.Now)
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

// Package store reads and writes glassgate's own resources for the webhook.
//
// What a lookup costs does not grow with the log. Each replica mirrors the recent
// emergencies and the names of the open changes (mirror.go). Before it answers,
// one small read tells it whether its mirror has all that any replica has stored (head.go).
package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// How long a call waits. All of it must fit the 5 s that the API server gives it, or the write would go through.
const (
	CallTimeout   = 4500 * time.Millisecond
	LookupTimeout = 3 * time.Second
	RecordTimeout = 2 * time.Second
)

var slowLookups = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
	Name: "glassgate_webhook_slow_lookups_total",
	Help: "Lookups that had to list the records, because the replica's watch was behind or the ConfigMap glassgate-head could not be read.",
})

// NewClient returns a client for glassgate's resources, its digest key and head, CRDs and the built-in kinds that scale. It needs no discovery.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(v1alpha1.AddToScheme, apiextensionsv1.AddToScheme, corev1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(v1alpha1.GroupVersion.WithKind("Emergency"), meta.RESTScopeNamespace)
	mapper.Add(v1alpha1.GroupVersion.WithKind("EmergencyChange"), meta.RESTScopeRoot)
	mapper.Add(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"), meta.RESTScopeRoot)
	for _, kind := range []string{"Secret", "ConfigMap", "ReplicationController"} {
		mapper.Add(corev1.SchemeGroupVersion.WithKind(kind), meta.RESTScopeNamespace)
	}
	for _, kind := range []string{"Deployment", "ReplicaSet", "StatefulSet"} {
		mapper.Add(appsv1.SchemeGroupVersion.WithKind(kind), meta.RESTScopeNamespace)
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: mapper})
}

func listChanges(ctx context.Context, c client.Reader, options ...client.ListOption) ([]v1alpha1.EmergencyChange, error) {
	var list v1alpha1.EmergencyChangeList
	if err := c.List(ctx, &list, options...); err != nil {
		return nil, fmt.Errorf("listing changes: %w", err)
	}
	return list.Items, nil
}

func oldestFirst(changes []v1alpha1.EmergencyChange) []v1alpha1.EmergencyChange {
	slices.SortStableFunc(changes, func(a, b v1alpha1.EmergencyChange) int { return a.Spec.Time.Compare(b.Spec.Time.Time) })
	return changes
}

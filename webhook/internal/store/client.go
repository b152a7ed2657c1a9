// Package store reads and writes glassgate's own resources for the webhook.
//
// It keeps no copy of the cluster. What a decision rests on is read from the API
// server when it is needed, so that replicas never disagree, and memory does not
// grow with the cluster or the log.
package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// How long a request waits. Two lookups, or one and a record, fit the 10 s that the API server gives it.
const (
	// LookupTimeout outlasts the 3 s that the API server waits for its own cache before it asks etcd.
	LookupTimeout = 4 * time.Second
	RecordTimeout = 2 * time.Second
)

// NewClient returns a client for glassgate's resources, its digest key, CRDs and the built-in kinds that scale. It needs no discovery.
func NewClient(config *rest.Config) (client.Client, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(v1alpha1.AddToScheme, apiextensionsv1.AddToScheme, corev1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(v1alpha1.GroupVersion.WithKind("Emergency"), meta.RESTScopeNamespace)
	mapper.Add(v1alpha1.GroupVersion.WithKind("EmergencyChange"), meta.RESTScopeRoot)
	mapper.Add(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"), meta.RESTScopeRoot)
	for _, kind := range []string{"Secret", "ReplicationController"} {
		mapper.Add(corev1.SchemeGroupVersion.WithKind(kind), meta.RESTScopeNamespace)
	}
	for _, kind := range []string{"Deployment", "ReplicaSet", "StatefulSet"} {
		mapper.Add(appsv1.SchemeGroupVersion.WithKind(kind), meta.RESTScopeNamespace)
	}
	return client.New(config, client.Options{Scheme: scheme, Mapper: mapper})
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

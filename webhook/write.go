package webhook

import (
	"context"
	"fmt"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/webhook/internal/decide"
	"github.com/glassgate/glassgate/webhook/internal/review"
	"github.com/glassgate/glassgate/webhook/internal/store"
)

var operations = map[admissionv1.Operation]v1alpha1.Operation{
	admissionv1.Create: v1alpha1.OperationCreate,
	admissionv1.Update: v1alpha1.OperationUpdate,
	admissionv1.Delete: v1alpha1.OperationDelete,
}

// writeOf says what a request does, and to which object.
func (w *webhook) writeOf(request *review.Request) *decide.Write {
	write := &decide.Write{
		Time:         w.now(),
		Person:       request.User,
		Operation:    operations[request.Operation],
		Subresource:  request.Subresource,
		Before:       request.OldObject,
		After:        request.Object,
		Orphaning:    request.Orphaning,
		FieldManager: request.FieldManager,
		Length:       w.settings.EmergencyDuration.Duration,
		Object: v1alpha1.ObjectReference{
			APIGroup: request.Kind.Group, Version: request.Kind.Version, Kind: request.Kind.Kind,
			Namespace: request.Namespace, Name: request.Name,
		},
	}
	// The request has no name for a generated one, or in the deletion of a collection.
	if name := write.Current().GetName(); name != "" {
		write.Object.Name = name
	}
	if decide.IsNamespace(write.Object) {
		write.Object.Namespace = ""
	}
	write.ViaArgoCD = gitops.IsApplication(write.Object) && w.settings.Identities.ArgoCDServer.Match(request.User)
	return write
}

// scaled is what a Scale stands for.
type scaled struct {
	kind     string
	replicas []string
}

var (
	specReplicas = []string{"spec", "replicas"}
	builtInKinds = map[schema.GroupResource]string{
		{Group: "apps", Resource: "deployments"}:  "Deployment",
		{Group: "apps", Resource: "replicasets"}:  "ReplicaSet",
		{Group: "apps", Resource: "statefulsets"}: "StatefulSet",
		{Resource: "replicationcontrollers"}:      "ReplicationController",
	}
)

// scales finds the parents of Scale objects.
type scales struct {
	client    client.Reader
	discovery discovery.ServerResourcesInterface
	known     *cache.Expiring
}

func newScales(cluster *rest.Config, c client.Reader) (*scales, error) {
	cluster = rest.CopyConfig(cluster)
	cluster.Timeout = store.LookupTimeout
	resources, err := discovery.NewDiscoveryClientForConfig(cluster)
	return &scales{client: c, discovery: resources, known: cache.NewExpiring()}, err
}

// toParent turns a write to a Scale into the write to its parent that it comes
// to. After an error the parent goes by the name of its resource.
func (s *scales) toParent(ctx context.Context, request *review.Request, write *decide.Write) error {
	if request.Subresource != "scale" || write.Operation != v1alpha1.OperationUpdate {
		return nil
	}
	parent, err := s.find(ctx, schema.GroupVersionResource(request.Resource))
	write.Object.APIGroup, write.Object.Version, write.Object.Kind = request.Resource.Group, request.Resource.Version, parent.kind
	write.Before, write.After = parent.from(write.Before), parent.from(write.After)
	return err
}

// parent reads the built-in object that a Scale stands for, which alone shows
// whose its replicas are. It is nil for other kinds, and if the count has moved on.
func (s *scales) parent(ctx context.Context, request *review.Request, write *decide.Write) *unstructured.Unstructured {
	if builtInKinds[schema.GroupResource{Group: request.Resource.Group, Resource: request.Resource.Resource}] == "" {
		return nil
	}
	parent := &unstructured.Unstructured{}
	parent.SetGroupVersionKind(write.Object.GroupVersionKind())
	err := s.client.Get(ctx, client.ObjectKey{Namespace: write.Object.Namespace, Name: write.Object.Name}, parent)
	replicas := field.Keys(specReplicas...)
	if err != nil || !field.Equal(field.In(parent.Object, replicas), field.In(write.Before, replicas)) {
		return nil
	}
	return parent
}

func (p scaled) from(scale map[string]any) map[string]any {
	// A Scale leaves zero out.
	replicas, _, _ := unstructured.NestedInt64(scale, specReplicas...)
	parent := map[string]any{"metadata": scale["metadata"]}
	// The path leads only through maps that Set makes.
	_ = field.Set(parent, field.Keys(p.replicas...), replicas, nil)
	return parent
}

func (s *scales) find(ctx context.Context, resource schema.GroupVersionResource) (scaled, error) {
	if kind, found := builtInKinds[resource.GroupResource()]; found {
		return scaled{kind, specReplicas}, nil
	}
	if parent, found := s.known.Get(resource); found {
		return parent.(scaled), nil
	}
	parent, err := s.read(ctx, resource)
	if err != nil {
		return scaled{resource.Resource, specReplicas}, fmt.Errorf("finding the kind of %s: %w", resource.GroupResource(), err)
	}
	s.known.Set(resource, parent, time.Minute)
	return parent, nil
}

func (s *scales) read(ctx context.Context, resource schema.GroupVersionResource) (scaled, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	err := s.client.Get(ctx, client.ObjectKey{Name: resource.GroupResource().String()}, &crd)
	if apierrors.IsNotFound(err) {
		return s.discover(resource)
	}
	parent := scaled{crd.Spec.Names.Kind, specReplicas}
	for _, version := range crd.Spec.Versions {
		if version.Name == resource.Version && version.Subresources != nil && version.Subresources.Scale != nil {
			parent.replicas = strings.Split(strings.TrimPrefix(version.Subresources.Scale.SpecReplicasPath, "."), ".")
		}
	}
	return parent, err
}

// discover is for aggregated APIs, which have no CRD.
func (s *scales) discover(resource schema.GroupVersionResource) (scaled, error) {
	list, err := s.discovery.ServerResourcesForGroupVersion(resource.GroupVersion().String())
	if err != nil {
		return scaled{}, err
	}
	for _, served := range list.APIResources {
		if served.Name == resource.Resource {
			return scaled{served.Kind, specReplicas}, nil
		}
	}
	return scaled{}, fmt.Errorf("%s does not serve it", resource.GroupVersion())
}

// Package flux is Flux as a gitops.Engine. For the controller it reads only Flux's own
// resources: Flux shows Git's values to the hold as it reconciles. Only scan and drift render.
package flux

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

const timeout = 20 * time.Second

var kinds = []string{gitops.KindKustomization, gitops.KindHelmRelease}

// Engine is the Flux of one cluster.
type Engine struct {
	client dynamic.Interface
	core   corev1.CoreV1Interface

	// listing is held while the list is read, so that callers who wait share it.
	listing  sync.Mutex
	listed   []gitops.Application
	listedAt time.Time
}

// Connect returns nil if the cluster has no Flux.
func Connect(config *rest.Config) (*Engine, error) {
	config = rest.CopyConfig(config)
	config.Timeout = timeout
	served, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		_, err := served.ServerResourcesForGroupVersion(gitops.FluxResources[kind].GroupVersion().String())
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("looking for Flux: %w", err)
		}
		return newEngine(config)
	}
	return nil, nil
}

func newEngine(config *rest.Config) (e *Engine, err error) {
	e = &Engine{}
	if e.client, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	e.core, err = corev1.NewForConfig(config)
	return e, err
}

// Owners returns every Kustomization and HelmRelease.
func (e *Engine) Owners(ctx context.Context) (owners []gitops.FluxOwner, err error) {
	for _, kind := range kinds {
		items, err := e.list(ctx, gitops.FluxResources[kind])
		if err != nil {
			return nil, err
		}
		for i := range items {
			owners = append(owners, gitops.FluxOwner{Unstructured: &items[i]})
		}
	}
	return owners, nil
}

// list is empty for a controller that is not installed.
func (e *Engine) list(ctx context.Context, resource schema.GroupVersionResource) ([]unstructured.Unstructured, error) {
	list, err := e.client.Resource(resource).List(ctx, metav1.ListOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("listing Flux's %s: %w", resource.Resource, err)
	}
	return list.Items, nil
}

// List implements gitops.Engine.
func (e *Engine) List(ctx context.Context, notBefore time.Time) ([]gitops.Application, error) {
	e.listing.Lock()
	defer e.listing.Unlock()
	if e.listedAt.After(notBefore) {
		return e.listed, nil
	}
	started := time.Now()
	owners, err := e.Owners(ctx)
	if err != nil {
		return nil, err
	}
	origins, err := e.origins(ctx)
	if err != nil {
		return nil, err
	}
	e.listed, e.listedAt = nil, started
	for _, o := range owners {
		application := applicationOf(o)
		application.Sources = []gitops.Source{origins.sourceOf(o)}
		e.listed = append(e.listed, application)
	}
	return e.listed, nil
}

func (e *Engine) get(ctx context.Context, ref v1alpha1.ApplicationReference) (gitops.FluxOwner, error) {
	if !slices.Contains(kinds, ref.Kind) {
		return gitops.FluxOwner{}, fmt.Errorf("%s: %w", ref, gitops.ErrForbidden)
	}
	object, err := e.client.Resource(gitops.FluxResources[ref.Kind]).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		err = gitops.ErrForbidden
	}
	if err != nil {
		err = fmt.Errorf("reading the %s: %w", gitops.Title(ref), err)
	}
	return gitops.FluxOwner{Unstructured: object}, err
}

// Declared implements gitops.Engine. The snapshot has the inventory, and no values.
func (e *Engine) Declared(ctx context.Context, ref v1alpha1.ApplicationReference) (*gitops.Snapshot, error) {
	o, err := e.get(ctx, ref)
	if err != nil {
		return nil, err
	}
	// A HelmRelease knows only its chart's version. Its values come with a Kustomization's commit.
	deployer := o
	if parent := gitops.LabelledBy(o.GetLabels()); parent != nil && ref.Kind == gitops.KindHelmRelease {
		if found, err := e.get(ctx, *parent); err == nil {
			deployer = found
		}
	}
	return snapshotOf(o, revisionOf(deployer)), nil
}

// Applied implements gitops.Engine. Flux keeps no earlier revision, and the hold sees each reconcile.
func (e *Engine) Applied(context.Context, v1alpha1.ApplicationReference, v1alpha1.ObjectReference, time.Time) (gitops.Declaration, error) {
	return gitops.Declaration{}, nil
}

// Preview implements gitops.Engine.
func (e *Engine) Preview(context.Context, v1alpha1.ApplicationReference, []string) ([]*unstructured.Unstructured, error) {
	return nil, fmt.Errorf("rendering a branch with Flux: %w", errors.ErrUnsupported)
}

// Generator implements gitops.Engine.
func (e *Engine) Generator(context.Context, v1alpha1.ObjectReference) (map[string]any, error) {
	return nil, fmt.Errorf("reading a generator of Flux's: %w", errors.ErrUnsupported)
}

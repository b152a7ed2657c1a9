package compat

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/compat/internal/predict"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/cluster"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/policies"
)

// concurrency is how many single objects are fetched at once.
const concurrency = 8

// gatherer holds what is known so far about one sync.
type gatherer struct {
	Request
	cluster policies.Cluster
	api     cluster.API
	reader  reader
	// dryRuns is nil where none can be made.
	dryRuns *dryRunner
	items   []*item
	crds    map[string]*crdState
	kinds   map[schema.GroupKind]*crdState
}

// item is one manifest.
type item struct {
	object *unstructured.Unstructured
	facts  policies.Resource
	// resource is where the cluster serves it today, if it does.
	resource schema.GroupVersionResource
	// live is nil if there is none, or if it was not needed or could not be read.
	live *unstructured.Unstructured
	// isRead is set once it is known what live is.
	isRead bool
}

// Gather collects the facts that rules judge. If only the live objects of some
// CRD could not all be read, it returns the facts so far beside the error.
func Gather(ctx context.Context, config *rest.Config, request Request) (*policies.Input, error) {
	g := &gatherer{Request: request, items: itemsOf(request)}
	done, err := g.open(ctx, config)
	if err != nil {
		return nil, err
	}
	defer done()
	if err := g.findCRDs(ctx); err != nil {
		return nil, err
	}
	if err := each(g.items, func(it *item) error { return g.examineManifest(ctx, it) }); err != nil {
		return nil, err
	}
	if err := g.confirm(ctx); err != nil {
		return nil, err
	}
	input := &policies.Input{Cluster: g.cluster, Pruned: request.Pruned, Sync: request.Sync, Debts: request.Debts}
	// One CRD at a time, to spare the API server. Going on after a failure
	// names every missing RBAC rule in one run.
	for _, name := range slices.Sorted(maps.Keys(g.crds)) {
		if ctx.Err() == nil || err == nil {
			err = errors.Join(err, g.examineCRD(ctx, g.crds[name]))
		}
	}
	g.findDependants(ctx)
	for _, name := range slices.Sorted(maps.Keys(g.crds)) {
		input.CRDs = append(input.CRDs, g.crds[name].facts)
	}
	for _, it := range g.items {
		input.Manifests, input.Resources = append(input.Manifests, it.object.Object), append(input.Resources, it.facts)
	}
	return redact(field.Redactor{}, input), err
}

func itemsOf(request Request) []*item {
	var items []*item
	for _, manifest := range request.Manifests {
		if !gitops.IsSkipped(manifest.Object) {
			items = append(items, &item{object: shallowCopy(manifest.Object), facts: policies.Resource{
				APIVersion: manifest.Object.GetAPIVersion(), File: manifest.File, Line: manifest.Line,
				Apply: predict.Options(request.Apply, manifest.Object),
			}})
		}
	}
	return items
}

// shallowCopy is a copy whose metadata's own keys may be set.
func shallowCopy(object *unstructured.Unstructured) *unstructured.Unstructured {
	copied := maps.Clone(object.Object)
	if metadata, ok := copied["metadata"].(map[string]any); ok {
		copied["metadata"] = maps.Clone(metadata)
	}
	return &unstructured.Unstructured{Object: copied}
}

func referenceTo(object *unstructured.Unstructured) policies.Reference {
	return policies.Reference{
		Group: object.GroupVersionKind().Group, Kind: object.GetKind(),
		Namespace: object.GetNamespace(), Name: cmp.Or(object.GetName(), object.GetGenerateName()),
	}
}

// each runs do on several values at once. It returns the error of the first
// value that has one, so that a failure reads the same in every run.
func each[T any](values []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(concurrency)
	errs := make([]error, len(values))
	failed, fail := context.WithCancel(context.Background())
	defer fail()
	for i, value := range values {
		if failed.Err() != nil {
			break
		}
		group.Go(func() error {
			if errs[i] = do(value); errs[i] != nil {
				fail()
			}
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs
	return cmp.Or(errs...)
}

package compat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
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
	cluster *cluster.Client
	items   []*item
	crds    map[string]*crdState
	kinds   map[schema.GroupKind]*crdState
}

// item is one manifest.
type item struct {
	object *unstructured.Unstructured
	facts  policies.Resource
	// live is nil if there is none, or if it was not needed or could not be read.
	live *unstructured.Unstructured
}

// Gather collects the facts that rules judge. If only the live objects of some
// CRD could not all be read, it returns the facts so far beside the error.
func Gather(ctx context.Context, config *rest.Config, request Request) (*policies.Input, error) {
	input := &policies.Input{Pruned: request.Pruned, Sync: request.Sync, Debts: request.Debts}
	if request.TargetVersion != "" {
		target, err := version.ParseMajorMinor(request.TargetVersion)
		if err != nil {
			return nil, fmt.Errorf("target version %q is not a Kubernetes release such as 1.36", request.TargetVersion)
		}
		input.Cluster.TargetVersion = release(target)
	}
	client, err := cluster.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	input.Cluster.Version = release(client.Version)
	g := &gatherer{Request: request, cluster: client, items: itemsOf(request)}
	if err := g.findCRDs(ctx); err != nil {
		return nil, err
	}
	if err := each(g.items, func(it *item) error { return g.examineManifest(ctx, it) }); err != nil {
		return nil, err
	}
	// One CRD at a time, to spare the API server. Going on after a failure
	// names every missing RBAC rule in one run.
	for _, name := range slices.Sorted(maps.Keys(g.crds)) {
		if ctx.Err() == nil || err == nil {
			err = errors.Join(err, g.examineCRD(ctx, g.crds[name]))
		}
		input.CRDs = append(input.CRDs, g.crds[name].facts)
	}
	for _, it := range g.items {
		input.Manifests = append(input.Manifests, field.Redactor{}.Redact(it.object.Object))
		input.Resources = append(input.Resources, it.facts)
	}
	return input, err
}

func release(v *version.Version) string { return fmt.Sprintf("%d.%d", v.Major(), v.Minor()) }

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

package compat

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/compat/internal/survey"
	"github.com/glassgate/glassgate/internal/kube/cluster"
)

// dependantsTime bounds a search that gives only a warning.
const dependantsTime = 20 * time.Second

// findDependants searches the cluster's metadata for ownerReferences at versions that the sync stops serving.
func (g *gatherer) findDependants(ctx context.Context) {
	owners := map[schema.GroupVersionKind]*crdState{}
	for _, s := range g.crds {
		for _, version := range s.unserved() {
			if s.facts.Objects.Count > 0 {
				owners[s.live.GroupKind().WithVersion(version)] = s
			}
		}
	}
	if len(owners) == 0 {
		return
	}
	limit := dependantsTime
	if deadline, isSet := ctx.Deadline(); isSet {
		limit = min(limit, time.Until(deadline)/4)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	search := survey.NewDependants(slices.Collect(maps.Keys(owners)))
	var isPartial atomic.Bool
	_ = each(g.api.Listable(), func(resource metav1.APIResource) error {
		// Listing the owners' own kind again would take as long as all the rest of the check.
		s := g.kinds[schema.GroupKind{Group: resource.Group, Kind: resource.Kind}]
		if !survey.MayHaveOwners(resource) || s != nil && len(s.unserved()) > 0 && s.facts.Objects.Count > manyObjects {
			return nil
		}
		if g.reader.ListMetadata(ctx, cluster.ResourceOf(resource), func(object []byte) { search.Add(resource.Kind, object) }) != nil {
			isPartial.Store(true)
		}
		return nil
	})
	for _, s := range owners {
		s.facts.Objects.Dependants = search.Of(s.live.GroupKind())
		s.facts.Objects.MoreDependants = isPartial.Load() || s.facts.Objects.Count > manyObjects
	}
}

const manyObjects = 10_000

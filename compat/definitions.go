package compat

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/compat/internal/predict"
	"github.com/glassgate/glassgate/internal/kube/cluster"
	"github.com/glassgate/glassgate/internal/kube/crd"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/policies"
)

// The values of policies.CRD.Action.
const (
	actionCreate   = "create"
	actionUpdate   = "update"
	actionKeep     = "keep"
	actionRecreate = "recreate"
	actionDelete   = "delete"
	actionUse      = "use"
)

var crdKind = schema.GroupVersionKind{Group: cluster.CRDs.Group, Version: cluster.CRDs.Version, Kind: "CustomResourceDefinition"}

// crdState is one CRD that the sync holds, deletes or uses.
type crdState struct {
	facts policies.CRD
	// live and next are nil where there is no CRD before or after the sync.
	live, next *crd.Definition
	// manifest is nil unless the sync holds the CRD, and merged is it as applied.
	manifest *item
	merged   *unstructured.Unstructured
	// objects are the manifests of its kind.
	objects []*item
}

// findCRDs fetches CRDs by name. Listing them all would take hundreds of
// megabytes on some clusters.
func (g *gatherer) findCRDs(ctx context.Context) error {
	g.crds, g.kinds = map[string]*crdState{}, map[schema.GroupKind]*crdState{}
	want := func(name, action string) *crdState {
		if g.crds[name] == nil {
			g.crds[name] = &crdState{facts: policies.CRD{Name: name, Action: action}}
		}
		return g.crds[name]
	}
	for _, it := range g.items {
		if it.object.GroupVersionKind() == crdKind {
			want(it.object.GetName(), actionCreate).manifest = it
		}
	}
	for _, pruned := range g.Pruned {
		if pruned.Group == crdKind.Group && pruned.Kind == crdKind.Kind {
			want(pruned.Name, actionDelete)
		}
	}
	for _, it := range g.items {
		if gvk := it.object.GroupVersionKind(); !kind.IsBuiltIn(gvk.Group) {
			want(g.pluralOf(gvk)+"."+gvk.Group, actionUse)
		}
	}
	var states []*crdState
	for _, name := range slices.Sorted(maps.Keys(g.crds)) {
		states = append(states, g.crds[name])
	}
	if err := each(states, func(s *crdState) error { return g.resolve(ctx, s) }); err != nil {
		return err
	}
	g.index(states)
	return nil
}

// pluralOf guesses for a kind that is not served, whose CRD may exist all the same.
func (g *gatherer) pluralOf(gvk schema.GroupVersionKind) string {
	if served := g.cluster.Kind(gvk.GroupKind()); len(served) > 0 {
		return served[0].Name
	}
	plural, _ := meta.UnsafeGuessKindToResource(gvk)
	return plural.Resource
}

func (g *gatherer) index(states []*crdState) {
	for _, s := range states {
		switch {
		case s.live == nil && s.manifest == nil:
			delete(g.crds, s.facts.Name)
		case s.live != nil:
			g.kinds[s.live.GroupKind()] = s
		}
	}
	for _, s := range states {
		if s.next != nil && g.kinds[s.next.GroupKind()] == nil {
			g.kinds[s.next.GroupKind()] = s
		}
	}
	for _, it := range g.items {
		if s := g.kinds[it.object.GroupVersionKind().GroupKind()]; s != nil {
			s.objects = append(s.objects, it)
			s.facts.Applied++
		}
	}
}

// resolve finds out what the CRD is now and what it will be.
func (g *gatherer) resolve(ctx context.Context, s *crdState) error {
	live, err := g.cluster.Get(ctx, cluster.CRDs, "", s.facts.Name)
	if err != nil {
		return err
	}
	if live != nil {
		if s.live, err = crd.Parse(live.Object, g.cluster.Version); err != nil {
			return err
		}
		s.facts.StoredVersions, s.facts.Terminating = s.live.Status.StoredVersions, s.live.DeletionTimestamp != nil
	}
	if s.manifest != nil {
		g.resolveNext(s, live)
	} else if s.facts.Action == actionUse {
		s.next = s.live
	}
	s.facts.Live, s.facts.Next = summarise(s.live), summarise(s.next)
	return nil
}

func (g *gatherer) resolveNext(s *crdState, live *unstructured.Unstructured) {
	options := s.manifest.facts.Apply
	s.merged = &unstructured.Unstructured{Object: predict.Content(kind.Of(crdKind), live, s.manifest.object, options)}
	s.merged.SetNamespace("")
	delete(s.merged.Object, "status")
	next, err := crd.Parse(s.merged.Object, g.cluster.Version)
	if err != nil {
		s.facts.Rejections = []policies.Problem{{Message: err.Error()}}
		next, s.merged = s.live, nil
	}
	switch s.next = next; {
	case s.live == nil:
	case predict.Recreates(options):
		s.facts.Action = actionRecreate
	case s.live.SameSpec(s.next):
		s.facts.Action, s.next = actionKeep, s.live
	default:
		s.facts.Action = actionUpdate
	}
}

func summarise(d *crd.Definition) *policies.Definition {
	if d == nil {
		return nil
	}
	summary := &policies.Definition{Served: d.Served(), Storage: d.Storage(), Webhook: d.Webhook()}
	for _, v := range d.Spec.Versions {
		summary.Versions = append(summary.Versions, v.Name)
	}
	return summary
}

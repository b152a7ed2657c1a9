package compat

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/compat/internal/predict"
	"github.com/glassgate/glassgate/internal/gitops"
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
	// nextKinds has the kind at each version of next.
	nextKinds func() map[string]*kind.Kind
	// manifest is nil unless the sync holds the CRD.
	manifest *item
	// objects are the manifests of its kind.
	objects []*item
}

// comesBefore tells that the sync applies the CRD before a manifest, or not at all.
func (s *crdState) comesBefore(it *item) bool {
	return s.manifest == nil || !gitops.ComesBefore(it.object, s.manifest.object)
}

func newCRDState(name, action string) *crdState {
	s := &crdState{facts: policies.CRD{Name: name, Action: action}}
	s.nextKinds = sync.OnceValue(func() map[string]*kind.Kind { return kind.Strict(s.next) })
	return s
}

// unchanged is a CRD as a manifest of an earlier wave meets it.
func unchanged(live *crd.Definition) *crdState {
	s := newCRDState(live.Name, actionUse)
	s.live, s.next = live, live
	return s
}

// unserved lists the versions that the sync stops serving.
func (s *crdState) unserved() []string {
	if s.facts.Action != actionUpdate {
		return nil
	}
	return slices.DeleteFunc(s.live.Served(), s.next.Serves)
}

// findCRDs fetches CRDs by name. Listing them all would take hundreds of
// megabytes on some clusters.
func (g *gatherer) findCRDs(ctx context.Context) error {
	g.crds, g.kinds = map[string]*crdState{}, map[schema.GroupKind]*crdState{}
	want := func(name, action string) *crdState {
		if g.crds[name] == nil {
			g.crds[name] = newCRDState(name, action)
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
	if served := g.api.Kind(gvk.GroupKind()); len(served) > 0 {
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
	live, err := g.reader.Get(ctx, cluster.CRDs, "", s.facts.Name)
	if err != nil {
		return err
	}
	if live != nil {
		if s.live, err = crd.Parse(live.Object, g.api.Version); err != nil {
			return err
		}
		s.facts.StoredVersions, s.facts.Terminating = s.live.Status.StoredVersions, s.live.DeletionTimestamp != nil
	}
	if s.manifest != nil {
		g.resolveNext(s, live)
	} else if s.facts.Action == actionUse {
		s.next = s.live
	}
	if known := cmp.Or(s.live, s.next); known != nil {
		s.facts.Group, s.facts.Kind = known.Spec.Group, known.Spec.Names.Kind
	}
	s.facts.Live, s.facts.Next = summarise(s.live), summarise(s.next)
	return nil
}

func (g *gatherer) resolveNext(s *crdState, live *unstructured.Unstructured) {
	options := s.manifest.facts.Apply
	s.manifest.live, s.manifest.isRead = live, true
	merged, _ := predict.Content(kind.Of(crdKind), live, s.manifest.object, options)
	unstructured.RemoveNestedField(merged, "metadata", "namespace")
	delete(merged, "status")
	s.manifest.facts.AnnotationBytes = predict.AnnotationBytes(s.manifest.object, options)
	s.manifest.noteSize(merged)
	next, err := crd.Parse(merged, g.api.Version)
	if err != nil {
		s.facts.Rejections, next = []policies.Problem{{Message: err.Error()}}, s.live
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

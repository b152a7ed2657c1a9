package compat

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/glassgate/glassgate/compat/internal/builtin"
	"github.com/glassgate/glassgate/compat/internal/predict"
	"github.com/glassgate/glassgate/policies"
)

// examineManifest gathers the facts about one manifest.
func (g *gatherer) examineManifest(ctx context.Context, it *item) error {
	gvk := it.object.GroupVersionKind()
	s := g.kinds[gvk.GroupKind()]
	if s != nil {
		g.place(it, cmp.Or(s.next, s.live).Spec.Scope == apiextensionsv1.NamespaceScoped)
		return g.examineCustomResource(ctx, it, s)
	}
	served := g.cluster.Kind(gvk.GroupKind())
	g.place(it, len(served) == 0 || served[0].Namespaced)
	for _, resource := range served {
		it.facts.ServedAs = append(it.facts.ServedAs, schema.GroupVersion{Group: gvk.Group, Version: resource.Version}.String())
	}
	slices.Sort(it.facts.ServedAs)
	it.facts.Deprecation = builtin.Deprecation(gvk)
	at := slices.IndexFunc(served, func(r metav1.APIResource) bool { return r.Version == gvk.Version })
	it.facts.Served = at >= 0 || g.bringsAPIService(gvk.GroupVersion())
	if err := g.cluster.Unavailable(gvk.GroupVersion()); err != nil && !it.facts.Served {
		return fmt.Errorf("cannot tell whether %s is served: %w", it.facts.ID, err)
	}
	if at < 0 || it.facts.Apply.Hook || !builtin.HasImmutableFields(it.object) {
		return nil
	}
	resource := gvk.GroupVersion().WithResource(served[at].Name)
	if err := g.readLive(ctx, it, resource, builtin.LikelyImmutable(it.object)); err != nil || it.live == nil {
		return err
	}
	it.facts.Immutable = builtin.Immutable(it.live, it.object, it.facts.Apply)
	return nil
}

// place gives the object the namespace that applying it would.
func (g *gatherer) place(it *item, namespaced bool) {
	if namespaced {
		it.object.SetNamespace(cmp.Or(it.object.GetNamespace(), g.Namespace, metav1.NamespaceDefault))
	} else {
		it.object.SetNamespace("")
	}
	it.facts.Reference = referenceTo(it.object)
	it.facts.ID = it.facts.Reference.ID()
	it.facts.AnnotationBytes = predict.AnnotationBytes(it.object, it.facts.Apply)
}

func (g *gatherer) bringsAPIService(gv schema.GroupVersion) bool {
	return slices.ContainsFunc(g.Manifests, func(m Manifest) bool {
		return m.Object.GetKind() == "APIService" && m.Object.GetName() == gv.Version+"."+gv.Group
	})
}

// readLive fetches the live object. Not being allowed to is a fact, if it matters.
func (g *gatherer) readLive(ctx context.Context, it *item, resource schema.GroupVersionResource, matters bool) (err error) {
	it.live, err = g.cluster.Get(ctx, resource, it.facts.Namespace, it.object.GetName())
	switch {
	case apierrors.IsForbidden(err) && matters:
		it.facts.Unreadable = resource.GroupResource().String()
	case err != nil && !apierrors.IsForbidden(err) && !isConversionFailure(err) && !stranded.MatchString(err.Error()):
		return fmt.Errorf("%s: %w", it.facts.ID, err)
	}
	return nil
}

func (g *gatherer) examineCustomResource(ctx context.Context, it *item, s *crdState) error {
	if s.next == nil {
		return nil
	}
	for _, version := range s.next.Served() {
		it.facts.ServedAs = append(it.facts.ServedAs, s.next.Spec.Group+"/"+version)
	}
	version := it.object.GroupVersionKind().Version
	if it.facts.Served = s.next.Serves(version); !it.facts.Served {
		return nil
	}
	if v := s.next.Version(version); v.Deprecated {
		it.facts.Deprecation = &policies.Deprecation{Warning: ptr.Deref(v.DeprecationWarning, "")}
		if preferred := s.next.Version(s.next.Preferred()); !preferred.Deprecated {
			it.facts.Deprecation.Replacement = s.next.Spec.Group + "/" + preferred.Name
		}
	}
	return g.validateCustomResource(ctx, it, s, version)
}

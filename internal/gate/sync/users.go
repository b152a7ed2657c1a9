package sync

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/policies"
)

// maxNames is how many objects a policies.Group names.
const maxNames = 20

// Others is an engine's knowledge of the Applications beside the one that syncs.
type Others struct {
	// List returns those that the token may read, and whether that is all of them.
	List func(ctx context.Context) (visible []gitops.Application, isAll bool, err error)
	// Manifests renders what one of them tracks.
	Manifests func(ctx context.Context, ref v1alpha1.ApplicationReference) ([]*unstructured.Unstructured, error)
}

// Users returns a compat.Request.Users. It asks the engine nothing unless it is called.
func (p *Plan) Users(ctx context.Context, others Others) func(context.Context, policies.CRD) ([]policies.Group, []policies.Doubt) {
	search := &userSearch{Others: others, own: p.application, renders: map[v1alpha1.ApplicationReference]func() ([]*unstructured.Unstructured, error){}}
	list := sync.OnceValue(func() (err error) {
		search.visible, search.isAll, err = others.List(ctx)
		return err
	})
	return func(ctx context.Context, crd policies.CRD) ([]policies.Group, []policies.Doubt) {
		if err := list(); err != nil {
			return nil, []policies.Doubt{doubt(crd, "The other Applications could not be listed: "+err.Error())}
		}
		return search.find(ctx, crd)
	}
}

type userSearch struct {
	Others
	own     *gitops.Application
	visible []gitops.Application
	isAll   bool
	renders map[v1alpha1.ApplicationReference]func() ([]*unstructured.Unstructured, error)
}

func unserved(crd policies.CRD) []string {
	return slices.DeleteFunc(slices.Clone(crd.Live.Served), func(version string) bool { return slices.Contains(crd.Next.Served, version) })
}

func doubt(crd policies.CRD, why string) policies.Doubt {
	return policies.Doubt{
		Message: fmt.Sprintf("Other Applications may have manifests at %s in Git. %s", strings.Join(unserved(crd), " or "), why),
		Fix:     "Run `glassgate-compat scan` with a token that may get every Application, or search their repositories.",
	}
}

func (s *userSearch) find(ctx context.Context, crd policies.CRD) (users []policies.Group, doubts []policies.Doubt) {
	for i := range s.visible {
		other := &s.visible[i]
		if s.own.Is(other.Ref) || !s.mayUse(other, crd) {
			continue
		}
		if s.renders[other.Ref] == nil {
			s.renders[other.Ref] = sync.OnceValues(func() ([]*unstructured.Unstructured, error) { return s.Manifests(ctx, other.Ref) })
		}
		manifests, err := s.renders[other.Ref]()
		if err != nil {
			doubts = append(doubts, doubt(crd, fmt.Sprintf("%s has objects of this kind, and could not be rendered: %v", other.Ref, err)))
		}
		users = append(users, usesIn(other, manifests, crd)...)
	}
	if !s.isAll {
		doubts = append(doubts, doubt(crd, "The token may not see every Application."))
	}
	return users, doubts
}

// mayUse tells an Application of this cluster that has objects of the kind. A cluster can have
// two names in the engine, so one whose mark is on a live object counts whatever its destination.
func (s *userSearch) mayUse(other *gitops.Application, crd policies.CRD) bool {
	hasMarked := slices.ContainsFunc(crd.Objects.Applications, func(group policies.Group) bool {
		ref, err := gitops.ParseApplication(group.Deployer)
		return err == nil && other.Is(ref)
	})
	hasKind := slices.ContainsFunc(other.Inventory, func(member gitops.Member) bool {
		return member.Object.APIGroup == crd.Group && member.Object.Kind == crd.Kind
	})
	return hasMarked || hasKind && other.ClusterKey == s.own.ClusterKey
}

func usesIn(application *gitops.Application, manifests []*unstructured.Unstructured, crd policies.CRD) (groups []policies.Group) {
	for _, version := range unserved(crd) {
		var names []string
		for _, manifest := range manifests {
			gvk := manifest.GroupVersionKind()
			if gvk.Group == crd.Group && gvk.Kind == crd.Kind && gvk.Version == version && !gitops.IsSkipped(manifest) {
				names = append(names, strings.TrimPrefix(manifest.GetNamespace()+"/", "/")+cmp.Or(manifest.GetName(), manifest.GetGenerateName()))
			}
		}
		if slices.Sort(names); len(names) > 0 {
			groups = append(groups, policies.Group{Version: version, Deployer: application.Ref.String(), Count: len(names), Names: names[:min(len(names), maxNames)]})
		}
	}
	return groups
}

package flux

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/internal/gitops"
)

var sourceAPI = schema.GroupVersion{Group: "source.toolkit.fluxcd.io", Version: "v1"}

// origin is a GitRepository, a HelmRepository or an OCIRepository. It reads like an owner.
type origin = gitops.FluxOwner

// origins has them by KIND/NAMESPACE/NAME.
type origins map[string]origin

func (e *Engine) origins(ctx context.Context) (origins, error) {
	all := origins{}
	for _, resource := range []string{"gitrepositories", "helmrepositories", "ocirepositories"} {
		items, err := e.list(ctx, sourceAPI.WithResource(resource))
		if err != nil {
			return nil, err
		}
		for i := range items {
			all[ReferenceOf(origin{Unstructured: &items[i]}).String()] = origin{Unstructured: &items[i]}
		}
	}
	return all, nil
}

func (all origins) sourceOf(o gitops.FluxOwner) gitops.Source {
	spec, _, _ := unstructured.NestedMap(o.Object, "spec")
	s := gitops.Source{At: []any{"spec"}, Renders: true, Flux: &gitops.FluxSource{Kind: o.GetKind(), Spec: spec, Namespace: o.GetNamespace()}}
	ref, inside := []string{"spec", "sourceRef"}, o.Text("spec", "path")
	switch {
	case o.Has("spec", "chartRef"):
		ref = []string{"spec", "chartRef"}
	case o.GetKind() == gitops.KindHelmRelease:
		ref, inside = []string{"spec", "chart", "spec", "sourceRef"}, o.Text("spec", "chart", "spec", "chart")
	}
	named := func(key string) string { return o.Text(append(ref, key)...) }
	from, exists := all[named("kind")+"/"+cmp.Or(named("namespace"), o.GetNamespace())+"/"+named("name")]
	switch kind := named("kind"); {
	case exists && kind == "GitRepository" && !from.Has("spec", "include"):
		s.RepoURL, s.Path, s.TargetRevision = from.Text("spec", "url"), inside, trackedBy(from)
	case exists && kind == "HelmRepository":
		s.RepoURL, s.Chart = from.Text("spec", "url"), inside
		s.TargetRevision = cmp.Or(o.Text("status", "lastAttemptedRevision"), o.Text("spec", "chart", "spec", "version"))
	case exists && kind == "OCIRepository" && o.GetKind() == gitops.KindHelmRelease:
		s.RepoURL, s.Chart = path.Split(from.Text("spec", "url"))
		tag, _, _ := strings.Cut(from.Text("status", "artifact", "revision"), "@")
		s.TargetRevision = cmp.Or(tag, from.Text("spec", "ref", "tag"))
	default:
		s.Flux.Unsupported = fmt.Sprintf("it comes from the %s %s, which is not one Git repository or a chart repository", kind, named("name"))
	}
	return s
}

// trackedBy is the part of a GitRepository's ref that counts.
func trackedBy(repository origin) string {
	ref := func(key string) string { return repository.Text("spec", "ref", key) }
	return cmp.Or(ref("commit"), ref("name"), ref("semver"), ref("tag"), ref("branch"), "master")
}

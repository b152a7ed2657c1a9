package writeback

import (
	"context"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// underFlux plans an edit under one of the owners in the folder cluster, which another Kustomization deploys.
func underFlux(t *testing.T, root, name, folder, live string) *Result {
	w := render.Workspace{Roots: map[string]string{"": root}}
	manifest := must(yamledit.Documents(must(w.Read(render.File{Path: "cluster/" + name + ".yaml"}))))[0]
	source := func(kind, folder string, spec map[string]any) render.Source {
		s := SourceOf(&gitops.Application{}, gitops.Source{Path: folder, At: []any{"spec"}, Flux: &gitops.FluxSource{Kind: kind, Spec: spec}}, "")
		s.ID, s.Application = folder, name
		s.Flux.ConfigMaps = map[string]map[string]string{"shared": {"HOST": "example.com", "LEVEL": "info", "values.yaml": "tag: '7'"}}
		return s
	}
	kind := tree.Text(tree.Path{"kind"}.In(manifest))
	own, renderer := source(kind, folder, tree.Mapping(tree.Path{"spec"}.In(manifest))), newRenderer(t)
	before := must(renderer.Render(t.Context(), w, must(own.Resolve(w)))).Objects[0].Object
	return must(Plan(t.Context(), renderer, Request{
		Workspace: w, Sources: []render.Source{own}, Changes: []Change{changeBetween(before, withValues(before, live))},
		Owner: v1alpha1.ObjectReference{APIGroup: gitops.FluxResources[kind].Group, Version: "v1", Kind: kind, Name: name},
		Deployer: func(context.Context) (Request, error) {
			return Request{Workspace: w, Sources: []render.Source{source(gitops.KindKustomization, "cluster", map[string]any{})}}, nil
		},
	}))
}

func TestFlux(t *testing.T) {
	root := unpack(t, "flux")
	for name, c := range map[string]struct{ owner, folder, live, want string }{
		"a variable":               {"store", "app", "spec.replicas: 5", "cluster/store.yaml\n-      SIZE: \"2\"\n+      SIZE: \"5\""},
		"one from a ConfigMap":     {"store", "app", web + ".env[name=LEVEL].value: debug", "cluster/store.yaml\n+      LEVEL: debug"},
		"one with only a default":  {"store", "app", "spec.minReadySeconds: 9", "cluster/store.yaml\n+      READY: \"9\""},
		"one that is used twice":   {"store", "app", web + ".env[name=A].value: other", "SideEffects: would also change spec.template.spec.containers[name=web].env[name=B].value"},
		"beside a variable":        {"store", "app", web + ".image: example.com/web:2", "app/deep/web.yaml\n-          image: ${HOST}/web:1\n+          image: ${HOST}/web:2"},
		"the spec's patch":         {"store", "app", "spec.revisionHistoryLimit: 4", "cluster/store.yaml\n-          value: 3\n+          value: 4"},
		"a release's value":        {"release", "chart", "spec.replicas: 5", "cluster/release.yaml\n-  values: {replicas: 2}\n+  values: {replicas: 5}"},
		"over its ConfigMap":       {"release", "chart", web + ".image: mirror/web:8", "cluster/release.yaml\n-  values: {replicas: 2}\n+  values: {replicas: 2, tag: \"8\"}"},
		"what a postRenderer sets": {"release", "chart", web + ".image: other/web:7", "NoProvableEdit: No value was found"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			example{want: c.want}.check(t, underFlux(t, root, c.owner, c.folder, c.live))
		})
	}
}

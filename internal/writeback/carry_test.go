package writeback

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/writeback/appset"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
	"github.com/glassgate/glassgate/test/fixture"
)

func argo(kind, name string) v1alpha1.ObjectReference {
	return v1alpha1.ObjectReference{APIGroup: "argoproj.io", Version: "v1alpha1", Kind: kind, Namespace: "argocd", Name: name}
}

// deployedFrom gives a request's owner a deployer whose source is a folder.
func deployedFrom(folder string) func(*Request) {
	return func(r *Request) {
		if r.Owner.Name == "" {
			r.Owner = argo("Application", "shop")
		}
		r.Deployer = func(context.Context) (Request, error) {
			return Request{Workspace: r.Workspace, Owner: argo("Application", "root"), Sources: []render.Source{sourceIn(folder, "")}}, nil
		}
	}
}

// generatedBy gives it the ApplicationSet in a folder.
func generatedBy(folder string) func(*Request) {
	return func(r *Request) {
		manifest := must(yamledit.Documents(must(os.ReadFile(filepath.Join(r.Workspace.Roots[""], folder, "set.yaml")))))[0]
		s := render.Source{ID: "set", At: tree.Path{"spec"}, Generator: tree.Mapping(tree.Path{"spec"}.In(manifest))}
		s.Refs = map[string]string{appset.Repository{URL: "here"}.Key(): ""}
		set := Request{Workspace: r.Workspace, Owner: argo("ApplicationSet", "shops"), Sources: []render.Source{s}}
		deployedFrom(folder)(&set)
		r.Owner, r.Deployer = argo("Application", "shop"), func(context.Context) (Request, error) { return set, nil }
	}
}

func TestAValueIsFollowedToWhereItIsDeclared(t *testing.T) {
	const text, object = `helm: {values: "# Ours.\nreplicas: 2\n"}`, "helm: {valuesObject: {replicas: 2}}"
	const parameter = "helm: {parameters: [{name: replicas, value: '2'}]}"
	scaled := func(options string, prepare func(*Request), want string) example {
		return example{objects: "Deployment/web", live: "spec.replicas: 5", options: options, prepare: prepare, want: want}
	}
	both := func(options string, prepare func(*Request), want string) example {
		return example{objects: "Deployment/web", live: "spec.replicas: 5\n" + web + ".image: web:2", options: options, prepare: prepare, want: want}
	}
	run(t, "chain", "", map[string]example{
		"text":      both(text, deployedFrom("text"), "text/shop.yaml\n-        replicas: 2\n+        replicas: 5\n+        tag: \"2\""),
		"object":    scaled(object, deployedFrom("object"), "object/shop.yaml\n-      valuesObject: {replicas: 2} # so far\n+      valuesObject: {replicas: 5} # so far"),
		"parameter": scaled(parameter, deployedFrom("parameter"), "parameter/shop.yaml\n-          value: \"2\"\n+          value: \"5\""),
		"app-of-apps chart": both(`helm: {values: "replicas: 2\n"}`, deployedFrom("chart"),
			"chart/values.yaml\n-      replicas: 2 # ours\n+      replicas: 5 # ours\n+      tag: \"2\""),
		"list element":     scaled(parameter, generatedBy("list"), "list/set.yaml\n-          - {name: shop, count: \"2\"}\n+          - {name: shop, count: \"5\"}"),
		"generator's file": scaled(parameter, generatedBy("files"), "clusters/shop/config.yaml\n-scale: {web: 2}\n+scale: {web: 5}"),
		"second source": scaled(object, func(r *Request) {
			deployedFrom("sources")(r)
			r.Sources[0].At = tree.Path{"spec", "sources", 1}
		}, "sources/shop.yaml\n-      helm: {valuesObject: {replicas: 2}}\n+      helm: {valuesObject: {replicas: 5}}"),
		"a shared chart takes inline values": scaled("helm: {}", func(r *Request) {
			deployedFrom("bare")(r)
			share("app", "helm: {}")(r)
		}, "bare/shop.yaml\n+    helm:\n+      valuesObject:\n+        replicas: 5"),
		"Git has it, and the Application not yet": {objects: "Deployment/web", live: "spec.replicas: 2", options: "helm: {valuesObject: {replicas: 3}}", prepare: deployedFrom("object")},

		"set by hand": scaled("helm: {valuesObject: {replicas: 3}}", deployedFrom("object"), "SetInApplication: not the same live as in the Application root"),
		"the template's own": both(parameter, func(r *Request) {
			generatedBy("list")(r)
			share("app", "helm: {}")(r)
		}, "SharedFile: the template is for all of them"),
		"not deployed": scaled(object, deployedFrom("app"), "SetInApplication: This would do it: set replicas to 5"),
	})
}

func TestADeployerThatIsDownIsNoStall(t *testing.T) {
	down, before := errors.New("down"), parse(fixture.Web().String())
	_, err := Plan(t.Context(), newRenderer(t), Request{
		Workspace: render.Workspace{Roots: map[string]string{"": unpack(t, "chain")}},
		Sources:   []render.Source{sourceIn("app", "helm: {valuesObject: {replicas: 2}}")},
		Changes:   []Change{changeBetween(before, withValues(before, "spec.replicas: 5"))},
		Deployer:  func(context.Context) (Request, error) { return Request{}, down },
	})
	if !errors.Is(err, down) {
		t.Errorf("got %v", err)
	}
}

func TestReplay(t *testing.T) {
	for _, c := range []struct{ onto, was, is, want string }{
		{"{v: {a: 1, b: 1}}", "{v: {a: 1}}", "{v: {a: 2}}", "{v: {a: 2, b: 1}}"},
		{"{v: {a: 1, b: 1}}", "{v: {a: 1}}", "{v: {}}", "{v: {b: 1}}"},
		{"{v: [{a: 1, force: false}]}", "{v: [{a: 1}]}", "{v: [{a: 2}]}", "{v: [{a: 2, force: false}]}"},
		{`{v: "a: 1 # why\nb: 1\n"}`, "{v: 'a: 1'}", "{v: 'a: 2'}", `{v: "a: 2 # why\nb: 1\n"}`},
		{"{v: 3}", "{v: 1}", "{v: 2}", ""},
		{"{}", "{v: {a: 1}}", "{v: {a: 2}}", ""},
		{"{v: [1, 1]}", "{v: [1]}", "{v: [2]}", ""},
	} {
		if got, fits := replay(parse(c.onto), parse(c.was), parse(c.is)); fits != (c.want != "") || fits && !yamledit.Equal(got, parse(c.want)) {
			t.Errorf("%+v: got %v, %v", c, got, fits)
		}
	}
}

//go:build e2e

package e2e

import (
	"maps"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/test/harness"
)

// layout is a repository whose folder apps is deployed by a root Application. In its files,
// NAME is the Application and its namespace, REPO the repository, and DESTINATION the rest of a spec.
type layout map[string]string

func (l layout) with(files map[string]string) layout {
	l = maps.Clone(l)
	maps.Copy(l, files)
	return l
}

func newLayout(t *testing.T, files layout) *writeBack {
	t.Helper()
	name := env.Namespace(t, "enforce")
	repo, err := env.Gitea.NewRepo(t.Context(), name)
	harness.Must(t, err)
	fill := strings.NewReplacer("NAME", name, "REPO", repo.URL, "DESTINATION",
		"project: default, destination: {server: '"+harness.InCluster+"', namespace: "+name+"}, syncPolicy: {automated: {selfHeal: true}, retry: {limit: 5, refresh: true}}")
	filled := map[string]string{}
	for file, content := range files {
		filled[file] = fill.Replace(content)
	}
	_, err = repo.Push(t.Context(), "Add the store", filled)
	harness.Must(t, err)
	w := &writeBack{T: t, deployment: "web", oncall: env.User(t, "oncall-"+name, "edit")}
	w.root, err = env.ArgoCD.CreateApp(t.Context(), name+"-root", repo, "apps", harness.ArgoCDNamespace, nil)
	harness.Must(t, err)
	w.app = env.ArgoCD.App(v1alpha1.ApplicationReference{Namespace: harness.ArgoCDNamespace, Name: name}, repo, name)
	_, err = w.app.Wait(t.Context(), func(a *argocd.Application) bool { return a.Operation == nil && a.Status.Sync.Status == "Synced" })
	harness.Must(t, err)
	return w
}

// application is a manifest whose source is the folder app, with some more lines.
func application(source string) string {
	return `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: NAME}
spec:
  <<: {DESTINATION}
  source:
    repoURL: REPO
    path: app
` + source
}

const storeSet = `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: NAME}
spec:
  goTemplate: true
  generators:
GENERATOR
  template:
    metadata: {name: '{{ .name }}'}
    spec:
      project: default
      destination: {server: 'https://kubernetes.default.svc', namespace: '{{ .name }}'}
      syncPolicy: {automated: {selfHeal: true}, retry: {limit: 5, refresh: true}, syncOptions: [CreateNamespace=true]}
      source:
        repoURL: REPO
        path: app
        helm:
          values: |
            replicaCount: {{ .size }}
            image:
              tag: "{{ .version }}"
`

// decrypting is a Kustomize generator like ksops: a program that glassgate must not run.
const decrypting = `apiVersion: example.com/v1
kind: Decrypt
metadata:
  name: keys
  annotations:
    config.kubernetes.io/function: "exec: {path: ./decrypt}"
`

const decrypt = `#!/bin/sh
cat >/dev/null
echo '{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "keys"}, "stringData": {"key": "plaintext-4711"}}'
`

func startKustomizePlugin(t *testing.T, name, filter string) {
	t.Helper()
	command := "chmod +x decrypt && kustomize build --enable-alpha-plugins --enable-exec ." + filter
	harness.Must(t, env.ArgoCD.StartPlugin(t.Context(), name, "sh", "-c", command))
}

func pluginLayout(plugin string) layout {
	return layout{
		"apps/store.yaml": application("    plugin: {name: " + plugin + "}\n"),
		"app/web.yaml":    storeDeployment, "app/keys.yaml": decrypting, "app/decrypt": decrypt,
		"app/kustomization.yaml": "resources: [web.yaml]\ngenerators: [keys.yaml]\n",
	}
}

func TestWriteBackThroughEachLayout(t *testing.T) {
	t.Parallel()
	chart := layout(storeChart)
	bases, err := env.Gitea.NewRepo(t.Context(), env.Namespace(t, ""))
	harness.Must(t, err)
	_, err = bases.Push(t.Context(), "Add the base", map[string]string{"base/web.yaml": storeDeployment, "base/kustomization.yaml": "resources: [web.yaml]\n"})
	harness.Must(t, err)
	startKustomizePlugin(t, "decrypting", "")

	for name, c := range map[string]struct {
		files       layout
		want, proof string
	}{
		"inline values": {
			files: chart.with(layout{"apps/store.yaml": application("    helm:\n      parameters: [{name: image.tag, value: '1.9'}]\n      values: |\n        replicaCount: 2 # enough so far\n")}),
			proof: "what declares `Application ", want: `+++ b/apps/store.yaml
-      parameters: [{name: image.tag, value: '1.9'}]
+      parameters: [{name: image.tag, value: '1.10'}]
-        replicaCount: 2 # enough so far
+        replicaCount: 5 # enough so far`},
		"app-of-apps chart": {
			files: chart.with(layout{
				"apps/Chart.yaml":           "{apiVersion: v2, name: apps, version: 1.0.0}\n",
				"apps/values.yaml":          "store:\n  values:\n    replicaCount: 2 # enough so far\n",
				"apps/templates/store.yaml": application("    helm:\n      values: |\n        {{- toYaml .Values.store.values | nindent 8 }}\n"),
			}),
			proof: "what declares `Application ", want: `+++ b/apps/values.yaml
-    replicaCount: 2 # enough so far
+    replicaCount: 5 # enough so far
+    image:
+      tag: "1.10"`},
		"ApplicationSet's element": {
			files: chart.with(layout{"apps/store.yaml": strings.Replace(storeSet, "GENERATOR", `    - list:
        elements:
          - {name: NAME-eu, size: "2", version: "1.9"}
          - {name: NAME, size: "2", version: "1.9"}`, 1)}),
			proof: "`ApplicationSet ", want: `+++ b/apps/store.yaml
-          - {name: NAME, size: "2", version: "1.9"}
+          - {name: NAME, size: "5", version: "1.10"}`},
		"ApplicationSet's file": {
			files: chart.with(layout{
				"apps/store.yaml":  strings.Replace(storeSet, "GENERATOR", "    - git: {repoURL: REPO, revision: HEAD, requeueAfterSeconds: 3, files: [{path: 'clusters/*.json'}]}", 1),
				"clusters/eu.json": `{"name": "NAME-eu", "size": 2, "version": "1.9"}` + "\n",
				"clusters/us.json": `{"name": "NAME", "size": 2, "version": "1.9"}` + "\n",
			}),
			proof: "what declares `Application ", want: `+++ b/clusters/us.json
-{"name": "NAME", "size": 2, "version": "1.9"}
+{"name": "NAME", "size": 5, "version": "1.10"}`},
		"helmCharts": {
			files: layout{
				"apps/store.yaml":                     application(""),
				"app/charts/store/Chart.yaml":         chart["app/Chart.yaml"],
				"app/charts/store/values.yaml":        chart["app/values.yaml"],
				"app/charts/store/templates/web.yaml": chart["app/templates/web.yaml"],
				"app/kustomization.yaml":              "helmCharts:\n  - name: store\n    releaseName: store\n    valuesInline:\n      replicaCount: 2\n",
			},
			proof: "compared all objects", want: `+++ b/app/kustomization.yaml
-      replicaCount: 2
+      replicaCount: 5
+      image:
+        tag: "1.10"`},
		"remote base": {
			files: layout{"apps/store.yaml": application(""), "app/kustomization.yaml": "resources:\n  - " + bases.URL + "//base?ref=main\n"},
			proof: "compared all objects", want: `+++ b/app/kustomization.yaml
+replicas:
+  - name: web
+    count: 5
+images:
+  - name: shop/web
+    newTag: "1.10"`},
		"plugin": {
			files: pluginLayout("decrypting"),
			proof: "Argo CD rendered the edit too", want: `+++ b/app/web.yaml
-  replicas: 2 # enough so far
+  replicas: 5 # enough so far
-          image: shop/web:1.9
+          image: shop/web:1.10`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newLayout(t, c.files)
			w.kubectl("glassgate", "open", "--reason", "INC-7 sale").OK()
			w.scale(5)
			w.kubectl("set", "image", "deployment/web", "web=shop/web:1.10").OK()
			states := w.watchLive()
			w.kubectl("glassgate", "close").OK()

			pr := w.awaitPullRequest("shop/web:1.10")
			if got, want := w.changedLines(pr.Head.Name), strings.ReplaceAll(c.want, "NAME", w.app.Name); got != want {
				t.Errorf("the pull request changes\n%s\nwant\n%s", got, want)
			}
			if !strings.Contains(pr.Body, c.proof) || strings.Contains(pr.Title, "WIP") || strings.Contains(w.git("ls-remote", "origin"), "trial") {
				t.Errorf("want %q, no draft and no trial branch:\n%s\n%s", c.proof, pr.Title, pr.Body)
			}
			w.merge(pr)
			if got := states(); len(got) != 1 || got[0] != "5 shop/web:1.10 0" {
				t.Errorf("the Deployment went through %q", got)
			}
		})
	}
}

func TestWriteBackOpensNothingThatArgoCDDisproves(t *testing.T) {
	t.Parallel()
	startKustomizePlugin(t, "overriding", " | sed 's/replicas: .*/replicas: 2/'")
	w := newLayout(t, pluginLayout("overriding"))
	w.kubectl("glassgate", "open", "--reason", "INC-7").OK()
	w.scale(5)
	w.kubectl("glassgate", "write-back", "deployment/web").Exits(1, "Stalled (NoProvableEdit)", "Argo CD rendered an edit to app/web.yaml", "spec.replicas was not")
	if len(w.pullRequests()) > 0 || strings.Contains(w.git("ls-remote", "origin"), "glassgate") {
		t.Error("a pull request or a branch is left")
	}
}

func TestWriteBackOpensADraftForOtherEffects(t *testing.T) {
	t.Parallel()
	template := storeChart["app/templates/web.yaml"] + "      initContainers: [{name: prepare, image: 'shop/web:{{ .Values.image.tag }}'}]\n"
	w := newLayout(t, layout(storeChart).with(layout{"apps/store.yaml": application(""), "app/templates/web.yaml": template}))
	first := w.propose()

	w.kubectl("set", "image", "deployment/web", "web=shop/web:1.10").OK()
	pr := w.awaitPullRequest("**Also changes:** `spec.template.spec.initContainers[name=prepare].image of deployment/web`")
	if !strings.HasPrefix(pr.Title, "WIP: ") || !strings.Contains(pr.Body, "@@ spec.template.spec.initContainers[name=prepare].image\n- \"shop/web:1.9\"\n+ \"shop/web:1.10\"") {
		t.Errorf("got %s\n%s", pr.Title, pr.Body)
	}
	w.kubectl("glassgate", "write-back", "deployment/web").OK(pr.HTMLURL, "a draft")
	for _, old := range w.pullRequests() {
		if old.Index == first.Index && !strings.Contains(old.Body, "has moved to "+pr.HTMLURL) {
			t.Errorf("the first pull request is %s:\n%s", old.State, old.Body)
		}
	}
}

//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// hookChart is a copy of the shipped chart, below a folder.
func hookChart(t *testing.T, folder string) map[string]string {
	t.Helper()
	chart, files := os.DirFS(env.Path("manifests", "hook", "job")), map[string]string{}
	harness.Must(t, fs.WalkDir(chart, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(chart, path)
		files[folder+"/"+path] = string(content)
		return err
	}))
	return files
}

// hookSource is the one that the manual says to add.
func hookSource(repoURL string, values map[string]any) map[string]any {
	return map[string]any{"repoURL": repoURL, "targetRevision": "main", "path": "glassgate-hook", "helm": map[string]any{
		"parameters":   []any{map[string]any{"name": "application", "value": "$ARGOCD_APP_NAME", "forceString": true}},
		"valuesObject": values,
	}}
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	harness.Must(t, err)
	return string(text)
}

const settingsChart = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: helm}\ndata: {value: {{ quote .Values.value }}}\n"

func TestHookAsASourceOfAnApplicationSet(t *testing.T) {
	t.Parallel()
	set, values := newGated(t), showInput(t)
	files := hookChart(t, "glassgate-hook")
	maps.Copy(files, map[string]string{
		"plain/settings.yaml":          settingsMap("plain", "1"),
		"kustomize/settings.yaml":      settingsMap("ize", "1"),
		"kustomize/kustomization.yaml": "resources: [settings.yaml]\nnamePrefix: kustom\nnamespace: " + set.Name + "-kustomize\n",
		"helm/Chart.yaml":              "apiVersion: v2\nname: app\nversion: 1.0.0\n",
		"helm/values.yaml":             "value: 1\n",
		"helm/templates/settings.yaml": settingsChart,
		"helm/templates/test.yaml":     "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: never, annotations: {helm.sh/hook: test}}\n",
	})
	set.commit(files)
	env.Apply(t, harness.ArgoCDNamespace, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %[1]s}
spec:
  generators: [{list: {elements: [{tool: plain}, {tool: kustomize}, {tool: helm}]}}]
  syncPolicy: {preserveResourcesOnDeletion: true}
  template:
    metadata: {name: "%[1]s-{{tool}}"}
    spec:
      project: default
      destination: {name: in-cluster, namespace: "%[1]s-{{tool}}"}
      syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true]}
      sources:
        - {repoURL: %[2]q, targetRevision: main, path: "{{tool}}"}
        - %[3]s
`, set.Name, set.Repo.URL, asJSON(t, hookSource(set.Repo.URL, values))))
	defer env.Kubectl(t, "delete", "-n", harness.ArgoCDNamespace, "applicationset", set.Name, "--wait=false")

	for _, tool := range []string{"plain", "kustomize", "helm"} {
		name := set.Name + "-" + tool
		g := &gated{t: t, App: env.ArgoCD.App(v1alpha1.ApplicationReference{Namespace: harness.ArgoCDNamespace, Name: name}, set.Repo, name)}
		g.sawValues(g.ended(set.head, "Succeeded"), tool+"=1")
		if got := g.get("configmap/"+tool, ".data.value"); got != "1" {
			t.Errorf("%s applied %q", name, got)
		}
	}
}

// chartRepository serves a chart at some versions. Its one ConfigMap holds the version.
func chartRepository(t *testing.T, versions ...string) string {
	t.Helper()
	chart, packages := t.TempDir(), t.TempDir()
	harness.Must(t, harness.WriteFiles(chart, map[string]string{
		"Chart.yaml":              "apiVersion: v2\nname: vendor\nversion: 0.0.0\n",
		"templates/settings.yaml": settingsMap("vendor", "{{ .Chart.Version }}"),
	}))
	for _, version := range versions {
		env.Run(t, "helm", "package", chart, "--version", version, "--destination", packages).OK()
	}
	server := httptest.NewServer(http.FileServer(http.Dir(packages)))
	t.Cleanup(server.Close)
	env.Run(t, "helm", "repo", "index", packages, "--url", server.URL).OK()
	return server.URL
}

func TestHookChecksEachSourceAtItsOwnRevision(t *testing.T) {
	t.Parallel()
	g, other, values := newGated(t), newGated(t), showInput(t)
	files := hookChart(t, "glassgate-hook")
	maps.Copy(files, map[string]string{
		"helm/Chart.yaml":              "apiVersion: v2\nname: app\nversion: 1.0.0\n",
		"helm/templates/settings.yaml": settingsChart,
		"helm/templates/shared.yaml":   settingsMap("shared", "overridden"),
		"later/shared.yaml":            settingsMap("shared", "old"),
	})
	oldChart := g.commit(files)
	g.commit(map[string]string{"later/shared.yaml": settingsMap("shared", "head")})
	oldValues := other.commit(map[string]string{"values.yaml": "value: old\n"})
	other.commit(map[string]string{"values.yaml": "value: head\n"})
	_, err := env.ArgoCD.CreateApp(t.Context(), g.Name, g.Repo, "", g.Namespace, map[string]any{"source": nil, "syncPolicy": nil, "sources": []any{
		map[string]any{"repoURL": g.Repo.URL, "targetRevision": "main", "path": "helm", "helm": map[string]any{"valueFiles": []string{"$values/values.yaml"}}},
		map[string]any{"repoURL": other.Repo.URL, "targetRevision": "main", "ref": "values"},
		map[string]any{"repoURL": g.Repo.URL, "targetRevision": "main", "path": "later"},
		map[string]any{"repoURL": chartRepository(t, "1.0.0", "1.1.0", "2.0.0"), "targetRevision": "1.*", "chart": "vendor"},
		hookSource(g.Repo.URL, values),
	}})
	harness.Must(t, err)

	run := g.sync("Succeeded", map[string]any{"sourcePositions": []int{2, 3}, "revisions": []string{oldValues, oldChart}})
	g.sawValues(run, "helm="+g.get("configmap/helm", ".data.value"), "shared="+g.get("configmap/shared", ".data.value"), "vendor=1.1.0")
	g.sawValues(run, "helm=old", "shared=old", "vendor=1.1.0")
	if got, want := g.shown(run).Sync.Revisions, []string{g.head, oldValues, oldChart, "1.1.0", g.head}; !slices.Equal(got, want) {
		t.Errorf("the rules were told of the revisions %v, want %v", got, want)
	}
}

// The remote cluster is the same API server, under another address and identity.
func TestHookOfATenantsApplicationOnARemoteCluster(t *testing.T) {
	t.Parallel()
	g, values := newGated(t), showInput(t)
	manager := env.ServiceAccount(t, "kube-system", "argocd-manager", "cluster-admin")
	server := strings.Replace(env.Config.Host, "127.0.0.1", "localhost", 1)
	env.Apply(t, harness.ArgoCDNamespace, asJSON(t, map[string]any{
		"apiVersion": "v1", "kind": "Secret",
		"metadata": map[string]any{"name": g.Name, "labels": map[string]any{"argocd.argoproj.io/secret-type": "cluster"}},
		"stringData": map[string]any{
			"name": g.Name, "server": server, "namespaces": g.Namespace + "," + harness.HookNamespace,
			"config": asJSON(t, map[string]any{"bearerToken": manager.Config.BearerToken, "tlsClientConfig": map[string]any{"caData": env.CA.PEM}}),
		},
	}))
	defer env.Kubectl(t, "delete", "-n", harness.ArgoCDNamespace, "secret", g.Name)

	// A Helm chart with the hook as a subchart, in an Application of the tenant's own namespace.
	files := hookChart(t, "app/charts/glassgate-hook")
	maps.Copy(files, map[string]string{
		"app/Chart.yaml":              "apiVersion: v2\nname: app\nversion: 1.0.0\n",
		"app/values.yaml":             asJSON(t, map[string]any{"value": "remote", "glassgate-hook": values}),
		"app/templates/settings.yaml": settingsChart,
	})
	g.commit(files)
	harness.Must(t, env.Grant(t.Context(), env.ServiceAccount(t, harness.ArgoCDNamespace, "argocd-server", ""), "cluster-admin", g.Namespace))
	g.App = env.ArgoCD.App(v1alpha1.ApplicationReference{Namespace: g.Namespace, Name: "shop"}, g.Repo, g.Namespace)
	env.Apply(t, g.Namespace, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  project: default
  destination: {name: %[1]s, namespace: %[1]s}
  source:
    repoURL: %[2]q
    targetRevision: main
    path: app
    helm: {parameters: [{name: glassgate-hook.application, value: $ARGOCD_APP_NAME, forceString: true}]}
`, g.Namespace, g.Repo.URL))
	defer func() { harness.Must(t, g.Delete(context.WithoutCancel(t.Context()))) }()

	run := g.sync("Succeeded", nil)
	g.sawValues(run, "helm=remote")
	if got := g.shown(run).Sync.Application; got != g.Namespace+"/shop" {
		t.Errorf("the rules were told of the Application %s", got)
	}

	// Neither its name nor its address says that the destination is this cluster.
	_, err := env.ArgoCD.API.Refresh(t.Context(), g.Reference)
	harness.Must(t, err)
	scanAs(t, env.Identity, g.Namespace+"/shop").OK("1 Application")
}

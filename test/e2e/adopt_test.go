//go:build e2e

package e2e

import (
	"encoding/csv"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/test/fixture"
	"github.com/glassgate/glassgate/test/harness"
)

// publishHookChart pushes the hook's chart to a registry on loopback, tells Argo CD of that, and returns the repository.
func publishHookChart(t *testing.T) string {
	t.Helper()
	server := httptest.NewTLSServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	repository, dir := server.Listener.Addr().String()+"/platform", t.TempDir()
	env.Run(t, "helm", "package", env.Path("manifests", "hook", "job"), "--destination", dir).OK()
	packages, err := filepath.Glob(filepath.Join(dir, "*.tgz"))
	harness.Must(t, err)
	env.Run(t, "helm", "push", packages[0], "oci://"+repository+"/charts", "--insecure-skip-tls-verify").OK()
	env.Apply(t, harness.ArgoCDNamespace, fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: hook-chart, labels: {argocd.argoproj.io/secret-type: repository}}
stringData: {name: hook-chart, type: helm, enableOCI: "true", insecure: "true", url: %s/charts}`, repository))
	return repository
}

// fleet is a repository with an Application of each sort, in a project that allows only what they need.
func fleet(name, repoURL, shop, pay string) map[string]string {
	application := func(tool, namespace string) string {
		return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: %[1]s-%[2]s
spec:
  project: %[1]s
  source:
    repoURL: %[3]s
    path: %[2]s # where it lives
    targetRevision: main
  destination: {server: "https://kubernetes.default.svc", namespace: %[4]s}
  syncPolicy:
    automated: {selfHeal: true, prune: false}
`, name, tool, repoURL, namespace)
	}
	return map[string]string{
		"argocd/plain.yaml": application("plain", shop), "argocd/kustomize.yaml": application("kustomize", pay), "argocd/helm.yaml": application("helm", shop),
		"argocd/set.yaml": fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: %[1]s
spec:
  generators:
    - list: {elements: [{folder: generated}]}
  template:
    metadata: {name: "%[1]s-{{folder}}"}
    spec:
      project: %[1]s
      source: {repoURL: %[2]q, path: "{{folder}}", targetRevision: main}
      destination: {name: in-cluster, namespace: %[3]s}
      syncPolicy: {automated: {}}
`, name, repoURL, pay),
		"argocd/project.yaml": fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: %s
  annotations: {argocd.argoproj.io/sync-wave: "-1"} # An ApplicationSet that misses it waits three minutes.
spec:
  sourceRepos:
    - %s
  destinations:
    - {server: "https://kubernetes.default.svc", namespace: %s}
    - {server: "https://kubernetes.default.svc", namespace: %s}
  namespaceResourceWhitelist:
    - {group: apps, kind: Deployment}
    - {group: "", kind: ConfigMap}
`, name, repoURL, shop, pay),
		"plain/web.yaml":               storeDeployment,
		"kustomize/web.yaml":           storeDeployment,
		"kustomize/kustomization.yaml": "resources: [web.yaml, settings.yaml]\n",
		"helm/Chart.yaml":              "apiVersion: v2\nname: app\nversion: 1.0.0\n",
		"helm/templates/settings.yaml": settingsChart,
	}
}

func fleetSettings(value string) map[string]string {
	return map[string]string{
		"plain/settings.yaml": fixture.ConfigMap("plain", "value", value), "kustomize/settings.yaml": fixture.ConfigMap("kustomize", "value", value),
		"generated/settings.yaml": fixture.ConfigMap("generated", "value", value), "helm/values.yaml": "value: " + value + "\n",
	}
}

func TestAdoptionInOneCommitAndAnIncidentOfTwo(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	name, shop, pay := env.Namespace(t, ""), env.Namespace(t, v1alpha1.ModeEnforce), env.Namespace(t, v1alpha1.ModeEnforce)
	_, err := env.AddHook(ctx, name, "", nil) // It sets up the hooks' namespace.
	harness.Must(t, err)
	repo, err := env.Gitea.NewRepo(ctx, name)
	harness.Must(t, err)
	files := fleet(name, repo.URL, shop, pay)
	maps.Copy(files, fleetSettings("before"))
	commit, err := repo.Push(ctx, "Deploy", files)
	harness.Must(t, err)
	root, err := env.ArgoCD.CreateApp(ctx, name, repo, "argocd", harness.ArgoCDNamespace, nil)
	harness.Must(t, err)
	apps := map[string]*harness.App{}
	for tool, namespace := range map[string]string{"plain": shop, "kustomize": pay, "helm": shop, "generated": pay} {
		apps[tool] = env.ArgoCD.App(v1alpha1.ApplicationReference{Namespace: harness.ArgoCDNamespace, Name: name + "-" + tool}, repo, namespace)
	}
	defer env.Kubectl(t, "delete", "-n", harness.ArgoCDNamespace, "--wait=false", "application/"+name, "applicationset/"+name,
		"application/"+name+"-plain", "application/"+name+"-kustomize", "application/"+name+"-helm")
	awaitSynced := func(commit string, sources int) {
		t.Helper()
		for _, app := range apps {
			_, err := app.Wait(ctx, func(a *argocd.Application) bool { return len(a.Spec.AllSources()) == sources })
			harness.Must(t, err)
			_, err = env.ArgoCD.API.Refresh(ctx, app.Reference)
			harness.Must(t, err)
			harness.Must(t, app.WaitSynced(ctx, commit))
		}
	}
	awaitSynced(commit, 1)

	repository := publishHookChart(t)
	env.Kubectl(t, "glassgate", "adopt", repo.Dir, "--repository", repository).OK("gain the hooks' token: "+name+".", "Files changed: 5.")
	_, err = repo.Git(ctx, "commit", "--all", "--message", "Adopt glassgate")
	harness.Must(t, err)
	env.Kubectl(t, "glassgate", "adopt", repo.Dir, "--repository", repository).OK("No file was changed")
	commit, err = root.Push(ctx, "Nothing more", nil)
	harness.Must(t, err)
	awaitSynced(commit, 2)

	commit, err = repo.Push(ctx, "Change every Application", fleetSettings("after"))
	harness.Must(t, err)
	awaitSynced(commit, 2)
	for tool, app := range apps {
		runs := env.ArgoCD.HookRunsOf(app.Name)
		if len(runs) == 0 || runs[len(runs)-1].ExitCode != 0 || !strings.Contains(runs[len(runs)-1].Log, "Passed") {
			t.Errorf("the hook of %s ran so: %+v", tool, runs)
		}
		env.Kubectl(t, "-n", app.Namespace, "get", "configmap", tool, "-o", "jsonpath={.data.value}").OK("after")
	}

	incidentOfTwo(t, apps["plain"], apps["kustomize"])
}

// incidentOfTwo has both people change both Applications, with the edit role in their two namespaces and nothing else.
func incidentOfTwo(t *testing.T, shop, pay *harness.App) {
	reason, both := "INC-42 "+shop.Name, shop.Namespace+","+pay.Namespace
	ann, bob := env.User(t, "ann-"+shop.Name, ""), env.User(t, "bob-"+shop.Name, "")
	for _, person := range []*harness.Identity{ann, bob} {
		harness.Must(t, env.Grant(t.Context(), person, "edit", shop.Namespace))
		harness.Must(t, env.Grant(t.Context(), person, "edit", pay.Namespace))
		person.Kubectl(t, "-n", shop.Namespace, "scale", "deployment/web", "--replicas=5").Exits(1, "managed by Git")
		person.Kubectl(t, "glassgate", "open", "--namespaces", both, "--reason", reason).OK()
	}
	for app, configMap := range map[*harness.App]string{shop: "plain", pay: "kustomize"} {
		ann.Kubectl(t, "-n", app.Namespace, "scale", "deployment/web", "--replicas=5").OK()
		bob.Kubectl(t, "-n", app.Namespace, "patch", "configmap", configMap, "-p", `{"data": {"value": "fixed"}}`).OK()
	}
	bob.Kubectl(t, "glassgate", "extend", "-n", pay.Namespace).OK()
	bob.Kubectl(t, "glassgate", "status", "-n", pay.Namespace).OK("Incident:   "+reason, ann.Name+", "+bob.Name)
	ann.Kubectl(t, "glassgate", "defer", "-n", pay.Namespace, "deployment/web", "--for", "72h", "--reason", "the weekend").OK()
	ann.Kubectl(t, "glassgate", "close", "-A").OK()
	bob.Kubectl(t, "glassgate", "close", "-A").OK()

	for _, app := range []*harness.App{shop, pay} {
		w := &writeBack{T: t, app: app, oncall: ann, deployment: "web"}
		w.awaitPullRequest("+ fixed")
		w.mergeOnly(w.awaitPullRequest("+ 5"))
		_, err := env.ArgoCD.API.Refresh(t.Context(), app.Reference)
		harness.Must(t, err)
		if app == pay && len(w.pullRequests()) != 2 {
			t.Errorf("two Applications got %d pull requests", len(w.pullRequests()))
		}
	}

	auditor := env.User(t, "auditor-"+shop.Name, "glassgate-auditor")
	harness.Eventually(t, func() error {
		rows, err := csv.NewReader(strings.NewReader(auditor.Kubectl(t, "glassgate", "report", "-o", "csv").OK().Stdout)).ReadAll()
		harness.Must(t, err)
		var got, pullRequests []string
		for _, row := range rows {
			if cell := func(name string) string { return row[slices.Index(rows[0], name)] }; cell("incident") == reason {
				got = append(got, fmt.Sprint(cell("person"), " ", cell("application"), " ", cell("resolution"), " ", cell("deadlineMet"), " ", strings.HasSuffix(cell("deferrals"), "the weekend")))
				pullRequests = append(pullRequests, cell("pullRequest"))
			}
		}
		want := []string{
			ann.Name + " " + pay.Name + " WrittenBack true true", ann.Name + " " + shop.Name + " WrittenBack true false",
			bob.Name + " " + pay.Name + " WrittenBack true false", bob.Name + " " + shop.Name + " WrittenBack true false",
		}
		slices.Sort(got)
		slices.Sort(pullRequests)
		if pullRequests = slices.Compact(pullRequests); !slices.Equal(got, want) || len(pullRequests) != 2 || pullRequests[0] == "" {
			return fmt.Errorf("the report has %q, with %q", got, pullRequests)
		}
		return nil
	})
}

//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/test/fixture"
	"github.com/glassgate/glassgate/test/harness"
)

var heldDeployment = fixture.Checkout("A", "B").With("ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]", "livenessProbe: {tcpSocket: {port: 53}}").String()

const heldOthers = `
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {password: old, user: old}
---
apiVersion: hold.example.com/v1
kind: Route
metadata: {name: main}
spec:
  backends: [{name: blue, weight: 50}, {name: green, weight: 50}]
`

const routeCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.hold.example.com}
spec:
  group: hold.example.com
  names: {kind: Route, plural: routes}
  scope: Namespaced
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

const (
	heldRoute = "routes.hold.example.com/main"
	heldFlags = "{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}, data: {mode: normal}}"
)

// holdScene is an Application whose namespace has an emergency open.
type holdScene struct {
	*harness.App

	t      *testing.T
	oncall *harness.Identity
}

func openHoldScene(t *testing.T, app *harness.App) holdScene {
	t.Helper()
	s := holdScene{App: app, t: t, oncall: env.User(t, "holder-"+app.Namespace, "")}
	harness.Must(t, env.Grant(t.Context(), s.oncall, "cluster-admin", app.Namespace))
	s.kubectl("glassgate", "open", "--reason", "INC-1")
	return s
}

func (s holdScene) kubectl(args ...string) string {
	s.t.Helper()
	return s.oncall.Kubectl(s.t, append(args, "-n", s.Namespace)...).OK().Stdout
}

func (s holdScene) get(object, jsonPath string) string {
	s.t.Helper()
	return s.kubectl("get", object, "--ignore-not-found", "-o", "jsonpath="+jsonPath)
}

func (s holdScene) is(object, jsonPath, want string) {
	s.t.Helper()
	if got := s.get(object, jsonPath); got != want {
		s.t.Fatalf("%s %s is %q, want %q", object, jsonPath, got, want)
	}
}

func (s holdScene) comesToHave(object, jsonPath, text string) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		if got := s.get(object, jsonPath); !strings.Contains(got, text) {
			return fmt.Errorf("%s %s is %q, want %q in it", object, jsonPath, got, text)
		}
		return nil
	})
}

func (s holdScene) event(reason, text string) {
	s.t.Helper()
	s.comesToHave("events", fmt.Sprintf("{.items[?(@.reason==%q)].message}", reason), text)
}

func (s holdScene) push(files map[string]string) string {
	s.t.Helper()
	commit, err := s.Push(s.t.Context(), "Change", files)
	harness.Must(s.t, err)
	return commit
}

func (s holdScene) discard(objects ...string) {
	s.t.Helper()
	for _, object := range objects {
		s.kubectl("glassgate", "discard", object, "--reason", "over")
	}
}

func (s holdScene) debtShowsHolds(kind string) {
	s.t.Helper()
	s.comesToHave("debts", fmt.Sprintf("{.items[?(@.spec.object.kind==%q)].status.hold}", kind), `"count"`)
}

func (s holdScene) replicaSets() int {
	s.t.Helper()
	var list appsv1.ReplicaSetList
	harness.Must(s.t, env.Client.List(s.t.Context(), &list, client.InNamespace(s.Namespace)))
	return len(list.Items)
}

func TestAFixSurvivesEveryWayOfSyncing(t *testing.T) {
	t.Parallel()
	env.Apply(t, "", routeCRD)
	for name, options := range map[string][]string{"client-side": {}, "server-side": {"ServerSideApply=true"}, "replace": {"Replace=true"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			policy := map[string]any{"automated": map[string]any{"selfHeal": true, "prune": true}, "syncOptions": options}
			files := map[string]string{"app/checkout.yaml": heldDeployment, "app/others.yaml": heldOthers}
			testAFixSurvives(openHoldScene(t, env.ArgoCD.Deploy(t, files, map[string]any{"syncPolicy": policy})))
		})
	}
}

func testAFixSurvives(s holdScene) {
	const deployment, container = "deployment/checkout", "/spec/template/spec/containers/0"
	s.comesToHave(deployment, `{.metadata.annotations.deployment\.kubernetes\.io/revision}`, "1")
	s.kubectl("patch", deployment, "--type=json", "-p", strings.ReplaceAll(`[
		{"op": "replace", "path": "@/image", "value": "shop:2"},
		{"op": "replace", "path": "@/env/0", "value": {"name": "C", "value": "c"}},
		{"op": "remove", "path": "@/livenessProbe"}]`, "@", container))
	s.kubectl("scale", deployment, "--replicas=5")
	s.kubectl("patch", "secret/db", "-p", `{"stringData": {"password": "new"}}`)
	s.kubectl("patch", heldRoute, "--type=json", "-p", `[{"op": "replace", "path": "/spec/backends/1/weight", "value": 0}]`)
	template := s.get(deployment, "{.spec.template}")

	for _, kept := range []string{"spec.replicas", "data.password of secret/db", "spec.backends[name=green].weight"} {
		s.event("Held", kept)
	}
	s.debtShowsHolds("Deployment")
	s.is(deployment, "{.spec.replicas} {.spec.template}", "5 "+template)
	s.comesToHave(deployment, `{.metadata.annotations.deployment\.kubernetes\.io/revision}`, "2")
	if count := s.replicaSets(); count != 2 {
		s.t.Fatalf("%d ReplicaSets, want the first and the fix's", count)
	}

	// Other commits deploy, to the same objects and lists.
	next := strings.Replace(heldDeployment, "value: b", "value: next", 1)
	s.push(map[string]string{
		"app/checkout.yaml": next,
		"app/others.yaml":   strings.NewReplacer("user: old", "user: git", "blue, weight: 50", "blue, weight: 70").Replace(heldOthers),
	})
	s.comesToHave(deployment, "{.spec.template.spec.containers[0].env[*].value}", "c next")
	s.comesToHave("secret/db", "{.data.user} {.data.password}", "Z2l0 bmV3")
	s.comesToHave(heldRoute, "{.spec.backends[*].weight}", "70 0")
	s.is(deployment, "{.spec.replicas} {.spec.template}", "5 "+strings.Replace(template, `"value":"b"`, `"value":"next"`, 1))

	// A third value wins, and only its own field.
	commit := s.push(map[string]string{"app/checkout.yaml": strings.Replace(next, "shop:1", "shop:3", 1)})
	s.event("GitWins", "containers[name=app].image")
	s.comesToHave(deployment, "{.spec.replicas} {.spec.template.spec.containers[0].image}", "5 shop:3")

	s.discard(deployment, "secret/db", heldRoute)
	s.comesToHave(deployment, "{.spec.replicas}", "2")
	harness.Must(s.t, s.WaitSynced(s.t.Context(), commit))
}

func TestADeletionAndACreationAreHeld(t *testing.T) {
	t.Parallel()
	s := openHoldScene(t, env.ArgoCD.Deploy(t, map[string]string{"app/flags.yaml": heldFlags, "app/checkout.yaml": heldDeployment}, nil))
	// Argo CD prunes only what says that it is Argo CD's.
	s.oncall.Apply(t, s.Namespace, fmt.Sprintf(
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: extra, annotations: {argocd.argoproj.io/tracking-id: "%s:/ConfigMap:%s/extra"}}}`, s.Name, s.Namespace))
	s.event("Held", "Kept configmap/extra created")
	s.is("configmap/extra", "{.metadata.name}", "extra")
	s.discard("configmap/extra")
	commit := s.push(map[string]string{"README.md": "A commit that changes no manifest."})
	harness.Must(t, s.WaitSynced(t.Context(), commit))
	s.is("configmap/extra", "{.metadata.name}", "")

	s.kubectl("delete", "configmap/flags")
	s.event("Held", "Kept configmap/flags deleted")
	commit = s.push(map[string]string{"app/checkout.yaml": strings.Replace(heldDeployment, "shop:1", "shop:2", 1)})
	s.comesToHave("deployment/checkout", "{.spec.template.spec.containers[0].image}", "shop:2")
	s.is("configmap/flags", "{.metadata.name}", "")
	s.discard("configmap/flags")
	harness.Must(t, s.WaitSynced(t.Context(), commit))
	s.is("configmap/flags", "{.data.mode}", "normal")
}

// heldApplicationSpec deploys a repository's folder app, with self-heal.
func heldApplicationSpec(repo *harness.Repo, server, namespace string) string {
	return fmt.Sprintf(`{project: default, source: {repoURL: %q, path: app, targetRevision: main},
  destination: {server: %q, namespace: %s}, syncPolicy: {automated: {selfHeal: true, prune: true}}}`, repo.URL, server, namespace)
}

// testHeldUnder has declare bring an Application about, and checks that a fix survives it.
func testHeldUnder(t *testing.T, identity string, declare func(name string, repo *harness.Repo)) {
	t.Parallel()
	name := env.Namespace(t, v1alpha1.ModeEnforce)
	repo, err := env.Gitea.NewRepo(t.Context(), name)
	harness.Must(t, err)
	commit, err := repo.Push(t.Context(), "Deploy", map[string]string{"app/flags.yaml": heldFlags})
	harness.Must(t, err)
	declare(name, repo)
	app := env.ArgoCD.App(v1alpha1.ApplicationReference{Namespace: harness.ArgoCDNamespace, Name: name}, repo, name)
	harness.Must(t, app.WaitSynced(t.Context(), commit))

	s := openHoldScene(t, app)
	s.kubectl("patch", "configmap/flags", "-p", `{"data": {"mode": "safe"}}`)
	s.event("Held", "Kept data.mode of configmap/flags against system:serviceaccount:"+identity)
	s.debtShowsHolds("ConfigMap")
	_, err = app.Wait(t.Context(), func(a *argocd.Application) bool { return a.Status.Sync.Status == "OutOfSync" })
	harness.Must(t, err)
	s.is("configmap/flags", "{.data.mode}", "safe")
	s.discard("configmap/flags")
	s.comesToHave("configmap/flags", "{.data.mode}", "normal")
	harness.Must(t, app.WaitSynced(t.Context(), commit))
}

const applicationController = "argocd:argocd-application-controller"

func TestTheHoldUnderAnApplicationSet(t *testing.T) {
	testHeldUnder(t, applicationController, func(name string, repo *harness.Repo) {
		env.Apply(t, harness.ArgoCDNamespace, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %[1]s}
spec:
  generators: [{list: {elements: [{name: %[1]s}]}}]
  template: {metadata: {name: "{{name}}"}, spec: %[2]s}
`, name, heldApplicationSpec(repo, harness.InCluster, name)))
	})
}

func heldApplication(name, spec string) string {
	return fmt.Sprintf("apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: %s}\nspec: %s\n", name, spec)
}

func TestTheHoldUnderAnAppOfApps(t *testing.T) {
	testHeldUnder(t, applicationController, func(name string, repo *harness.Repo) {
		parent := map[string]any{"destination": map[string]any{"server": harness.InCluster, "namespace": harness.ArgoCDNamespace}}
		env.ArgoCD.Deploy(t, map[string]string{"app/child.yaml": heldApplication(name, heldApplicationSpec(repo, harness.InCluster, name))}, parent)
	})
}

// The remote cluster is the same API server, reached by its address and under a remote cluster's identity.
func TestTheHoldOnARemoteCluster(t *testing.T) {
	testHeldUnder(t, "kube-system:argocd-manager", func(name string, repo *harness.Repo) {
		manager := env.ServiceAccount(t, "kube-system", "argocd-manager", "cluster-admin")
		config, err := json.Marshal(map[string]any{"bearerToken": manager.Config.BearerToken, "tlsClientConfig": map[string]any{"caData": env.CA.PEM}})
		harness.Must(t, err)
		server := manager.Config.Host
		env.Apply(t, harness.ArgoCDNamespace, fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: %[1]s, labels: {argocd.argoproj.io/secret-type: cluster}}
stringData: {name: %[1]s, server: %[2]q, namespaces: %[1]s, config: %[3]q}
---
%[4]s`, name, server, config, heldApplication(name, heldApplicationSpec(repo, server, name))))
	})
}

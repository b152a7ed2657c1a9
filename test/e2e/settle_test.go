//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/test/fixture"
	"github.com/glassgate/glassgate/test/harness"
)

// owingWeb is a Deployment with more fields for its spec and its container.
func owingWeb(spec string, container ...string) map[string]string {
	web := fixture.Deployment{Name: "web", Container: "app", Image: "web:1", Spec: strings.Split(spec, ", "), Fields: container}
	return map[string]string{"app/web.yaml": web.String()}
}

// debtor is someone with the edit role and an open emergency in an Application's namespace.
type debtor struct {
	*harness.App

	t      *testing.T
	oncall *harness.Identity
}

func newDebtor(t *testing.T, app *harness.App) debtor {
	t.Helper()
	d := debtor{App: app, t: t, oncall: env.User(t, "debtor-"+app.Namespace, "")}
	harness.Must(t, env.Grant(t.Context(), d.oncall, "edit", app.Namespace))
	d.kubectl("glassgate", "open", "--reason", "INC-1")
	return d
}

func (d debtor) kubectl(args ...string) harness.Result {
	d.t.Helper()
	return d.oncall.Kubectl(d.t, append(args, "-n", d.Namespace)...).OK()
}

// commit leaves it to the controller to have Argo CD look.
func (d debtor) commit(files map[string]string, deleted ...string) string {
	d.t.Helper()
	commit, err := d.Repo.Push(d.t.Context(), "Change", files, deleted...)
	harness.Must(d.t, err)
	return commit
}

// await waits until the debt of the object with a name has each of the texts in its description.
func (d debtor) await(name string, texts ...string) {
	d.t.Helper()
	harness.Eventually(d.t, func() error {
		var debts v1alpha1.DebtList
		if err := env.Client.List(d.t.Context(), &debts, client.InNamespace(d.Namespace)); err != nil {
			return err
		}
		var description string
		for _, debt := range debts.Items {
			if debt.Spec.Object.Name == name {
				description = describeOwing(debt.Status)
			}
		}
		for _, text := range texts {
			if !strings.Contains(description, text) {
				return fmt.Errorf("the debt of %s lacks %q:\n%s", name, text, description)
			}
		}
		return nil
	})
}

func describeOwing(status v1alpha1.DebtStatus) string {
	lines := []string{fmt.Sprintf("%s with %d fields", status.Phase, len(status.Fields))}
	if status.Hold != nil {
		lines = append(lines, "held")
	}
	if status.Settlement != nil {
		lines = append(lines, fmt.Sprintf("%s at %s", status.Settlement.Resolution, status.Settlement.Commit))
	}
	for _, condition := range status.Conditions {
		lines = append(lines, fmt.Sprintf("%s=%s %s: %s", condition.Type, condition.Status, condition.Reason, condition.Message))
	}
	return strings.Join(lines, "\n")
}

func (d debtor) awaitEvent(reason string) {
	d.t.Helper()
	harness.Eventually(d.t, func() error {
		if d.kubectl("get", "events", "-o", "name", "--field-selector", "involvedObject.kind=Debt,reason="+reason).Stdout == "" {
			return fmt.Errorf("no debt has an Event %s", reason)
		}
		return nil
	})
}

func (d debtor) endsSynced(commit, replicas string) {
	d.t.Helper()
	harness.Must(d.t, d.WaitSynced(d.t.Context(), commit))
	d.kubectl("get", "deploy/web", "-o", "jsonpath=[{.spec.replicas}]").OK("[" + replicas + "]")
}

func (d debtor) head() string {
	d.t.Helper()
	commit, err := d.Repo.Git(d.t.Context(), "rev-parse", "HEAD")
	harness.Must(d.t, err)
	return strings.TrimSpace(commit)
}

func TestGitSettlesADebtFieldByField(t *testing.T) {
	t.Parallel()
	d := newDebtor(t, env.ArgoCD.Deploy(t, owingWeb("replicas: 2"), nil))
	d.kubectl("patch", "deploy/web", "-p", `{"spec": {"template": {"spec": {"containers": [
		{"name": "app", "resources": {"limits": {"memory": "1Gi"}}, "readinessProbe": {"httpGet": {"port": 80}}}]}}}}`)
	// Git lacks these fields, so the Application stays Synced. That settles nothing.
	d.await("web", "Open with 2 fields", "InGit=False NotPaid")
	d.endsSynced(d.head(), "2")

	d.kubectl("scale", "deploy/web", "--replicas=5")
	d.await("web", "Open with 3 fields", "held")
	d.awaitEvent("Held")
	container := []string{"resources: {limits: {memory: 1024Mi}}", "readinessProbe: {httpGet: {port: 80}}"}
	partly := d.commit(owingWeb("replicas: 2", container...))
	d.await("web", "Open with 1 fields", partly, "Lost=False")

	paid := d.commit(owingWeb("replicas: 5", container...))
	d.await("web", "WrittenBack at "+paid)
	d.endsSynced(paid, "5")
	env.Run(t, "kubectl-glassgate", "report", "-n", d.Namespace, "-o", "csv").OK(partly, paid)
}

func TestAThirdValueInGitSupersedesTheFix(t *testing.T) {
	t.Parallel()
	d := newDebtor(t, env.ArgoCD.Deploy(t, owingWeb("replicas: 2"), nil))
	d.kubectl("scale", "deploy/web", "--replicas=5")
	d.await("web", "InGit=False NotPaid")
	third := d.commit(owingWeb("replicas: 3"))
	d.await("web", "Superseded at "+third)
	d.awaitEvent("Superseded")
	d.endsSynced(third, "3")
	if lost := d.kubectl("get", "events", "-o", "name", "--field-selector", "reason=FixLost").Stdout; lost != "" {
		t.Errorf("a fix was called lost: %s", lost)
	}
}

func TestADiscardFinishesTheSyncThatWasHeld(t *testing.T) {
	t.Parallel()
	// Without self-heal, Argo CD would never come back to the object.
	d := newDebtor(t, env.ArgoCD.Deploy(t, owingWeb("replicas: 2"), map[string]any{"syncPolicy": map[string]any{"automated": map[string]any{}}}))
	d.kubectl("scale", "deploy/web", "--replicas=5")
	commit := d.commit(owingWeb("replicas: 2, minReadySeconds: 1"))
	d.await("web", "held")
	d.kubectl("glassgate", "discard", "deploy/web", "--reason", "over")
	d.await("web", "Resumed=True SyncStarted")
	d.endsSynced(commit, "2")
}

func TestADiscardUnsticksAnApplicationThatTheHoldMadeFail(t *testing.T) {
	t.Parallel()
	d := newDebtor(t, env.ArgoCD.Deploy(t, owingWeb("replicas: 2"), map[string]any{"syncPolicy": map[string]any{
		"automated": map[string]any{"selfHeal": true}, "retry": map[string]any{"limit": 1, "backoff": map[string]any{"duration": "1s"}},
	}}))
	d.kubectl("delete", "deploy/web")
	_, err := d.Wait(t.Context(), func(a *argocd.Application) bool {
		return a.Operation == nil && a.Status.OperationState != nil && a.Status.OperationState.Phase == "Failed"
	})
	harness.Must(t, err)
	d.await("web", "Git still declares the object", "held")
	d.kubectl("glassgate", "discard", "deploy/web", "--reason", "wrong object")
	d.await("web", "Resumed=True SyncStarted")
	d.endsSynced(d.head(), "2")
}

// Left alone, Argo CD would retry the old commit for an hour.
func TestNewCommitsDoNotWaitForTheRetriesOfAHeldDeletion(t *testing.T) {
	t.Parallel()
	flags := func(mode string) map[string]string {
		return map[string]string{"app/flags.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}, data: {mode: " + mode + "}}"}
	}
	files := owingWeb("replicas: 2")
	maps.Copy(files, flags("old"))
	d := newDebtor(t, env.ArgoCD.Deploy(t, files, map[string]any{"syncPolicy": map[string]any{
		"automated": map[string]any{"selfHeal": true}, "retry": map[string]any{"limit": 1, "backoff": map[string]any{"duration": "1h", "maxDuration": "1h"}},
	}}))
	d.kubectl("delete", "deploy/web")
	d.await("web", "Git still declares the object", "held")

	_, err := d.Push(t.Context(), "Change the mode", flags("new"))
	harness.Must(t, err)
	d.kubectl("wait", "configmap/flags", "--for=jsonpath={.data.mode}=new", "--timeout=3m")
	commit, err := d.Push(t.Context(), "Remove web", nil, "app/web.yaml")
	harness.Must(t, err)
	d.await("web", "WrittenBack at "+commit)
	harness.Must(t, d.WaitSynced(t.Context(), commit))
}

const owingRouteCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.settle.example.com}
spec:
  group: settle.example.com
  names: {kind: Route, plural: routes}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                backends: {type: array, items: {type: object, properties: {name: {type: string}, weight: {type: integer, default: 1}}}}
`

func TestGitSettlesCreationsDeletionsAndCustomResources(t *testing.T) {
	t.Parallel()
	route := func(backends string) string {
		return "apiVersion: settle.example.com/v1\nkind: Route\nmetadata: {name: main}\nspec: {backends: [" + backends + "]}\n"
	}
	env.Apply(t, "", owingRouteCRD)
	files := owingWeb("replicas: 2")
	files["app/route.yaml"] = route("{name: blue}")
	d := newDebtor(t, env.ArgoCD.Deploy(t, files, map[string]any{"syncPolicy": map[string]any{"automated": map[string]any{}}}))
	harness.Must(t, env.Grant(t.Context(), d.oncall, "cluster-admin", d.Namespace))
	d.kubectl("delete", "deploy/web")
	d.kubectl("create", "service", "clusterip", "extra", "--tcp=80")
	d.kubectl("patch", "routes.settle.example.com/main", "--type=merge", "-p", `{"spec": {"backends": [{"name": "blue"}, {"name": "green"}]}}`)
	for _, name := range []string{"web", "extra", "main"} {
		d.await(name, "InGit=False NotPaid")
	}
	paid := d.commit(map[string]string{
		"app/route.yaml": route("{name: blue}, {name: green}"),
		"app/extra.yaml": "apiVersion: v1\nkind: Service\nmetadata: {name: extra}\nspec: {selector: {app: extra}, ports: [{name: '80', port: 80}]}\n",
	}, "app/web.yaml")
	for _, name := range []string{"web", "extra", "main"} {
		d.await(name, "WrittenBack at "+paid)
	}
	harness.Must(t, d.WaitSynced(t.Context(), paid))
}

func TestReplicasThatGitLeavesToAnAutoscalerOweNothing(t *testing.T) {
	t.Parallel()
	files := owingWeb("")
	files["app/hpa.yaml"] = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\n" +
		"spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}\n"
	d := newDebtor(t, env.ArgoCD.Deploy(t, files, nil))
	d.kubectl("scale", "deploy/web", "--replicas=7")
	harness.Eventually(t, func() error {
		if report := env.Run(t, "kubectl-glassgate", "report", "-n", d.Namespace, "-o", "csv").OK().Stdout; !strings.Contains(report, "Stored,NotOwed") {
			return fmt.Errorf("the change is still owed:\n%s", report)
		}
		return nil
	})
	d.endsSynced(d.head(), "7")
}

// deployRemotely reaches the same API server by its address, under a remote cluster's identity.
func deployRemotely(t *testing.T, files map[string]string) (app *harness.App, cluster string) {
	t.Helper()
	namespace := env.Namespace(t, v1alpha1.ModeEnforce)
	manager := env.ServiceAccount(t, "kube-system", "argocd-manager", "cluster-admin")
	config, err := json.Marshal(map[string]any{"bearerToken": manager.Config.BearerToken, "tlsClientConfig": map[string]any{"caData": env.CA.PEM}})
	harness.Must(t, err)
	secret, err := harness.Decode(fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: %[1]s, labels: {argocd.argoproj.io/secret-type: cluster}}
stringData: {name: %[1]s, server: %[2]q, namespaces: %[1]s, config: %[3]q}`, namespace, manager.Config.Host, config))
	harness.Must(t, err)
	secret[0].SetNamespace(harness.ArgoCDNamespace)
	harness.Must(t, env.ApplyObjects(t.Context(), harness.ArgoCDNamespace, secret...))
	repo, err := env.Gitea.NewRepo(t.Context(), namespace)
	harness.Must(t, err)
	commit, err := repo.Push(t.Context(), "Start", files)
	harness.Must(t, err)
	app, err = env.ArgoCD.CreateApp(t.Context(), namespace, repo, "app", namespace, map[string]any{"destination": map[string]any{"name": namespace, "namespace": namespace}})
	harness.Must(t, err)
	t.Cleanup(func() {
		harness.Must(t, app.Delete(context.Background()))
		harness.Must(t, env.Client.Delete(context.Background(), secret[0]))
	})
	harness.Must(t, app.WaitSynced(t.Context(), commit))
	return app, namespace
}

// It is not parallel, because it cuts off the webhook and restarts the controller.
func TestOutagesOnARemoteCluster(t *testing.T) {
	target, err := url.Parse(env.ArgoCD.URL)
	harness.Must(t, err)
	var down atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	app, cluster := deployRemotely(t, owingWeb("replicas: 2"))
	controller := env.Glassgate.Controller
	controller.Terminate()
	harness.Must(t, controller.Start(t.Context(), "--argocd-url="+proxy.URL, "--argocd-cluster="+cluster))
	t.Cleanup(func() {
		env.Glassgate.RouteTo(env.Glassgate.Webhooks...)
		controller.Terminate()
		harness.Must(t, controller.Start(context.Background()))
	})

	d := newDebtor(t, app)
	down.Store(true)
	d.kubectl("scale", "deploy/web", "--replicas=5")
	d.await("web", "Open", "held", "InGit=Unknown Unreachable", "502")

	env.Glassgate.RouteTo()
	_, err = d.Push(t.Context(), "Change", owingWeb("replicas: 2, minReadySeconds: 1"))
	harness.Must(t, err)
	d.await("web", "Open", "Lost=True FixLost: The new value is gone from spec.replicas")
	d.awaitEvent("FixLost")
	env.Glassgate.RouteTo(env.Glassgate.Webhooks...)

	down.Store(false)
	paid := d.commit(owingWeb("replicas: 5"))
	d.await("web", "WrittenBack at "+paid)
	d.endsSynced(paid, "5")
}

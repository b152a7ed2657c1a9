//go:build e2e

package e2e

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/test/harness"
)

// proxyArgoCD serves Argo CD's API with TLS, and calls before ahead of each request.
func proxyArgoCD(t *testing.T, before func(*http.Request)) *httptest.Server {
	t.Helper()
	target, err := url.Parse(env.ArgoCD.URL)
	harness.Must(t, err)
	proxy, pair := httputil.NewSingleHostReverseProxy(target), env.CA.Serving()
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	harness.Must(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		before(r)
		proxy.ServeHTTP(w, r)
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func hookMay(t *testing.T, home string, request ...string) bool {
	t.Helper()
	answer := env.Kubectl(t, append([]string{"auth", "can-i", "--as=system:serviceaccount:" + home + ":glassgate-compat"}, request...)...)
	if !strings.HasPrefix(answer.Stdout, "yes") && !strings.HasPrefix(answer.Stdout, "no") {
		t.Fatal(answer.Output())
	}
	return answer.Code == 0
}

func TestHookMayReadNoSecretAndWriteNothing(t *testing.T) {
	t.Parallel()
	_, err := env.AddHook(t.Context(), "any", "app", nil)
	harness.Must(t, err)
	if !hookMay(t, harness.HookNamespace, "list", "debts.glassgate.dev", "-A") {
		t.Error("the hook may not list debts")
	}
	for _, request := range []string{"get secrets", "list secrets", "create pods", "update configmaps", "update crds", "list emergencychanges.glassgate.dev"} {
		if hookMay(t, harness.HookNamespace, append(strings.Fields(request), "-n", harness.HookNamespace)...) {
			t.Errorf("the hook may %s", request)
		}
	}
	for _, group := range []string{"*", ""} {
		env.Run(t, "helm", "template", env.Path("manifests", "hook", "setup"), "--set-json", fmt.Sprintf("apiGroups=[%q]", group)).Exits(1, "apiGroups")
	}
}

// Kustomize moves the hook into the tenant's namespace, where it has a project's token and rights in that namespace only.
func TestHookOfOneTenantBehindTLS(t *testing.T) {
	t.Parallel()
	g := newGated(t)
	env.Apply(t, harness.ArgoCDNamespace, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: %[1]s}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: %[1]s}]
`, g.Name))
	env.ArgoCD.CLI(t, "proj", "role", "create", g.Name, "gate").OK()
	env.ArgoCD.CLI(t, "proj", "role", "add-policy", g.Name, "gate", "--action", "get", "--permission", "allow", "--object", "*").OK()
	token := strings.TrimSpace(env.ArgoCD.CLI(t, "proj", "role", "create-token", g.Name, "gate", "--token-only").OK().Stdout)
	edits := make(chan func(), 1)
	server := proxyArgoCD(t, func(r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/manifests") && len(edits) > 0 {
			(<-edits)()
		}
	})
	setUp := func(token, ca string) {
		harness.Must(t, env.SetUpHooks(t.Context(), g.Namespace, token, map[string]any{
			"argocd": map[string]any{"url": server.URL, "ca": ca}, "namespaces": []string{g.Namespace},
		}))
	}
	setUp(token, "")
	g.create(map[string]string{
		"app/settings.yaml":      settingsMap("settings", "1"),
		"app/kustomization.yaml": "resources: [settings.yaml, glassgate-hook.yaml]\nnamePrefix: prod-\nnamespace: " + g.Namespace + "\n",
	}, nil, map[string]any{"syncPolicy": nil, "project": g.Name})
	g.exited(g.sync("Failed", nil), 2, "certificate", "argocd.ca")

	setUp(token+"x", string(env.CA.PEM))
	run := g.sync("Failed", nil)
	if g.exited(run, 2, "the token is wrong"); strings.Contains(run.Log, token) || !strings.Contains(run.Message, "the token is wrong") {
		t.Errorf("the hook said %+v", run)
	}

	setUp(token, string(env.CA.PEM))
	g.exited(g.sync("Succeeded", nil), 0)
	if hookMay(t, g.Namespace, "get", "configmaps", "-n", "kube-system") || hookMay(t, g.Namespace, "list", "debts.glassgate.dev", "-A") {
		t.Error("the tenant's hook may read other namespaces")
	}

	edits <- func() {
		env.Kubectl(t, "patch", "-n", harness.ArgoCDNamespace, "application", g.Name, "--type=merge", "-p", `{"spec": {"source": {"kustomize": {"commonAnnotations": {"a": "b"}}}}}`)
	}
	g.exited(g.sync("Succeeded", nil), 0, "WARN application-edited")

	server.Close()
	g.exited(g.sync("Failed", nil), 2, "cannot reach Argo CD")

	g.push(map[string]string{"app/settings.yaml": settingsMap("settings", "2")})
	g.follow("If the hook is broken").OK()
	if got := g.get("configmap/prod-settings", ".data.value"); got != "2" {
		t.Errorf("a sync without hooks left the value %s", got)
	}
}

func TestHookThatWasCopiedFromAnotherApplicationIsRefused(t *testing.T) {
	t.Parallel()
	original := newGated(t).create(map[string]string{"app/settings.yaml": settingsMap("settings", "1")}, nil, byHand())
	copied := newGated(t)
	_, err := env.ArgoCD.CreateApp(t.Context(), copied.Name, original.Repo, "app", copied.Namespace, map[string]any{"syncPolicy": map[string]any{
		"automated": map[string]any{}, "retry": map[string]any{"limit": 0},
	}})
	harness.Must(t, err)
	harness.Eventually(t, func() error {
		if len(original.runs()) == 0 {
			return fmt.Errorf("the hook of %s has not run", copied.Name)
		}
		return nil
	})
	copied.exited(original.runs()[0], 2, "application="+copied.Name)
	env.Kubectl(t, "get", "-n", copied.Namespace, "configmap/settings").Exits(1, "NotFound")
}

func TestPresyncOutsideASyncCannotBeSure(t *testing.T) {
	t.Parallel()
	g := newGated(t).create(nil, nil, byHand())
	gateAs(t, env.Identity, "presync", "--application", g.Name, "--wait=1s").Exits(2, "cannot be sure", "not syncing")
	gateAs(t, env.Identity, "presync", "--application", "absent").Exits(2, "does not exist")
	gateAs(t, env.Identity, "presync").Exits(2, "--application")
}

// The hook has a namespace of its own here, with the right to dry runs, and is told to let pass what it cannot check.
func TestHookWithDryRunsInAPilot(t *testing.T) {
	t.Parallel()
	g := newGated(t)
	home := g.Namespace + "-hooks"
	setUp := func(token string) {
		harness.Must(t, env.SetUpHooks(t.Context(), home, token, map[string]any{"namespaces": []string{g.Namespace}, "dryRun": true}))
	}
	setUp(env.ArgoCD.GateToken)
	env.Kubectl(t, "label", "namespace", g.Namespace, "glassgate.dev/mode=enforce").OK()
	hook := "--as=system:serviceaccount:" + home + ":glassgate-compat"
	harness.Eventually(t, func() error {
		if output := env.Kubectl(t, "create", "configmap", "real", "-n", g.Namespace, hook).Output(); !strings.Contains(output, "may only make dry runs") {
			env.Kubectl(t, "delete", "configmap", "real", "-n", g.Namespace)
			return fmt.Errorf("a real write gives %s", output)
		}
		return nil
	})
	if hookMay(t, home, "create", "secrets", "-n", g.Namespace) || hookMay(t, home, "create", "rolebindings", "-n", g.Namespace) {
		t.Error("the hook may write Secrets or bindings")
	}
	lastRun := func(phase string) harness.HookRun {
		commit := g.head
		env.ArgoCD.CLI(t, "app", "sync", g.Name, "--revision", commit)
		_, err := g.Wait(t.Context(), func(a *argocd.Application) bool {
			return a.Operation == nil && a.Status.OperationState != nil && a.Status.OperationState.Phase == phase
		})
		harness.Must(t, err)
		runs := env.ArgoCD.HookRuns(home)
		return runs[len(runs)-1]
	}
	invalid := map[string]string{"app/service.yaml": "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 70000}]}}"}
	g.create(invalid, map[string]any{"namespace": home, "config": map[string]any{"onError": "pass"}}, byHand())
	g.exited(lastRun("Failed"), 1, "BLOCK manifest-invalid", "between 1 and 65535")

	t.Log("Argo CD drops an unknown field, and makes a binding anew for another role.")
	binding := "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ROLE}}"
	for _, role := range []string{"view", "edit"} {
		g.push(map[string]string{
			"app/service.yaml": "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {stray: 1, ports: [{port: 80}]}}",
			"app/binding.yaml": strings.Replace(binding, "ROLE", role, 1),
		})
		g.exited(lastRun("Succeeded"), 0, "WARN manifest-invalid", "spec.stray")
	}

	setUp("revoked")
	g.push(map[string]string{"app/settings.yaml": settingsMap("settings", "unchecked")})
	run := lastRun("Succeeded")
	if g.exited(run, 0, "the token is wrong"); !strings.HasPrefix(run.Message, "WARNING: THIS SYNC WAS NOT CHECKED") {
		t.Errorf("the hook's message is %s", run.Message)
	}
}

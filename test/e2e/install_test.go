//go:build e2e

package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// platform is a cluster with Argo CD and no glassgate, and an admin who reads the manual.
type platform struct {
	*harness.Cluster
	*harness.Reader

	t *testing.T
}

// Installing changes a whole cluster, so these two have one of their own, in turn.
func TestInstallBesideArgoCD(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, harness.Options{GitOps: true})
	admin := cluster.User(t, "admin", "cluster-admin")
	cluster.Kubectl(t, "create", "namespace", "shop").OK()
	if !t.Run("doctor", func(t *testing.T) { platform{cluster, admin.NewReader(t), t}.doctorChecksArgoCD() }) {
		return
	}
	t.Run("deployed by Argo CD", func(t *testing.T) { platform{cluster, admin.NewReader(t), t}.deployWithArgoCD() })
}

// await repeats a script until it ends with a code and prints each text.
func (p platform) await(script string, code int, texts ...string) {
	p.t.Helper()
	harness.Eventually(p.t, func() error {
		result := p.Shell(script)
		for _, text := range texts {
			if result.Code != code || !strings.Contains(result.Output(), text) {
				return fmt.Errorf("%s: want exit code %d and %q, got %d:\n%s", script, code, text, result.Code, result.Output())
			}
		}
		return nil
	})
}

func (p platform) push(repo *harness.Repo, files map[string]string) string {
	p.t.Helper()
	commit, err := repo.Push(p.t.Context(), "Change", files)
	harness.Must(p.t, err)
	return commit
}

const argoCDService = `
apiVersion: v1
kind: Node
metadata: {name: control-plane}
---
apiVersion: v1
kind: Service
metadata: {name: argocd-server}
spec:
  selector: {app: argocd-server}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: v1
kind: Pod
metadata: {name: argocd-server, labels: {app: argocd-server}}
spec:
  serviceAccountName: argocd-server
  nodeName: control-plane
  containers: [{name: server, image: none}]
`

func (p platform) doctorChecksArgoCD() {
	const doctor = "kubectl glassgate doctor"
	t, ctx := p.t, p.t.Context()
	address := strings.TrimPrefix(p.ArgoCD.URL, "http://")
	upgrade := func(values string) {
		p.Shell("helm upgrade glassgate manifests/chart -n glassgate-system --reset-then-reuse-values --wait --set " + values).OK()
	}
	p.Follow("install.md", "Start in warn mode").OK()
	p.Shell(doctor).OK("Applications are not guarded: argocd app set")
	p.Kubectl(t, "label", "namespace", "shop", "glassgate.dev/mode-").OK()

	// This Argo CD has no TLS, and so has made itself no certificate.
	p.Kubectl(t, "-n", "argocd", "patch", "secret", "argocd-secret", "-p", fmt.Sprintf(`{"stringData": {"tls.crt": %q}}`, p.CA.PEM)).OK()
	connect := strings.ReplaceAll(p.Blocks("install.md", "Connect Argo CD", "sh")[0], "https://argocd-server.argocd.svc", p.ArgoCD.URL)
	p.Shell(p.ArgoCD.Login() + connect).OK()
	p.Shell(doctor).OK("The token is accepted, and sees no Application", "guarded in warn mode", "Known as GitOps: system:serviceaccount:argocd:argocd-application-controller")

	repo, err := p.Gitea.NewRepo(ctx, "shop")
	harness.Must(t, err)
	p.push(repo, map[string]string{"app/prices.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: prices}}"})
	app, err := p.ArgoCD.CreateApp(ctx, "shop", repo, "app", "shop", map[string]any{"syncPolicy": nil})
	harness.Must(t, err)
	p.await(doctor, 1, "namespaces that are not managed: shop", "sync with no gate, even when a debt is overdue: argocd/shop")
	p.Shell(doctor + " --unguarded shop").OK()

	p.Shell("kubectl label namespace shop glassgate.dev/mode=enforce").OK()
	hook := p.Shell("helm template manifests/hook/job --set application=shop").OK().Stdout
	_, err = app.Push(ctx, "Add the gate", map[string]string{"app/hook.yaml": hook})
	harness.Must(t, err)
	p.await(doctor, 0, "Every namespace that Argo CD deploys to is managed", "Every Application has the gate")
	p.Shell(p.ArgoCD.Login() + "argocd app sync shop --timeout 150").OK("Succeeded")
	p.Follow("enforce.md", "Close the way through Argo CD").OK()
	p.await(doctor, 0, "A change to an Application needs an emergency")

	// Through the API server's proxy, to an address that only the stand-in for the network knows.
	p.Apply(t, "argocd", argoCDService)
	p.Route("192.0.2.1", address)
	p.Shell(`kubectl -n argocd patch pod argocd-server --subresource=status -p '{"status": {"phase": "Running",
		"podIP": "192.0.2.1", "podIPs": [{"ip": "192.0.2.1"}], "conditions": [{"type": "Ready", "status": "True"}]}}'`).OK()
	p.await(doctor+" --argocd-url http://argocd-server.argocd.svc", 0, "deploy to this cluster: 1 of 1", "Every Application has the gate")
	p.Shell(doctor+" --argocd-url http://"+p.FreeAddress()).Exits(2, "cannot reach Argo CD")

	upgrade("argocd.cluster=prod")
	p.Shell(doctor).Exits(1, "No Application deploys to prod")
	upgrade("argocd.cluster=in-cluster")

	var shortLived struct{ Token string }
	harness.Must(t, p.ArgoCD.Call(ctx, http.MethodPost, "account/glassgate-controller/token", map[string]any{"expiresIn": 1}, &shortLived))
	for token, want := range map[string]string{"": "There is no token", "not-the-token": "Argo CD answered 401", shortLived.Token: "The token expired"} {
		p.Kubectl(t, "-n", harness.SystemNamespace, "patch", "secret", "argocd-token", "-p", fmt.Sprintf(`{"stringData": {"token": %q}}`, token)).OK()
		p.await(doctor, 1, want)
		if token != "" && strings.Contains(p.Shell(doctor).Output(), token) {
			t.Error("doctor prints the token")
		}
	}

	harness.Must(t, app.Delete(ctx))
	p.Follow("install.md", "Uninstall").OK()
	p.Follow("reference/install.md", "Delete the records").OK()
}

func (p platform) deployWithArgoCD() {
	t, ctx := p.t, p.t.Context()
	chart := map[string]string{}
	harness.Must(t, fs.WalkDir(os.DirFS(p.Dir), "manifests/chart", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(p.Dir, path))
		chart[path] = string(content)
		return err
	}))
	const values = "manifests/chart/values.yaml"
	// Failing closed is how glassgate could lock Argo CD out, so the webhook and the guard both do.
	strict := strings.Replace(chart[values], "\nfailClosed: false", "\nfailClosed: true", 1)
	strict = regexp.MustCompile(`(?m)^  (enabled|failClosed): false`).ReplaceAllString(strict, "  $1: true")
	strict = strings.Replace(strict, `guardApplications: ""`, "guardApplications: enforce", 1)
	chart[values] = strict
	repo, err := p.Gitea.NewRepo(ctx, "glassgate")
	harness.Must(t, err)
	commit := p.push(repo, chart)

	p.Apply(t, "", strings.Replace(p.Blocks("reference/install.md", "With Argo CD", "yaml")[0], "https://git.example/platform/glassgate.git", repo.URL, 1))
	app := p.ArgoCD.App(v1alpha1.ApplicationReference{Namespace: harness.ArgoCDNamespace, Name: "glassgate"}, repo, harness.SystemNamespace)
	harness.Must(t, app.WaitSynced(ctx, commit))
	p.Kubectl(t, "label", "--overwrite", "namespace", "shop", "argocd", "glassgate.dev/mode=enforce").OK()
	p.await("kubectl glassgate doctor", 0, "trusts no call without it")
	const secretPaths = "kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations -o jsonpath={..service.path}"
	paths := p.Shell(secretPaths).OK().Stdout

	// By now the CA is injected, and the roles are aggregated.
	noDiff := func() {
		t.Helper()
		diff := p.ArgoCD.CLI(t, "app", "diff", "glassgate", "--hard-refresh", "--exit-code=false").OK()
		for line := range strings.Lines(diff.Stdout) {
			// Where Argo CD hides a Secret's values, it writes the last-applied annotation out anew.
			isRewritten := strings.Contains(line, "last-applied-configuration") || strings.Contains(line, `"kind":"Secret"`)
			if strings.ContainsAny(line[:1], "<>") && !isRewritten {
				t.Fatalf("Argo CD sees a difference:\n%s", diff.Stdout)
			}
		}
		p.await("kubectl -n argocd get application glassgate -o jsonpath='{.status.sync.status} {.status.health.status}'", 0, "Synced Healthy")
	}
	noDiff()
	p.Kubectl(t, "-n", "argocd", "annotate", "application", "glassgate", "argocd.argoproj.io/compare-options=ServerSideDiff=true").OK()
	noDiff()

	const edit = "kubectl -n shop create configmap edit"
	for _, step := range []struct{ values, want string }{
		{strings.ReplaceAll(strict, "  replicas: 2", "  replicas: 0"), "failed calling webhook"},
		{strict, "is managed by Git"},
	} {
		commit, err := app.Push(ctx, "Change the replicas", map[string]string{values: step.values})
		harness.Must(t, err)
		harness.Must(t, app.WaitSynced(ctx, commit))
		p.await(edit, 1, step.want)
	}
	noDiff()
	for _, path := range strings.Fields(paths) {
		p.Shell(secretPaths).OK(path) // No sync has taken a secret away.
	}

	p.Shell(`kubectl glassgate open --namespaces shop,argocd --reason "INC-1 before leaving" && ` + edit).OK()
	p.ArgoCD.CLI(t, "app", "delete", "glassgate", "--yes", "--wait").OK()
	p.await("kubectl get applications,deployments,validatingwebhookconfigurations,mutatingwebhookconfigurations -A", 0, "No resources found")
	p.Shell("kubectl glassgate report").OK("INC-1 before leaving")
}

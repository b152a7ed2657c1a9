package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/internal/gitops/argocd"
)

// ArgoCDNamespace is where Argo CD is installed. Applications may be in any namespace.
const ArgoCDNamespace = "argocd"

// ArgoCD is a running Argo CD.
type ArgoCD struct {
	// URL is the address of its API, without TLS.
	URL string
	// AdminToken is the admin's. GateToken may get Applications, and
	// ControllerToken may sync them too.
	AdminToken, GateToken, ControllerToken string
	// API acts as the admin.
	API *argocd.Client

	env   *Env
	hooks *hookRunner
}

// argoCDSettings adds the two accounts that the manual asks for, and lets kustomizations have helmCharts.
const argoCDSettings = `
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  labels: {app.kubernetes.io/part-of: argocd}
data:
  accounts.glassgate-compat: apiKey
  accounts.glassgate-controller: apiKey
  kustomize.buildOptions: --enable-helm
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-rbac-cm
  labels: {app.kubernetes.io/part-of: argocd}
data:
  policy.csv: |
    p, glassgate-compat, applications, get, */*, allow
    p, glassgate-controller, applications, get, */*, allow
    p, glassgate-controller, applicationsets, get, */*, allow
    p, glassgate-controller, applications, sync, */*, allow
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec:
  sourceRepos: ["*"]
  sourceNamespaces: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`

func (e *Env) startArgoCD(ctx context.Context) error {
	if err := e.applyArgoCD(ctx); err != nil {
		return err
	}
	redis, repo, server, unused := e.FreeAddress(), e.FreeAddress(), e.FreeAddress(), e.FreeAddress()
	argo := &ArgoCD{URL: "http://" + server, env: e}
	if _, err := e.StartProcess("redis", e.daemon("redis-server", "--bind", loopback, "--port", portOf(redis), "--save", "", "--dir", e.Dir)); err != nil {
		return err
	}
	// Argo CD's defaults name hosts in a cluster and listen on every address, so each one is set.
	listen := func(address string) []string {
		return []string{"--address", loopback, "--port", portOf(address), "--metrics-address", loopback, "--metrics-port", portOf(e.FreeAddress()), "--redis", redis}
	}
	if _, err := argo.start(ctx, "repo-server", listen(repo)...); err != nil {
		return err
	}
	process, err := argo.start(ctx, "server", append(listen(server),
		"--insecure", "--repo-server", repo, "--dex-server", unused, "--staticassets", filepath.Join(e.Dir, "argocd", "empty"))...)
	if err != nil {
		return err
	}
	if err := process.waitReady(ctx, answersOK(http.DefaultClient, argo.URL+"/healthz")); err != nil {
		return err
	}
	if _, err := argo.start(ctx, "application-controller", "--redis", redis, "--repo-server", repo, "--commit-server", unused); err != nil {
		return err
	}
	if _, err := argo.start(ctx, "applicationset-controller", "--argocd-repo-server", repo, "--enable-scm-providers=false",
		"--metrics-addr", e.FreeAddress(), "--probe-addr", e.FreeAddress(), "--webhook-addr", e.FreeAddress()); err != nil {
		return err
	}
	if err := process.waitReady(ctx, argo.logIn); err != nil {
		return err
	}
	argo.hooks, err = e.runHooks()
	e.ArgoCD = argo
	return err
}

// applyArgoCD applies Argo CD's own install manifest, less what needs a kubelet.
func (e *Env) applyArgoCD(ctx context.Context) error {
	program, err := e.Tools.Path(ctx, "argocd")
	if err != nil {
		return err
	}
	manifest, err := os.ReadFile(filepath.Join(filepath.Dir(program), "..", "install.yaml"))
	if err != nil {
		return err
	}
	objects, err := Decode(argoCDNamespace + string(manifest))
	if err != nil {
		return err
	}
	objects = slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool {
		return slices.Contains([]string{"Deployment", "StatefulSet", "Service", "NetworkPolicy"}, object.GetKind())
	})
	if err := e.ApplyObjects(ctx, ArgoCDNamespace, objects...); err != nil {
		return err
	}
	for _, folder := range []string{"empty", "plugins"} {
		if err := os.MkdirAll(filepath.Join(e.Dir, "argocd", folder), 0o700); err != nil {
			return err
		}
	}
	// Under another field manager, so that the manifest's own settings stay.
	cmd, err := e.Command(ctx, "kubectl", "apply", "--server-side", "--namespace", ArgoCDNamespace, "--filename", "-")
	if err != nil {
		return err
	}
	cmd.Stdin = bytes.NewBufferString(argoCDSettings)
	_, err = output(cmd)
	return err
}

const argoCDNamespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: " + ArgoCDNamespace + "}\n---\n"

// start runs one component under its own service account.
func (a *ArgoCD) start(ctx context.Context, component string, args ...string) (*Process, error) {
	name := "argocd-" + component
	account, err := a.env.serviceAccount(ctx, ArgoCDNamespace, name)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(a.env.Dir, "argocd")
	cmd := a.env.daemon("argocd", args...)
	cmd.Env = []string{
		"ARGOCD_BINARY_NAME=" + name, "KUBECONFIG=" + account.Kubeconfig,
		"ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "ARGOCD_APPLICATION_NAMESPACES=*",
		"ARGOCD_RECONCILIATION_TIMEOUT=" + cmp.Or(a.env.options.GitPolling, 2*time.Minute).String(), "ARGOCD_RECONCILIATION_JITTER=0s",
		"ARGOCD_TLS_DATA_PATH=" + filepath.Join(dir, "empty"), "ARGOCD_SSH_DATA_PATH=" + filepath.Join(dir, "empty"),
		"ARGOCD_PLUGINSOCKFILEPATH=" + filepath.Join(dir, "plugins"), "ARGOCD_ASK_PASS_SOCK=" + filepath.Join(dir, "ask.sock"),
	}
	return a.env.StartProcess(name, cmd)
}

// StartPlugin runs a config management plugin, for the Applications that name it. It listens on a socket file only.
func (a *ArgoCD) StartPlugin(ctx context.Context, name string, generate ...string) error {
	sockets, dir := filepath.Join(a.env.Dir, "argocd", "plugins"), filepath.Join(a.env.Dir, "argocd", name)
	config := fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: ConfigManagementPlugin, metadata: {name: %s}, spec: {generate: {command: %s}}}",
		name, certain(json.Marshal(generate)))
	if err := WriteFiles(dir, map[string]string{"plugin.yaml": config}); err != nil {
		return err
	}
	cmd := a.env.daemon("argocd", "--config-dir-path", dir)
	cmd.Env = []string{"ARGOCD_BINARY_NAME=argocd-cmp-server", "ARGOCD_PLUGINSOCKFILEPATH=" + sockets, "ARGOCD_CMP_WORKDIR=" + dir}
	process, err := a.env.StartProcess("argocd-cmp-server", cmd)
	if err != nil {
		return err
	}
	return process.waitReady(ctx, func(context.Context) error {
		_, err := os.Stat(filepath.Join(sockets, name+".sock"))
		return err
	})
}

func (a *ArgoCD) logIn(ctx context.Context) error {
	var secret corev1.Secret
	if err := a.env.Client.Get(ctx, client.ObjectKey{Namespace: ArgoCDNamespace, Name: "argocd-initial-admin-secret"}, &secret); err != nil {
		return err
	}
	var err error
	if a.AdminToken, err = a.issue(ctx, "session", map[string]string{"username": "admin", "password": string(secret.Data["password"])}); err != nil {
		return err
	}
	if a.GateToken, err = a.issue(ctx, "account/glassgate-compat/token", struct{}{}); err != nil {
		return err
	}
	if a.ControllerToken, err = a.issue(ctx, "account/glassgate-controller/token", struct{}{}); err != nil {
		return err
	}
	a.API, err = argocd.New(argocd.Config{URL: a.URL, Token: a.AdminToken})
	return err
}

func (a *ArgoCD) issue(ctx context.Context, path string, body any) (string, error) {
	var reply struct{ Token string }
	err := a.Call(ctx, http.MethodPost, path, body, &reply)
	return reply.Token, err
}

// Call makes any request below /api/v1/ as the admin.
func (a *ArgoCD) Call(ctx context.Context, method, path string, body, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, a.URL+"/api/v1/"+path, bytes.NewReader(certain(json.Marshal(body))))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if a.AdminToken != "" {
		request.Header.Set("Authorization", "Bearer "+a.AdminToken)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, content)
	}
	if err != nil || reply == nil {
		return err
	}
	return json.Unmarshal(content, reply)
}

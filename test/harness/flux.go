package harness

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

// FluxNamespace is where Flux is installed.
const FluxNamespace = "flux-system"

// Flux is a running Flux.
type Flux struct{ env *Env }

// fluxRoles let people see and edit Flux's objects, as those of Flux's own installation do.
const fluxRoles = `
apiVersion: v1
kind: Namespace
metadata: {name: ` + FluxNamespace + `}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: flux-view, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}
rules: [{apiGroups: [source.toolkit.fluxcd.io, kustomize.toolkit.fluxcd.io, helm.toolkit.fluxcd.io], resources: ["*"], verbs: [get, list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: flux-edit, labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}}
rules: [{apiGroups: [source.toolkit.fluxcd.io, kustomize.toolkit.fluxcd.io, helm.toolkit.fluxcd.io], resources: ["*"], verbs: [create, delete, patch, update]}]
`

func (e *Env) startFlux(ctx context.Context) error {
	program, err := e.Tools.Path(ctx, "source-controller")
	if err != nil {
		return err
	}
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(program), "..", "crds", "*.yaml")) // The pattern is sound.
	manifests := []string{fluxRoles}
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		manifests = append(manifests, string(content))
	}
	if err := e.ApplyYAML(ctx, "", strings.Join(manifests, "\n---\n")); err != nil {
		return err
	}
	e.Flux = &Flux{e}
	storage, artifacts := e.FreeAddress(), filepath.Join(e.Dir, "flux")
	if err := os.Mkdir(artifacts, 0o700); err != nil {
		return err
	}
	// Flux's defaults listen on every address, so each one is set.
	for name, args := range map[string][]string{
		"source-controller":    {"--storage-path", artifacts, "--storage-addr", storage, "--storage-adv-addr", storage},
		"kustomize-controller": {"--no-remote-bases", "--requeue-dependency=3s", "--concurrent=6"},
		"helm-controller":      {"--requeue-dependency=3s", "--graceful-shutdown-timeout=5s"},
	} {
		if err := e.Flux.start(ctx, name, args); err != nil {
			return err
		}
	}
	return nil
}

func (f *Flux) start(ctx context.Context, name string, args []string) error {
	account, err := f.env.NewServiceAccount(ctx, FluxNamespace, name)
	if err != nil {
		return err
	}
	if err := f.env.Grant(ctx, account, "cluster-admin", ""); err != nil {
		return err
	}
	health := f.env.FreeAddress()
	cmd := f.env.daemon(name, append(args, "--metrics-addr", f.env.FreeAddress(), "--health-addr", health)...)
	cmd.Env = []string{"KUBECONFIG=" + account.Kubeconfig, "RUNTIME_NAMESPACE=" + FluxNamespace}
	process, err := f.env.StartProcess(name, cmd)
	if err != nil {
		return err
	}
	return process.waitReady(ctx, answersOK(http.DefaultClient, "http://"+health+"/readyz"))
}

// Sync makes a GitRepository and a Kustomization that sync a folder of branch main, with pruning. spec has more keys, in YAML's flow style.
func (f *Flux) Sync(ctx context.Context, ref v1alpha1.ApplicationReference, repo *Repo, folder string, every time.Duration, spec string) error {
	return f.env.ApplyYAML(ctx, ref.Namespace, fmt.Sprintf(`
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: %[1]s}
spec: {url: %[2]q, ref: {branch: main}, interval: %[4]s}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]s}
spec: {sourceRef: {kind: GitRepository, name: %[1]s}, path: ./%[3]s, prune: true, interval: %[4]s, retryInterval: %[4]s, timeout: 1m, %[5]s}
`, ref.Name, repo.URL, folder, every, spec))
}

// Suspend stops all of Flux's work in a namespace, which would slow other tests down.
func (f *Flux) Suspend(ctx context.Context, namespace string) error {
	cmd, err := f.env.Command(ctx, "kubectl", "get", "gitrepositories,kustomizations,helmreleases", "--namespace", namespace, "--output", "name")
	if err != nil {
		return err
	}
	names, err := output(cmd)
	if err != nil {
		return err
	}
	args := append([]string{"patch", "--namespace", namespace, "--type=merge", "--patch", `{"spec": {"suspend": true}}`}, strings.Fields(names)...)
	if cmd, err = f.env.Command(ctx, "kubectl", args...); err == nil {
		_, err = output(cmd)
	}
	return err
}

// Wait waits until a Kustomization or a HelmRelease is as wanted, and returns it.
func (f *Flux) Wait(ctx context.Context, ref v1alpha1.ApplicationReference, wanted func(gitops.FluxOwner) bool) (gitops.FluxOwner, error) {
	o := gitops.FluxOwner{Unstructured: &unstructured.Unstructured{}}
	o.SetGroupVersionKind(gitops.FluxResources[ref.Kind].GroupVersion().WithKind(ref.Kind))
	return o, Poll(ctx, func(ctx context.Context) error {
		if err := f.env.Client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, o.Unstructured); err != nil || wanted(o) {
			return err
		}
		return fmt.Errorf("the %s has %v", gitops.Title(ref), o.Condition("Ready"))
	})
}

// WaitApplied waits until a Kustomization is Ready at a commit.
func (f *Flux) WaitApplied(ctx context.Context, ref v1alpha1.ApplicationReference, commit string) error {
	_, err := f.Wait(ctx, ref, func(o gitops.FluxOwner) bool {
		return o.IsTrue("Ready") && strings.HasSuffix(o.Text("status", "lastAppliedRevision"), commit)
	})
	return err
}

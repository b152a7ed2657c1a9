package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
)

// InCluster is Argo CD's name for the cluster that it runs in.
const InCluster = "https://kubernetes.default.svc"

// App is an Application that a test or the playground made.
type App struct {
	// Name is the Application's name, and Namespace is where it deploys to.
	Name, Namespace string
	// Repo is its repository.
	Repo *Repo
	// Reference names it to Argo CD.
	Reference v1alpha1.ApplicationReference

	argo *ArgoCD
}

// CreateApp makes an Application that syncs a folder of branch main into a
// namespace, with self-heal and prune. Each key of spec replaces that of its
// spec, and a nil value removes it.
func (a *ArgoCD) CreateApp(ctx context.Context, name string, repo *Repo, folder, namespace string, spec map[string]any) (*App, error) {
	merged := map[string]any{
		"project":     "default",
		"source":      map[string]any{"repoURL": repo.URL, "path": folder, "targetRevision": "main"},
		"destination": map[string]any{"server": InCluster, "namespace": namespace},
		"syncPolicy": map[string]any{
			"automated": map[string]any{"selfHeal": true, "prune": true},
			"retry":     map[string]any{"limit": 5, "refresh": true},
		},
	}
	maps.Copy(merged, spec)
	maps.DeleteFunc(merged, func(_ string, value any) bool { return value == nil })
	// Through JSON, so that spec can hold any Go values.
	application := &unstructured.Unstructured{}
	if err := application.UnmarshalJSON(certain(json.Marshal(map[string]any{
		"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": map[string]any{"name": name}, "spec": merged,
	}))); err != nil {
		return nil, err
	}
	app := a.App(v1alpha1.ApplicationReference{Namespace: ArgoCDNamespace, Name: name}, repo, namespace)
	return app, a.env.ApplyObjects(ctx, ArgoCDNamespace, application)
}

// App returns a handle on an Application that was made some other way.
func (a *ArgoCD) App(ref v1alpha1.ApplicationReference, repo *Repo, namespace string) *App {
	return &App{Name: ref.Name, Namespace: namespace, Repo: repo, Reference: ref, argo: a}
}

// Deploy puts files into a new repository, and waits until an Application has
// synced its folder app into a new managed namespace. All three have one name.
// The Application is deleted after the test.
func (a *ArgoCD) Deploy(tb testing.TB, files map[string]string, spec map[string]any) *App {
	tb.Helper()
	name := a.env.Namespace(tb, v1alpha1.ModeEnforce)
	repo, err := a.env.Gitea.NewRepo(tb.Context(), name)
	Must(tb, err)
	commit, err := repo.Push(tb.Context(), "Deploy", files)
	Must(tb, err)
	app, err := a.CreateApp(tb.Context(), name, repo, "app", name, spec)
	Must(tb, err)
	tb.Cleanup(func() { Must(tb, app.Delete(context.WithoutCancel(tb.Context()))) })
	Must(tb, app.WaitSynced(tb.Context(), commit))
	return app
}

// Delete deletes the Application, and leaves its objects.
func (app *App) Delete(ctx context.Context) error {
	application := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"}}
	application.SetNamespace(app.Reference.Namespace)
	application.SetName(app.Reference.Name)
	return client.IgnoreNotFound(app.argo.env.Client.Delete(ctx, application))
}

// Push commits to the Application's repository, has Argo CD look, and returns the commit.
func (app *App) Push(ctx context.Context, message string, files map[string]string, deleted ...string) (string, error) {
	commit, err := app.Repo.Push(ctx, message, files, deleted...)
	if err != nil {
		return "", err
	}
	_, err = app.argo.API.Refresh(ctx, app.Reference)
	return commit, err
}

// Wait waits until the Application is as wanted, and returns it.
func (app *App) Wait(ctx context.Context, wanted func(*argocd.Application) bool) (*argocd.Application, error) {
	var application *argocd.Application
	err := Poll(ctx, func(ctx context.Context) (err error) {
		if application, err = app.argo.API.Get(ctx, app.Reference); err != nil || wanted(application) {
			return err
		}
		return fmt.Errorf("the Application %s is %s", app.Name, describe(application))
	})
	return application, err
}

// WaitSynced waits until the Application is Synced at a commit, with no sync running.
func (app *App) WaitSynced(ctx context.Context, commit string) error {
	_, err := app.Wait(ctx, func(application *argocd.Application) bool {
		sync := application.Status.Sync
		return sync.Status == "Synced" && slices.Contains(sync.AllRevisions(), commit) && application.Operation == nil
	})
	return err
}

func describe(application *argocd.Application) string {
	status := application.Status
	lines := []string{fmt.Sprintf("%s at %v %v", status.Sync.Status, status.Sync.AllRevisions(), status.Conditions)}
	if state := status.OperationState; state != nil {
		lines = append(lines, fmt.Sprintf("last sync: %s: %s", state.Phase, state.Message))
		if state.SyncResult != nil {
			for _, resource := range state.SyncResult.Resources {
				lines = append(lines, fmt.Sprintf("  %s/%s: %s %s", resource.Kind, resource.Name, resource.HookPhase, resource.Message))
			}
		}
	}
	return strings.Join(lines, "\n")
}

// CLI runs the argocd command as the admin.
func (a *ArgoCD) CLI(tb testing.TB, args ...string) Result {
	tb.Helper()
	connection := []string{"--server", strings.TrimPrefix(a.URL, "http://"), "--plaintext"}
	cmd, err := a.env.Command(tb.Context(), "argocd", append(args, connection...)...)
	Must(tb, err)
	cmd.Env = append(cmd.Env, "ARGOCD_AUTH_TOKEN="+a.AdminToken)
	return Run(tb, cmd)
}

// Login is a line of a script, after which the argocd command acts as the admin.
func (a *ArgoCD) Login() string {
	address := strings.TrimPrefix(a.URL, "http://")
	return "export ARGOCD_SERVER=" + address + " ARGOCD_OPTS=--plaintext ARGOCD_AUTH_TOKEN=" + a.AdminToken + "\n"
}

//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/test/fixture"
	"github.com/glassgate/glassgate/test/harness"
)

// Argo CD drops the false values and adds an empty jsonnet whenever it writes this.
const guardedApplication = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: %[1]s
spec:
  project: default
  source:
    repoURL: %[2]s
    path: live
    targetRevision: main
    directory: {recurse: true}
  destination: {name: in-cluster, namespace: %[1]s}
  syncPolicy:
    automated: {prune: false, selfHeal: false}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: %[1]s
spec:
  generators: [{list: {elements: [{}]}}]
  template:
    metadata: {name: %[1]s-generated}
    spec:
      project: default
      source: {repoURL: %[2]q, path: spare, targetRevision: main}
      destination: {name: in-cluster, namespace: %[1]s}
`

// All other tests run with Applications guarded too, which shows that syncs, refreshes and the ApplicationSet controller pass.
func TestArgoCDIsNoWayRound(t *testing.T) {
	t.Parallel()
	ctx, name := t.Context(), env.Namespace(t, v1alpha1.ModeEnforce)
	repo, err := env.Gitea.NewRepo(ctx, name)
	harness.Must(t, err)
	commit, err := repo.Push(ctx, "Deploy", map[string]string{
		"argocd/app.yaml": fmt.Sprintf(guardedApplication, name, repo.URL),
		"live/theme.yaml": fixture.ConfigMap("theme", "theme", "live"), "spare/theme.yaml": fixture.ConfigMap("theme", "theme", "spare"),
	})
	harness.Must(t, err)
	root, err := env.ArgoCD.CreateApp(ctx, name+"-root", repo, "argocd", harness.ArgoCDNamespace, nil)
	harness.Must(t, err)
	defer env.Kubectl(t, "delete", "-n", harness.ArgoCDNamespace, "--wait=false", "application/"+root.Name, "applicationset/"+name, "application/"+name)
	app := env.ArgoCD.App(v1alpha1.ApplicationReference{Namespace: harness.ArgoCDNamespace, Name: name}, repo, name)
	harness.Must(t, app.WaitSynced(ctx, commit))
	admin := env.User(t, "admin-"+name, "cluster-admin")
	kubectl := func(args ...string) harness.Result {
		return admin.Kubectl(t, append(args, "-n", harness.ArgoCDNamespace)...)
	}
	isDenied := func(result harness.Result, texts ...string) {
		t.Helper()
		result.Exits(max(result.Code, 1), append(texts, "denied the request")...)
	}

	harness.Eventually(t, func() error {
		if result := env.ArgoCD.CLI(t, "app", "sync", name, "--async"); result.Code != 0 {
			return fmt.Errorf("the sync: %s", result.Output())
		}
		return nil
	})
	isDenied(env.ArgoCD.CLI(t, "app", "set", name, "--path", "spare"), "is managed by Git", "argocd app patch argocd/"+name)
	isDenied(env.ArgoCD.CLI(t, "app", "set", name, "--sync-policy", "none"))
	isDenied(env.ArgoCD.CLI(t, "app", "delete", name, "--yes"))
	isDenied(env.ArgoCD.CLI(t, "app", "set", name+"-generated", "--path", "live"), "change applicationset.argoproj.io/"+name+" instead")
	isDenied(kubectl("patch", "application", name, "--type=merge", "-p", `{"spec": {"source": {"path": "spare"}}}`))

	kubectl("glassgate", "open", "application/"+name, "--reason", "INC-5 fall back").OK()
	env.ArgoCD.CLI(t, "app", "set", name, "--path", "spare").OK()
	kubectl("glassgate", "close", "application/"+name).OK()
	isDenied(env.ArgoCD.CLI(t, "app", "set", name, "--path", "live"))

	// The parent's self-heal is held, and the change is written back to the Application's own manifest.
	ref := v1alpha1.ObjectReference{APIGroup: "argoproj.io", Kind: "Application", Namespace: harness.ArgoCDNamespace, Name: name}
	w := &writeBack{T: t, app: root, object: ref}
	debt := w.awaitDebt(func(d *v1alpha1.Debt) bool { return d.Status.Hold != nil })
	if fields := debt.Status.Fields; len(fields) != 1 || fields[0].Path != "spec.source.path" || !strings.HasSuffix(debt.Status.People[0], ":argocd-server") {
		t.Errorf("the debt is %+v", debt.Status)
	}
	pr := w.awaitPullRequest("+ spare")
	if lines := w.changedLines(pr.Head.Name); lines != "+++ b/argocd/app.yaml\n-    path: live\n+    path: spare" {
		t.Errorf("the pull request has:\n%s", lines)
	}
	w.mergeOnly(pr)
	_, err = env.ArgoCD.API.Refresh(ctx, root.Reference)
	harness.Must(t, err)
	w.awaitDebt(func(d *v1alpha1.Debt) bool {
		return d.Status.Settlement != nil && d.Status.Settlement.Resolution == v1alpha1.ResolutionWrittenBack
	})

	// Someone with only Argo CD can open an emergency too.
	env.ArgoCD.CLI(t, "app", "patch", "argocd/"+name, "--type", "merge", "--patch", `{"metadata":{"annotations":{"glassgate.dev/emergency":"INC-6"}}}`).OK()
	env.ArgoCD.CLI(t, "app", "set", name, "--sync-policy", "none").OK()
	_, err = app.Wait(ctx, func(a *argocd.Application) bool { return !a.Spec.SyncPolicy.IsAutomated() })
	harness.Must(t, err)
	admin.Kubectl(t, "glassgate", "discard", "-n", harness.ArgoCDNamespace, "application/"+name, "--reason", "over").OK()
}

//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"

	"code.gitea.io/sdk/gitea"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/test/fixture"
	"github.com/glassgate/glassgate/test/harness"
)

var storeDeployment = "# The storefront.\n" + fixture.Web().String()

var storeChart = map[string]string{
	"app/Chart.yaml":  "{apiVersion: v2, name: store, version: 1.0.0}\n",
	"app/values.yaml": "replicaCount: 1\nimage: {tag: '1.9'}\nextraEnv: []\n",
	"app/templates/web.yaml": strings.NewReplacer("2 # enough so far", "{{ .Values.replicaCount }}", "1.9", "{{ .Values.image.tag }}").Replace(storeDeployment) +
		"          env: {{ toJson .Values.extraEnv }}\n",
	"envs/prod.yaml": "replicaCount: 2 # enough so far\n",
}

// writeBack is an incident in an Application whose repository is configured for write-back.
type writeBack struct {
	*testing.T
	// root deploys app, if anything does.
	app, root  *harness.App
	oncall     *harness.Identity
	deployment string
	// object, if it is set, has the debt in place of the Deployment.
	object v1alpha1.ObjectReference
}

func newWriteBack(t *testing.T, files map[string]string, spec func(repo string) map[string]any) *writeBack {
	t.Helper()
	w := &writeBack{T: t, deployment: "web"}
	namespace := env.Namespace(t, "enforce")
	w.oncall = env.User(t, "oncall-"+namespace, "edit")
	repo, err := env.Gitea.NewRepo(t.Context(), namespace)
	harness.Must(t, err)
	commit, err := repo.Push(t.Context(), "Add the store", files)
	harness.Must(t, err)
	var options map[string]any
	if spec != nil {
		options = spec(repo.URL)
	}
	w.app, err = env.ArgoCD.CreateApp(t.Context(), namespace, repo, "app", namespace, options)
	harness.Must(t, err)
	w.awaitSynced(commit)
	return w
}

func (w *writeBack) awaitSynced(commit string) {
	w.Helper()
	_, err := w.app.Wait(w.Context(), func(a *argocd.Application) bool {
		return a.Operation == nil && a.Status.Sync.Status == "Synced" && strings.Contains(fmt.Sprint(a.Status.Sync.AllRevisions()), commit)
	})
	harness.Must(w, err)
}

func (w *writeBack) kubectl(args ...string) harness.Result {
	w.Helper()
	return w.oncall.Kubectl(w, append(args, "-n", w.app.Namespace)...)
}

func (w *writeBack) scale(replicas int) {
	w.Helper()
	w.kubectl("scale", "deployment/"+w.deployment, "--replicas", strconv.Itoa(replicas)).OK()
}

// propose scales to 5 in an emergency that it leaves open, and asks for the pull request.
func (w *writeBack) propose() *gitea.PullRequest {
	w.Helper()
	w.kubectl("glassgate", "open", "--reason", "INC-7 sale").OK()
	w.scale(5)
	w.kubectl("glassgate", "write-back", "deployment/web").OK("The pull request is " + env.Gitea.URL)
	return w.awaitPullRequest("+ 5")
}

func (w *writeBack) awaitDebt(check func(*v1alpha1.Debt) bool) *v1alpha1.Debt {
	w.Helper()
	ref := cmp.Or(w.object, v1alpha1.ObjectReference{APIGroup: "apps", Kind: "Deployment", Namespace: w.app.Namespace, Name: w.deployment})
	var debt *v1alpha1.Debt
	harness.Eventually(w, func() error {
		debt = &v1alpha1.Debt{}
		if err := env.Client.Get(w.Context(), client.ObjectKey{Namespace: w.app.Namespace, Name: ref.DebtName()}, debt); err != nil || check(debt) {
			return err
		}
		return fmt.Errorf("the debt is %s with %q and %+v", debt.Status.Phase, debt.Status.PullRequest, debt.Status.Conditions)
	})
	return debt
}

func (w *writeBack) awaitStall(reason string) *v1alpha1.Debt {
	w.Helper()
	return w.awaitDebt(func(d *v1alpha1.Debt) bool {
		c := meta.FindStatusCondition(d.Status.Conditions, v1alpha1.ConditionStalled)
		return c != nil && c.Status == "True" && c.Reason == reason
	})
}

// awaitPullRequest waits until the debt has an open pull request that says something.
func (w *writeBack) awaitPullRequest(text string) (pr *gitea.PullRequest) {
	w.Helper()
	w.awaitDebt(func(d *v1alpha1.Debt) bool {
		number, _ := strconv.ParseInt(path.Base(d.Status.PullRequest), 10, 64)
		if d.Status.Phase != v1alpha1.DebtProposed {
			return false
		}
		pr, _, _ = env.Gitea.API.GetPullRequest(env.Gitea.User, w.app.Repo.Name, number)
		return pr.State == gitea.StateOpen && strings.Contains(pr.Body, text)
	})
	return pr
}

func (w *writeBack) pullRequests() []*gitea.PullRequest {
	w.Helper()
	prs, _, err := env.Gitea.API.ListRepoPullRequests(env.Gitea.User, w.app.Repo.Name, gitea.ListPullRequestsOptions{State: gitea.StateAll})
	harness.Must(w, err)
	return prs
}

func (w *writeBack) git(args ...string) string {
	w.Helper()
	out, err := w.app.Repo.Git(w.Context(), args...)
	harness.Must(w, err)
	return out
}

// changedLines are those that a branch adds and removes.
func (w *writeBack) changedLines(branch string) string {
	w.Helper()
	w.git("fetch", "--prune")
	var lines []string
	for line := range strings.Lines(w.git("diff", "--unified=0", "origin/main...origin/"+branch)) {
		if strings.IndexAny(line, "+-") == 0 && !strings.HasPrefix(line, "--- ") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "")
}

// mergeOnly merges a pull request, and returns the commit.
func (w *writeBack) mergeOnly(pr *gitea.PullRequest) string {
	w.Helper()
	harness.Eventually(w, func() error {
		_, response, err := env.Gitea.API.MergePullRequest(env.Gitea.User, w.app.Repo.Name, pr.Index, gitea.MergePullRequestOption{Style: gitea.MergeStyleSquash})
		if err == nil && response.StatusCode != http.StatusOK {
			err = fmt.Errorf("merging: %s", response.Status)
		}
		return err
	})
	commit, _, _ := strings.Cut(w.git("ls-remote", "origin", "refs/heads/main"), "\t")
	return commit
}

// merge merges a pull request, and waits until the debt is settled with that commit and the Application is Synced.
func (w *writeBack) merge(pr *gitea.PullRequest) {
	w.Helper()
	commit := w.mergeOnly(pr)
	for _, app := range []*harness.App{w.app, cmp.Or(w.root, w.app)} {
		_, err := env.ArgoCD.API.Refresh(w.Context(), app.Reference)
		harness.Must(w, err)
	}
	debt := w.awaitDebt(func(d *v1alpha1.Debt) bool {
		return d.Status.Phase == v1alpha1.DebtSettled && meta.FindStatusCondition(d.Status.Conditions, v1alpha1.ConditionStalled) == nil
	})
	if s := debt.Status.Settlement; s.Resolution != v1alpha1.ResolutionWrittenBack || !strings.Contains(s.Commit, commit) || debt.Status.PullRequest != pr.HTMLURL {
		w.Errorf("settled as %+v with %q, want written back at %s", s, debt.Status.PullRequest, commit)
	}
	w.awaitSynced(commit)
}

// watchLive returns a function that tells every state that the Deployment has been in since.
func (w *writeBack) watchLive() func() []string {
	w.Helper()
	watch, err := env.Client.Watch(w.Context(), &appsv1.DeploymentList{}, client.InNamespace(w.app.Namespace))
	harness.Must(w, err)
	var states []string
	var done sync.WaitGroup
	done.Go(func() {
		for event := range watch.ResultChan() {
			if d, ok := event.Object.(*appsv1.Deployment); ok {
				c := d.Spec.Template.Spec.Containers[0]
				if state := fmt.Sprint(*d.Spec.Replicas, " ", c.Image, " ", len(c.Env)); len(states) == 0 || states[len(states)-1] != state {
					states = append(states, state)
				}
			}
		}
	})
	return func() []string {
		watch.Stop()
		done.Wait()
		return states
	}
}

func TestWriteBackFromEditToSynced(t *testing.T) {
	t.Parallel()
	const helmLines = `+++ b/envs/prod.yaml
-replicaCount: 2 # enough so far
+replicaCount: 5 # enough so far
+image:
+  tag: "1.10"
+extraEnv:
+  - name: SAFE_MODE
+    value: "on"`
	for name, c := range map[string]struct {
		files            map[string]string
		spec             func(repo string) map[string]any
		deployment, want string
	}{
		"plain": {files: map[string]string{"app/web.yaml": storeDeployment}, deployment: "web", want: `+++ b/app/web.yaml
-  replicas: 2 # enough so far
+  replicas: 5 # enough so far
-          image: shop/web:1.9
+          image: shop/web:1.10
+          env:
+            - name: SAFE_MODE
+              value: "on"`},
		"kustomize": {
			files: map[string]string{
				"base/web.yaml": storeDeployment, "base/kustomization.yaml": "resources: [web.yaml]\n",
				"app/kustomization.yaml": "namePrefix: prod-\nresources:\n  - ../base\nimages:\n  - name: shop/web\n    newTag: \"1.9\"\n",
			},
			deployment: "prod-web", want: `+++ b/app/deployment-prod-web-patch.yaml
+apiVersion: apps/v1
+kind: Deployment
+metadata:
+  name: web
+spec:
+  template:
+    spec:
+      containers:
+        - name: web
+          env:
+            - name: SAFE_MODE
+              value: "on"
+++ b/app/kustomization.yaml
-    newTag: "1.9"
+    newTag: "1.10"
+replicas:
+  - name: web
+    count: 5
+patches:
+  - path: deployment-prod-web-patch.yaml`,
		},
		"helm": {files: storeChart, deployment: "web", want: helmLines, spec: func(repo string) map[string]any {
			return map[string]any{"source": map[string]any{"repoURL": repo, "path": "app", "helm": map[string]any{"valueFiles": []any{"../envs/prod.yaml"}}}}
		}},
		"helm with values in a second source": {files: storeChart, deployment: "web", want: helmLines, spec: func(repo string) map[string]any {
			return map[string]any{"source": nil, "sources": []any{
				map[string]any{"repoURL": repo, "path": "app", "targetRevision": "main", "helm": map[string]any{"valueFiles": []any{"$values/envs/prod.yaml"}}},
				map[string]any{"repoURL": repo, "ref": "values"},
			}}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWriteBack(t, c.files, c.spec)
			w.deployment = c.deployment
			const reason = "INC-7 `sale` @everyone, fixes #1"
			w.kubectl("glassgate", "open", "--reason", reason).OK()
			w.scale(5)
			w.kubectl("set", "image", "deployment/"+w.deployment, "web=shop/web:1.10").OK()
			w.kubectl("set", "env", "deployment/"+w.deployment, "SAFE_MODE=on").OK()
			states := w.watchLive()
			w.awaitDebt(func(d *v1alpha1.Debt) bool { return len(d.Status.Fields) == 3 && d.Status.Hold != nil })
			if len(w.pullRequests()) > 0 {
				t.Error("a pull request was opened while the emergency was")
			}

			w.kubectl("glassgate", "close").OK()
			pr := w.awaitPullRequest("SAFE_MODE")
			if got := w.changedLines(pr.Head.Name); got != c.want {
				t.Errorf("the pull request changes\n%s\nwant\n%s", got, c.want)
			}
			for _, want := range []string{"`` " + reason + " ``", "`" + w.oncall.Name + "`", "**When:** 2", "@@ spec.replicas\n- 2\n+ 5\n"} {
				if !strings.Contains(pr.Body, want) {
					t.Errorf("the text lacks %q:\n%s", want, pr.Body)
				}
			}

			w.merge(pr)
			if got := states(); len(got) != 1 || got[0] != "5 shop/web:1.10 1" || len(w.pullRequests()) != 1 {
				t.Errorf("the Deployment went through %q, with %d pull requests", got, len(w.pullRequests()))
			}
		})
	}
}

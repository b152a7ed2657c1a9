//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"code.gitea.io/sdk/gitea"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

var plainStore = map[string]string{"app/web.yaml": storeDeployment}

func (w *writeBack) awaitClosed(text string) {
	w.Helper()
	harness.Eventually(w, func() error {
		if prs := w.pullRequests(); len(prs) != 1 || prs[0].State != gitea.StateClosed || !strings.Contains(prs[0].Body, text) {
			return fmt.Errorf("of %d pull requests the last is %s:\n%s", len(prs), prs[0].State, prs[0].Body)
		}
		return nil
	})
}

func TestWriteBackUpdatesAndCloses(t *testing.T) {
	t.Parallel()
	w := newWriteBack(t, plainStore, nil)
	main := w.git("ls-remote", "origin", "refs/heads/main")
	first := w.propose()

	w.scale(7)
	w.kubectl("create", "configmap", "banner", "--from-literal=text=Back soon").OK()
	w.awaitPullRequest("Back soon")
	pr := w.awaitPullRequest("+ 7")
	if lines := w.changedLines(pr.Head.Name); pr.Index != first.Index || !strings.Contains(lines, "+  replicas: 7") || !strings.Contains(lines, "+++ b/app/configmap-banner.yaml") {
		t.Errorf("pull request %d changes\n%s", pr.Index, lines)
	}

	w.kubectl("glassgate", "discard", "configmap/banner", "--reason", "not needed").OK()
	w.kubectl("glassgate", "discard", "deployment/web", "--reason", "the sale is over").OK()
	w.awaitClosed("the sale is over")
	harness.Eventually(t, func() error {
		if w.git("ls-remote", "--heads", "origin") != main {
			return errors.New("main has moved, or the branch is left")
		}
		return nil
	})
}

func TestWriteBackLeavesAPersonsCommits(t *testing.T) {
	t.Parallel()
	w := newWriteBack(t, plainStore, nil)
	branch := w.propose().Head.Name
	w.git("fetch")
	w.git("checkout", branch)
	w.git("commit", "--allow-empty", "--message", "Say more")
	w.git("push")
	theirs := w.git("rev-parse", "HEAD")

	w.kubectl("glassgate", "write-back", "deployment/web").OK("The pull request is")
	w.scale(7)
	w.awaitStall("BranchEdited")
	w.kubectl("glassgate", "discard", "deployment/web", "--reason", "over").OK()
	w.awaitClosed("Discarded")
	if tip := w.git("ls-remote", "origin", "refs/heads/"+branch); !strings.HasPrefix(tip, theirs) {
		t.Errorf("the branch is at %q, not at the person's commit", tip)
	}
}

func TestWriteBackRespectsAClosedPullRequest(t *testing.T) {
	t.Parallel()
	w := newWriteBack(t, plainStore, nil)
	_, _, err := env.Gitea.API.EditPullRequest(env.Gitea.User, w.app.Repo.Name, w.propose().Index, gitea.EditPullRequestOption{State: new(gitea.StateClosed)})
	harness.Must(t, err)
	w.kubectl("glassgate", "close").OK() // Anything that makes the controller look.
	if debt := w.awaitStall("PullRequestClosed"); debt.Status.Phase != v1alpha1.DebtOpen || len(w.pullRequests()) != 1 {
		t.Errorf("the debt is %s, with %d pull requests", debt.Status.Phase, len(w.pullRequests()))
	}
	w.kubectl("glassgate", "write-back", "deployment/web").OK("/pulls/2")
}

func TestWriteBackStalls(t *testing.T) {
	t.Parallel()
	stalls := func(w *writeBack, reason, text string) {
		w.kubectl("glassgate", "open", "--reason", "INC-7").OK()
		w.scale(5)
		w.kubectl("glassgate", "write-back", "deployment/web").Exits(1, "Stalled ("+reason+")", text, "@@ spec.replicas\n- 2\n+ 5\n")
		if w.awaitStall(reason); len(w.pullRequests()) > 0 || strings.Contains(w.git("ls-remote", "origin"), "glassgate") {
			w.Error("something was pushed")
		}
	}
	t.Run("pinned", func(t *testing.T) {
		t.Parallel()
		w := newWriteBack(t, plainStore, nil)
		w.git("push", "origin", "HEAD:refs/tags/v1")
		env.Kubectl(t, "-n", harness.ArgoCDNamespace, "patch", "application", w.app.Name, "--type=merge", "-p", `{"spec":{"source":{"targetRevision":"v1"}}}`).OK()
		stalls(w, "PinnedRevision", "follows v1")
	})
	t.Run("shared", func(t *testing.T) {
		t.Parallel()
		w := newWriteBack(t, plainStore, nil)
		namespace := env.Namespace(t, "")
		other, err := env.ArgoCD.CreateApp(t.Context(), namespace, w.app.Repo, "app", namespace, nil)
		harness.Must(t, err)
		harness.Must(t, other.WaitSynced(t.Context(), w.git("rev-parse", "HEAD")))
		stalls(w, "SharedFile", "app/web.yaml also feeds the Application "+namespace)
	})
	t.Run("parameter", func(t *testing.T) {
		t.Parallel()
		stalls(newWriteBack(t, storeChart, func(repo string) map[string]any {
			parameters := []any{map[string]any{"name": "replicaCount", "value": "2"}}
			return map[string]any{"source": map[string]any{"repoURL": repo, "path": "app", "helm": map[string]any{"parameters": parameters}}}
		}), "SetInApplication", "set replicaCount to 5")
	})
}

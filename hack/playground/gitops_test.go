//go:build e2e

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/test/harness"
)

func TestGitOpsDemo(t *testing.T) {
	u := newUser(t)
	u.run("demo", "--gitops").OK("+  replicas: 5 # enough for an ordinary day", "WrittenBack", "BLOCK data-loss")
	u.leftNothing()
}

// followTutorial runs it in a folder that has what it needs of a clone.
func (u user) followTutorial(playground string) {
	u.t.Helper()
	clone := u.t.TempDir()
	hack, err := filepath.Abs("..")
	harness.Must(u.t, errors.Join(err, os.Symlink(playground, filepath.Join(clone, ".playground")), os.Symlink(hack, filepath.Join(clone, "hack"))))
	page, err := os.ReadFile("../../docs/tutorial.md")
	harness.Must(u.t, err)
	harness.PlaySessions(u.t, string(page), func(script string) harness.Result { return u.shell(playground, "cd "+text.Quote(clone)+"\n"+script) })
}

func TestGitOpsPlaygroundTellsTheTutorialAndDeploysAPush(t *testing.T) {
	u := newUser(t)
	dir := u.up("--gitops")
	u.followTutorial(dir)
	u.shell(dir, `
git clone --quiet "$GIT_URL" clone
kubectl create configmap pushed --dry-run=client -o yaml > clone/demo/pushed.yaml
git -C clone add --all
git -C clone -c user.name=oncall -c user.email=oncall@example.com commit --quiet -m Push
git -C clone push --quiet`).OK()
	harness.Eventually(t, func() error {
		if result := u.shell(dir, "kubectl -n demo get configmap pushed"); result.Code != 0 {
			return fmt.Errorf("not deployed: %s", result.Output())
		}
		return nil
	})
	u.shell(dir, "argocd app get demo").OK("PreSync")

	// The hook stays after its sync, in a namespace that is not managed. That is neither a fault nor drift.
	u.shell(dir, "kubectl glassgate doctor --kubeconfig admin.kubeconfig").OK("Every namespace that Argo CD deploys to is managed")
	if drift := u.shell(dir, `kubectl glassgate drift demo --argocd-url "$ARGOCD_URL"`).OK().Output(); strings.Contains(drift, "glassgate-hooks") {
		t.Errorf("the hook counts as drift:\n%s", drift)
	}
}

func TestGitOpsDemoWithFlux(t *testing.T) {
	u := newUser(t)
	u.run("demo", "--flux").OK("Applied revision: main@sha1:", "+  replicas: 5 # enough for an ordinary day", "WrittenBack")
	u.leftNothing()
}

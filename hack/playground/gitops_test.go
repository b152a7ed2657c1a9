//go:build e2e

package main

import (
	"fmt"
	"testing"

	"github.com/glassgate/glassgate/test/harness"
)

func TestGitOpsDemo(t *testing.T) {
	u := newUser(t)
	u.run("demo", "--gitops").OK("+  replicas: 5 # enough for an ordinary day", "WrittenBack", "BLOCK data-loss")
	u.leftNothing()
}

func TestGitOpsPlaygroundDeploysAPush(t *testing.T) {
	u := newUser(t)
	dir := u.up("--gitops")
	u.shell(dir, `
git clone --quiet "$GIT_URL" clone
kubectl create configmap pushed --dry-run=client -o yaml > clone/demo/pushed.yaml
git -C clone add --all
git -C clone -c user.name=oncall -c user.email=oncall@example.com commit --quiet -m Push
git -C clone push --quiet
argocd app get demo`).OK("PreSync")
	harness.Eventually(t, func() error {
		if result := u.shell(dir, "kubectl -n demo get configmap pushed"); result.Code != 0 {
			return fmt.Errorf("not deployed: %s", result.Output())
		}
		return nil
	})
}

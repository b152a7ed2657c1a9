//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/test/harness"
)

const blockedSyncPage = "blocked-sync.md"

// follow runs the first command under a heading of the page, as Argo CD's admin and on this Application.
func (g *gated) follow(heading string) harness.Result {
	g.t.Helper()
	reader := env.NewReader(g.t)
	command := reader.Blocks(blockedSyncPage, heading, "sh")[0]
	return reader.Shell(env.ArgoCD.Login() + strings.Replace(command, "shop", g.Name, 1))
}

func TestTheManualWaivesABlockWithoutWaitingForRetries(t *testing.T) {
	t.Parallel()
	g := newGated(t)
	g.create(map[string]string{"app/crd.yaml": g.gadgetCRD("size", "timeout")}, nil, map[string]any{"syncPolicy": map[string]any{
		"automated": map[string]any{},
		"retry":     map[string]any{"limit": 1, "backoff": map[string]any{"duration": "1h", "maxDuration": "1h"}},
	}})
	g.exited(g.ended(g.head, "Succeeded"), 0)
	g.addGadget()

	harmful := g.gadgetCRD("size")
	g.push(map[string]string{"app/crd.yaml": harmful})
	harness.Eventually(t, func() error {
		tree := g.follow("").OK().Stdout
		if !strings.Contains(tree, "data-loss") || !strings.Contains(g.operationMessage(), "Retrying") {
			return fmt.Errorf("no finding, or no retry yet:\n%s", tree)
		}
		return nil
	})

	const heading = "If the block is wrong"
	metadata := env.NewReader(t).Blocks(blockedSyncPage, heading, "yaml")[0]
	metadata = regexp.MustCompile(`expires: \d+`).ReplaceAllString(metadata, "expires: 2999")
	waived := regexp.MustCompile(`metadata: \{(.*)\}`).ReplaceAllString(harmful, metadata+"  $1")
	commit := g.push(map[string]string{"app/crd.yaml": waived})
	g.follow(heading).OK()
	g.exited(g.ended(commit, "Succeeded"), 0, "data-loss", "spec.timeout was never read")
}

func (g *gated) operationMessage() string {
	g.t.Helper()
	return env.Kubectl(g.t, "get", "-n", g.Reference.Namespace, "application", g.Name, "-o", "jsonpath={.status.operationState.message}").OK().Stdout
}

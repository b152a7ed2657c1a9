//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/test/harness"
)

func TestDriftOfAnApplication(t *testing.T) {
	t.Parallel()
	settings := func(name, data string) string {
		return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {%s}\n", name, data)
	}
	app := env.ArgoCD.Deploy(t, map[string]string{
		"app/settings.yaml": settings("settings", "theme: dark, size: small, free: a"),
		"app/old.yaml":      settings("old", ""),
		"app/secret.yaml":   "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: hunter2}\n",
	}, map[string]any{"ignoreDifferences": []any{map[string]any{"kind": "ConfigMap", "jsonPointers": []string{"/data/free"}}}})
	drift := func(args ...string) harness.Result {
		cmd, err := env.Command(t.Context(), "kubectl-glassgate", append([]string{"drift", app.Name, "--argocd-url", env.ArgoCD.URL}, args...)...)
		harness.Must(t, err)
		cmd.Env = append(cmd.Env, "ARGOCD_AUTH_TOKEN="+env.ArgoCD.GateToken)
		return harness.Run(t, cmd)
	}
	if output := drift().OK("Passed").Output(); strings.Contains(output, "WARN") {
		t.Fatalf("a synced Application has drift:\n%s", output)
	}

	env.Kubectl(t, "patch", "application", app.Name, "-n", harness.ArgoCDNamespace, "--type=merge", `-p={"spec":{"syncPolicy":null}}`).OK()
	_, err := app.Push(t.Context(), "Grow", map[string]string{"app/settings.yaml": settings("settings", "theme: dark, size: large, free: a")}, "app/old.yaml")
	harness.Must(t, err)
	drift("--sync-period=1ms").OK(`Git has "large", and live has "small"`, "from an earlier sync", "The object is live, and not in Git")
	harness.Eventually(t, func() error {
		if output := drift("--sync-period=1ms").Output(); !strings.Contains(output, "WARN out-of-sync") {
			return fmt.Errorf("not old yet:\n%s", output)
		}
		return nil
	})

	env.Kubectl(t, "patch", "cm/settings", "-n", app.Namespace, `-p={"data":{"theme":"light","free":"b"}}`).OK()
	env.Kubectl(t, "patch", "secret/login", "-n", app.Namespace, `-p={"stringData":{"password":"hunter3"}}`).OK()
	harness.Eventually(t, func() error {
		if result := drift(); result.Code != 2 {
			return fmt.Errorf("the Secret is not out of sync yet:\n%s", result.Output())
		}
		return nil
	})
	if output := drift().Exits(2, `live has "light"`, "kubectl-patch", "INFO ignored", "masks its values").Output(); strings.Contains(output, "hunter") {
		t.Fatalf("a Secret's value is shown:\n%s", output)
	}
}

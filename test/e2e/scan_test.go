//go:build e2e

package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/test/harness"
)

// gateAs runs the gate from a person's machine, with the token that may only get Applications.
func gateAs(t *testing.T, person *harness.Identity, args ...string) harness.Result {
	t.Helper()
	cmd, err := person.Command(t.Context(), "glassgate-compat", append(args, "--argocd-url", env.ArgoCD.URL)...)
	harness.Must(t, err)
	cmd.Env = append(cmd.Env, "ARGOCD_AUTH_TOKEN="+env.ArgoCD.GateToken)
	return harness.Run(t, cmd)
}

func scanAs(t *testing.T, person *harness.Identity, args ...string) harness.Result {
	t.Helper()
	return gateAs(t, person, append([]string{"scan"}, args...)...)
}

func TestScanChecksApplicationsThatHaveNoHook(t *testing.T) {
	t.Parallel()
	create := func(g *gated, files map[string]string, spec map[string]any) *gated {
		g.commit(files)
		_, err := env.ArgoCD.CreateApp(t.Context(), g.Name, g.Repo, "app", g.Namespace, spec)
		harness.Must(t, err)
		return g
	}
	settings := map[string]string{"app/settings.yaml": settingsMap("settings", "1")}
	good, broken := create(newGated(t), settings, byHand()), create(newGated(t), map[string]string{"app/broken.yaml": settingsMap("[", "1")}, byHand())
	away := create(newGated(t), settings, map[string]any{"syncPolicy": nil, "destination": map[string]any{"name": "unregistered", "namespace": "shop"}})
	bad := newGated(t)
	env.Apply(t, "", bad.gadgetCRD("size", "timeout"))
	env.Apply(t, bad.Namespace, "{apiVersion: "+bad.Name+".example.com/v1, kind: Gadget, metadata: {name: a}, spec: {timeout: 5s}}")
	create(bad, map[string]string{"app/crd.yaml": bad.gadgetCRD("size")}, byHand())

	scanAs(t, env.Identity, good.Name).OK("1 Application")
	scanAs(t, env.Identity, good.Name, bad.Name).Exits(1, "data-loss", bad.Name)
	scanAs(t, env.Identity, away.Name).Exits(2, "unregistered", "--destination")
	scanAs(t, env.Identity, good.Name, "--destination", "elsewhere").Exits(2, "no Application")
	scanAs(t, env.Identity, "absent").Exits(2, "absent")

	// One Application that cannot be rendered does not hide the others.
	var report compat.Report
	harness.Must(t, json.Unmarshal([]byte(scanAs(t, env.Identity, "-o", "json").Exits(2).Stdout), &report))
	var lost, unknown bool
	for _, finding := range report.Findings {
		lost = lost || finding.Rule == "data-loss" && strings.Contains(finding.Message, "Application "+bad.Name)
		unknown = unknown || finding.Rule == "not-provable" && finding.Object == "unregistered"
	}
	if !lost || !unknown || !strings.Contains(report.Error, broken.Name) {
		t.Errorf("the report is %+v", report)
	}
}

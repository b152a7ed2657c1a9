package writeback

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/internal/writeback/render"
)

func planIn(t *testing.T, c *Checkout, name string) *Result {
	before := parse("{apiVersion: apps/v1, kind: Deployment, metadata: {name: " + name + "}, spec: {replicas: 1}}")
	renderer := &render.Renderer{}
	defer func() { _ = renderer.Close() }()
	return must(Plan(t.Context(), renderer, Request{
		Workspace: c.Workspace, Sources: []render.Source{c.Source}, Others: c.Others(),
		Changes: []Change{changeBetween(before, withValues(before, "spec.replicas: 4"))},
	}))
}

func TestABaseIsNotWritten(t *testing.T) {
	root := unpack(t, "kustomize")
	must(0, os.Mkdir(filepath.Join(root, ".git"), 0o700))
	stall := planIn(t, must(OpenCheckout(filepath.Join(root, "base"), nil)), "web").Outcomes[0].Stall
	if stall == nil || stall.Reason != SharedFile || !strings.Contains(stall.Message, "app/kustomization.yaml, staging/kustomization.yaml") {
		t.Errorf("got %+v", stall)
	}
}

func TestSave(t *testing.T) {
	root := unpack(t, "kustomize") // It is no Git repository, and its base is still found.
	name := filepath.Join(root, "staging", "kustomization.yaml")
	must(0, os.Chmod(name, 0o640))
	c := must(OpenCheckout(filepath.Dir(name), nil))
	result := planIn(t, c, "web")

	must(0, os.WriteFile(name, []byte("resources: [../base] # mine\n"), 0o600))
	if err := c.Save(result); err == nil || !strings.Contains(err.Error(), "changed while") {
		t.Errorf("saving over a file that was saved meanwhile: %v", err)
	}
	must(0, c.Save(planIn(t, c, "web")))
	if got := string(must(os.ReadFile(name))); got != "resources: [../base] # mine\nreplicas:\n  - name: web\n    count: 4\n" {
		t.Errorf("got\n%s", got)
	}
	if mode := must(os.Stat(name)).Mode(); mode != 0o640 || len(must(os.ReadDir(filepath.Dir(name)))) != 1 {
		t.Errorf("the mode is %s, or a temporary file is left", mode)
	}
}

func TestTheTopOfASourceOutsideGit(t *testing.T) {
	for name, content := range map[string]string{
		"Chart.yaml":         "{apiVersion: v2, name: web, version: 1.0.0}\n",
		"kustomization.yaml": "resources: ['https://example.test/org/base//app?ref=v1']\n",
		"web.yaml":           "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}\n",
	} {
		folder := must(filepath.EvalSymlinks(t.TempDir()))
		must(0, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
		if top := must(OpenCheckout(folder, nil)).Workspace.Roots[""]; top != folder {
			t.Errorf("with %s the top is %s, want %s", name, top, folder)
		}
	}
}

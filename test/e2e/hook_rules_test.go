//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/glassgate/glassgate/test/harness"
)

func TestHookStopsAMassPrune(t *testing.T) {
	t.Parallel()
	const claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n"
	files := map[string]string{
		"app/claim.yaml": claim,
		"app/kept.yaml":  "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: kept, annotations: {argocd.argoproj.io/sync-options: Prune=false}}\n",
	}
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		files["app/maps/"+name+".yaml"] = settingsMap(name, "1")
	}
	g := newGated(t)
	g.create(files, nil, map[string]any{"syncPolicy": nil, "source": map[string]any{
		"repoURL": g.Repo.URL, "targetRevision": "main", "path": "app", "directory": map[string]any{"recurse": true},
	}})
	g.sync("Succeeded", nil)
	prune := func(commit string) map[string]any { return map[string]any{"prune": true, "revision": commit} }

	// Argo CD compares with the head, which prunes nothing, while the syncs are of earlier commits.
	most := g.commit(nil, "app/maps", "app/claim.yaml")
	empty := g.commit(nil, "app/kept.yaml")
	g.push(files)
	g.exited(g.sync("Failed", prune(most)), 1, "mass-prune", "6 of", "PersistentVolumeClaim/"+g.Namespace+"/data")
	g.exited(g.sync("Failed", prune(empty)), 1, "mass-prune", "renders no")
	g.get("configmap/a", ".metadata.name")
	g.exited(g.sync("Succeeded", map[string]any{"revision": most}), 0)

	few := g.push(nil, "app/maps/e.yaml", "app/kept.yaml")
	g.exited(g.sync("Succeeded", prune(few)), 0)

	waiver := map[string]any{"rule": "mass-prune", "object": "Application/" + g.Name, "reason": "moved to a vault", "expires": time.Now().AddDate(0, 0, 2).Format(time.DateOnly)}
	waived, err := env.AddHook(t.Context(), g.Name, "app", map[string]any{"config": map[string]any{"waivers": []any{waiver}}})
	harness.Must(t, err)
	g.exited(g.sync("Succeeded", prune(g.push(waived, "app/maps"))), 0, "mass-prune", "moved to a vault")
	env.Kubectl(t, "get", "-n", g.Namespace, "configmap/a").Exits(1, "NotFound")
	g.get("configmap/kept", ".metadata.name")
}

func TestHookRecordsASyncThroughADenyWindow(t *testing.T) {
	t.Parallel()
	g := newGated(t)
	env.Apply(t, harness.ArgoCDNamespace, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: %s}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  syncWindows: [{kind: deny, schedule: "* * * * *", duration: 24h, applications: ["*"], manualSync: true}]
`, g.Name))
	g.create(map[string]string{"app/settings.yaml": settingsMap("settings", "1")}, nil, map[string]any{"syncPolicy": nil, "project": g.Name})

	run := g.sync("Succeeded", nil)
	g.exited(run, 0, "sync-window-override", "admin")
	var line struct {
		Event, Application, Person, Verdict string
		Revisions                           []string
	}
	harness.Must(t, json.Unmarshal([]byte(regexp.MustCompile(`(?m)^\{.*\}$`).FindString(run.Log)), &line))
	if got, want := fmt.Sprint(line), fmt.Sprintf("{sync-window-override %s admin pass [%s]}", g.Name, g.head); got != want {
		t.Errorf("the audit line is %s, want %s", got, want)
	}
}

func TestHookWarnsOfAStorageChangeUnderSelfHealAndConfirmsIt(t *testing.T) {
	t.Parallel()
	g := newGated(t)
	g.create(map[string]string{"app/crd.yaml": g.gadgetCRD("size", "timeout")}, map[string]any{"postSync": true}, nil)
	g.exited(g.ended(g.head, "Succeeded"), 0, "1 CRD")
	g.addGadget()

	moved := g.push(map[string]string{"app/crd.yaml": g.gadgetVersions(gadgetVersion("v1", false, "size", "timeout"), gadgetVersion("v2", true, "size", "timeout"))})
	after := g.ended(moved, "Succeeded")
	runs := g.runs()
	g.exited(runs[len(runs)-2], 0, "self-heal-with-storage-change", "argocd app sync "+g.Name)
	if g.exited(after, 0, "1 CRD"); !strings.Contains(after.Pod, "postsync") || strings.Contains(after.Log, "not-provable") {
		t.Errorf("the last hook was %+v", after)
	}
}

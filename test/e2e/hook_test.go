//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/policies"
	"github.com/glassgate/glassgate/test/harness"
)

// gated is an Application with the shipped hook.
type gated struct {
	*harness.App
	t *testing.T
	// head is the latest commit.
	head string
}

// byHand is the spec of an Application that syncs only when it is told to.
func byHand() map[string]any { return map[string]any{"syncPolicy": nil} }

// newGated makes a namespace and a repository of one name, and no Application yet.
func newGated(t *testing.T) *gated {
	t.Helper()
	name := env.Namespace(t, "")
	repo, err := env.Gitea.NewRepo(t.Context(), name)
	harness.Must(t, err)
	ref := v1alpha1.ApplicationReference{Namespace: harness.ArgoCDNamespace, Name: name}
	g := &gated{t: t, App: env.ArgoCD.App(ref, repo, name)}
	t.Cleanup(func() { harness.Must(t, g.Delete(context.WithoutCancel(t.Context()))) })
	return g
}

// create commits the files and the hook to the folder app, and makes the Application.
func (g *gated) create(files map[string]string, values, spec map[string]any) *gated {
	g.t.Helper()
	all, err := env.AddHook(g.t.Context(), g.Name, "app", values)
	harness.Must(g.t, err)
	maps.Copy(all, files)
	g.commit(all)
	_, err = env.ArgoCD.CreateApp(g.t.Context(), g.Name, g.Repo, "app", g.Namespace, spec)
	harness.Must(g.t, err)
	return g
}

// commit does not tell Argo CD.
func (g *gated) commit(files map[string]string, deleted ...string) string {
	g.t.Helper()
	var err error
	g.head, err = g.Repo.Push(g.t.Context(), "Change", files, deleted...)
	harness.Must(g.t, err)
	return g.head
}

func (g *gated) push(files map[string]string, deleted ...string) string {
	g.t.Helper()
	g.commit(files, deleted...)
	_, err := env.ArgoCD.API.Refresh(g.t.Context(), g.Reference)
	harness.Must(g.t, err)
	return g.head
}

// ended waits until a sync that involves the commit has ended in the phase.
func (g *gated) ended(commit, phase string) harness.HookRun {
	g.t.Helper()
	application, err := g.Wait(g.t.Context(), func(a *argocd.Application) bool {
		state := a.Status.OperationState
		return a.Operation == nil && state != nil && state.FinishedAt != nil && state.Phase != "Running" &&
			(commit == "" || state.SyncResult != nil && slices.Contains(state.SyncResult.AllRevisions(), commit))
	})
	runs := g.runs()
	if err != nil || len(runs) == 0 || application.Status.OperationState.Phase != phase {
		g.t.Fatalf("want a sync that ran the hook and ended %s: %v\n%+v\nruns: %+v", phase, err, application.Status.OperationState, runs)
	}
	return runs[len(runs)-1]
}

// sync starts a sync as the admin, and waits until it has ended in the phase.
func (g *gated) sync(phase string, request map[string]any) harness.HookRun {
	g.t.Helper()
	before := len(g.runs())
	body := map[string]any{"appNamespace": g.Reference.Namespace}
	maps.Copy(body, request)
	harness.Eventually(g.t, func() error {
		return env.ArgoCD.Call(g.t.Context(), http.MethodPost, "applications/"+g.Name+"/sync", body, nil)
	})
	run := g.ended("", phase)
	if len(g.runs()) == before {
		g.t.Fatal("the sync ended without running the hook")
	}
	return run
}

// runs are those in the hooks' shared namespace and in the Application's own.
func (g *gated) runs() []harness.HookRun {
	name := g.Reference.String()
	return append(env.ArgoCD.HookRunsOf(strings.TrimPrefix(name, harness.ArgoCDNamespace+"/")), env.ArgoCD.HookRuns(g.Namespace)...)
}

func (g *gated) exited(run harness.HookRun, code int, texts ...string) {
	g.t.Helper()
	if run.ExitCode != code {
		g.t.Fatalf("the hook exited with %d, want %d\n%s%s", run.ExitCode, code, run.Log, run.Message)
	}
	for _, text := range texts {
		if !strings.Contains(run.Log, text) {
			g.t.Fatalf("the hook's log lacks %q\n%s", text, run.Log)
		}
	}
}

func (g *gated) get(object, path string) string {
	g.t.Helper()
	return env.Kubectl(g.t, "get", "-n", g.Namespace, object, "-o", "jsonpath={"+path+"}").OK().Stdout
}

// gadgetCRD is a CRD in a group of the Application's own, whose spec has the fields.
func (g *gated) gadgetCRD(fields ...string) string {
	return g.gadgetVersions(gadgetVersion("v1", true, fields...))
}

func (g *gated) gadgetVersions(versions ...string) string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.%[1]s.example.com}
spec:
  group: %[1]s.example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions: [%[2]s]
`, g.Name, strings.Join(versions, ", "))
}

func gadgetVersion(name string, storage bool, fields ...string) string {
	return fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s: {type: string}}}}}}}",
		name, storage, strings.Join(fields, ": {type: string}, "))
}

// addGadget creates an object that is not in Git, and waits until the hook may read it.
func (g *gated) addGadget() (object string) {
	g.t.Helper()
	object = "gadgets." + g.Name + ".example.com"
	harness.Eventually(g.t, func() error {
		return env.ApplyYAML(g.t.Context(), g.Namespace, "{apiVersion: "+g.Name+".example.com/v1, kind: Gadget, metadata: {name: a}, spec: {size: s, timeout: 5s}}")
	})
	harness.Eventually(g.t, func() error {
		if answer := env.Kubectl(g.t, "auth", "can-i", "list", object, "-A", "--as=system:serviceaccount:"+harness.HookNamespace+":glassgate-compat"); answer.Code != 0 {
			return fmt.Errorf("the hook may not list %s: %s", object, answer.Output())
		}
		return nil
	})
	return object + "/a"
}

// refusedSettings is blocked whatever the cluster holds.
const refusedSettings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, annotations: {glassgate.dev/emergency: left in}}\n"

func settingsMap(name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {value: %q}\n", name, value)
}

// showInput has a rule of an author's print what it is given, and returns the hook's values for that.
func showInput(t *testing.T) map[string]any {
	t.Helper()
	_, err := env.AddHook(t.Context(), "any", "app", nil)
	harness.Must(t, err)
	env.Apply(t, harness.HookNamespace, `
apiVersion: v1
kind: ConfigMap
metadata: {name: show-input}
data:
  show.rego: |
    package glassgate.rules.show
    warn contains "shown" if print("INPUT", json.marshal(object.filter(input, ["manifests", "sync", "pruned", "debts", "resources"])))
`)
	return map[string]any{"policyConfigMaps": []string{"show-input"}}
}

func (g *gated) shown(run harness.HookRun) policies.Input {
	g.t.Helper()
	var input policies.Input
	match := regexp.MustCompile(`INPUT (.*)`).FindStringSubmatch(run.Log)
	if match == nil {
		g.t.Fatalf("the rule printed no input\n%s", run.Log)
	}
	harness.Must(g.t, json.Unmarshal([]byte(match[1]), &input))
	return input
}

// sawValues checks that the rules were given just these ConfigMaps, each as NAME=VALUE.
func (g *gated) sawValues(run harness.HookRun, want ...string) {
	g.t.Helper()
	var got []string
	for _, manifest := range g.shown(run).Manifests {
		data, _ := manifest["data"].(map[string]any)
		got = append(got, fmt.Sprintf("%s=%v", manifest["metadata"].(map[string]any)["name"], data["value"]))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		g.t.Fatalf("the rules were given %v, want %v", got, want)
	}
}

func TestHookPassesAGoodCommitAndStopsDataLoss(t *testing.T) {
	t.Parallel()
	g := newGated(t)
	g.create(map[string]string{"app/crd.yaml": g.gadgetCRD("size", "timeout"), "app/settings.yaml": settingsMap("settings", "1")}, nil, map[string]any{
		"syncPolicy": map[string]any{
			"automated": map[string]any{"selfHeal": true, "prune": true},
			"retry":     map[string]any{"limit": 1, "backoff": map[string]any{"duration": "1s"}},
		},
	})
	g.exited(g.ended(g.head, "Succeeded"), 0)
	gadget := g.addGadget()

	good := g.push(map[string]string{"app/crd.yaml": g.gadgetCRD("size", "timeout", "colour"), "app/settings.yaml": settingsMap("settings", "2")})
	g.exited(g.ended(good, "Succeeded"), 0, good)
	crd := "crd/gadgets." + g.Name + ".example.com"
	state := func() string {
		return g.get(gadget, ".spec.timeout}{.metadata.resourceVersion") + g.get(crd, ".metadata.generation") + g.get("configmap/settings", ".data.value")
	}
	before, runs := state(), len(g.runs())
	if !strings.HasPrefix(before, "5s") || !strings.HasSuffix(before, "22") {
		t.Fatalf("the good commit was not applied: %s", before)
	}

	bad := g.push(map[string]string{"app/crd.yaml": g.gadgetCRD("size", "colour"), "app/settings.yaml": settingsMap("settings", "3")})
	g.exited(g.ended(bad, "Failed"), 1, "data-loss", "spec.timeout", g.Namespace+"/a", bad)
	if after := state(); after != before {
		t.Errorf("the blocked sync changed the cluster: %s became %s", before, after)
	}
	if got := len(g.runs()) - runs; got != 2 {
		t.Errorf("a sync and its retry ran the hook %d times", got)
	}
	// The web UI shows this tree.
	harness.Eventually(t, func() error {
		if tree := env.ArgoCD.CLI(t, "app", "get", g.Name, "--output", "tree=detailed").OK().Stdout; !strings.Contains(tree, "data-loss") {
			return fmt.Errorf("the tree does not show the findings:\n%s", tree)
		}
		return nil
	})
}

func TestHookChecksAFixThatIsPushedBetweenRetries(t *testing.T) {
	t.Parallel()
	g := newGated(t).create(map[string]string{"app/settings.yaml": refusedSettings}, showInput(t), map[string]any{
		"syncPolicy": map[string]any{
			"automated": map[string]any{},
			"retry":     map[string]any{"limit": 100, "refresh": true, "backoff": map[string]any{"duration": "3s", "factor": 1}},
		},
	})
	harness.Eventually(t, func() error {
		if len(g.runs()) == 0 {
			return fmt.Errorf("the hook of %s has not run", g.Name)
		}
		return nil
	})
	g.exited(g.runs()[0], 1, "emergency-annotation-in-git")

	fix := g.push(map[string]string{"app/settings.yaml": settingsMap("settings", "fixed")})
	run := g.ended(fix, "Succeeded")
	g.sawValues(run, "settings=fixed")
	if sync := g.shown(run).Sync; !sync.Automated || sync.StartedBy != "" || !slices.Equal(sync.Revisions, []string{fix}) {
		t.Errorf("the rules were told %+v", sync)
	}
}

func TestHookInAPodChecksTheChosenRevisionAndLocalManifests(t *testing.T) {
	t.Parallel()
	values := showInput(t)
	values["kind"] = "Pod"
	g := newGated(t).create(map[string]string{"app/settings.yaml": settingsMap("settings", "first")}, values, byHand())
	first := g.head
	bad := g.commit(map[string]string{"app/settings.yaml": refusedSettings})
	g.push(map[string]string{"app/settings.yaml": settingsMap("settings", "head")})

	g.exited(g.sync("Failed", map[string]any{"revision": bad}), 1)
	env.ArgoCD.CLI(t, "app", "get", g.Name).OK("emergency-annotation-in-git")

	run := g.sync("Succeeded", map[string]any{"revision": first, "syncOptions": map[string]any{"items": []string{"ServerSideApply=true"}}})
	g.sawValues(run, "settings=first")
	input := g.shown(run)
	if sync := input.Sync; sync.Automated || sync.StartedBy != "admin" || sync.Application != g.Name || !slices.Equal(sync.Revisions, []string{first}) {
		t.Errorf("the rules were told %+v", sync)
	}
	if resource := input.Resources[0]; !resource.Apply.ServerSide || resource.Namespace != g.Namespace {
		t.Errorf("the rules were told %+v", resource)
	}

	harness.Must(t, harness.WriteFiles(g.Repo.Dir, map[string]string{
		"app/settings.yaml": settingsMap("settings", "local"),
		"app/secret.yaml":   "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: hunter2}\n",
	}))
	env.ArgoCD.CLI(t, "app", "sync", g.Name, "--local", g.Repo.Dir+"/app", "--local-repo-root", g.Repo.Dir).OK()
	run = g.ended("", "Succeeded")
	g.sawValues(run, "login=<nil>", "settings=local")
	if sync := g.shown(run).Sync; !sync.Local || len(sync.Revisions) > 0 || strings.Contains(run.Log, "hunter2") {
		t.Errorf("the local sync gave:\n%s", run.Log)
	}
}

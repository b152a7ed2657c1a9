//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/test/harness"
)

// branch pushes files on top of main to another branch, and returns the commit.
func (g *gated) branch(name string, files map[string]string) string {
	g.t.Helper()
	git := func(args ...string) string {
		printed, err := g.Repo.Git(g.t.Context(), args...)
		harness.Must(g.t, err)
		return printed
	}
	git("checkout", "-B", name, "main")
	harness.Must(g.t, harness.WriteFiles(g.Repo.Dir, files))
	git("add", "--all")
	git("commit", "--message", "Propose")
	git("push", "--force", "origin", name)
	defer git("checkout", "main")
	return git("rev-parse", "HEAD")
}

func TestAVersionThatAnotherApplicationUsesStaysServed(t *testing.T) {
	t.Parallel()
	g, stranger := newGated(t), newGated(t)
	both := g.gadgetVersions(gadgetVersion("v1", false, "size", "timeout"), gadgetVersion("v2", true, "size", "timeout"))
	unserved := strings.Replace(both, "served: true", "served: false", 1)
	gadget := func(version string) string {
		return fmt.Sprintf("{apiVersion: %s.example.com/%s, kind: Gadget, metadata: {name: theirs}, spec: {size: s}}", g.Name, version)
	}
	g.create(map[string]string{"app/crd.yaml": both, "user/gadget.yaml": gadget("v1")}, nil, byHand())
	g.exited(g.sync("Succeeded", nil), 0)
	g.addGadget()
	user, err := env.ArgoCD.CreateApp(t.Context(), g.Name+"-user", g.Repo, "user", g.Namespace, nil)
	harness.Must(t, err)
	defer func() { harness.Must(t, user.Delete(t.Context())) }()
	harness.Must(t, user.WaitSynced(t.Context(), g.head))
	stranger.create(nil, nil, byHand())

	t.Log("Before the merge")
	scan := func(args ...string) harness.Result {
		return scanAs(t, env.Identity, append(args, g.Name, user.Name, stranger.Name)...)
	}
	commit := g.branch("unserve", map[string]string{"app/crd.yaml": unserved})
	scan("--revision", "unserve", "-o", "markdown").Exits(1, "### Blocked", "version-in-use", "the Application "+user.Name, "2 Applications at unserve")
	scan("--revision", commit, "-o", "sarif").Exits(1, `"uri": "app"`, "2 Applications at "+commit)
	g.branch("unserve", map[string]string{"app/crd.yaml": unserved, "user/gadget.yaml": gadget("v2")})
	if moved := scan("--revision", "unserve", "--repo", strings.TrimSuffix(g.Repo.URL, ".git")).OK("2 Applications at unserve"); strings.Contains(moved.Stdout, "may not see") {
		t.Errorf("the token sees all, but the gate says\n%s", moved.Stdout)
	}
	scan("--revision", "absent").Exits(2, "is it pushed?")
	// Argo CD passes over a broken file unless it looks like a manifest.
	g.branch("broken", map[string]string{"user/gadget.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {"})
	scan("--revision", "broken").Exits(2, user.Name+": rendering")

	t.Log("In the sync")
	g.push(map[string]string{"app/crd.yaml": unserved})
	g.exited(g.sync("Failed", nil), 1, "BLOCK version-in-use", "the Application "+user.Name)

	t.Log("With a token that sees one Application")
	env.Apply(t, harness.ArgoCDNamespace, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: %s}, spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}],
  roles: [{name: gate, policies: ["p, proj:%[1]s:gate, applications, get, %[1]s/*, allow"]}]}}`, g.Name))
	env.Kubectl(t, "-n", harness.ArgoCDNamespace, "patch", "application", g.Name, "--type=merge", "-p", `{"spec": {"project": "`+g.Name+`"}}`).OK()
	token := strings.TrimSpace(env.ArgoCD.CLI(t, "proj", "role", "create-token", g.Name, "gate", "--token-only").OK().Stdout)
	cmd, err := env.Command(t.Context(), "glassgate-compat", "scan", g.Name, "--argocd-url", env.ArgoCD.URL, "--destination", harness.InCluster)
	harness.Must(t, err)
	cmd.Env = append(cmd.Env, "ARGOCD_AUTH_TOKEN="+token)
	harness.Run(t, cmd).OK("may not see every Application", user.Name+": "+g.Namespace+"/theirs")
}

// The hydrator does not run here. The test does its work: it commits to the hydrated branch, and notes that in the status.
func TestHookOfAHydratedApplication(t *testing.T) {
	t.Parallel()
	g := newGated(t)
	files, err := env.AddHook(t.Context(), g.Name, "app", showInput(t))
	harness.Must(t, err)
	files["app/settings.yaml"] = settingsMap("settings", "hydrated")
	dry := g.commit(files)
	hydrated := g.branch("hydrated", map[string]string{"out/all.yaml": files["app/settings.yaml"] + "---\n" + files["app/glassgate-hook.yaml"]})
	g.commit(map[string]string{"app/settings.yaml": settingsMap("settings", "later")})
	hydrator := map[string]any{
		"drySource":  map[string]any{"repoURL": g.Repo.URL, "targetRevision": "main", "path": "app"},
		"syncSource": map[string]any{"targetBranch": "hydrated", "path": "out"},
	}
	_, err = env.ArgoCD.CreateApp(t.Context(), g.Name, g.Repo, "", g.Namespace, map[string]any{"source": nil, "syncPolicy": nil, "sourceHydrator": hydrator})
	harness.Must(t, err)
	status := map[string]any{"sourceHydrator": map[string]any{"lastSuccessfulOperation": map[string]any{"drySHA": dry, "hydratedSHA": hydrated, "sourceHydrator": hydrator}}}
	env.Kubectl(t, "patch", "-n", harness.ArgoCDNamespace, "application", g.Name, "--type=merge", "-p", asJSON(t, map[string]any{"status": status})).OK()
	g.sawValues(g.sync("Succeeded", nil), "settings=hydrated")

	snapshot, err := argocd.NewEngine(env.ArgoCD.API, []string{harness.InCluster}).Declared(t.Context(), g.Reference)
	harness.Must(t, err)
	declared := snapshot.Declaration(v1alpha1.ObjectReference{Kind: "ConfigMap", Namespace: g.Namespace, Name: "settings"}, v1alpha1.OperationUpdate)
	if got := asJSON(t, declared.Manifest["data"]); got != `{"value":"hydrated"}` || declared.Revision != hydrated {
		t.Errorf("a debt would be judged by %s at %s", got, declared.Revision)
	}
}

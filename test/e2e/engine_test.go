//go:build e2e

package e2e

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/test/harness"
)

// themed deploys a ConfigMap with no self-heal, and returns an engine with the controller's rights.
func themed(t *testing.T, theme string) (*harness.App, v1alpha1.ObjectReference, gitops.Engine) {
	t.Helper()
	app := env.ArgoCD.Deploy(t, themeFiles(theme), map[string]any{"syncPolicy": map[string]any{"automated": map[string]any{}}})
	client, err := argocd.New(argocd.Config{URL: env.ArgoCD.URL, Token: env.ArgoCD.ControllerToken})
	harness.Must(t, err)
	object := v1alpha1.ObjectReference{Version: "v1", Kind: "ConfigMap", Namespace: app.Namespace, Name: "theme"}
	return app, object, argocd.NewEngine(client, []string{harness.InCluster})
}

func themeFiles(theme string) map[string]string {
	return map[string]string{"app/theme.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: theme}\ndata: {theme: " + theme + "}\n"}
}

func TestTheEngineTellsWhatHadBeenAppliedAtATime(t *testing.T) {
	t.Parallel()
	never := time.Now().Add(-time.Minute)
	app, object, engine := themed(t, "dark")
	between := time.Now()
	// Argo CD keeps times to the second.
	harness.Eventually(t, func() error {
		if time.Now().Unix() == between.Unix() {
			return fmt.Errorf("it is still %s", between)
		}
		return nil
	})
	commit, err := app.Push(t.Context(), "Lighten", themeFiles("light"))
	harness.Must(t, err)
	harness.Must(t, app.WaitSynced(t.Context(), commit))

	for at, want := range map[time.Time]string{never: "", between: "dark", time.Now(): "light"} {
		applied, err := engine.Applied(t.Context(), app.Reference, object, at)
		harness.Must(t, err)
		if got, _, _ := unstructured.NestedString(applied.Manifest, "data", "theme"); got != want || applied.Known != (want != "") {
			t.Errorf("at %s: got %+v, want the theme %q", at, applied, want)
		}
	}
}

func TestTheEngineSyncsAnObjectOfWhichAFieldWasReleased(t *testing.T) {
	t.Parallel()
	app, object, engine := themed(t, "dark")
	env.Kubectl(t, "patch", "cm/theme", "-n", app.Namespace, `-p={"data":{"theme":"light"}}`).OK()
	_, err := app.Wait(t.Context(), func(application *argocd.Application) bool { return application.Status.Sync.Status == "OutOfSync" })
	harness.Must(t, err)

	progress, err := engine.Unblock(t.Context(), app.Reference, &gitops.Release{Object: object, Held: true, Partial: true})
	if err != nil || progress.State != gitops.SyncStarted {
		t.Fatalf("got %+v, %v", progress, err)
	}
	harness.Eventually(t, func() error {
		if theme := env.Kubectl(t, "get", "cm/theme", "-n", app.Namespace, "-o=jsonpath={.data.theme}").OK().Stdout; theme != "dark" {
			return fmt.Errorf("the theme is %s", theme)
		}
		return nil
	})
}

//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/test/harness"
)

const guardedGroup = "guarded.example.com"

// guardedRelease is a CRD whose spec has one field, and an object that sets it.
func guardedRelease(field string) map[string]string {
	return map[string]string{
		"app/crd.yaml": fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gears.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Gear, plural: gears}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%[2]s: {type: string}}}}}}}]
`, guardedGroup, field),
		"app/gear.yaml": fmt.Sprintf("apiVersion: %s/v1\nkind: Gear\nmetadata: {name: in-git}\nspec: {%s: red}\n", guardedGroup, field),
	}
}

// The guard sees every CRD of its cluster, so this test has an environment of its own.
func TestTheGuardStopsARollbackThatWouldLoseData(t *testing.T) {
	t.Parallel()
	env := harness.New(t, harness.Options{Glassgate: true, GitOps: true, Values: map[string]any{
		"webhook": map[string]any{"replicas": 1},
		"guard": map[string]any{
			"enabled": true, "replicas": 1, "timeoutSeconds": 30,
			"apiGroups": []string{guardedGroup}, "receiptWriters": []string{harness.HookNamespace + "/glassgate-compat"},
		},
	}})
	ctx, name := t.Context(), env.Namespace(t, "")
	repo, err := env.Gitea.NewRepo(ctx, name)
	harness.Must(t, err)
	files, err := env.AddHook(ctx, name, "app", nil)
	harness.Must(t, err)
	maps.Copy(files, guardedRelease("color"))
	_, err = repo.Push(ctx, "First", files)
	harness.Must(t, err)
	app, err := env.ArgoCD.CreateApp(ctx, name, repo, "app", name, map[string]any{"syncPolicy": nil})
	harness.Must(t, err)
	operate := func(operation string, request map[string]any, phase string) string {
		t.Helper()
		harness.Eventually(t, func() error {
			return env.ArgoCD.Call(ctx, http.MethodPost, "applications/"+name+"/"+operation, request, nil)
		})
		application, err := app.Wait(ctx, func(a *argocd.Application) bool {
			return a.Operation == nil && a.Status.OperationState != nil && a.Status.OperationState.FinishedAt != nil
		})
		harness.Must(t, err)
		state := application.Status.OperationState
		if state.Phase != phase {
			t.Fatalf("the %s ended %s, want %s: %s\n%+v", operation, state.Phase, phase, state.Message, env.ArgoCD.HookRunsOf(name))
		}
		return state.Message
	}
	operate("sync", map[string]any{}, "Succeeded")
	harness.Eventually(t, func() error {
		if env.Kubectl(t, "get", "gears", "-A", "--as=system:serviceaccount:"+harness.HookNamespace+":glassgate-compat").Code != 0 {
			return errors.New("the hook may not read gears yet")
		}
		return nil
	})

	t.Log("Alone, the CRD that renames the field is denied. With the sync that mends the object, it has a receipt.")
	env.RunWithInput(t, guardedRelease("colour")["app/crd.yaml"], "kubectl", "apply", "-f", "-").Exits(1, "data-loss", "spec.color")
	_, err = app.Push(ctx, "Rename", guardedRelease("colour"))
	harness.Must(t, err)
	operate("sync", map[string]any{}, "Succeeded")
	env.Apply(t, name, "apiVersion: "+guardedGroup+"/v1\nkind: Gear\nmetadata: {name: a-users}\nspec: {colour: blue}\n")

	t.Log("A rollback runs no hook, and the guard stops it.")
	hooks := len(env.ArgoCD.HookRunsOf(name))
	if message := operate("rollback", map[string]any{"id": 0}, "Failed"); !strings.Contains(message, "data-loss") || !strings.Contains(message, "a-users") {
		t.Fatalf("the rollback failed for another reason: %s", message)
	}
	if len(env.ArgoCD.HookRunsOf(name)) != hooks {
		t.Error("the rollback ran the hook")
	}
	env.Kubectl(t, "get", "gear", "a-users", "-n", name, "-o=jsonpath={.spec.colour}").OK("blue")

	t.Log("A person's emergency lets it through, on the record.")
	env.User(t, "oncall", "cluster-admin").Kubectl(t, "annotate", "crd/gears."+guardedGroup, "glassgate.dev/emergency=INC-9 roll back").OK()
	operate("rollback", map[string]any{"id": 0}, "Succeeded")
	env.Kubectl(t, "get", "emergencychanges", "-o=yaml").OK("INC-9 roll back", "name: oncall", "overrode the CRD guard", "argocd-application-controller")
}

//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/test/harness"
)

func TestFluxInScanAndDrift(t *testing.T) {
	t.Parallel()
	const secretive = "{apiVersion: v1, kind: ConfigMap, metadata: {name: sized}, data: {size: 'is ${SIZE}'}}\n"
	f := newFlux(t, release("").with(layout{"app/sized.yaml": secretive}), "postBuild: {substituteFrom: [{kind: Secret, name: hidden}]}")
	store := "helmrelease/" + f.name + "/store"
	env.Run(t, "glassgate-compat", "scan", f.root.String(), store).OK("2 Applications of Flux's", "configmap/sized", "a Secret may set")
	env.Kubectl(t, "glassgate", "drift", f.root.String()).Exits(2, "a Secret may set")
	env.Kubectl(t, "glassgate", "drift", store).OK()
	f.open()
	f.scale(5)
	if drift := env.Kubectl(t, "glassgate", "drift", store).Output(); !strings.Contains(drift, "spec.replicas") {
		t.Errorf("got %s", drift)
	}

	env.Kubectl(t, "-n", f.name, "patch", "kustomization/root", "--type=merge", "-p", `{"spec": {"suspend": true}}`).OK()
	f.commit(layout{"app/old.yaml": "{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: old}}"})
	harness.Eventually(t, func() error {
		if result := env.Run(t, "glassgate-compat", "scan", f.root.String()); result.Code != 1 || !strings.Contains(result.Output(), "api-not-served") {
			return fmt.Errorf("got %s", result.Output())
		}
		return nil
	})
}

// The guard and the settings are for a whole cluster, so this test has an environment of its own.
func TestFluxIsGated(t *testing.T) {
	t.Parallel()
	env := harness.New(t, harness.Options{Glassgate: true, Flux: true, Values: map[string]any{
		"webhook": map[string]any{"replicas": 1}, "debts": map[string]any{"deadline": "2s"},
		"flux":  map[string]any{"overdueStops": true, "reconcile": true},
		"guard": map[string]any{"enabled": true, "replicas": 1, "timeoutSeconds": 30, "apiGroups": []string{guardedGroup}},
	}})
	ctx, name := t.Context(), env.Namespace(t, "enforce")
	ref := v1alpha1.ApplicationReference{Kind: gitops.KindKustomization, Namespace: harness.FluxNamespace, Name: name}
	repo, err := env.Gitea.NewRepo(ctx, name)
	harness.Must(t, err)
	push := func(files layout) string {
		commit, err := repo.Push(ctx, "Change", files)
		harness.Must(t, err)
		return commit
	}
	awaitFailure := func(text string) {
		t.Helper()
		_, err := env.Flux.Wait(ctx, ref, func(o gitops.FluxOwner) bool { return strings.Contains(fmt.Sprint(o.Condition("Ready")), text) })
		harness.Must(t, err)
	}
	earlier := strings.ReplaceAll(strings.ReplaceAll(guardedRelease("color")["app/crd.yaml"], "gears", "axles"), "Gear", "Axle")
	first := push(layout(guardedRelease("color")).with(plainStore))
	harness.Must(t, env.Flux.Sync(ctx, ref, repo, "app", 3*time.Second, "force: true, targetNamespace: "+name))
	harness.Must(t, env.Flux.WaitApplied(ctx, ref, first))
	if doctor := env.Kubectl(t, "glassgate", "doctor").Output(); !strings.Contains(doctor, "Flux's 1 Applications are held") || !strings.Contains(doctor, "A deletion is not held") {
		t.Errorf("got\n%s", doctor)
	}

	// Nothing of a harmful commit is applied, not even a CRD that comes first, and force deletes nothing.
	push(layout{"app/crd.yaml": guardedRelease("colour")["app/crd.yaml"], "app/axles.yaml": earlier})
	awaitFailure("data-loss")
	env.Kubectl(t, "get", "crd", "axles."+guardedGroup).Exits(1, "not found")
	env.Kubectl(t, "-n", name, "get", "gears/in-git", "-o=jsonpath={.spec.color}").OK("red")
	harness.Must(t, env.Flux.WaitApplied(ctx, ref, push(guardedRelease("color"))))

	// An overdue debt stops other changes, and not the commit that pays it.
	oncall := env.User(t, "oncall", "edit")
	oncall.Kubectl(t, "glassgate", "open", "-n", name, "--reason", "INC-7").OK()
	oncall.Kubectl(t, "-n", name, "scale", "deployment/web", "--replicas=5").OK()
	harness.Eventually(t, func() error {
		var debts v1alpha1.DebtList
		if err := env.Client.List(ctx, &debts); err != nil || len(debts.Items) == 1 && meta.IsStatusConditionTrue(debts.Items[0].Status.Conditions, v1alpha1.ConditionOverdue) {
			return err
		}
		return fmt.Errorf("the debts are %+v", debts.Items)
	})
	harness.Eventually(t, func() error {
		// The webhook looks for overdue debts every few seconds.
		commit := push(layout{"app/gear.yaml": strings.Replace(guardedRelease("color")["app/gear.yaml"], "red", fmt.Sprint("shade", time.Now().UnixNano()), 1)})
		o, err := env.Flux.Wait(ctx, ref, func(o gitops.FluxOwner) bool {
			return strings.HasSuffix(o.Text("status", "lastAttemptedRevision"), commit) && o.Condition("Ready")["status"] != "Unknown"
		})
		if err == nil && !strings.Contains(fmt.Sprint(o.Condition("Ready")), "has an overdue debt") {
			err = fmt.Errorf("got %v", o.Condition("Ready"))
		}
		return err
	})
	harness.Must(t, env.Flux.WaitApplied(ctx, ref, push(layout{"app/web.yaml": strings.Replace(storeDeployment, "replicas: 2", "replicas: 5", 1)})))
}

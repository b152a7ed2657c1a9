package migrate_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/test/harness"
)

func TestAVersionCanBeDroppedAfterwards(t *testing.T) {
	t.Parallel()
	w := newWidgets(t, env, "")
	w.start(sized)
	w.fill(300) // More than a page.
	harness.Must(t, w.patch("person", "v1alpha1", "w0", `{"spec":{"colour":"red"}}`))
	harness.Must(t, env.Client.Status().Patch(t.Context(), w.object("v1alpha1", "w0"),
		client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"Ready"}}`)), client.FieldOwner("operator")))
	w.upgrade(sized, sized)
	harness.Must(t, w.patch("person", "v1", "w0", `{"metadata":{"labels":{"team":"a"}}}`))
	before, etcd := w.get("v1", "w0"), w.inEtcd()

	w.migrate().OK("there are 300", "git at v1alpha1", "operator at v1alpha1", "from [v1alpha1 v1] to [v1]", "Nothing was changed", "--yes")
	same(t, "etcd after the plan", etcd, w.inEtcd())
	w.wantStoredVersions("v1alpha1", "v1")

	w.migrate("--yes", "--rate=500").OK("300 rewritten")
	same(t, "etcd", map[string]int{"v1": 300}, w.inEtcd())
	w.wantStoredVersions("v1")
	after := w.get("v1", "w0")
	same(t, "content", []any{before.Object["spec"], before.Object["status"], before.GetGeneration()}, []any{after.Object["spec"], after.Object["status"], after.GetGeneration()})
	same(t, "owners", map[string]string{
		"git v1": "{spec:{size}}", "operator v1": "{status:{.,phase}}", "person v1": "{metadata:{labels:{.,team}},spec:{colour}}",
	}, owners(after))

	w.migrate("--yes", "--rate=500").OK("Leave managedFields")
	same(t, "resourceVersion after a second run", after.GetResourceVersion(), w.get("v1", "w0").GetResourceVersion())

	w.define(version{name: "v1", spec: sized, storage: true})
	w.apply("git", "v1", "w0", map[string]any{"size": 7})
	if err := w.tryApply("git", "v1", "w0", map[string]any{"colour": "blue"}); !apierrors.IsConflict(err) {
		t.Fatalf("taking the person's field: %v, want a conflict", err)
	}
}

func TestItRefusesToLoseData(t *testing.T) {
	t.Parallel()
	for name, hidden := range map[string]bool{"at a served version": false, "at a version that is not served": true} {
		t.Run(name, func(t *testing.T) {
			w := newWidgets(t, env, "")
			w.start(sized)
			w.fill(2)
			w.apply("git", "v1alpha1", "red", map[string]any{"colour": "red"})
			w.define(version{name: "v1alpha1", spec: sized, hidden: hidden}, version{name: "v1", spec: `size: {type: integer}`, storage: true})

			w.migrate("--yes").Exits(1, "would lose data", "spec.colour (v1alpha1", w.namespace+"/red")
			same(t, "etcd", map[string]int{"v1alpha1": 3}, w.inEtcd())
			w.wantStoredVersions("v1alpha1", "v1")
		})
	}
}

// A write to status would make the API server clear managedFields here.
func TestOwnersOutliveADefaultThatTheirVersionLacks(t *testing.T) {
	t.Parallel()
	w := newWidgets(t, env, "")
	w.start(sized)
	w.fill(1)
	w.define(version{name: "v1alpha1", spec: sized, hidden: true}, version{name: "v1", spec: sized + `, mode: {type: string, default: fast}`, storage: true})

	w.migrate("--yes").OK("1 rewritten")
	same(t, "owners", map[string]string{"git v1": "{spec:{size}}"}, owners(w.get("v1", "w0")))
}

func TestItRepairsManagersOfAVersionThatIsGone(t *testing.T) {
	t.Parallel()
	w := newWidgets(t, env, "")
	w.start(sized)
	w.fill(1)
	w.upgrade(sized, sized)
	harness.Eventually(t, func() error {
		if err := w.patch("migrator", "v1", "w0", `{}`); err != nil || w.inEtcd()["v1"] == 1 {
			return err
		}
		return errors.New("not stored at v1 yet")
	})
	env.Kubectl(t, "patch", "crd", w.name, "--subresource=status", "--type=merge", `-p={"status":{"storedVersions":["v1"]}}`).OK()
	w.define(version{name: "v1", spec: sized, storage: true})
	harness.Eventually(t, func() error {
		if err := w.tryApply("other", "v1", "w0", map[string]any{"size": 0}); err == nil || !strings.Contains(err.Error(), "invalid group/version") {
			return fmt.Errorf("server-side apply is not broken yet: %w", err)
		}
		return nil
	})

	w.migrate("--yes").OK("git at v1alpha1")
	w.apply("git", "v1", "w0", map[string]any{"size": 0, "colour": "red"})
}

func TestItCanBeKilledAndKeepsToItsRate(t *testing.T) {
	t.Parallel()
	w := newWidgets(t, env, "")
	w.start(sized)
	w.fill(40)
	w.upgrade(sized, sized)

	cmd, err := env.Command(t.Context(), "kubectl-glassgate", "migrate", w.name, "--yes", "--rate=1")
	harness.Must(t, err)
	started := time.Now()
	process, err := env.StartProcess("migrate", cmd)
	harness.Must(t, err)
	harness.Eventually(t, func() error {
		if w.inEtcd()["v1"] < 3 || !strings.Contains(process.Log(), "of 40 objects") {
			return fmt.Errorf("no progress yet:\n%s", process.Log())
		}
		return nil
	})
	process.Kill()
	if done, took := w.inEtcd()["v1"], time.Since(started); float64(done) > took.Seconds()+1 {
		t.Fatalf("%d objects were written in %s, at a rate of 1", done, took)
	}
	w.wantStoredVersions("v1alpha1", "v1")

	w.migrate("--yes").OK("40 rewritten")
	same(t, "etcd", map[string]int{"v1": 40}, w.inEtcd())
	w.wantStoredVersions("v1")
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	t.Parallel()
	w := newWidgets(t, env, "")
	w.start(sized)
	w.fill(30)
	w.upgrade(sized, sized)

	stop, last := make(chan struct{}), make(chan map[string]string)
	go func() {
		written := map[string]string{}
		defer func() { last <- written }()
		for i := 0; ; i++ {
			select {
			case <-stop:
				return
			case <-time.After(10 * time.Millisecond):
			}
			name, colour := fmt.Sprint("w", i%5), fmt.Sprint("shade-", i)
			if err := w.patch("painter", "v1alpha1", name, `{"spec":{"colour":"`+colour+`"}}`); err != nil {
				t.Error(err)
			}
			written[name] = colour
		}
	}()
	result := w.migrate("--yes", "--rate=20")
	close(stop)
	written := <-last

	result.OK("30 rewritten", "still write at other versions", "painter at v1alpha1")
	same(t, "etcd", map[string]int{"v1": 30}, w.inEtcd())
	for name, colour := range written {
		object := w.get("v1", name)
		same(t, name, colour, object.Object["spec"].(map[string]any)["colour"])
		same(t, name, "{spec:{size}}", owners(object)["git v1"])
	}
}

func TestAChangeToTheCRDStopsTheTrim(t *testing.T) {
	t.Parallel()
	w := newWidgets(t, env, "")
	w.start(sized)
	w.fill(12)
	w.upgrade(sized, sized)
	cmd, err := env.Command(t.Context(), "kubectl-glassgate", "migrate", w.name, "--yes", "--rate=2")
	harness.Must(t, err)
	process, err := env.StartProcess("migrate-flipped", cmd)
	harness.Must(t, err)
	harness.Eventually(t, func() error {
		if !strings.Contains(process.Log(), "Plan for") {
			return errors.New("no plan yet")
		}
		return nil
	})
	w.define(version{name: "v1alpha1", spec: sized, storage: true}, version{name: "v1", spec: sized})
	w.upgrade(sized, sized)

	if code := process.ExitCode(); code != 1 || !strings.Contains(process.Log(), "the CRD changed") {
		t.Fatalf("exit code %d:\n%s", code, process.Log())
	}
	w.wantStoredVersions("v1alpha1", "v1")
}

func TestAnObjectThatCannotBeWrittenStopsTheTrim(t *testing.T) {
	t.Parallel()
	w := newWidgets(t, env, "")
	w.start(sized)
	w.fill(3)
	w.upgrade(sized, sized)
	env.Apply(t, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [%[1]s], apiVersions: ["*"], resources: [widgets], operations: [UPDATE]}]}
  validations: [{expression: "object.metadata.name != 'w1'", message: frozen}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, w.group))
	harness.Eventually(t, func() error {
		if env.Client.Patch(t.Context(), w.object("v1", "w1"), client.RawPatch(types.MergePatchType, []byte(`{}`)), client.DryRunAll) == nil {
			return errors.New("the policy is not in force yet")
		}
		return nil
	})

	w.migrate("--yes").Exits(1, "Not rewritten: "+w.namespace+"/w1", "frozen", "left as it is")
	same(t, "etcd", map[string]int{"v1": 2, "v1alpha1": 1}, w.inEtcd())
	w.wantStoredVersions("v1alpha1", "v1")
}

func TestBadInputAndMissingRights(t *testing.T) {
	t.Parallel()
	w := newWidgets(t, env, "")
	w.start(sized)
	w.fill(1)
	w.upgrade(sized, sized)
	env.Kubectl(t, "glassgate", "migrate").Exits(2, "name one CRD")
	env.Kubectl(t, "glassgate", "migrate", "widgets").Exits(2, `no CRD "widgets"`)
	w.migrate("--rate=0").Exits(2, "--rate")
	w.migrate("-n", w.namespace).Exits(2, "every namespace")

	env.Apply(t, "", fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %[1]s}
rules:
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}
  - {apiGroups: [%[1]s], resources: [widgets], verbs: [get, list, patch]}`, w.group))
	owner := env.User(t, "owner", w.group)
	owner.Kubectl(t, "glassgate", "migrate", "crd/"+w.name).OK("there are 1")
	owner.Kubectl(t, "glassgate", "migrate", w.name, "--yes").Exits(2, "customresourcedefinitions/status")
	same(t, "etcd", map[string]int{"v1alpha1": 1}, w.inEtcd())
}

func TestAnObjectThatOutlivedItsNamespaceKeepsItsVersionStored(t *testing.T) {
	t.Parallel()
	w := newWidgets(t, env, "")
	w.start(sized)
	w.fill(1)
	env.Kubectl(t, "delete", "namespace", w.namespace, "--wait=false").OK()
	finalized := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": %q}}`, w.namespace)
	env.RunWithInput(t, finalized, "kubectl", "replace", "--raw", "/api/v1/namespaces/"+w.namespace+"/finalize", "-f", "-").OK()
	harness.Eventually(t, func() error {
		if err := w.patch("person", "v1alpha1", "w0", `{}`); !apierrors.IsNotFound(err) {
			return fmt.Errorf("a write gives %w", err)
		}
		return nil
	})
	w.upgrade(sized, sized)
	w.migrate("--yes").Exits(1, "w0: it exists, but cannot be written", "create that again")
	w.wantStoredVersions("v1alpha1", "v1")
}

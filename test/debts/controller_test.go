package debts

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

func TestNoDebtForAWriteThatWasNeverStored(t *testing.T) {
	t.Parallel()
	i := opened(t)
	env.Apply(t, i.namespace, noServices)
	i.kubectl("create", "service", "clusterip", "extra", "--tcp=80").Exits(1, "quota")
	i.kubectl("create", "configmap", "settings").Exits(1, "already exists")
	for _, ref := range []v1alpha1.ObjectReference{i.ref("", "Service", "extra"), i.settings()} {
		expectRecords(t, ref, "NotStored/NeverStored")
		expectDebt(t, ref, "")
	}
}

func TestScalingThereAndBackAndThereIsOneDebt(t *testing.T) {
	t.Parallel()
	i := opened(t)
	i.kubectl("scale", "deploy/checkout", "--replicas=5").OK()
	i.kubectl("scale", "deploy/checkout", "--replicas=2").OK()
	expectDebt(t, i.checkout(), "Reverted")
	i.kubectl("scale", "deploy/checkout", "--replicas=5").OK()
	expectRecords(t, i.checkout(), "Stored/Reverted", "Stored/Reverted", "Stored")
	expectDebt(t, i.checkout(), "Update; spec.replicas: 2 -> 5")
}

func TestAForcedReplaceOwesOnlyWhatDiffers(t *testing.T) {
	t.Parallel()
	i := opened(t)
	manifest, _, _ := strings.Cut(strings.Replace(shop, "shop:1", "shop:2", 1), "---")
	i.oncall.RunWithInput(t, manifest, "kubectl", "replace", "--force", "-n", i.namespace, "-f", "-").OK()
	expectDebt(t, i.checkout(), `Update; spec.template.spec.containers[name=app].image: "shop:1" -> "shop:2"`)
	i.plugin("revert", "deploy/checkout").OK("settled")
}

func TestWhatIsRecordedAndOwesNothing(t *testing.T) {
	t.Parallel()
	i := opened(t)
	env.Kubectl(t, "autoscale", "deploy/checkout", "-n", i.namespace, "--min=1", "--max=9").OK()
	i.kubectl("scale", "deploy/checkout", "--replicas=7").OK()
	i.kubectl("create", "job", "repair", "--image=repair").OK()
	for _, ref := range []v1alpha1.ObjectReference{i.checkout(), i.ref("batch", "Job", "repair")} {
		expectRecords(t, ref, "Stored/NotOwed")
		expectDebt(t, ref, "")
	}
}

func TestADeletedDebtIsRebuilt(t *testing.T) {
	t.Parallel()
	i := opened(t)
	i.setMode("safe")
	const want = `Update; data.mode: "normal" -> "safe"`
	before := expectDebt(t, i.settings(), want)
	harness.Must(t, env.Client.Delete(t.Context(), before))
	if after := expectDebt(t, i.settings(), want); after.UID == before.UID || !after.Status.Deadline.Equal(before.Status.Deadline) {
		t.Errorf("the debt was %+v, and is %+v", before, after)
	}
}

func TestALostFixIsLoud(t *testing.T) {
	t.Parallel()
	i := opened(t)
	i.setMode("safe")
	expectDebt(t, i.settings(), `Update; data.mode: "normal" -> "safe"`)
	env.Apply(t, i.namespace, shop)
	expectDebt(t, i.settings(), `Update; data.mode: "normal" -> "safe"; Lost`)
	i.expectEvent("Debt", "FixLost")
	i.expectEvent("ConfigMap", "FixLost")
	i.plugin("status").OK("LOST configmap/settings")
	i.plugin("revert", "cm/settings").OK("settled")
}

func TestALargeObject(t *testing.T) {
	t.Parallel()
	i := opened(t)
	for _, letter := range []string{"a", "b"} {
		object := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: i.namespace, Name: "settings"},
			Data:       map[string]string{"mode": strings.Repeat(letter, 1<<20-10)},
		}
		harness.Must(t, i.oncall.Client.Update(t.Context(), object))
		expectDebt(t, i.settings(), `Update; data.mode: "normal" -> (too large to keep)`)
	}
	harness.Eventually(t, func() error { return allConfirmed(t, i.namespace) })
	i.plugin("revert", "cm/settings").OK("settled")
}

func TestAKindThatTheControllerCannotReadIsStillOwed(t *testing.T) {
	t.Parallel()
	i := newIncident(t)
	harness.Must(t, env.Grant(t.Context(), i.oncall, "admin", i.namespace))
	i.plugin("open", "--reason", "INC-1").OK()
	i.kubectl("create", "role", "reader", "--verb=get", "--resource=pods").OK()
	debt := expectDebt(t, i.ref("rbac.authorization.k8s.io", "Role", "reader"), "Create")
	if lost := meta.FindStatusCondition(debt.Status.Conditions, v1alpha1.ConditionLost); lost.Status != metav1.ConditionUnknown || !strings.Contains(lost.Message, "aggregate-to-controller") {
		t.Errorf("the condition is %+v", lost)
	}
	i.plugin("revert", "role/reader").OK("settled")
}

func TestDebtsWithNoNamespaceOfTheirOwn(t *testing.T) {
	t.Parallel()
	admin := env.User(t, "admin", "cluster-admin")
	env.Apply(t, "", "{apiVersion: v1, kind: Node, metadata: {name: node-1, labels: {glassgate.dev/mode: enforce}}}")
	admin.Run(t, "kubectl-glassgate", "open", "node/node-1", "--reason", "INC-1").OK()
	admin.Kubectl(t, "label", "node/node-1", "zone=b").OK()
	node := v1alpha1.ObjectReference{Kind: "Node", Name: "node-1"}
	if debt := expectDebt(t, node, `Update; metadata.labels.zone: (none) -> "b"`); debt.Namespace != harness.SystemNamespace {
		t.Errorf("the Node's debt is in %s", debt.Namespace)
	}
	admin.Run(t, "kubectl-glassgate", "revert", "node/node-1").OK("settled")

	i := opened(t)
	i.setMode("safe")
	expectDebt(t, i.settings(), `Update; data.mode: "normal" -> "safe"`)
	harness.Must(t, env.Client.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: i.namespace}}))
	harness.Eventually(t, func() error {
		return env.Client.Get(t.Context(), client.ObjectKey{Namespace: harness.SystemNamespace, Name: i.settings().DebtName()}, &v1alpha1.Debt{})
	})
	admin.Run(t, "kubectl-glassgate", "discard", "-n", harness.SystemNamespace, "debt/"+i.settings().DebtName(), "--reason", "the namespace is gone").OK()
	expectRecords(t, i.settings(), "Stored/Discarded")
}

func TestBadFlagsStopTheController(t *testing.T) {
	t.Parallel()
	run := func(args ...string) harness.Result {
		return env.Run(t, "glassgate", append([]string{"controller"}, args...)...)
	}
	run("--deadline=0s").Exits(2, "--deadline")
	run("--argocd-url=http://127.0.0.1:1").Exits(2, "--argocd-token-file")
	run("--notify-url-file=/nonexistent").Exits(2, "/nonexistent")
	run("--notify-url-file=/nonexistent", "--notify-format=xml").Exits(2, "json or slack")
}

//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/policies"
	"github.com/glassgate/glassgate/test/harness"
)

// awaitDebts waits for two debts that are as wanted.
func (g *gated) awaitDebts(wanted func(v1alpha1.DebtStatus) bool) {
	g.t.Helper()
	harness.Eventually(g.t, func() error {
		var debts v1alpha1.DebtList
		if err := env.Client.List(g.t.Context(), &debts, client.InNamespace(g.Namespace)); err != nil {
			return err
		} else if len(debts.Items) != 2 || !wanted(debts.Items[0].Status) || !wanted(debts.Items[1].Status) {
			return fmt.Errorf("the debts are %+v", debts.Items)
		}
		return nil
	})
}

// backdate replaces the namespace's changes with ones from two days ago, as a restore would.
func (g *gated) backdate() {
	g.t.Helper()
	ctx, restorer := g.t.Context(), env.ServiceAccount(g.t, harness.SystemNamespace, "glassgate-restore", "cluster-admin").Client
	var changes v1alpha1.EmergencyChangeList
	harness.Must(g.t, restorer.List(ctx, &changes, client.MatchingLabels{v1alpha1.LabelNamespace: g.Namespace}))
	for _, change := range changes.Items {
		old := &v1alpha1.EmergencyChange{ObjectMeta: metav1.ObjectMeta{Name: change.Name + "-old", Labels: change.Labels, Annotations: change.Annotations}, Spec: change.Spec}
		old.Spec.Time.Time = old.Spec.Time.Add(-48 * time.Hour)
		harness.Must(g.t, restorer.Create(ctx, old))
		harness.Must(g.t, restorer.Delete(ctx, &change))
	}
	g.awaitDebts(func(status v1alpha1.DebtStatus) bool {
		return status.Deadline != nil && status.Deadline.Time.Before(time.Now())
	})
}

func TestHookStopsEverySyncButTheOneThatPaysAnOverdueDebt(t *testing.T) {
	t.Parallel()
	g := newGated(t)
	env.Kubectl(t, "label", "namespace", g.Namespace, v1alpha1.LabelMode+"="+v1alpha1.ModeEnforce).OK()
	gadget := func(spec string) string {
		return "apiVersion: " + g.Name + ".example.com/v1\nkind: Gadget\nmetadata: {name: a}\nspec: {" + spec + "}\n"
	}
	g.create(map[string]string{
		"app/settings.yaml": settingsMap("settings", "normal"), "app/other.yaml": settingsMap("other", "1"), "app/gadget.yaml": gadget("size: large"),
		"app/crd.yaml": strings.Replace(g.gadgetCRD("size"), "type: string", "type: string, default: small", 1),
	}, showInput(t), byHand())
	g.sync("Succeeded", nil)
	person := env.User(t, "hook-admin", "cluster-admin")
	for object, change := range map[string]string{"configmap/settings": `"data": {"value": "safe"}`, "gadgets." + g.Name + ".example.com/a": `"spec": {"size": "small"}`} {
		person.Kubectl(t, "patch", "-n", g.Namespace, object, "--type=merge", "-p", `{"metadata": {"annotations": {"glassgate.dev/emergency": "INC-7"}}, `+change+"}").OK()
	}
	g.awaitDebts(func(status v1alpha1.DebtStatus) bool { return len(status.Fields) == 1 })

	g.push(map[string]string{"app/other.yaml": settingsMap("other", "2")})
	g.exited(g.sync("Succeeded", nil), 0, "debt-open", "hook-admin changed this in an emergency: INC-7", "data.value")

	g.backdate()
	g.push(map[string]string{"app/other.yaml": settingsMap("other", "3")})
	g.exited(g.sync("Failed", map[string]any{"revision": g.head}), 1, "debt-overdue", "kubectl glassgate discard -n "+g.Namespace+" configmap/settings")
	if got := g.get("configmap/other", ".data.value"); got != "2" {
		t.Errorf("the blocked sync applied %s", got)
	}

	// On a branch that the controller does not follow, so that the gate alone decides.
	// The gadget's debt is paid by its CRD's default.
	harness.Must(t, harness.WriteFiles(g.Repo.Dir, map[string]string{"app/settings.yaml": settingsMap("settings", "safe"), "app/gadget.yaml": gadget("")}))
	for _, args := range [][]string{{"commit", "--all", "--message", "Pay"}, {"push", "origin", "HEAD:refs/heads/pay"}} {
		_, err := g.Repo.Git(t.Context(), args...)
		harness.Must(t, err)
	}
	run := g.sync("Succeeded", map[string]any{"revision": "pay"})
	if debts := g.shown(run).Debts; len(debts) != 2 || slices.ContainsFunc(debts, func(d policies.Debt) bool { return !d.Overdue || !d.Paid }) {
		t.Errorf("the rules were given the debts %+v", debts)
	}
}

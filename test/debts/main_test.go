// Package debts tests the controller and the plugin against a real API server.
// Tests that restart the controller are not parallel, and so run first and alone.
package debts

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/test/fixture"
	"github.com/glassgate/glassgate/test/harness"
)

var env *harness.Env

func TestMain(m *testing.M) {
	os.Exit(harness.Main(m, harness.Options{Glassgate: true}, &env))
}

var shop = fixture.Checkout("A", "B", "C").String() + "---\n" + fixture.ConfigMap("settings", "mode", "normal")

// incident is a managed namespace, and someone who has the edit role there and nothing else.
type incident struct {
	t         *testing.T
	namespace string
	oncall    *harness.Identity
}

func newIncident(t *testing.T) *incident {
	t.Helper()
	i := &incident{t: t, namespace: env.Namespace(t, v1alpha1.ModeEnforce)}
	i.oncall = i.person("oncall")
	env.Apply(t, i.namespace, shop)
	return i
}

// opened is an incident with an emergency for the whole namespace.
func opened(t *testing.T) *incident {
	t.Helper()
	i := newIncident(t)
	i.plugin("open", "--reason", "INC-1 checkout is down").OK("Emergency open for " + i.oncall.Name)
	return i
}

func (i *incident) person(name string) *harness.Identity {
	i.t.Helper()
	person := env.User(i.t, name+"-"+i.namespace, "")
	harness.Must(i.t, env.Grant(i.t.Context(), person, "edit", i.namespace))
	return person
}

func (i *incident) kubectl(args ...string) harness.Result {
	i.t.Helper()
	return i.oncall.Kubectl(i.t, append(args, "-n", i.namespace)...)
}

func (i *incident) plugin(args ...string) harness.Result {
	i.t.Helper()
	return i.oncall.Run(i.t, "kubectl-glassgate", append(args, "-n", i.namespace)...)
}

func (i *incident) ref(group, kind, name string) v1alpha1.ObjectReference {
	return v1alpha1.ObjectReference{APIGroup: group, Version: "v1", Kind: kind, Namespace: i.namespace, Name: name}
}

func (i *incident) checkout() v1alpha1.ObjectReference {
	return i.ref("apps", "Deployment", "checkout")
}
func (i *incident) settings() v1alpha1.ObjectReference { return i.ref("", "ConfigMap", "settings") }

func (i *incident) setMode(mode string) {
	i.t.Helper()
	i.kubectl("patch", "configmap/settings", "-p", fmt.Sprintf(`{"data": {"mode": %q}}`, mode)).OK()
}

// summary is a debt in one line.
func summary(debt *v1alpha1.Debt) string {
	status := debt.Status
	if status.Settlement != nil {
		return string(status.Settlement.Resolution)
	}
	words := []string{string(status.Operation)}
	for _, f := range status.Fields {
		if status.Operation == v1alpha1.OperationUpdate {
			words = append(words, field.Describe(f.FieldChange))
		}
	}
	for _, kind := range []string{v1alpha1.ConditionLost, v1alpha1.ConditionOverdue} {
		if meta.IsStatusConditionTrue(status.Conditions, kind) {
			words = append(words, kind)
		}
	}
	return strings.Join(words, "; ")
}

// expectDebt waits for an object's only debt, in any namespace, to have a summary.
func expectDebt(t *testing.T, ref v1alpha1.ObjectReference, want string) *v1alpha1.Debt {
	t.Helper()
	var debts v1alpha1.DebtList
	harness.Eventually(t, func() error {
		if err := env.Client.List(t.Context(), &debts, client.MatchingLabels{v1alpha1.LabelObject: ref.ID()}); err != nil {
			return err
		}
		var got []string
		for i := range debts.Items {
			got = append(got, summary(&debts.Items[i]))
		}
		if strings.Join(got, " and ") != want {
			return fmt.Errorf("the debt of %s is %q, want %q", ref, got, want)
		}
		return nil
	})
	if len(debts.Items) == 0 {
		return nil
	}
	return &debts.Items[0]
}

func changesOf(t *testing.T, selector client.MatchingLabels) []v1alpha1.EmergencyChange {
	t.Helper()
	var list v1alpha1.EmergencyChangeList
	harness.Must(t, env.Client.List(t.Context(), &list, selector))
	slices.SortFunc(list.Items, func(a, b v1alpha1.EmergencyChange) int { return a.Spec.Time.Compare(b.Spec.Time.Time) })
	return list.Items
}

// expectRecords waits for an object's records to have these outcomes and settled labels.
func expectRecords(t *testing.T, ref v1alpha1.ObjectReference, want ...string) {
	t.Helper()
	harness.Eventually(t, func() error {
		var got []string
		for _, change := range changesOf(t, client.MatchingLabels{v1alpha1.LabelObject: ref.ID()}) {
			got = append(got, strings.TrimSuffix(string(change.Status.Outcome)+"/"+change.Labels[v1alpha1.LabelSettled], "/"))
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("the records of %s are %q, want %q", ref, got, want)
		}
		return nil
	})
}

func (i *incident) expectEvent(kind, reason string) {
	i.t.Helper()
	harness.Eventually(i.t, func() error {
		var events corev1.EventList
		err := env.Client.List(i.t.Context(), &events, client.InNamespace(i.namespace), client.MatchingFields{"involvedObject.kind": kind, "reason": reason})
		if err == nil && len(events.Items) == 0 {
			return fmt.Errorf("no %s has an Event %s", kind, reason)
		}
		return err
	})
}

// restartController runs the controller with more flags until the test ends.
func restartController(t *testing.T, args ...string) {
	t.Helper()
	controller := env.Glassgate.Controller
	controller.Terminate()
	harness.Must(t, controller.Start(t.Context(), args...))
	t.Cleanup(func() {
		controller.Terminate()
		harness.Must(t, controller.Start(context.Background()))
	})
}

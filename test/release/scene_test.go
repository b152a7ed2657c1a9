package release

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// cluster has the managed namespace, a person who may edit it, and an engine.
type cluster struct {
	env            *harness.Env
	oncall, engine *harness.Identity
}

func newCluster(t *testing.T) cluster {
	t.Helper()
	env := harness.New(t, harness.Options{})
	env.Apply(t, "", fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {glassgate.dev/mode: enforce}}}", namespace))
	return cluster{env, env.User(t, "oncall", "edit"), env.ServiceAccount(t, "argocd", "argocd-application-controller", "cluster-admin")}
}

// run runs kubectl as the person.
func (c cluster) run(t *testing.T, args ...string) harness.Result {
	t.Helper()
	return c.oncall.Kubectl(t, append(args, "-n", namespace)...)
}

// scene is a story in a cluster.
type scene struct {
	cluster
	story

	t *testing.T
}

func (s scene) name() string { return s.object.String() }

func (s scene) kubectl(args ...string) harness.Result {
	s.t.Helper()
	return s.run(s.t, args...)
}

func (s scene) scale(replicas int) {
	s.t.Helper()
	s.kubectl("scale", s.name(), "--replicas="+strconv.Itoa(replicas)).OK()
}

// commit syncs a manifest in which one text is replaced.
func (s scene) commit(old, text string) {
	s.t.Helper()
	s.git = strings.Replace(s.git, old, text, 1)
	s.sync().OK()
}

// sync has the engine apply Git's manifest.
func (s scene) sync() harness.Result {
	s.t.Helper()
	args := []string{"apply", "-n", namespace, "-f", "-", "--field-manager=argocd-controller"}
	if s.serverSide {
		args = append(args, "--server-side", "--force-conflicts")
	}
	return s.engine.RunWithInput(s.t, s.git, "kubectl", args...)
}

// syncKeeps syncs twice, because the first sync can change what the hold knows.
func (s scene) syncKeeps(jsonPath, want string) {
	s.t.Helper()
	for range 2 {
		s.sync().OK()
		s.has(jsonPath, want)
	}
}

func (s scene) has(jsonPath, want string) {
	s.t.Helper()
	if got := s.kubectl("get", s.name(), "--ignore-not-found", "-o", "jsonpath="+jsonPath).OK().Stdout; got != want {
		s.t.Fatalf("%s is %.60q, want %.60q", jsonPath, got, want)
	}
}

func (s scene) revert() {
	s.t.Helper()
	s.awaitOpenDebt()
	s.kubectl("glassgate", "revert", s.name()).OK()
	s.settles(v1alpha1.ResolutionReverted)
}

func (s scene) discard() {
	s.t.Helper()
	s.awaitOpenDebt()
	s.kubectl("glassgate", "discard", s.name(), "--reason", "not needed").OK()
	s.settles(v1alpha1.ResolutionDiscarded)
}

// await waits until the controller has confirmed each record, and the debt is as wanted.
func (s scene) await(what string, wanted func(debt v1alpha1.DebtStatus, open []v1alpha1.EmergencyChange) bool) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		var debt v1alpha1.Debt
		if err := s.env.Client.Get(s.t.Context(), client.ObjectKey{Namespace: namespace, Name: s.object.DebtName()}, &debt); err != nil {
			return err
		}
		var changes v1alpha1.EmergencyChangeList
		if err := s.env.Client.List(s.t.Context(), &changes, client.MatchingLabels{v1alpha1.LabelObject: s.object.ID()}); err != nil {
			return err
		}
		for _, change := range changes.Items {
			if change.Status.Outcome == "" {
				return fmt.Errorf("%s is not confirmed", change.Name)
			}
		}
		open := slices.DeleteFunc(changes.Items, func(change v1alpha1.EmergencyChange) bool { return change.Labels[v1alpha1.LabelSettled] != "" })
		if !wanted(debt.Status, open) {
			return fmt.Errorf("the debt is not %s: it has %d open changes, the fields %q, the settlement %+v and the conditions %+v",
				what, len(open), paths(debt.Status), debt.Status.Settlement, debt.Status.Conditions)
		}
		return nil
	})
}

func (s scene) awaitOpenDebt() {
	s.t.Helper()
	s.await("open", isOpen)
}

// isOpen tells whether a debt is unsettled, is not lost, and shows each open change.
func isOpen(debt v1alpha1.DebtStatus, open []v1alpha1.EmergencyChange) bool {
	behind := slices.ContainsFunc(open, func(change v1alpha1.EmergencyChange) bool { return debt.LastChange.Before(&change.Spec.Time) })
	return debt.Phase == v1alpha1.DebtOpen && len(open) > 0 && !behind && !meta.IsStatusConditionTrue(debt.Conditions, v1alpha1.ConditionLost)
}

func (s scene) owes(want ...string) {
	s.t.Helper()
	s.await(fmt.Sprintf("open with %q", want), func(debt v1alpha1.DebtStatus, open []v1alpha1.EmergencyChange) bool {
		return isOpen(debt, open) && slices.Equal(paths(debt), want)
	})
}

func (s scene) settles(want v1alpha1.Resolution) {
	s.t.Helper()
	s.await(string(want), func(debt v1alpha1.DebtStatus, open []v1alpha1.EmergencyChange) bool {
		return debt.Settlement != nil && debt.Settlement.Resolution == want && len(open) == 0
	})
}

func paths(debt v1alpha1.DebtStatus) []string {
	var all []string
	for _, field := range debt.Fields {
		all = append(all, field.Path)
	}
	slices.Sort(all)
	return all
}

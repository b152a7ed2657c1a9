package debts

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/fielddiff"
	"github.com/glassgate/glassgate/test/harness"
)

// noServices stops a write after glassgate has allowed it: quotas come after webhooks.
const noServices = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {services: '0'}}}"

func allConfirmed(t *testing.T, namespace string) error {
	for _, change := range changesOf(t, client.MatchingLabels{v1alpha1.LabelNamespace: namespace}) {
		if saved := v1alpha1.SavedStatus(&change); saved.Outcome == "" {
			return fmt.Errorf("change %s is not confirmed", change.Name)
		}
	}
	return nil
}

// storm is many writes at once. Each adds a key of its own to one of a few
// ConfigMaps, so that they conflict and are retried, and every twentieth is a
// creation that a quota refuses after the webhook has recorded it.
type storm struct {
	*incident
	done atomic.Int64
	// allowed has the keys of the writes that a replica answered, and that were stored.
	allowed sync.Map
}

const (
	stormWrites  = 1000
	stormObjects = 50
	stormClients = 16
)

func stormObject(n int) string { return "object-" + strconv.Itoa(n) }

// answered notes the warning with which a replica allows a write.
type answered struct{ atomic.Bool }

func (a *answered) HandleWarningHeader(int, string, string) { a.Store(true) }

func (s *storm) write(c client.Client, warned *answered, n int) {
	defer s.done.Add(1)
	key := "key-" + strconv.Itoa(n)
	if n%20 == 0 {
		service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: key}, Spec: corev1.ServiceSpec{ClusterIP: "None"}}
		if err := c.Create(s.t.Context(), service); err == nil || !strings.Contains(err.Error(), "quota") {
			s.t.Errorf("creating a Service: %v", err)
		}
		return
	}
	warned.Store(false)
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: stormObject(n / 4 % stormObjects)}}
	if err := c.Patch(s.t.Context(), object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"data": {%q: "v"}}`, key))); err != nil {
		s.t.Errorf("write %d: %v", n, err)
	} else if warned.Load() {
		s.allowed.Store(key, true)
	}
}

func (s *storm) run() (wait func()) {
	var clients sync.WaitGroup
	var next atomic.Int64
	for range stormClients {
		config, warned := *s.oncall.Config, &answered{}
		config.WarningHandler, config.WarningHandlerWithContext = warned, nil
		c, err := client.New(&config, client.Options{})
		harness.Must(s.t, err)
		clients.Go(func() {
			for n := next.Add(1); n <= stormWrites; n = next.Add(1) {
				s.write(c, warned, int(n))
			}
		})
	}
	return clients.Wait
}

func (s *storm) reach(writes int64) {
	harness.Eventually(s.t, func() error {
		if done := s.done.Load(); done < writes {
			return fmt.Errorf("only %d writes are done", done)
		}
		return nil
	})
}

func TestKillingAReplicaAndTheControllerLosesNothing(t *testing.T) {
	s := &storm{incident: opened(t)}
	env.Apply(t, s.namespace, noServices)
	for n := range stormObjects {
		env.Apply(t, s.namespace, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}", stormObject(n)))
	}
	victim, controller := env.Glassgate.Webhooks[0], env.Glassgate.Controller
	wait := s.run()
	s.reach(stormWrites / 4)
	victim.Kill()
	s.reach(stormWrites / 2)
	controller.Kill()
	audit := victim.Log()
	harness.Must(t, victim.Start(t.Context()))
	harness.Must(t, controller.Start(t.Context()))
	wait()

	// The rest needs only time, so it runs beside the other tests.
	t.Parallel()
	harness.Eventually(t, func() error { return allConfirmed(t, s.namespace) })
	records := map[string]int{}
	for _, change := range changesOf(t, client.MatchingLabels{v1alpha1.LabelNamespace: s.namespace}) {
		want := v1alpha1.OutcomeStored
		if change.Spec.Object.Kind == "Service" {
			want = v1alpha1.OutcomeNotStored
		} else {
			records[strings.TrimPrefix(change.Spec.Fields[0].Path, "data.")]++
		}
		if resolution := change.Labels[v1alpha1.LabelSettled]; (resolution == "NeverStored") != (want == v1alpha1.OutcomeNotStored) {
			t.Errorf("change %s to %s has the status %+v", change.Name, change.Spec.Object, change.Status)
		}
	}
	s.checkRecords(records, audit)
	harness.Eventually(t, func() error { return s.checkDebts(records) })
}

func (s *storm) checkRecords(records map[string]int, audit string) {
	allowed := 0
	for key := range s.allowed.Range {
		allowed++
		if key := key.(string); records[key] == 0 && !strings.Contains(audit, `"data.`+key+`"`) {
			s.t.Errorf("%s was allowed, and has neither a record nor an audit line", key)
		}
	}
	for key, count := range records {
		if count > 1 {
			s.t.Errorf("%s has %d records", key, count)
		}
	}
	// Only the writes that the killed replica had in hand may pass unanswered.
	if most := stormWrites - stormWrites/20; allowed < most-4*stormClients {
		s.t.Errorf("replicas answered only %d of %d writes", allowed, most)
	}
}

// checkDebts wants exactly the recorded keys to be owed, and each to be live.
func (s *storm) checkDebts(records map[string]int) error {
	var debts v1alpha1.DebtList
	if err := env.Client.List(s.t.Context(), &debts, client.InNamespace(s.namespace)); err != nil {
		return err
	}
	owed := 0
	for _, debt := range debts.Items {
		live := &unstructured.Unstructured{}
		live.SetGroupVersionKind(debt.Spec.Object.GroupVersionKind())
		if err := env.Client.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: debt.Spec.Object.Name}, live); err != nil {
			return fmt.Errorf("%s has a debt: %w", debt.Spec.Object, err)
		}
		for _, field := range debt.Status.Fields {
			key := strings.TrimPrefix(field.Path, "data.")
			if _, found := fielddiff.Get(live.Object, fielddiff.Keys("data", key)); !found || records[key] == 0 {
				return fmt.Errorf("%s owes %s, which is not live or not recorded", debt.Spec.Object, key)
			}
			owed++
		}
	}
	if owed != len(records) {
		return fmt.Errorf("%d keys are owed, and %d recorded", owed, len(records))
	}
	return nil
}

func TestRivalWritesToOneFieldLeaveTheRightDebt(t *testing.T) {
	t.Parallel()
	i := opened(t)
	var writers sync.WaitGroup
	for n := range 8 {
		writers.Go(func() {
			for round := range 3 {
				object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: i.namespace, Name: "settings"}}
				patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"data": {"mode": "%d-%d"}}`, n, round))
				if err := i.oncall.Client.Patch(t.Context(), object, patch); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	last := i.kubectl("get", "cm/settings", "-o", "jsonpath={.data.mode}").OK().Stdout
	harness.Eventually(t, func() error { return allConfirmed(t, i.namespace) })
	expectDebt(t, i.settings(), fmt.Sprintf(`Update; data.mode: "normal" -> %q`, last))
	stored := 0
	for _, change := range changesOf(t, client.MatchingLabels{v1alpha1.LabelNamespace: i.namespace}) {
		if change.Status.Outcome != v1alpha1.OutcomeNotStored {
			stored++
		}
	}
	if stored != 24 {
		t.Errorf("%d records are not called never stored, for 24 writes", stored)
	}
}

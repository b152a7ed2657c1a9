package debts

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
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
}

const (
	stormWrites  = 1000
	stormObjects = 100
	stormClients = 16
	// retryWindow is the time within which the webhook takes the same write for a retry.
	retryWindow = 10 * time.Second
)

func stormObject(n int) string { return "object-" + strconv.Itoa(n) }

// write ignores errors, because what was stored is read from the cluster afterwards.
func (s *storm) write(n int) {
	defer s.done.Add(1)
	key := "key-" + strconv.Itoa(n)
	if n%20 == 0 {
		_ = s.oncall.Client.Create(s.t.Context(), &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: key}, Spec: corev1.ServiceSpec{ClusterIP: "None"},
		})
		return
	}
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: stormObject(n / 2 % stormObjects)}}
	_ = s.oncall.Client.Patch(s.t.Context(), object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"data": {%q: "v"}}`, key)))
}

func (s *storm) run() (wait func()) {
	var clients sync.WaitGroup
	var next atomic.Int64
	for range stormClients {
		clients.Go(func() {
			for n := next.Add(1); n <= stormWrites; n = next.Add(1) {
				s.write(int(n))
			}
		})
	}
	return clients.Wait
}

var failOpenCount = regexp.MustCompile(`(?m)^apiserver_admission_webhook_fail_open_count\{.*\} (\d+)$`)

// failedOpen is how many calls no replica answered, by the API server's count.
func failedOpen(t *testing.T) (calls int) {
	for _, match := range failOpenCount.FindAllStringSubmatch(env.Kubectl(t, "get", "--raw", "/metrics").OK().Stdout, -1) {
		n, err := strconv.Atoi(match[1])
		harness.Must(t, err)
		calls += n
	}
	return calls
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
		harness.Must(t, env.Client.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: stormObject(n)}}))
	}
	victim, controller, unansweredBefore := env.Glassgate.Webhooks[0], env.Glassgate.Controller, failedOpen(t)
	wait := s.run()
	s.reach(stormWrites / 4)
	victim.Kill()
	s.reach(stormWrites / 2)
	controller.Kill()
	audit := victim.Log()
	harness.Must(t, controller.Start(t.Context()))
	wait()
	harness.Must(t, victim.Start(t.Context()))
	unanswered := failedOpen(t) - unansweredBefore
	// The other tests need a controller that leads.
	expectMetrics(t, "glassgate_debts_stalled 0")

	// The rest needs only time, so it runs beside them.
	t.Parallel()
	stored, queued := s.storedKeys(), queuedKeys(audit+env.Glassgate.Webhooks[1].Log())
	if len(stored) < stormWrites*9/10 {
		t.Fatalf("only %d writes were stored", len(stored))
	}
	harness.Eventually(t, func() error {
		time.Sleep(time.Second) // Each look reads a thousand records.
		recorded, err := s.recordedKeys(queued)
		if err != nil {
			return err
		}
		// A record that waited in the killed replica's queue is left only in its log.
		missing := sets.List(stored.Difference(recorded).Difference(queuedKeys(audit)))
		if len(missing) > unanswered || !stored.IsSuperset(recorded) {
			return fmt.Errorf("%d calls failed open, but %q have no record, and %q were not stored", unanswered, missing, sets.List(recorded.Difference(stored)))
		}
		return s.expectOwed(recorded)
	})
	t.Logf("%d writes were stored, and %d calls failed open", len(stored), unanswered)
}

func (s *storm) storedKeys() sets.Set[string] {
	var objects corev1.ConfigMapList
	harness.Must(s.t, env.Client.List(s.t.Context(), &objects, client.InNamespace(s.namespace)))
	paths := sets.New[string]()
	for _, object := range objects.Items {
		for key := range object.Data {
			if strings.HasPrefix(key, "key-") {
				paths.Insert("data." + key)
			}
		}
	}
	return paths
}

var queuedLine = regexp.MustCompile(`"paths":"([^"]+)".*"record":"queued"`)

// queuedKeys are the paths whose record could not be stored in time.
func queuedKeys(audit string) sets.Set[string] {
	paths := sets.New[string]()
	for _, match := range queuedLine.FindAllStringSubmatch(audit, -1) {
		paths.Insert(match[1])
	}
	return paths
}

// recordedKeys are the paths of the records that count as stored. An attempt that
// was queued, and then overtaken by its own retry, has a record that does not count.
func (s *storm) recordedKeys(queued sets.Set[string]) (sets.Set[string], error) {
	paths, first := sets.New[string](), map[string]time.Time{}
	for _, change := range changesOf(s.t, client.MatchingLabels{v1alpha1.LabelNamespace: s.namespace}) {
		path, counts := change.Spec.Fields[0].Path, change.Labels[v1alpha1.LabelSettled] != string(v1alpha1.ResolutionNeverStored)
		// While the controller was away, a refused creation may as well have been stored and then deleted.
		if change.Spec.Object.Kind == "Service" && (!counts || change.Status.Outcome == v1alpha1.OutcomeUnknown) {
			continue
		}
		if change.Status.Outcome == "" || counts && paths.Has(path) || change.Spec.Time.Sub(first[path]) < retryWindow && !queued.Has(path) {
			return nil, fmt.Errorf("change %s is not confirmed, or is a second record of %s", change.Name, path)
		}
		if first[path] = change.Spec.Time.Time; counts {
			paths.Insert(path)
		}
	}
	return paths, nil
}

func (s *storm) expectOwed(want sets.Set[string]) error {
	var debts v1alpha1.DebtList
	if err := env.Client.List(s.t.Context(), &debts, client.InNamespace(s.namespace)); err != nil {
		return err
	}
	owed := sets.New[string]()
	for _, debt := range debts.Items {
		for _, field := range debt.Status.Fields {
			if debt.Spec.Object.Kind != "Service" {
				owed.Insert(field.Path)
			}
		}
	}
	if !owed.Equal(want) {
		return fmt.Errorf("the debts and the records differ in %q", sets.List(owed.SymmetricDifference(want)))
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

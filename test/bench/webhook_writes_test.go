package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/test/harness"
)

// imageWriter changes one Deployment's image through the API server.
type imageWriter struct {
	as         *harness.Identity
	deployment *appsv1.Deployment
	latencies  []time.Duration
	total      time.Duration
}

func newImageWriter(b *testing.B, env *harness.Env, as *harness.Identity, mode string) *imageWriter {
	writer := &imageWriter{as: as, deployment: benchDeployment(b, env, env.Namespace(b, mode))}
	opening := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"INC-1"}}}`, v1alpha1.AnnotationEmergency)
	harness.Must(b, as.Client.Patch(b.Context(), writer.deployment, client.RawPatch(types.MergePatchType, opening)))
	return writer
}

func (w *imageWriter) write(b *testing.B, times int) {
	for range times {
		harness.Must(b, w.try(b))
	}
}

func (w *imageWriter) try(b *testing.B) error {
	patch := fmt.Appendf(nil, `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"shop:v%d"}]}}}}`, len(w.latencies))
	start := time.Now()
	err := w.as.Client.Patch(b.Context(), w.deployment, client.RawPatch(types.StrategicMergePatchType, patch))
	took := time.Since(start)
	w.latencies, w.total = append(w.latencies, took), w.total+took
	return err
}

// BenchmarkWebhookWrites compares, in turns, a person's write in an open emergency
// with the same write in a namespace that is not managed, and with a controller's.
func BenchmarkWebhookWrites(b *testing.B) {
	env := webhookAlone(b)
	person := env.User(b, "oncall", "cluster-admin")
	unguarded, guarded := newImageWriter(b, env, person, ""), newImageWriter(b, env, person, v1alpha1.ModeEnforce)
	machine := newImageWriter(b, env, env.Identity, v1alpha1.ModeEnforce)
	for b.Loop() {
		for range 20 {
			for _, writer := range []*imageWriter{unguarded, guarded, machine} {
				writer.write(b, 25)
			}
		}
	}
	var changes v1alpha1.EmergencyChangeList
	harness.Must(b, env.Client.List(b.Context(), &changes))
	// An attempt on a stale object has another old value, and so a record of its own.
	images := map[string]bool{}
	for _, change := range changes.Items {
		images[string(change.Spec.Fields[0].New.Raw)] = true
	}
	if len(images) != len(guarded.latencies) {
		b.Fatalf("%d of %d writes are recorded", len(images), len(guarded.latencies))
	}
	b.ReportMetric(percentileMillis(unguarded.latencies, 50), "unguarded-p50-ms")
	b.ReportMetric(percentileMillis(guarded.latencies, 50), "emergency-p50-ms")
	b.ReportMetric(guarded.total.Seconds()/unguarded.total.Seconds(), "emergency-times-unguarded")
	b.ReportMetric(machine.total.Seconds()/unguarded.total.Seconds(), "controller-times-unguarded")
}

// putInEtcd stores objects under the API server, which would take minutes to create as many.
func putInEtcd(b *testing.B, env *harness.Env, prefix string, count int, object func(i int) client.Object) {
	const batch = 100
	for first := 0; first < count; first += batch {
		var puts []any
		for i := first; i < first+batch; i++ {
			stored := object(i)
			stored.SetUID(uuid.NewUUID())
			stored.SetCreationTimestamp(metav1.Now())
			puts = append(puts, map[string]any{"requestPut": map[string][]byte{
				"key": []byte(prefix + stored.GetName()), "value": field.Encode(stored).Raw,
			}})
		}
		body, err := json.Marshal(map[string]any{"success": puts})
		harness.Must(b, err)
		response, err := http.Post(env.EtcdURL+"/v3/kv/txn", "application/json", bytes.NewReader(body))
		harness.Must(b, err)
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			b.Fatalf("etcd answered %s", response.Status)
		}
	}
}

func settledChange(i int) client.Object {
	object := v1alpha1.ObjectReference{APIGroup: "apps", Version: "v1", Kind: "Deployment", Namespace: fmt.Sprint("team-", i%10_000), Name: "checkout"}
	return &v1alpha1.EmergencyChange{
		TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "EmergencyChange"},
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("change-", i), Labels: map[string]string{
			v1alpha1.LabelObject: object.ID(), v1alpha1.LabelNamespace: object.Namespace, v1alpha1.LabelSettled: string(v1alpha1.ResolutionWrittenBack),
		}},
		Spec: v1alpha1.EmergencyChangeSpec{
			Person: v1alpha1.Person{Name: "oncall"}, Reason: "INC-1", Time: metav1.NowMicro(), Object: object, Operation: v1alpha1.OperationUpdate,
			Fields: field.Diff(map[string]any{"replicas": 2}, map[string]any{"replicas": 5}),
		},
	}
}

func replicaPeakMiB(b *testing.B, replica *harness.Replica) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", replica.PID()))
	harness.Must(b, err)
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	harness.Must(b, err)
	return kibibytes / 1024
}

// BenchmarkWebhookMemory starts the webhook in a large cluster with a long log,
// works it, and reads its peak resident memory from Linux's /proc.
func BenchmarkWebhookMemory(b *testing.B) {
	const namespaces, changes = 10_000, 50_000
	env := webhookAlone(b)
	putInEtcd(b, env, "/registry/namespaces/", namespaces, func(i int) client.Object {
		return &corev1.Namespace{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("team-", i), Labels: map[string]string{v1alpha1.LabelMode: v1alpha1.ModeEnforce}},
		}
	})
	putInEtcd(b, env, "/registry/glassgate.dev/emergencychanges/", changes, settledChange)
	harness.Eventually(b, func() error {
		var last v1alpha1.EmergencyChangeList
		err := env.Client.List(b.Context(), &last, client.MatchingLabels{v1alpha1.LabelNamespace: fmt.Sprint("team-", namespaces-1)})
		if err == nil && len(last.Items) != changes/namespaces {
			err = fmt.Errorf("the API server has %d changes of the last namespace", len(last.Items))
		}
		return err
	})
	replica := env.Glassgate.Webhooks[0]
	replica.Kill()
	harness.Must(b, replica.Start(b.Context()))
	idle := replicaPeakMiB(b, replica)

	writer := newImageWriter(b, env, env.User(b, "oncall", "cluster-admin"), v1alpha1.ModeEnforce)
	flux := &imageWriter{as: env.ServiceAccount(b, "flux-system", "kustomize-controller", "cluster-admin"), deployment: writer.deployment}
	denials, elsewhere := newDenier(env, "https://"+replica.Address+"/enforce"), writer.deployment.DeepCopy()
	refused := 0
	for b.Loop() {
		writer.write(b, 10)
		for range 5 {
			// With an old etcd, the API server may not get through the log in time.
			if err := flux.try(b); apierrors.IsServiceUnavailable(err) {
				refused++
			} else {
				harness.Must(b, err)
			}
		}
		for i := range namespaces {
			elsewhere.Namespace = fmt.Sprint("team-", i)
			harness.Must(b, denials.deny(b.Context(), imageReview(b, elsewhere)))
		}
		denials.load(b, imageReview(b, elsewhere), 5*time.Second)
	}
	b.ReportMetric(idle, "idle-MiB")
	b.ReportMetric(replicaPeakMiB(b, replica), "peak-MiB")
	b.ReportMetric(percentileMillis(flux.latencies, 50), "held-write-p50-ms")
	b.ReportMetric(float64(refused), "held-writes-refused")
}

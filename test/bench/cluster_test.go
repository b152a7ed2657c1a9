package bench

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/test/harness"
)

// The history of a busy cluster. A tenth of each is in one namespace.
const (
	pastEmergencies = 5_000
	pastChanges     = 50_000
)

// webhookAlone runs one replica, and nothing that would compete for the processors.
func webhookAlone(b *testing.B) *harness.Env {
	return harness.New(b, harness.Options{Glassgate: true, NoControllerManager: true, Values: map[string]any{
		"webhook": map[string]any{"replicas": 1}, "controller": map[string]any{"replicas": 0},
	}})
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
				"key": []byte(path.Join(prefix, stored.GetNamespace(), stored.GetName())), "value": field.Encode(stored).Raw,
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

// addHistory gives the cluster a month-old history, and starts glassgate anew on it.
func addHistory(b *testing.B, env *harness.Env, namespace string) {
	then := time.Now().AddDate(0, -1, 0)
	objectOf := func(i int) v1alpha1.ObjectReference {
		object := v1alpha1.ObjectReference{APIGroup: "apps", Version: "v1", Kind: "Deployment", Namespace: fmt.Sprint("team-", i%1000), Name: fmt.Sprint("app-", i%7)}
		if i%10 == 0 {
			object.Namespace = namespace
		}
		return object
	}
	putInEtcd(b, env, "/registry/glassgate.dev/emergencies", pastEmergencies, func(i int) client.Object {
		emergency := v1alpha1.NewEmergency(objectOf(i).Namespace, v1alpha1.Person{Name: "oncall"}, objectOf(i), fmt.Sprint("INC-", i), then, time.Hour)
		emergency.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Emergency"))
		return emergency
	})
	putInEtcd(b, env, "/registry/glassgate.dev/emergencychanges", pastChanges, func(i int) client.Object {
		object := objectOf(i)
		return &v1alpha1.EmergencyChange{
			TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "EmergencyChange"},
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("change-", i), Labels: map[string]string{
				v1alpha1.LabelObject: object.ID(), v1alpha1.LabelNamespace: object.Namespace, v1alpha1.LabelSettled: string(v1alpha1.ResolutionWrittenBack),
			}},
			Spec: v1alpha1.EmergencyChangeSpec{
				Person: v1alpha1.Person{Name: "oncall"}, Reason: "INC-1", Time: metav1.NewMicroTime(then), Object: object, Operation: v1alpha1.OperationUpdate,
				Fields: field.Diff(map[string]any{"replicas": 2}, map[string]any{"replicas": 5}),
			},
		}
	})
	harness.Eventually(b, func() error {
		var last v1alpha1.EmergencyChangeList
		err := env.Client.List(b.Context(), &last, client.MatchingLabels{v1alpha1.LabelNamespace: "team-999"})
		if err == nil && len(last.Items) != pastChanges/1000 {
			err = fmt.Errorf("the API server has %d changes of the last namespace", len(last.Items))
		}
		return err
	})
	for _, replicas := range env.Glassgate.Replicas {
		for _, replica := range replicas {
			replica.Terminate()
			harness.Must(b, replica.Start(b.Context()))
		}
	}
	harness.Must(b, env.AwaitCallerCheck(b.Context()))
}

// keepBusy writes 50 times a second, so that etcd's revision keeps moving.
func keepBusy(b *testing.B, env *harness.Env) {
	heartbeat := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "heartbeat"}}
	harness.Must(b, env.Client.Create(b.Context(), heartbeat))
	var writer sync.WaitGroup
	writer.Go(func() {
		wait.NonSlidingUntilWithContext(b.Context(), func(ctx context.Context) {
			_ = env.Client.Patch(ctx, heartbeat, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"data":{"at":"%d"}}`, time.Now().UnixNano())))
		}, 20*time.Millisecond)
	})
	b.Cleanup(writer.Wait)
}

var reviewUID = regexp.MustCompile(`"uid":"[^"]*"`)

// startIdleWebhook reads each review and decides nothing. No webhook can be faster.
func startIdleWebhook(b *testing.B, env *harness.Env, allowed bool) string {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		review, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{%s,"allowed":%t}}`, reviewUID.Find(review), allowed)
	}))
	pair := env.CA.Serving()
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	harness.Must(b, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	b.Cleanup(server.Close)
	return server.URL
}

// yardstickNamespace is not managed, and its writes go through one webhook that decides nothing.
func yardstickNamespace(b *testing.B, env *harness.Env) string {
	namespace := env.Namespace(b, "")
	env.Apply(b, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: yardstick}
webhooks:
  - name: yardstick.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: %q, caBundle: %s}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}
    rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [UPDATE], scope: Namespaced}]
`, startIdleWebhook(b, env, true), base64.StdEncoding.EncodeToString(env.CA.PEM), namespace))
	harness.Must(b, env.AwaitAdmission(b.Context()))
	return namespace
}

// replicaPeakMiB is the most resident memory that a replica has had, from Linux's /proc.
func replicaPeakMiB(b *testing.B, replica *harness.Replica) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", replica.PID()))
	harness.Must(b, err)
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	harness.Must(b, err)
	return kibibytes / 1024
}

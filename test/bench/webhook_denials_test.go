package bench

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/fixture"
	"github.com/glassgate/glassgate/test/harness"
)

// shortPolicy is what a team would write in glassgate's place. It looks nothing up, and records nothing.
const shortPolicy = `package system

key := "glassgate.dev/emergency"

default allowed := false

allowed if startswith(input.request.userInfo.username, "system:")

allowed if input.request.object.metadata.annotations[key] != object.get(input.request.oldObject.metadata, ["annotations", key], "")

main := {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": {
	"uid": input.request.uid,
	"allowed": allowed,
	"status": {"code": 403, "message": sprintf("%s/%s is managed by Git: change it there.", [lower(input.request.kind.kind), input.request.name])},
}}
`

const webhookClients = 16

// benchManifest is a Deployment whose review is about 13 kB.
func benchManifest(name string) fixture.Deployment {
	var variables []string
	for i := range 45 {
		variables = append(variables, fmt.Sprintf("{name: SETTING_%d, value: value-of-setting-%[1]d}", i))
	}
	return fixture.Checkout().Named(name).With("env: [" + strings.Join(variables, ", ") + "]")
}

func benchDeployment(b *testing.B, env *harness.Env, namespace, name string) *appsv1.Deployment {
	env.Apply(b, namespace, benchManifest(name).String())
	deployment := &appsv1.Deployment{}
	harness.Must(b, env.Client.Get(b.Context(), client.ObjectKey{Namespace: namespace, Name: name}, deployment))
	deployment.APIVersion, deployment.Kind = "apps/v1", "Deployment"
	return deployment
}

func imageReview(b *testing.B, before *appsv1.Deployment) []byte {
	after := before.DeepCopy()
	after.Spec.Template.Spec.Containers[0].Image = "shop:2"
	review, err := json.Marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Request: &admissionv1.AdmissionRequest{
			UID: "1", Operation: admissionv1.Update, Namespace: before.Namespace, Name: before.Name,
			Kind:     metav1.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"},
			Resource: metav1.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"},
			UserInfo: authenticationv1.UserInfo{Username: "oncall", Groups: []string{"system:authenticated"}},
			Object:   runtime.RawExtension{Object: after}, OldObject: runtime.RawExtension{Object: before},
		},
	})
	harness.Must(b, err)
	return review
}

// denier is a server under load.
type denier struct {
	url       string
	client    *http.Client
	latencies []time.Duration
	elapsed   time.Duration
}

func newDenier(env *harness.Env, url string) *denier {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(env.CA.PEM)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: webhookClients}
	return &denier{url: url, client: &http.Client{Transport: transport}}
}

func (d *denier) deny(ctx context.Context, review []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, d.url, bytes.NewReader(review))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := d.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && !bytes.Contains(reply, []byte(`"allowed":false`)) {
		return fmt.Errorf("%s did not deny: %s", d.url, reply)
	}
	return err
}

func (d *denier) load(b *testing.B, review []byte, length time.Duration) {
	var clients errgroup.Group
	var mu sync.Mutex
	start := time.Now()
	for range webhookClients {
		clients.Go(func() error {
			for sent := time.Now(); sent.Sub(start) < length; sent = time.Now() {
				if err := d.deny(b.Context(), review); err != nil {
					return err
				}
				took := time.Since(sent)
				mu.Lock()
				d.latencies = append(d.latencies, took)
				mu.Unlock()
			}
			return nil
		})
	}
	harness.Must(b, clients.Wait())
	d.elapsed += time.Since(start)
}

func (d *denier) rate() float64 { return float64(len(d.latencies)) / d.elapsed.Seconds() }

func percentileMillis(latencies []time.Duration, percent int) float64 {
	slices.Sort(latencies)
	return latencies[len(latencies)*percent/100].Seconds() * 1000
}

func startOPA(b *testing.B, env *harness.Env) string {
	dir, pair, address := b.TempDir(), env.CA.Serving(), env.FreeAddress()
	harness.Must(b, harness.WriteFiles(dir, map[string]string{"policy.rego": shortPolicy, "tls.crt": string(pair.Cert), "tls.key": string(pair.Key)}))
	cmd := exec.Command(env.Program(b, "opa"), "run", "--server", "--skip-version-check", "--log-level=error", "--addr="+address,
		"--tls-cert-file="+filepath.Join(dir, "tls.crt"), "--tls-private-key-file="+filepath.Join(dir, "tls.key"), filepath.Join(dir, "policy.rego"))
	_, err := env.StartProcess("opa", cmd)
	harness.Must(b, err)
	return "https://" + address + "/"
}

// BenchmarkWebhookDenials sends one review to three servers, in turns. Each of
// glassgate's denials includes its read of the API server and its audit line.
func BenchmarkWebhookDenials(b *testing.B) {
	env := webhookAlone(b)
	namespace := env.Namespace(b, v1alpha1.ModeEnforce)
	review := imageReview(b, benchDeployment(b, env, namespace, "checkout"))
	addHistory(b, env, namespace)
	keepBusy(b, env)
	path, err := env.CheckedPath(b.Context(), "enforce")
	harness.Must(b, err)
	glassgate := newDenier(env, "https://"+env.Glassgate.Webhooks[0].Address+path)
	opa, limit := newDenier(env, startOPA(b, env)), newDenier(env, startIdleWebhook(b, env, false))
	servers := []*denier{glassgate, opa, limit}
	for _, server := range servers {
		harness.Eventually(b, func() error { return server.deny(b.Context(), review) })
		server.load(b, review, time.Second)
		server.latencies, server.elapsed = nil, 0
	}
	for b.Loop() {
		for range 10 {
			for _, server := range servers {
				server.load(b, review, time.Second)
			}
		}
	}
	b.ReportMetric(float64(len(review)), "review-bytes")
	b.ReportMetric(replicaPeakMiB(b, env.Glassgate.Webhooks[0]), "peak-MiB")
	b.ReportMetric(glassgate.rate()/opa.rate(), "times-opa")
	for name, server := range map[string]*denier{"glassgate": glassgate, "opa": opa, "limit": limit} {
		b.ReportMetric(server.rate(), name+"-denials/s")
		b.ReportMetric(percentileMillis(server.latencies, 99), name+"-p99-ms")
	}
}

package webhook

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/test/harness"
)

type (
	admissionRequest  = admissionv1.AdmissionRequest
	admissionResponse = admissionv1.AdmissionResponse
)

// otherWebhook puts someone else's webhook on a resource, for the scene's
// namespace and its records, until the test ends. Its name sorts after glassgate's.
func (s *scene) otherWebhook(phase, resource string, answer func(admissionRequest) admissionResponse) {
	s.t.Helper()
	var probed atomic.Bool
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			return
		}
		review.Response = &admissionResponse{Allowed: true}
		if request := review.Request; request.Name == "probe" {
			probed.Store(true)
		} else if request.Resource.Resource == resource {
			*review.Response = answer(*request)
		}
		review.Response.UID, review.Request = review.Request.UID, nil
		_ = json.NewEncoder(w).Encode(review)
	}))
	pair := env.CA.Serving()
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	harness.Must(s.t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	s.t.Cleanup(server.Close)

	env.Apply(s.t, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: %[1]sWebhookConfiguration
metadata: {name: other-%[2]s}
webhooks:
  - name: other.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 30
    clientConfig: {url: %[3]q, caBundle: %[4]s}
    rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: [%[5]s, secrets], operations: [CREATE, UPDATE]}]
    matchConditions:
      - name: scene
        expression: "'%[2]s' in [request.?namespace.orValue(''), object.metadata.?labels[?'glassgate.dev/namespace'].orValue('')]"
`, phase, s.ns, server.URL, base64.StdEncoding.EncodeToString(env.CA.PEM), resource))
	harness.Eventually(s.t, func() error {
		probe, _ := harness.Decode("{apiVersion: v1, kind: Secret, metadata: {name: probe, namespace: " + s.ns + "}}")
		if err := env.Client.Create(s.t.Context(), probe[0], client.DryRunAll); err != nil || probed.Load() {
			return err
		}
		return errors.New("the API server does not call the other webhook yet")
	})
}

package migrate_test

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/test/harness"
)

const renamed = `replicas: {type: integer}, shade: {type: string}`

// convertBy starts a conversion webhook that renames fields of spec, from v1alpha1's name to v1's.
func (w *widgets) convertBy(names map[string]string) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		var review apiextensionsv1.ConversionReview
		_ = json.NewDecoder(in.Body).Decode(&review)
		review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
		for _, raw := range review.Request.Objects {
			object := &unstructured.Unstructured{}
			_ = object.UnmarshalJSON(raw.Raw)
			object.SetAPIVersion(review.Request.DesiredAPIVersion)
			spec, _ := object.Object["spec"].(map[string]any)
			for from, to := range names {
				if strings.HasSuffix(object.GetAPIVersion(), "v1alpha1") {
					from, to = to, from
				}
				if value, ok := spec[from]; ok {
					spec[to] = value
					delete(spec, from)
				}
			}
			review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: object})
		}
		review.Request = nil
		_ = json.NewEncoder(out).Encode(review)
	}))
	pair := env.CA.Serving()
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	harness.Must(w.t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	w.t.Cleanup(server.Close)
	w.conversion = fmt.Sprintf(`{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %q}}}`,
		server.URL, base64.StdEncoding.EncodeToString(env.CA.PEM))
}

func TestOwnersFollowFieldsThatAWebhookRenames(t *testing.T) {
	t.Parallel()
	w := newWidgets(t, env, "")
	w.start(sized)
	w.fill(2)
	harness.Must(t, w.patch("person", "v1alpha1", "w1", `{"spec":{"colour":"red"}}`))
	w.convertBy(map[string]string{"size": "replicas", "colour": "shade"})
	w.upgrade(sized, renamed)

	w.migrate("--yes").OK("2 rewritten")
	same(t, "etcd", map[string]int{"v1": 2}, w.inEtcd())
	after := w.get("v1", "w1")
	same(t, "spec", map[string]any{"replicas": int64(1), "shade": "red"}, after.Object["spec"])
	same(t, "owners", map[string]string{"git v1": "{spec:{replicas}}", "person v1": "{spec:{shade}}"}, owners(after))
}

func TestItRefusesAWebhookThatLosesData(t *testing.T) {
	t.Parallel()
	w := newWidgets(t, env, "")
	w.start(sized)
	w.apply("git", "v1alpha1", "red", map[string]any{"size": 1, "colour": "red"})
	w.convertBy(map[string]string{"size": "replicas"})
	w.upgrade(sized, renamed)

	w.migrate("--yes").Exits(1, "would lose data", "spec.colour (v1alpha1): "+w.namespace+"/red")
	same(t, "etcd", map[string]int{"v1alpha1": 1}, w.inEtcd())
}

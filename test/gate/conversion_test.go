package gate

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/test/harness"
)

// converter is a conversion webhook: spec.timeout in v1 is spec.deadline in v2.
type converter struct{ failing atomic.Bool }

func (c *converter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || c.failing.Load() {
		http.Error(w, "out of order", http.StatusInternalServerError)
		return
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		object := &unstructured.Unstructured{}
		_ = object.UnmarshalJSON(raw.Raw) // the API server sent it
		object.SetAPIVersion(review.Request.DesiredAPIVersion)
		from, to := "timeout", "deadline"
		if object.GroupVersionKind().Version == "v1" {
			from, to = to, from
		}
		if spec, _ := object.Object["spec"].(map[string]any); spec[from] != nil {
			spec[to] = spec[from]
			delete(spec, from)
		}
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: object})
	}
	_ = json.NewEncoder(w).Encode(review)
}

// startConverter returns the webhook, and the text to add to a CRD for it.
func startConverter(t *testing.T) (*converter, string) {
	c := &converter{}
	return c, conversion(serveWebhook(t, c))
}

// serveWebhook returns the clientConfig of a new webhook.
func serveWebhook(t *testing.T, handler http.Handler) string {
	pair := env.CA.Serving()
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	harness.Must(t, err)
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return fmt.Sprintf("url: %q, caBundle: %s", server.URL, base64.StdEncoding.EncodeToString(env.CA.PEM))
}

func conversion(clientConfig string) string {
	return "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {" + clientConfig + "}}}\n"
}

func TestConversionWebhook(t *testing.T) {
	const deadline = size + ", deadline: {type: string}"
	s := newSandbox(t)
	webhook, config := startConverter(t)
	crd := func(v1, v2 string) string { return widgets(version("v1*", v1), version("v2", v2)) + config }
	object := widget("v2", "b", "size: 9, deadline: 2s")
	s.do(true, crd(both, deadline), widget("v1", "a", "timeout: 1s")+object)
	harmless := crd(both+", more: {type: string}", deadline)

	t.Log("healthy")
	s.expect(s.check(env.Identity, harmless), "", "")
	s.expect(s.check(env.Identity, object), "", "")
	s.expect(s.check(env.Identity, widgets(version("v1", both), version("v2*", deadline))+config), "", "not-provable storage-version-changed")
	s.expect(s.check(env.Identity, crd(both, size)), "data-loss", "", "spec.deadline", "NAMESPACE/b")
	s.expect(s.check(env.Identity, crd(size, deadline)), "data-loss", "", "2 of 2 live objects would lose spec.timeout")
	s.expect(s.check(env.Identity, crd(both, smallSize+", deadline: {type: string}")), "live-object-invalid", "")

	t.Log("failing")
	webhook.failing.Store(true)
	s.expect(s.check(env.Identity, crd(both, deadline)+object), "conversion-unavailable", "")
	s.expect(s.check(env.Identity, object), "conversion-unavailable", "")
	s.expect(s.check(env.Identity, object, "--snapshot", s.snapshot(env.Identity)), "conversion-unavailable", "")
	lister := userWith(t, `[{apiGroups: [apiextensions.k8s.io], resources: ["*"], verbs: [get]}, {apiGroups: ["*"], resources: [widgets], verbs: [list]}]`)
	if env.Kubectl(t, "get", "--raw", s.fill("/apis/GROUP/v2/widgets")).Code == 0 {
		t.Log("Lists come from the API server's cache, and hide the failure.")
		s.expect(s.check(env.Identity, harmless), "conversion-unavailable", "")
		s.expect(s.check(lister, harmless), "", "not-provable", "could not try its conversion webhook")
	} else {
		s.expect(s.check(lister, harmless), "conversion-unavailable", "not-provable")
	}

	t.Log("repaired by this sync")
	_, mended := startConverter(t)
	s.expect(s.check(env.Identity, swap(harmless, config, mended)), "", "not-provable", "may repair it")
	s.do(true, swap(harmless, config, mended))
	s.expect(s.check(env.Identity, object), "", "")
}

// The Service does not exist, so the API server has no address to call.
func TestConversionService(t *testing.T) {
	s := newSandbox(t)
	plain := widgets(version("v1*", size), version("v2", size))
	viaService := plain + conversion("service: {namespace: NAMESPACE, name: a}")
	s.expect(s.check(env.Identity, viaService), "", "conversion-unavailable")
	s.do(true, plain, widget("v1", "a", "size: 1"))
	s.expect(s.check(env.Identity, viaService), "conversion-unavailable", "not-provable", "NAMESPACE/a, is neither in the cluster nor in this sync")
	s.expect(s.check(env.Identity, viaService+"---\n"+service), "conversion-unavailable", "not-provable", "has no port 443")
	s.expect(s.check(env.Identity, viaService+"---\n"+swap(service, "port: 80", "port: 443")), "", "not-provable")
}

func TestAConversionWebhookIsRemoved(t *testing.T) {
	const deadline = size + ", deadline: {type: string}"
	s := newSandbox(t)
	_, config := startConverter(t)
	storingV2 := widgets(version("v1", both), version("v2*", deadline))
	s.do(false, widgets(version("v1*", both), version("v2", deadline))+config, widget("v2", "a", "deadline: 1s"), storingV2+config)
	for _, source := range [][]string{nil, {"--snapshot", s.snapshot(env.Identity)}} {
		s.expect(s.check(env.Identity, storingV2, source...), "data-loss", "storage-version-changed", "would lose spec.timeout")
	}

	t.Log("Once all is stored at v2, only an object that is still written at v1 is harmed.")
	env.Run(t, "kubectl-glassgate", "migrate", "widgets."+s.group, "--yes").OK()
	s.expect(s.check(env.Identity, storingV2), "", "")
	s.do(false, widget("v1", "b", "timeout: 1s"))
	s.expect(s.check(env.Identity, storingV2), "data-loss", "", "1 of 2 live objects would lose spec.timeout")
}

// A caBundle that another manager injected is no change, and outlasts the webhook.
func TestInjectedCABundle(t *testing.T) {
	s := newSandbox(t)
	plain := widgets(version("v1*", size), version("v2", size))
	_, config := startConverter(t)
	url, bundle, _ := strings.Cut(strings.TrimSuffix(config, "}}}\n"), ", caBundle: ")
	withoutBundle := plain + url + "}}}\n"
	s.do(true, withoutBundle,
		`kubectl patch crd widgets.GROUP --type=merge -p {"spec":{"conversion":{"webhook":{"clientConfig":{"caBundle":"`+bundle+`"}}}}}`)
	harness.Must(t, env.AwaitCRDs(t.Context()))
	s.do(true, widget("v1", "a", "size: 1"))
	s.expect(s.check(env.Identity, withoutBundle, "--server-side"), "", "")
	s.tryApply(plain, true, "--dry-run=server").Exits(1, "spec.conversion")
	s.expect(s.check(userWith(t, readAll), plain, "--server-side"), "crd-rejected", "", "spec.conversion")
}

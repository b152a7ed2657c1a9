package guard_test

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/test/harness"
)

// slowCRD has objects that take longer to read than any time limit, on any
// machine: its conversion webhook never answers.
func slowCRD(t *testing.T, env *harness.Env) (c *crd, change func(as *harness.Identity, description string) harness.Result) {
	release := make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-r.Context().Done():
		case <-release:
		}
	}))
	pair := env.CA.Serving()
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	harness.Must(t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	t.Cleanup(func() { close(release); server.Close() })

	c = &crd{t: t, env: env, kind: "Slow", group: readable, name: "slows." + readable}
	env.Apply(t, "default", strings.Replace(c.yaml(whole, ""), "  versions: [", fmt.Sprintf(`  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %q}}}
  versions: [{name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}, `, server.URL, base64.StdEncoding.EncodeToString(env.CA.PEM)), 1)+"---\n"+c.object("red"))
	return c, func(as *harness.Identity, field string) harness.Result {
		return as.Kubectl(t, "patch", "crd", c.name, "--type=json",
			`-p=[{"op":"add","path":"/spec/versions/1/schema/openAPIV3Schema/properties/spec/properties/`+field+`","value":{"type":"string"}}]`)
	}
}

// One environment serves the settings in turn, because each needs new replicas.
func TestSettings(t *testing.T) {
	t.Parallel()
	env := harness.New(t, harness.Options{Glassgate: true, Values: values(map[string]any{"timeoutSeconds": 5})})
	oncall := admin(t, env)
	slow, change := slowCRD(t, env)
	install := func(guard map[string]any) { harness.Must(t, env.Install(t.Context(), values(guard))) }

	t.Log("Out of time, it fails open with a warning. So does the API server while the guard is down, without one.")
	change(oncall, "a").OK("not checked in full", "within 5s")
	env.Glassgate.Replicas["glassgate-guard"][0].Kill()
	newCRD(t, env, readable).apply(oncall, noColour, "").OK()

	t.Log("It fails closed if told to, but not for an emergency or for a renewed CA.")
	install(map[string]any{"timeoutSeconds": 5, "failClosed": true})
	change(oncall, "b").Exits(1, "denied the request", "within 5s")
	slow.annotate(oncall, "INC-4").OK()
	change(oncall, "b").OK("overrides the guard")
	env.Glassgate.Replicas["glassgate-guard"][0].Kill()
	change(oncall, "c").Exits(1, "failed calling webhook")
	renewed := base64.StdEncoding.EncodeToString(append(harness.NewCA().PEM, env.CA.PEM...))
	env.Kubectl(t, "patch", "crd", slow.name, "--type=merge", `-p={"spec":{"conversion":{"webhook":{"clientConfig":{"caBundle":"`+renewed+`"}}}}}`).OK()

	t.Log("A team's rules and waivers count, and a new waiver needs no restart.")
	configure := func(text string) {
		env.Apply(t, harness.SystemNamespace, fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: waivers}\ndata: {config.yaml: %q}", text))
	}
	configure("waivers: []")
	env.Apply(t, harness.SystemNamespace, `
apiVersion: v1
kind: ConfigMap
metadata: {name: rules}
data:
  owner.rego: |
    package glassgate.rules.has_owner
    warn contains "name the owner" if {
      some manifest in input.manifests
      not manifest.metadata.labels.owner
    }`)
	install(map[string]any{"configMap": "waivers", "policyConfigMap": "rules"})
	c := newCRD(t, env, readable)
	c.apply(oncall, noColour, "").Exits(1, "data-loss")
	configure("waivers: [{rule: data-loss, object: " + c.name + ", reason: unused, expires: 2999-01-01}]")
	harness.Must(t, env.Glassgate.Replicas["glassgate-guard"][0].Remount(t.Context()))
	c.apply(oncall, noColour, "").OK("is waived", "name the owner")

	t.Log("In warn mode nothing is denied.")
	install(map[string]any{"mode": "warn", "failClosed": true})
	newCRD(t, env, readable).apply(oncall, noColour, "").OK("Warning: glassgate: data-loss")
}

package compat

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/policies"
)

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	o := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &o.Object); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestAWaiverHoldsThroughItsLastDay(t *testing.T) {
	waivers := []Waiver{{Rule: "data-loss", Object: "*.example.com", Reason: "unused", Expires: "2026-01-31"}}
	lastMoment := time.Date(2026, 1, 31, 23, 59, 59, 0, time.UTC)
	for _, c := range []struct {
		rule, object string
		now          time.Time
		want         policies.Severity
	}{
		{"data-loss", "widgets.example.com", lastMoment, policies.Info},
		{"data-loss", "widgets.example.com", lastMoment.Add(time.Second), policies.Block},
		{"data-loss", "widgets.example-com", lastMoment, policies.Block},
		{"crd-deleted", "widgets.example.com", lastMoment, policies.Block},
	} {
		finding := policies.Finding{Rule: c.rule, Object: c.object, Severity: policies.Block}
		if err := waive(&finding, waivers, c.now); err != nil || finding.Severity != c.want {
			t.Errorf("%+v: got %+v, %v", c, finding, err)
		}
	}
}

func TestEmbeddedSecretsAreRedactedInACopy(t *testing.T) {
	template := object(t, `{kind: Template, objects: [{apiVersion: v1, kind: Secret, stringData: {key: hunter2}}]}`)
	redacted, _ := json.Marshal(withoutSecrets(template.Object))
	original, _ := json.Marshal(template.Object)
	if strings.Contains(string(redacted), "hunter2") || !strings.Contains(string(redacted), `"key"`) || !strings.Contains(string(original), "hunter2") {
		t.Errorf("got %s from %s", redacted, original)
	}
}

func TestWhatBacksAService(t *testing.T) {
	service := object(t, `{kind: Service, spec: {selector: {app: hook}}}`)
	for text, want := range map[string]bool{
		`{kind: Deployment, spec: {template: {metadata: {labels: {app: hook, tier: a}}}}}`: true,
		`{kind: Deployment, spec: {template: {metadata: {labels: {app: other}}}}}`:         false,
		`{kind: EndpointSlice, metadata: {labels: {kubernetes.io/service-name: hook}}}`:    true,
		`{kind: Service, metadata: {name: other}}`:                                         false,
		`{kind: ConfigMap, metadata: {name: hook}}`:                                        false,
	} {
		if got := backs(object(t, text), "hook", service); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}

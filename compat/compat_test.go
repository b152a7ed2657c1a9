package compat

import (
	"encoding/json"
	"os"
	"path/filepath"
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

func TestSensitiveFieldsAreHiddenFromTheRules(t *testing.T) {
	folder := t.TempDir()
	const rule = `# METADATA
# title: Show
# description: It shows each manifest.
package glassgate.rules.show

warn contains {"object": "all", "msg": json.marshal(input.manifests)}
`
	if err := os.WriteFile(filepath.Join(folder, "show.rego"), []byte(rule), 0o600); err != nil {
		t.Fatal(err)
	}
	rules, err := policies.Load(policies.Options{Paths: []string{folder}})
	if err != nil {
		t.Fatal(err)
	}
	policy := Policy{Rules: rules, Config: Config{SensitiveFields: []SensitiveFields{{Kinds: []string{"Database"}, Fields: []string{"spec.password"}}}}}
	database := object(t, "{kind: Database, metadata: {name: db}, spec: {password: hunter2, size: large}}")
	report, err := Judge(t.Context(), &policies.Input{Manifests: []map[string]any{database.Object}}, policy)
	if shown, _ := json.Marshal(report); err != nil || strings.Contains(string(shown), "hunter2") || !strings.Contains(string(shown), "large") {
		t.Errorf("got %s, %v", shown, err)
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

package receipt

import (
	"encoding/json"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type crd = apiextensionsv1.CustomResourceDefinition

func withDefault(raw string) *crd {
	c := &crd{}
	c.Name, c.UID, c.Generation = "widgets.example.com", "one", 3
	c.Spec.Names.Kind = "Widget"
	c.Spec.Versions = []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1", Schema: &apiextensionsv1.CustomResourceValidation{
		OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Default: &apiextensionsv1.JSON{Raw: []byte(raw)}},
	}}}
	return c
}

func TestAReceiptCoversOneStepForAShortTime(t *testing.T) {
	issued := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	text, err := json.Marshal(issue(withDefault(`{}`), withDefault(`{"a":1,"b":2}`), issued))
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		alter func(live, next *crd)
		age   time.Duration
		want  bool
	}{
		"as issued":              {want: true},
		"with server's defaults": {alter: func(_, next *crd) { apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(next) }, want: true},
		"spelt another way":      {alter: func(_, next *crd) { *next = *withDefault(`{"b": 2.0, "a": 1}`) }, want: true},
		"another schema":         {alter: func(_, next *crd) { *next = *withDefault(`{"a":1}`) }},
		"a later rollback":       {alter: func(live, _ *crd) { live.Generation += 2 }},
		"a recreated CRD":        {alter: func(live, _ *crd) { live.UID = "two" }},
		"another CRD":            {alter: func(live, _ *crd) { live.Name = "gadgets.example.com" }},
		"expired":                {age: Lifetime},
		"dated ahead":            {age: -time.Hour},
	} {
		live, next := withDefault(`{}`), withDefault(`{"a":1,"b":2}`)
		if test.alter != nil {
			test.alter(live, next)
		}
		if got := Covers(map[string]string{"widgets.example.com": string(text)}, live, next, issued.Add(test.age)); got != test.want {
			t.Errorf("%s: covered = %v, want %v", name, got, test.want)
		}
	}
}

package callers

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/internal/kube/field"
)

const declared = `
metadata: {name: glassgate}
webhooks:
  - {name: enforce.plain.glassgate.dev, failurePolicy: Fail, objectSelector: {}, clientConfig: {service: {path: /enforce}}}
  - {name: warn.plain.glassgate.dev, failurePolicy: Ignore, objectSelector: {}, clientConfig: {service: {path: /warn}}}
  - {name: labelled.plain.glassgate.dev, failurePolicy: Ignore, objectSelector: {matchLabels: {a: b}}, clientConfig: {url: "https://host/labelled"}}
  - {name: gone.glassgate.dev}
  - {name: foreign.example.com}
`

var (
	first, second = strings.Repeat("a", secretLength), strings.Repeat("b", secretLength)
	start         = time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC)
)

func configurationOf(t *testing.T, text string) *unstructured.Unstructured {
	configuration := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &configuration.Object); err != nil {
		t.Fatal(err)
	}
	return configuration
}

func TestEachPlainEntryGetsACheckedCopy(t *testing.T) {
	kept := withSecret(configurationOf(t, declared), first, start)
	var got []string
	for _, item := range kept.Object["webhooks"].([]any) {
		e := item.(entry)
		got = append(got, strings.TrimSpace(fmt.Sprintln(e["name"], e["failurePolicy"], isOn(e), strings.ReplaceAll(addressOf(e), first, "SECRET"))))
	}
	want := []string{
		"enforce.plain.glassgate.dev Fail true /enforce",
		"warn.plain.glassgate.dev Ignore false /warn",
		"labelled.plain.glassgate.dev Ignore false https://host/labelled",
		"foreign.example.com <nil> true",
		"enforce.glassgate.dev Ignore true /enforce/SECRET",
		"labelled.glassgate.dev Ignore true https://host/labelled/SECRET",
		"warn.glassgate.dev Ignore true /warn/SECRET",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if state := StateOf(kept); !IsKept(kept) || state.IsOn(start) || !state.IsOn(start.Add(time.Minute)) {
		t.Errorf("the state is %+v", state)
	}
}

func TestWhenTheSecretAndItsTimeChange(t *testing.T) {
	for name, c := range map[string]struct {
		path         string
		value        any
		secret       string
		wasOn, stays bool
	}{
		"a new CA":               {"webhooks[name=warn.plain.glassgate.dev].clientConfig.caBundle", "new", first, true, true},
		"an entry is on again":   {"webhooks[name=warn.plain.glassgate.dev].objectSelector", map[string]any{}, first, false, false},
		"a copy is gone":         {"webhooks[name=warn.glassgate.dev]", nil, first, false, false},
		"the annotation is gone": {`metadata.annotations["` + SinceAnnotation + `"]`, nil, second, false, false},
	} {
		later := start.Add(time.Hour)
		edited := withSecret(configurationOf(t, declared), first, start)
		if err := field.Put(edited.Object, c.path, c.value, nil); err != nil {
			t.Fatal(err)
		}
		kept := withSecret(edited, second, later)
		if state := StateOf(kept); StateOf(edited).IsOn(later) != c.wasOn || state.secret != c.secret || state.IsOn(later) != c.stays || !IsKept(kept) {
			t.Errorf("%s: the state was %+v, and is %+v", name, StateOf(edited), state)
		}
	}
}

func TestAnEarlierReleasesConfigurationIsLeftAlone(t *testing.T) {
	earlier := configurationOf(t, strings.ReplaceAll(declared, ".plain.", "."))
	if withSecret(earlier, first, start) != nil || !StateOf(earlier).trusts("", start) {
		t.Error("it was changed, or its calls are not trusted")
	}
}

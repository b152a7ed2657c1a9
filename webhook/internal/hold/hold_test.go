package hold

import (
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

const gone = "null"

func object(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

// history records the writes that take an object through its states.
func history(t *testing.T, states ...string) (changes []v1alpha1.EmergencyChange) {
	t.Helper()
	for i := range states[1:] {
		spec := v1alpha1.EmergencyChangeSpec{
			Operation: v1alpha1.OperationUpdate,
			Fields:    field.DiffWithin(nil, object(t, states[i]), object(t, states[i+1]), 1000),
		}
		if states[i] == gone {
			spec.Operation = v1alpha1.OperationCreate
		} else if states[i+1] == gone {
			spec.Operation = v1alpha1.OperationDelete
		}
		changes = append(changes, v1alpha1.EmergencyChange{Spec: spec})
	}
	return changes
}

func TestKeep(t *testing.T) {
	const secret = "apiVersion: v1, kind: Secret, "
	large := strings.Repeat("x", 2000)
	for name, test := range map[string]struct {
		states         []string
		incoming, want string
	}{
		"changed":               {[]string{"{a: 1, b: 1}", "{a: 2, b: 1}"}, "{a: 1, b: 9}", "{a: 2, b: 9}"},
		"added":                 {[]string{"{b: 1}", "{a: 2, b: 1}"}, "{b: 1}", "{a: 2, b: 1}"},
		"removed":               {[]string{"{a: 1, b: 1}", "{b: 1}"}, "{a: 1, b: 1}", "{b: 1}"},
		"a third value":         {[]string{"{a: 1, b: 1}", "{a: 2, b: 2}"}, "{a: 3, b: 1}", "{a: 3, b: 2}"},
		"Git removes the field": {[]string{"{a: 1}", "{a: 2}"}, "{}", "{}"},
		"any earlier value":     {[]string{"{a: 2}", "{a: 5}", "{a: 8}"}, "{a: 5}", "{a: 8}"},
		"the first label":       {[]string{"{metadata: {}}", "{metadata: {labels: {a/b: c}}}"}, "{metadata: {}}", "{metadata: {labels: {a/b: c}}}"},
		"items keep their place": {
			[]string{"{env: [{name: a}, {name: z}]}", "{env: [{name: a}, {name: b}, {name: c}, {name: z}]}"},
			"{env: [{name: new}, {name: a}, {name: z}]}", "{env: [{name: new}, {name: a}, {name: b}, {name: c}, {name: z}]}",
		},
		"added and then changed": {
			[]string{"{}", "{env: [{name: a, value: 1}]}", "{env: [{name: a, value: 2}]}"}, "{}", "{env: [{name: a, value: 2}]}",
		},
		"changed and then removed": {[]string{"{probe: {port: 1, wait: 1}}", "{probe: {port: 1, wait: 5}}", "{}"}, "{probe: {port: 1, wait: 1}}", "{}"},
		"Git changes what was removed": {
			[]string{"{probe: {port: 1, wait: 1}}", "{probe: {port: 1, wait: 5}}", "{}"}, "{probe: {port: 2, wait: 1}}", "{probe: {port: 2, wait: 1}}",
		},
		"Git removes the parent": {[]string{"{probe: {port: 1}}", "{probe: {port: 1, wait: 5}}"}, "{}", "{}"},
		"Git removes the item":   {[]string{"{c: [{name: a}]}", "{c: [{name: a, env: [{name: b}]}]}"}, "{c: [{name: z}]}", "{c: [{name: z}]}"},
		"a digest":               {[]string{"{a: 1" + large + "}", "{a: 2" + large + "}"}, "{a: 1" + large + "}", "{a: 2" + large + "}"},
		"a secret, against any value": {
			[]string{"{" + secret + "data: {a: x, b: x}}", "{" + secret + "data: {a: z, b: x}}"}, "{data: {a: q, b: q}}", "{data: {a: z, b: q}}",
		},
		"replaced":        {[]string{"{spec: {a: 1, b: 1, c: 1}, d: 1}", gone, "{spec: {a: 2, b: 1}}"}, "{spec: {a: 1, b: 9, c: 1}, d: 1}", "{spec: {a: 2, b: 9}}"},
		"a new object":    {[]string{gone, "{a: 1, b: 1}"}, "{a: 3}", "{a: 3}"},
		"a new secret":    {[]string{gone, "{" + secret + "data: {a: z}}"}, "{data: {a: q}}", "{data: {a: z}}"},
		"a large integer": {[]string{"{l: [1]}", "{l: [9007199254740993]}"}, "{l: [1]}", "{l: [9007199254740993]}"},
	} {
		t.Run(name, func(t *testing.T) {
			live, incoming := object(t, test.states[len(test.states)-1]), object(t, test.incoming)
			held, kept := Fold(history(t, test.states...), "").Keep(live, incoming)
			if !field.Equal(held, object(t, test.want)) || (kept.Change == nil) != (test.want == test.incoming) {
				t.Fatalf("got %.200v, keeping %v", held, kept.Paths)
			}
			if kept.Change != nil {
				checkPatch(t, incoming, held)
			}
		})
	}
}

func checkPatch(t *testing.T, from, to map[string]any) {
	t.Helper()
	patch, err := jsonpatch.DecodePatch(Patch(from, to))
	if err != nil {
		t.Fatal(err)
	}
	if patched, err := patch.Apply(field.Encode(from).Raw); err != nil || !field.Equal(object(t, string(patched)), to) {
		t.Fatalf("the patch gave %.200s (%v)", patched, err)
	}
}

func TestAnAttemptThatIsNotLiveChangesNothing(t *testing.T) {
	owed := Fold(history(t, "{a: 1}", "{a: 2, b: 2}"), "")
	if held, kept := owed.Keep(object(t, "{a: 1}"), object(t, "{a: 1}")); kept.Change != nil {
		t.Errorf("got %v", held)
	}
}

func TestWhatIsNotOwedIsNotHeld(t *testing.T) {
	for name, end := range map[string]func(*v1alpha1.EmergencyChange){
		"not owed":     func(c *v1alpha1.EmergencyChange) { c.Spec.NotOwed = "a Pod" },
		"never stored": func(c *v1alpha1.EmergencyChange) { c.Status.Outcome = v1alpha1.OutcomeNotStored },
		"released":     func(c *v1alpha1.EmergencyChange) { c.Status.Released = []string{"spec"} },
		"settled":      func(c *v1alpha1.EmergencyChange) { c.Status.Settlement = &v1alpha1.Settlement{} },
	} {
		changes := history(t, "{spec: {a: 1}}", "{spec: {a: 2}}")
		end(&changes[0])
		if _, kept := Fold(changes, "").Keep(object(t, "{spec: {a: 2}}"), object(t, "{spec: {a: 1}}")); kept.Change != nil {
			t.Errorf("%s: kept %v", name, kept.Paths)
		}
	}
}

func TestFoldFindsCreationsAndDeletions(t *testing.T) {
	for _, test := range []struct {
		states           []string
		created, deleted bool
	}{
		{[]string{gone, "{a: 1}", "{a: 2}"}, true, false},
		{[]string{"{a: 1}", "{a: 2}", gone}, false, true},
		{[]string{gone, "{a: 1}", gone}, false, false},
		{[]string{"{a: 1}", gone, "{a: 2}"}, false, false},
		{[]string{"{a: 1}", gone, "{a: 2}", gone}, false, true},
	} {
		if owed := Fold(history(t, test.states...), ""); (owed.Created != nil) != test.created || (owed.Deleted != nil) != test.deleted {
			t.Errorf("%v: created %t, deleted %t", test.states, owed.Created != nil, owed.Deleted != nil)
		}
	}
	attempt := history(t, gone, "{a: 1}")
	attempt[0].Spec.UID = "never stored"
	if Fold(attempt, "already there").Created != nil {
		t.Error("an attempt to create what exists protects it from pruning")
	}
}

package hold

import (
	"fmt"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/test/debtcases"
)

const gone = "null"

func object(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

// story plays the API server and the webhook for one object.
type story struct {
	t       *testing.T
	kind    *kind.Kind
	sealer  field.Sealer
	live    map[string]any
	records []debt.Change
}

// newStory takes an object through its states, in an emergency.
func newStory(t *testing.T, sealer field.Sealer, states ...string) *story {
	t.Helper()
	s := &story{t: t, sealer: sealer, live: object(t, states[0])}
	s.kind = kind.Of((&unstructured.Unstructured{Object: s.live}).GroupVersionKind())
	s.write(states[1:]...)
	return s
}

func (s *story) write(states ...string) {
	for _, state := range states {
		after := object(s.t, state)
		spec := v1alpha1.EmergencyChangeSpec{
			Time: metav1.NewMicroTime(time.Unix(int64(len(s.records)), 0)), Object: subject,
			Operation: v1alpha1.OperationUpdate, Fields: s.sealer.Diff(nil, s.live, after, 1000),
		}
		s.sealer.Sign(spec.Fields, s.live, after)
		if s.live == nil {
			spec.Operation = v1alpha1.OperationCreate
		} else if after == nil {
			spec.Operation, spec.UID = v1alpha1.OperationDelete, uuid.NewUUID()
		}
		s.records, s.live = append(s.records, debt.Change{Spec: spec}), after
	}
}

var subject = v1alpha1.ObjectReference{Version: "v1", Name: "web"}

func (s *story) decide(incoming map[string]any, final bool) Decision {
	decision := Decide(s.t.Context(), Write{
		Time: time.Unix(10, 0), Object: subject, Kind: s.kind, Engine: "argo", Sealer: s.sealer,
		Live: s.live, Incoming: incoming, Final: final, HasHistory: true,
	}, s.records)
	for i, change := range decision.Changes {
		s.records[i].Status.Seen = change.Status.Seen
	}
	return decision
}

// sync puts a write through both phases, and returns the last decision.
func (s *story) sync(state string) Decision {
	s.t.Helper()
	incoming := object(s.t, state)
	decision := s.decide(incoming, false)
	if decision.Denied != nil {
		return decision
	}
	if decision.Held != nil {
		checkPatch(s.t, incoming, decision.Held)
		incoming = decision.Held
	}
	if decision.NeedsFinal {
		decision = s.decide(incoming, true)
	}
	s.live = incoming
	return decision
}

func (s *story) expect(want string) {
	s.t.Helper()
	if !field.Equal(s.live, object(s.t, want)) {
		s.t.Fatalf("got %.300v\nwant %.300s", s.live, want)
	}
}

func (s *story) discard() {
	for i := range s.records {
		s.records[i].Status.Outcome = v1alpha1.OutcomeStored
		s.records[i].Status.Settlement = &v1alpha1.Settlement{Resolution: v1alpha1.ResolutionDiscarded}
	}
}

var keyed = field.Sealer{Key: []byte("key")}

func secret(data string) string { return "{apiVersion: v1, kind: Secret, data: {" + data + "}}" }

func pod(container, rest string) string {
	return "{spec: {template: {spec: {containers: [{name: app, " + container + "}], " + rest + "}}}}"
}

func memory(request, limit, rest string) string {
	return pod("resources: {requests: {memory: "+request+"}, limits: {memory: "+limit+"}}, "+rest, "")
}

func TestKeep(t *testing.T) {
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
		"a Secret's old value":   {[]string{secret("a: x, b: x"), secret("a: z, b: x")}, secret("a: x, b: q"), secret("a: z, b: q")},
		"a Secret's new value":   {[]string{secret("a: x"), secret("a: z")}, secret("a: q"), secret("a: q")},
		"a replaced Secret":      {[]string{secret("a: x, b: x"), gone, secret("a: z, b: x")}, secret("a: x, b: q"), secret("a: z, b: q")},
		"what an apply leaves of a reordered list": {
			[]string{"{l: [{name: a}, {name: b}]}", "{l: [{name: b}, {name: a}, {name: c}]}"},
			"{l: [{name: a}, {name: b}, {name: c}]}", "{l: [{name: b}, {name: a}, {name: c}]}",
		},
		"a later change to a new object": {[]string{gone, "{a: 1}", "{a: 2}"}, "{a: 1}", "{a: 2}"},
		"a request that fits the new limit": {
			[]string{memory("1Mi", "2Mi", ""), memory("5Mi", "6Mi", "")}, memory("1Mi", "9Mi", ""), memory("5Mi", "9Mi", ""),
		},
		"a request that does not, beside another fix": {
			[]string{memory("1Mi", "2Mi", "image: a"), memory("5Mi", "6Mi", "image: b")}, memory("1Mi", "3Mi", "image: a"), memory("1Mi", "3Mi", "image: b"),
		},
		"a mount whose volume Git removes": {
			[]string{pod("", "volumes: [{name: v}]"), pod("volumeMounts: [{mountPath: /v, name: v}]", "volumes: [{name: v}]")}, pod("", ""), pod("", ""),
		},
		"a minimum above the new maximum": {
			[]string{"{spec: {minSize: 1, maxSize: 9}}", "{spec: {minSize: 8, maxSize: 9}}"}, "{spec: {minSize: 1, maxSize: 5}}", "{spec: {minSize: 1, maxSize: 5}}",
		},
		"a fix that was broken by itself": {
			[]string{"{spec: {minSize: 1, maxSize: 2}}", "{spec: {minSize: 8, maxSize: 2}}"}, "{spec: {minSize: 1, maxSize: 2, a: 1}}", "{spec: {minSize: 8, maxSize: 2, a: 1}}",
		},
		"replaced":        {[]string{"{spec: {a: 1, b: 1, c: 1}, d: 1}", gone, "{spec: {a: 2, b: 1}}"}, "{spec: {a: 1, b: 9, c: 1}, d: 1}", "{spec: {a: 2, b: 9}}"},
		"a new object":    {[]string{gone, "{a: 1, b: 1}"}, "{a: 3}", "{a: 3}"},
		"a new Secret":    {[]string{gone, secret("a: z")}, secret("a: q"), secret("a: q")},
		"a large integer": {[]string{"{l: [1]}", "{l: [9007199254740993]}"}, "{l: [1]}", "{l: [9007199254740993]}"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, keyed, test.states...)
			s.sync(test.incoming)
			s.expect(test.want)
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

func TestTheCasesOfAllJudges(t *testing.T) {
	for _, c := range debtcases.All {
		incoming := c.Stored(c.Git, c.Git)
		decision := Decide(t.Context(), Write{Object: c.Object(), Kind: c.Kind(), Live: c.Live(), Incoming: incoming}, c.Records())
		if kept, lost := decision.Held != nil, decision.Lost != nil; kept != c.Want.Owed() || lost != (c.Want == debt.Changed) {
			t.Errorf("%s: kept %t, lost %t, and the standing is %s", c.Name, kept, lost, c.Want)
		}
	}
}

func TestASecretWithNoDigestsIsKeptAgainstAnyValue(t *testing.T) {
	for _, before := range []string{secret("a: x"), gone} {
		s := newStory(t, field.Sealer{}, before, secret("a: z"))
		s.sealer = keyed
		s.sync(secret("a: q"))
		s.expect(secret("a: z"))
	}
}

func TestAHiddenValueInsideWhatAnEmergencyAddedIsKept(t *testing.T) {
	sealer := keyed
	sealer.Redactor, _ = field.NewRedactor("", []field.Selection{{Fields: []string{"spec.env[name=TOKEN].value"}}})
	env := func(items string) string {
		return "{kind: K, metadata: {resourceVersion: live}, spec: {env: [{name: a}, " + items + "]}}"
	}
	large := strings.Repeat("x", 2000)
	for _, item := range []string{"{name: TOKEN, value: %d}", "{name: LARGE, value: %d" + large + "}"} {
		first, second := env(fmt.Sprintf(item, 1)), env(fmt.Sprintf(item, 2))
		s := newStory(t, sealer, env(""), first, second)
		s.sync(env(""))
		s.sync(env(""))
		s.expect(second)

		s = newStory(t, sealer, env(""), first)
		s.sync(env(""))
		s.expect(first)
		s.sync(second)
		s.expect(second)
	}
}

func TestAFailedWriteNeitherHoldsNorEndsTheHold(t *testing.T) {
	for _, failed := range []string{"{a: 8}", "{a: 2}", gone} {
		s := newStory(t, keyed, "{a: 2}", "{a: 5}", failed)
		s.live, s.records[1].Spec.UID = object(t, "{a: 5}"), ""
		s.sync("{a: 2}")
		s.expect("{a: 5}")
	}
	s := newStory(t, keyed, "{a: 1}", "{a: 2, b: 2}")
	s.live = object(t, "{a: 1}")
	s.sync(gone)
	s.sync("{a: 1}")
	s.expect("{a: 1}")
}

func TestWhatIsNotOwedIsNotHeld(t *testing.T) {
	for _, end := range []func(*debt.Change){
		func(c *debt.Change) { c.Spec.NotOwed = "a Pod" },
		func(c *debt.Change) { c.Status.Outcome = v1alpha1.OutcomeNotStored },
		func(c *debt.Change) { c.Status.Released = []string{"spec"} },
		func(c *debt.Change) { c.Status.Settlement = &v1alpha1.Settlement{} },
	} {
		s := newStory(t, keyed, "{spec: {a: 1}}", "{spec: {a: 2}}")
		end(&s.records[0])
		s.sync("{spec: {a: 1}}")
		s.expect("{spec: {a: 1}}")
	}
}

func TestCreationsAndDeletionsAreHeldByDenial(t *testing.T) {
	for _, test := range []struct {
		states []string
		denied bool
	}{
		{[]string{gone, "{a: 1}", "{a: 2}"}, true},
		{[]string{"{a: 1}", "{a: 2}", gone}, true},
		{[]string{gone, "{a: 1}", gone}, false},
		{[]string{"{a: 1}", gone, "{a: 2}"}, false},
		{[]string{"{a: 1}", gone, "{a: 2}", gone}, true},
	} {
		s, undo := newStory(t, keyed, test.states...), gone
		if s.live == nil {
			undo = "{a: 1}"
		}
		if denied := s.sync(undo).Denied != nil; denied != test.denied {
			t.Errorf("%v: denied is %t", test.states, denied)
		}
	}
	s := newStory(t, keyed, gone, "{metadata: {uid: there}}")
	s.records[0].Spec.UID = "never stored"
	if s.sync(gone).Denied != nil {
		t.Error("an attempt to create what exists protects it from pruning")
	}
	s = newStory(t, keyed, gone, "{a: 1}")
	s.sync("{a: 2}")
	if s.sync(gone).Denied != nil {
		t.Error("an object that Git has taken over is kept from pruning")
	}
}

func TestAnOrphaningDeletionMakesWayForGitsNewVersion(t *testing.T) {
	s := newStory(t, keyed, "{spec: {size: 1, image: a}}", "{spec: {size: 1, image: b}}", gone)
	s.records[0].Status.Outcome, s.records[1].Spec.Orphaning = v1alpha1.OutcomeStored, true
	if s.sync("{spec: {size: 1, image: a}}").Denied == nil {
		t.Fatal("unchanged Git brought the object back")
	}
	s.sync("{spec: {size: 2, image: a}}")
	s.sync("{spec: {size: 2, image: a}}")
	s.expect("{spec: {size: 2, image: b}}")
}

func TestOnceGitHasMovedItsRollbackLands(t *testing.T) {
	for _, moved := range []string{"{a: 5}", "{a: 9}"} {
		s := newStory(t, keyed, "{a: 2}", "{a: 5}", "{a: 8}")
		s.sync(moved)
		s.sync("{a: 2}")
		s.expect("{a: 2}")
	}
}

func TestAnUnknownBaselineIsThatOfTheFirstSync(t *testing.T) {
	s := newStory(t, keyed, "{a: 4}", "{a: 10}")
	s.records[0].Spec.Baselines = debt.UnknownBaselines(s.records[0].Spec.Fields)
	s.sync("{a: 2}")
	s.sync("{a: 2}")
	s.expect("{a: 10}")
	s.sync("{a: 3}")
	s.expect("{a: 3}")
}

func TestAFixOnTopOfADiscardedOneIsKeptWithWhatItNeeds(t *testing.T) {
	mounted := func(path string) string {
		return pod("volumeMounts: [{mountPath: /v, name: v, subPath: "+path+"}]", "volumes: [{name: v}]")
	}
	for _, forced := range []bool{false, true} {
		s := newStory(t, keyed, pod("", ""), mounted("a"))
		s.discard()
		s.write(mounted("b"))
		if forced {
			s.sync(gone)
		}
		s.sync(pod("", ""))
		s.expect(mounted("b"))
	}
}

func TestAForcedSyncCarriesAllButASecretsValue(t *testing.T) {
	large := "{a: " + strings.Repeat("x", 2000) + "}"
	s := newStory(t, keyed, "{a: 1}", large)
	s.sync(gone)
	s.sync("{a: 1}")
	s.expect(large)

	s = newStory(t, keyed, secret("a: old"), secret("a: hunter22"))
	s.sync(gone)
	lost := s.sync(secret("a: old")).Lost
	if len(lost) != 1 || lost[0].Cause != v1alpha1.LossNotCarried || strings.Contains(string(field.Encode(s.records).Raw), "hunter22") {
		t.Errorf("lost %+v, and the records are %s", lost, field.Encode(s.records).Raw)
	}
}

func TestLineage(t *testing.T) {
	record := func(name, now, application string) debt.Change {
		change := debt.Change{Spec: v1alpha1.EmergencyChangeSpec{
			Operation: v1alpha1.OperationUpdate, Object: v1alpha1.ObjectReference{Kind: "ConfigMap", Name: name},
			Application: &v1alpha1.ApplicationReference{Name: application},
		}}
		change.Status.Seen.CurrentName = now
		return change
	}
	open := []debt.Change{record("settings-2222222222", "settings-4444444444", "shop"), record("other-2222222222", "", "shop"), record("plain", "", "shop")}
	for _, test := range []struct {
		name, application string
		inherit           bool
		want              string
	}{
		{"settings-4444444444", "shop", false, "settings-2222222222"},
		{"settings-5555555555", "shop", true, "settings-2222222222"},
		{"settings-5555555555", "shop", false, ""},
		{"settings-5555555555", "pay", true, ""},
		{"plain-5555555555", "shop", true, ""},
	} {
		var got string
		for _, change := range Lineage(v1alpha1.ObjectReference{Kind: "ConfigMap", Name: test.name}, &v1alpha1.ApplicationReference{Name: test.application}, open, test.inherit) {
			got += change.Spec.Object.Name
		}
		if got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

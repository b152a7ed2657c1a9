package field

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func object(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestDiff(t *testing.T) {
	for name, test := range map[string]struct {
		before, after string
		want          []string
	}{
		"a field of a list item": {
			`spec: {containers: [{name: a, image: x}, {name: app, image: "1"}]}`, `spec: {containers: [{name: app, image: "<2>"}]}`,
			[]string{`spec.containers[name=a]: {"image":"x","name":"a"} -> (none)`, `spec.containers[name=app].image: "1" -> "<2>"`},
		},
		"the first item": {`spec: {}`, `spec: {env: [{name: A}]}`, []string{`spec.env[name=A]: (none) -> {"name":"A"}`}},
		"ports": {
			`ports: [{containerPort: 53, protocol: TCP}, {containerPort: 53, protocol: UDP}]`,
			`ports: [{containerPort: 53, protocol: TCP, name: t}, {containerPort: 53, protocol: UDP, name: u}]`,
			[]string{`ports[containerPort=53].name: (none) -> "t"`, `ports[containerPort=53,protocol=UDP].name: (none) -> "u"`},
		},
		"reordered": {`l: [{name: a}, {name: b}]`, `l: [{name: b}, {name: a}]`, []string{`l: [{"name":"a"},{"name":"b"}] -> [{"name":"b"},{"name":"a"}]`}},
		"an item that lacks the key": {
			`rules: [{host: a, to: x}]`, `rules: [{host: a, to: x}, {to: z}]`, []string{`rules[host=""]: (none) -> {"to":"z"}`},
		},
		"beside a key that is shared": {
			`env: [{name: A, value: a}, {name: B, value: a}, {name: A, value: b}]`, `env: [{name: A, value: a}, {name: B, value: b}, {name: A, value: b}]`,
			[]string{`env[name=B].value: "a" -> "b"`},
		},
		"a key that is shared": {
			`env: [{name: A}, {name: B}, {name: A}]`, `env: [{name: A}, {name: B}, {name: A, value: b}]`,
			[]string{`env[name=A]: [{"name":"A"},{"name":"A"}] -> [{"name":"A"},{"name":"A","value":"b"}]`},
		},
		"no key":      {`args: [a]`, `args: [a, b]`, []string{`args: ["a"] -> ["a","b"]`}},
		"a whole map": {`spec: {probe: {port: 1}}`, `spec: {}`, []string{`spec.probe: {"port":1} -> (none)`}},
		"bookkeeping": {
			`{metadata: {resourceVersion: "1"}, status: {a: 1}}`,
			`metadata: {managedFields: [{}], annotations: {glassgate.dev/emergency: x, kubectl.kubernetes.io/last-applied-configuration: z}}`, nil,
		},
		"creation": {
			`null`, `{kind: ConfigMap, metadata: {name: a, labels: {a.b/c: d}}, data: {k: "\e"}}`,
			[]string{`data.k: (none) -> "\u001b"`, `metadata.labels["a.b/c"]: (none) -> "d"`},
		},
		"secret": {
			`{apiVersion: v1, kind: Secret, data: {a: eA==, b: eA==}}`, `{apiVersion: v1, kind: Secret, data: {a: eQ==, b: eA==}}`,
			[]string{`data.a: (redacted) -> (redacted)`},
		},
	} {
		var got []string
		for _, change := range Diff(object(t, test.before), object(t, test.after)) {
			got = append(got, Describe(change))
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestASchemaDecidesWhereTheUsualKeyWouldPairOtherItems(t *testing.T) {
	keys := func([]string) []string { return []string{"zone"} }
	for after, want := range map[string]string{
		`pools: [{zone: a, name: x, size: 2}]`: `pools[name=x].size: 1 -> 2`,
		`pools: [{zone: a, name: z, size: 1}]`: `pools[zone=a].name: "x" -> "z"`,
	} {
		changes := DiffBy(keys, object(t, `pools: [{zone: a, name: x, size: 1}]`), object(t, after))
		if len(changes) != 1 || Describe(changes[0]) != want {
			t.Errorf("%s gave %v, want %s", after, changes, want)
		}
	}
}

func TestASealedValueComparesOnlyUnderItsKeyAndInItsPlace(t *testing.T) {
	before, after := object(t, `{apiVersion: v1, kind: Secret, data: {a: eA==}}`), object(t, `{apiVersion: v1, kind: Secret, data: {a: eQ==, b: eQ==}}`)
	sealer, changes := Sealer{Key: []byte("one"), Object: "db"}, Diff(before, after)
	sealer.Sign(changes, before, after)
	for name, test := range map[string]struct {
		value            any
		same, comparable bool
	}{
		"the new value":  {At(sealer.Seal(after, "data.a"), "data.a"), true, true},
		"the old value":  {At(sealer.Seal(before, "data.a"), "data.a"), false, true},
		"another field":  {At(sealer.Seal(after, "data.b"), "data.b"), false, true},
		"another Secret": {At(Sealer{Key: sealer.Key, Object: "other"}.Seal(after, "data.a"), "data.a"), false, true},
		"another key":    {At(Sealer{Key: []byte("two"), Object: "db"}.Seal(after, "data.a"), "data.a"), false, false},
		"no key":         {At(Sealer{}.Seal(after, "data.a"), "data.a"), false, false},
		"not sealed":     {"eQ==", false, false},
	} {
		recorded := Load(Store(After(changes[0]), RecordLimit))
		if Is(recorded, test.value) != test.same || Comparable(recorded, test.value) != test.comparable {
			t.Errorf("%s: same %t, comparable %t", name, Is(recorded, test.value), Comparable(recorded, test.value))
		}
	}
}

func TestPathsFindItemsInManifestsWithoutDefaults(t *testing.T) {
	manifest := object(t, `ports: [{port: 53, protocol: UDP, name: u}, {port: 53, name: t}]`)
	for text, want := range map[string]any{
		"ports[port=53].name": "t", "ports[port=53,protocol=TCP].name": "t", "ports[port=53,protocol=UDP].name": "u", "ports[port=1].name": nil,
	} {
		path, err := Parse(text)
		if got, _ := Get(manifest, path); err != nil || got != want {
			t.Errorf("%s is %v (%v), want %v", text, got, err, want)
		}
	}
}

func TestParseRefusesMalformedPaths(t *testing.T) {
	for _, text := range []string{"", "a.", ".a", "a[0]", "a[name=x", `a["b`, "a[name=]", "a.b/c", "a[name=x,]"} {
		if path, err := Parse(text); err == nil {
			t.Errorf("%q was read as %s", text, path)
		}
	}
}

func TestSetInventsNoListItem(t *testing.T) {
	target := map[string]any{}
	path, _ := Parse("spec.containers[name=gone].image")
	if err := Set(target, path, "x", nil); !errors.Is(err, ErrNoParent) || len(target) > 0 {
		t.Errorf("got %v and %v", target, err)
	}
}

func TestLargeValuesBecomeDigests(t *testing.T) {
	large := strings.Repeat("<", 1<<20)
	before := map[string]any{"data": map[string]any{"large": large, "small": "a"}}
	after := map[string]any{"data": map[string]any{"large": large + "!", "small": "b"}}
	changes := Redactor{}.Diff(nil, before, after, RecordLimit)
	if !IsOld(changes[0], large) || !IsNew(changes[0], large+"!") || IsNew(changes[0], large) || changes[0].New != nil {
		t.Errorf("the digests do not stand for the values: %s", Describe(changes[0]))
	}
	if err := Undo(after, changes...); !errors.Is(err, ErrNoValue) || after["data"].(map[string]any)["small"] != "a" {
		t.Errorf("Undo should restore the small value and report the large one, got %v", err)
	}
}

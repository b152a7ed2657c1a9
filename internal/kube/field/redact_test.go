package field

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

func redactorOf(t interface{ Fatal(...any) }, selections ...Selection) Redactor {
	redactor, err := NewRedactor("sensitiveFields", selections)
	if err != nil {
		t.Fatal(err)
	}
	return redactor
}

func TestWhatIsRedacted(t *testing.T) {
	redactor := redactorOf(t,
		Selection{Kinds: []string{"Database.example.com"}, Fields: []string{"spec.users.password", "spec.tokens"}},
		Selection{Fields: []string{"spec.env[name=*_KEY].value"}},
	)
	const database = "apiVersion: example.com/v1, kind: Database, "
	// In each object, just what is in capitals must go.
	for _, text := range []string{
		"{apiVersion: v1, kind: Secret, type: a, data: {a: HIDE}, stringdata: {a: HIDE}}",
		"{apiVersion: v1, kind: Secret, metadata: {annotations: {owner: team-a, copy: '{HIDE}', argocd.argoproj.io/tracking-id: 'shop:/Secret:shop/db'}}}",
		"{kind: Object, spec: {manifest: {apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {a: HIDE}}}}",
		"{kind: Work, spec: {manifests: [{kind: ConfigMap, data: {a: b}}, {kind: Secret, data: {a: HIDE}}]}}",
		`{kind: ConfigMap, data: {plain: "kind: Secret\nmetadata: {}", manifest: "kind: Secret\ndata: {a: HIDE}"}}`,
		"{kind: Gateway, metadata: {annotations: {long: '{a}'}}, spec: {ref: {kind: Secret, name: tls}}}",
		`{kind: CustomResourceDefinition, spec: {description: "kind: Secret\ndata: {}"}}`,
		"{" + database + "spec: {size: 1, users: [{name: a, password: HIDE}], tokens: [HIDE]}}",
		"{kind: Template, objects: [{" + database + "spec: {tokens: {a: HIDE}}}]}",
		"{apiVersion: other.example/v1, kind: Database, spec: {tokens: [a]}}",
		"{kind: Pod, spec: {env: [{name: API_KEY, value: HIDE}, {name: LEVEL, value: a}]}}",
	} {
		original := object(t, text)
		shown := string(Encode(redactor.Redact(original)).Raw)
		if strings.Contains(shown, "HIDE") || strings.Count(shown, Redacted) != strings.Count(text, "HIDE") || !Equal(original, object(t, text)) {
			t.Errorf("%s\ngave %s", text, shown)
		}
	}
}

func TestAChangeBesideASensitiveFieldKeepsItsValues(t *testing.T) {
	work := func(replicas, password string) map[string]any {
		return object(t, "{kind: Object, spec: {replicas: "+replicas+", manifest: {kind: Secret, stringData: {password: "+password+"}}}}")
	}
	var got []string
	for _, change := range Diff(work("1", "a"), work("2", "b")) {
		got = append(got, Describe(change))
	}
	if want := []string{"spec.manifest.stringData.password: (redacted) -> (redacted)", "spec.replicas: 1 -> 2"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func compressed(text []byte) []byte {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, _ = writer.Write(text)
	_ = writer.Close()
	return buffer.Bytes()
}

// encodings are the ways in which tools copy a value, or a whole manifest, into an annotation.
var encodings = []func([]byte) string{
	func(text []byte) string { return string(text) },
	func(text []byte) string { return url.QueryEscape(string(text)) },
	func(text []byte) string { return base64.StdEncoding.EncodeToString(compressed(text)) },
	func(text []byte) string { return base64.RawURLEncoding.EncodeToString(compressed(text)) },
	func(text []byte) string { return Digest(string(text)) },
	base64.StdEncoding.EncodeToString, base64.RawURLEncoding.EncodeToString, hex.EncodeToString,
}

// holders put a Secret somewhere in an object.
var holders = []func(secret map[string]any) map[string]any{
	func(secret map[string]any) map[string]any { return secret },
	func(secret map[string]any) map[string]any {
		return map[string]any{"kind": "Object", "spec": map[string]any{"manifest": secret}}
	},
	func(secret map[string]any) map[string]any {
		return map[string]any{"kind": "Work", "spec": map[string]any{"items": []any{map[string]any{"name": "a", "body": secret}}}}
	},
	func(secret map[string]any) map[string]any {
		return map[string]any{"kind": "List", "items": []any{secret}}
	},
	func(secret map[string]any) map[string]any {
		text, _ := yaml.Marshal(secret)
		return map[string]any{"kind": "ConfigMap", "data": map[string]any{"secret.yaml": string(text)}}
	},
	func(secret map[string]any) map[string]any {
		return map[string]any{"kind": "Database", "spec": map[string]any{"logins": []any{secret["data"], secret["stringData"]}}}
	},
}

func TestNoSensitiveValueSurvives(t *testing.T) {
	redactor := redactorOf(t, Selection{Kinds: []string{"Database"}, Fields: []string{"spec.logins"}})
	rapid.Check(t, func(t *rapid.T) {
		var forbidden []string
		holder := rapid.IntRange(0, len(holders)-1).Draw(t, "holder")
		encode := func(text []byte) string {
			return encodings[rapid.IntRange(0, len(encodings)-1).Draw(t, "encoding")](text)
		}
		versions := rapid.Custom(func(t *rapid.T) map[string]any {
			values, annotations := map[string]any{}, map[string]any{}
			name := rapid.SampledFrom([]string{"data", "stringData"}).Draw(t, "field")
			for _, key := range rapid.SliceOfN(anyKey, 1, 4).Draw(t, "keys") {
				value := rapid.StringMatching(`PW[a-z]{6}`).Draw(t, "value")
				encoded := base64.StdEncoding.EncodeToString([]byte(value))
				values[key] = map[string]string{"data": encoded, "stringData": value}[name]
				// The values inside a text are not read, so only copies of the whole are found.
				if holder != 4 {
					annotations["value"+key] = "token=" + encode([]byte(value))
				}
				forbidden = append(forbidden, value, encoded)
			}
			object := holders[holder](map[string]any{"apiVersion": "v1", "kind": "Secret", name: values})
			annotations["manifest"] = encode(Encode(object).Raw)
			for _, copied := range annotations {
				forbidden = append(forbidden, strings.Trim(string(Encode(copied).Raw), `"`))
			}
			object["metadata"] = map[string]any{"annotations": annotations}
			return object
		})
		before, after := versions.Draw(t, "before"), versions.Draw(t, "after")
		original := runtime.DeepCopyJSON(after)
		shown := string(Encode([]any{
			redactor.Diff(nil, before, after, RecordLimit), redactor.Diff(nil, nil, after, RecordLimit),
			redactor.Diff(nil, before, nil, RecordLimit), redactor.Diff(nil, before, after, 1), redactor.Redact(after),
		}).Raw)
		leaks := slices.ContainsFunc(forbidden, func(value string) bool { return strings.Contains(shown, value) })
		if leaks || strings.Contains(shown, "sha256:") || !Equal(after, original) {
			t.Fatalf("a value or a plain digest is shown, or the argument was changed: %s", shown)
		}
	})
}

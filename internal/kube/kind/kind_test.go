package kind_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/test/fixture"
)

const widgets = `
spec:
  group: example.com
  names: {kind: Widget}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-validations:
            - {rule: "!has(self.min) || !has(self.max) || self.min <= self.max"}
            properties:
              min: {type: integer}
              max: {type: integer}
              size: {type: integer, maximum: 9}
              mode: {type: string, default: fast}
              automated: {type: object, properties: {prune: {type: boolean}}}
              pools: {type: object, additionalProperties: {type: object, properties: {size: {type: integer, default: 3}}}}
              routes: {type: array, items: {type: object, properties: {to: {type: string}, weight: {type: integer, default: 1}}}}
              backends:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [zone, id]
                items: {type: object, required: [zone, id], properties: {zone: {type: string}, id: {type: integer}}}
`

func parse[T any](tb testing.TB, text string) (value T) {
	tb.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		tb.Fatal(err)
	}
	return value
}

func object(tb testing.TB, text string) map[string]any { return parse[map[string]any](tb, text) }

func kindOf(tb testing.TB, manifest map[string]any) *kind.Kind {
	tb.Helper()
	gvk := (&unstructured.Unstructured{Object: manifest}).GroupVersionKind()
	if gvk.Kind != "Widget" {
		return kind.Of(gvk)
	}
	k, err := kind.FromCRD(parse[*apiextensionsv1.CustomResourceDefinition](tb, widgets), "v1")
	if err != nil {
		tb.Fatal(err)
	}
	return k
}

var deployment, container = fixture.OnlySpec, fixture.OnlyContainer

func widget(spec string) string {
	return "{apiVersion: example.com/v1, kind: Widget, spec: {" + spec + "}}"
}

func TestStored(t *testing.T) {
	const app = "spec.template.spec.containers[name=app]"
	for _, c := range []struct{ name, manifest, path, want string }{
		{"a default", deployment(""), "spec.replicas", "1"},
		{"zero behind a pointer", deployment("replicas: 0"), "spec.replicas", "0"},
		{"false that is dropped", deployment("paused: false"), "spec.paused", "null"},
		{"false that stays", container("securityContext: {allowPrivilegeEscalation: false}"), app + ".securityContext", "{allowPrivilegeEscalation: false}"},
		{"an empty list", container("env: []"), app + ".env", "null"},
		{"a default that depends on another field", deployment("strategy: {type: Recreate}"), "spec.strategy", "{type: Recreate}"},
		{"a tag's pull policy", container("image: 'r:5000/app:1'"), app + ".imagePullPolicy", "IfNotPresent"},
		{"no tag's pull policy", container("image: 'r:5000/app', imagePullPolicy: ''"), app + ".imagePullPolicy", "Always"},
		{"quantities", container("resources: {limits: {cpu: 0.5, memory: 1024Mi, x: 1e99999999x}}"), app + ".resources", "{limits: {cpu: 500m, memory: 1Gi, x: 1e99999999x}}"},
		{"an unknown field", container("future: {a: false}"), app + ".future", "{a: false}"},
		{"a value of the wrong type", deployment("strategy: [1]"), "spec.strategy", "[1]"},
		{"no status", deployment(""), "status", "null"},
		{"text is no quantity, and an empty entry is an entry", "{apiVersion: v1, kind: ConfigMap, data: {a: 1000m, b: ''}}", "data", "{a: 1000m, b: ''}"},
		{"stringData", "{apiVersion: v1, kind: Secret, data: {a: YQ==, b: YQ==}, stringData: {b: b}}", "data", "{a: YQ==, b: Yg==}"},
		{
			"an empty selector", "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {ingress: [{from: [{namespaceSelector: {}}], ports: []}]}}",
			"spec", "{podSelector: {}, policyTypes: [Ingress], ingress: [{from: [{namespaceSelector: {}}]}]}",
		},
		{
			"a CRD's schema", widget("automated: {}, routes: [{to: a}, {to: b, weight: 0}], pools: {x: {}}, misspelt: 1"),
			"spec", "{mode: fast, automated: {}, routes: [{to: a, weight: 1}, {to: b, weight: 0}], pools: {x: {size: 3}}}",
		},
		{"no schema", "{apiVersion: example.com/v1, kind: Deployment, spec: {paused: false}}", "spec", "{paused: false}"},
		{"the metadata of any kind", "{apiVersion: example.com/v1, kind: Other, metadata: {name: a, labels: {}}}", "metadata", "{name: a}"},
	} {
		t.Run(c.name, func(t *testing.T) {
			manifest := object(t, c.manifest)
			k := kindOf(t, manifest)
			stored := k.Stored(manifest)
			path, _ := field.Parse(c.path)
			if got, _ := field.Get(stored, path); !field.Equal(got, parse[any](t, c.want)) {
				t.Errorf("got %v, want %s", got, c.want)
			}
			if diff := cmp.Diff(stored, k.Stored(stored)); diff != "" {
				t.Errorf("storing it again changed it:\n%s", diff)
			}
			if diff := cmp.Diff(object(t, c.manifest), manifest); diff != "" {
				t.Errorf("the argument was changed:\n%s", diff)
			}
		})
	}
}

func TestLists(t *testing.T) {
	pod := []string{"spec", "template", "spec"}
	for _, c := range []struct {
		manifest    string
		names, keys []string
		ordered     bool
	}{
		{deployment(""), append(pod, "containers"), []string{"name"}, false},
		{deployment(""), append(pod, "initContainers"), []string{"name"}, true},
		{deployment(""), append(pod, "containers", "ports"), []string{"containerPort", "protocol"}, false},
		{deployment(""), append(pod, "containers", "env"), []string{"name"}, true},
		{deployment(""), append(pod, "containers", "args"), nil, true},
		{deployment(""), append(pod, "tolerations"), nil, false},
		{deployment(""), []string{"metadata", "finalizers"}, nil, false},
		{deployment(""), []string{"spec", "unknown", "list"}, nil, false},
		{"{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration}", []string{"webhooks"}, []string{"name"}, true},
		{"{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration}", []string{"webhooks"}, []string{"name"}, false},
		{widget(""), []string{"spec", "backends"}, []string{"zone", "id"}, false},
		{widget(""), []string{"spec", "routes"}, nil, true},
		{widget(""), []string{"metadata", "ownerReferences"}, []string{"uid"}, false},
		{"{apiVersion: example.com/v1, kind: Other}", []string{"spec", "env"}, nil, true},
	} {
		k := kindOf(t, object(t, c.manifest))
		if keys, ordered := k.ListKeys(c.names), k.Ordered(c.names); !slices.Equal(keys, c.keys) || ordered != c.ordered {
			t.Errorf("%s %q: got keys %q and ordered %t, want %q and %t", k.GroupVersionKind().Kind, c.names, keys, ordered, c.keys, c.ordered)
		}
	}
}

func TestValidate(t *testing.T) {
	for _, c := range []struct {
		name, object, old string
		faults            int
	}{
		{"valid", widget("min: 1, max: 2"), "null", 0},
		{"a rule", widget("min: 3, max: 2"), "null", 1},
		{"a bound", widget("size: 10"), "null", 1},
		{"a duplicate key", widget("backends: [{zone: a, id: 1}, {zone: a, id: 1}]"), "null", 1},
		{"an old fault", widget("size: 10, min: 1"), widget("size: 10"), 0},
		{"a new fault", widget("size: 11"), widget("size: 10"), 1},
		{"a built-in kind", deployment("replicas: -1"), "null", 0},
	} {
		manifest := object(t, c.object)
		if errs := kindOf(t, manifest).Validate(t.Context(), manifest, object(t, c.old)); len(errs) != c.faults {
			t.Errorf("%s: got %v, want %d faults", c.name, errs, c.faults)
		}
	}
}

func TestIsBuiltIn(t *testing.T) {
	for group, want := range map[string]bool{
		"": true, "apps": true, "networking.k8s.io": true, "apiextensions.k8s.io": true, "apiregistration.k8s.io": true,
		"gateway.networking.k8s.io": false, "example.com": false,
	} {
		if kind.IsBuiltIn(group) != want {
			t.Errorf("%q: want %t", group, want)
		}
	}
	if kind.Of(schema.GroupVersionKind{}).Stored(nil) != nil {
		t.Error("no manifest gave an object")
	}
}

func TestCompareQuantities(t *testing.T) {
	for _, c := range []struct {
		a, b  any
		order int
		ok    bool
	}{
		{"1Gi", "1024Mi", 0, true}, {0.5, "500m", 0, true}, {int64(2), "1500m", 1, true}, {"1Ei", "2E", -1, true},
		{"12e34567890", "1", 0, false}, {"much", "1", 0, false}, {nil, "1", 0, false}, {true, "1", 0, false},
	} {
		if order, ok := kind.CompareQuantities(c.a, c.b); ok != c.ok || ok && order != c.order {
			t.Errorf("%v and %v: got %d, %t", c.a, c.b, order, ok)
		}
	}
}

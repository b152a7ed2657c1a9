package gate

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/policies"
	"github.com/glassgate/glassgate/test/harness"
)

const (
	seeds          = 32
	objectsPerSeed = 16
)

type object = map[string]any

// generator makes schemas, changes to them, and values that fit.
type generator struct{ *rand.Rand }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) schema(depth int) object {
	kinds := []string{"string", "integer", "number", "boolean", "int-or-string", "free"}
	if depth > 0 {
		kinds = append(kinds, "object", "object", "array", "array", "map")
	}
	switch kind := pick(g, kinds...); kind {
	case "object":
		return g.objectSchema(depth - 1)
	case "array":
		return object{"type": "array", "maxItems": int64(8), "items": g.schema(depth - 1)}
	case "map":
		return object{"type": "object", "maxProperties": int64(8), "additionalProperties": g.schema(depth - 1)}
	case "int-or-string":
		return object{"x-kubernetes-int-or-string": true}
	case "free":
		return object{"type": "object", "x-kubernetes-preserve-unknown-fields": true}
	default:
		return object{"type": kind, "nullable": g.IntN(5) == 0}
	}
}

func (g generator) objectSchema(depth int) object {
	properties := object{}
	for _, name := range []string{"a", "b", "c", "d"}[:2+g.IntN(3)] {
		properties[name] = g.schema(depth)
	}
	return object{"type": "object", "properties": properties}
}

func (g generator) value(s object) any {
	switch {
	case s["nullable"] == true && g.IntN(3) == 0:
		return nil
	case s["type"] == "array":
		items := []any{}
		for range g.IntN(4) {
			items = append(items, g.value(s["items"].(object)))
		}
		return items
	case s["type"] == "object":
		fields := object{}
		for _, name := range []string{"a", "b", "c", "d"} {
			field, _ := s["additionalProperties"].(object)
			if properties, ok := s["properties"].(object); ok {
				field, _ = properties[name].(object)
			} else if field == nil {
				field = object{"type": "string"}
			}
			if field != nil && g.IntN(3) > 0 {
				fields[name] = g.value(field)
			}
		}
		return fields
	case s["type"] == "boolean":
		return g.IntN(2) == 0
	case s["type"] == "number":
		return pick(g, 0.1, 2.5, 7.0, 1e30)
	case s["type"] == "integer", s["type"] == nil && g.IntN(2) == 0:
		return pick[int64](g, -1, 0, 3, 10, 1<<60)
	}
	return pick(g, "", "a", "5m", "héllo", "2026-01-31", "\"\n")
}

// change alters a few places in a schema.
func (g generator) change(s object) {
	properties, _ := s["properties"].(object)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		switch g.change(properties[name].(object)); g.IntN(14) {
		case 0:
			delete(properties, name)
		case 1:
			s["required"] = []any{name}
		}
	}
	for _, key := range []string{"items", "additionalProperties"} {
		if below, ok := s[key].(object); ok {
			g.change(below)
		}
	}
	if g.IntN(4) > 0 {
		return
	}
	rule := func(text string) object { return object{"x-kubernetes-validations": []any{object{"rule": text}}} }
	switch s["type"] {
	case "string":
		maps.Copy(s, pick(g, object{"maxLength": int64(4)}, object{"pattern": "^[a-z]*$"}, object{"enum": []any{"a", "5m", ""}},
			object{"format": "date"}, object{"default": "a"}, object{"nullable": false}, rule("self != '5m'")))
	case "integer", "number":
		maps.Copy(s, pick(g, object{"minimum": int64(0)}, object{"maximum": int64(9)}, object{"type": "integer"}, object{"type": "string"}, rule("self != self")))
	case "array":
		maps.Copy(s, pick(g, object{"minItems": int64(1)}, object{"maxItems": int64(2)}, rule("size(self) != 2")))
		if items := s["items"].(object); items["type"] == "string" && items["nullable"] == false {
			s["x-kubernetes-list-type"] = "set"
		}
	case "object":
		delete(s, "x-kubernetes-preserve-unknown-fields")
	}
}

// TestAgreesWithTheAPIServer makes the upgrade for real, and compares object by
// object what the gate foretold with what was lost and what became invalid.
// Half the upgrades change a version in place, and half store a new one.
func TestAgreesWithTheAPIServer(t *testing.T) {
	var mu sync.Mutex
	var lost, invalid int
	tests := map[string]func(*testing.T){}
	for seed := range uint64(seeds) {
		tests[fmt.Sprint("seed ", seed)] = func(t *testing.T) {
			observed := compareWithServer(newSandbox(t), generator{rand.New(rand.NewPCG(seed, 1))}, seed%2 == 1)
			mu.Lock()
			defer mu.Unlock()
			lost, invalid = lost+len(observed.Lost), invalid+len(observed.Invalid)
		}
	}
	together(t, tests)
	total := seeds * objectsPerSeed
	t.Logf("of %d objects, %d lost a value and %d became invalid", total, lost, invalid)
	if min(lost, invalid) < total/10 || max(lost, invalid) > total*9/10 {
		t.Error("the generator makes too few of one outcome")
	}
}

type harm struct{ Lost, Invalid []string }

func compareWithServer(s *sandbox, g generator, newVersion bool) harm {
	ctx := s.Context()
	before := g.objectSchema(2)
	after := runtime.DeepCopyJSON(before)
	g.change(after)
	next, used := crdOf(s, versionOf("v1", true, true, after)), "v1"
	if newVersion {
		next, used = crdOf(s, versionOf("v1", false, false, before), versionOf("v2", true, true, after)), "v2"
	}
	at := func(version string) dynamic.ResourceInterface {
		return dynamic.NewForConfigOrDie(env.Config).Resource(schema.GroupVersionResource{Group: s.group, Version: version, Resource: "widgets"}).Namespace(s.namespace)
	}
	harness.Must(s, env.ApplyObjects(ctx, "", crdOf(s, versionOf("v1", true, true, before))))
	specs := map[string]any{}
	for i := range objectsPerSeed {
		name := fmt.Sprintf("w%02d", i)
		created, err := at("v1").Create(ctx, widgetOf(s, "v1", name, g.value(before)), metav1.CreateOptions{})
		harness.Must(s, err)
		specs[name] = created.Object["spec"]
	}

	input, err := compat.Gather(ctx, env.Config, compat.Request{Manifests: []compat.Manifest{{Object: next}}, NoDryRun: true})
	harness.Must(s, err)
	facts := input.CRDs[0]
	if err := env.ApplyObjects(ctx, "", next); (err != nil) != (len(facts.Rejections) > 0) {
		s.Fatalf("the API server says %v, but the gate %v", err, facts.Rejections)
	} else if err != nil {
		return harm{}
	}
	harness.Must(s, env.AwaitCRDs(ctx))

	var observed harm
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		live, err := at(used).Get(ctx, name, metav1.GetOptions{})
		harness.Must(s, err)
		if lacks(live.Object["spec"], specs[name]) {
			observed.Lost = append(observed.Lost, name)
		}
		_, err = at(used).Create(ctx, widgetOf(s, used, "copy", live.Object["spec"]), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if apierrors.IsInvalid(err) {
			observed.Invalid = append(observed.Invalid, name)
		} else {
			harness.Must(s, err)
		}
	}
	if diff := cmp.Diff(observed, harm{namesIn(facts.Objects.Lost), namesIn(facts.Objects.Invalid)}); diff != "" {
		s.Errorf("-API server +gate:\n%s\nbefore %v\nafter %v\nobjects %v", diff, before, after, specs)
	}
	return observed
}

func versionOf(name string, served, storage bool, spec object) any {
	return object{"name": name, "served": served, "storage": storage,
		"schema": object{"openAPIV3Schema": object{"type": "object", "properties": object{"spec": spec}}}}
}

func crdOf(s *sandbox, versions ...any) *unstructured.Unstructured {
	decoded, err := harness.Decode(s.fill(widgets()))
	harness.Must(s, err)
	decoded[0].Object["spec"].(object)["versions"] = versions
	return decoded[0]
}

func widgetOf(s *sandbox, version, name string, spec any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: object{"apiVersion": s.group + "/" + version, "kind": "Widget", "metadata": object{"name": name}, "spec": spec}}
}

// lacks reports whether a field of before is gone. A null that goes is no loss.
func lacks(after, before any) bool {
	switch before := before.(type) {
	case object:
		fields, _ := after.(object)
		for key, value := range before {
			if kept, ok := fields[key]; !ok && value != nil || lacks(kept, value) {
				return true
			}
		}
	case []any:
		items, _ := after.([]any)
		for i, item := range before {
			if i >= len(items) || lacks(items[i], item) {
				return true
			}
		}
	}
	return false
}

func namesIn(groups []policies.Group) []string {
	var names []string
	for _, group := range groups {
		for _, name := range group.Names {
			names = append(names, name[strings.Index(name, "/")+1:])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Package kube_test holds kube/kind and kube/apply against a real API server, with generated objects.
package kube_test

import (
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/test/harness"
)

var (
	env *harness.Env

	seed   = flag.Uint64("seed", 1, "the seed of the generated objects")
	rounds = flag.Int("rounds", 1, "multiplies the number of generated objects")
)

func TestMain(m *testing.M) {
	os.Exit(harness.Main(m, harness.Options{NoControllerManager: true, APIServerArgs: []string{"--allow-privileged"}}, &env))
}

func read(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	harness.Must(t, err)
	return text
}

// generator makes manifests from the patterns in a file of testdata.
type generator struct {
	*rand.Rand

	patterns map[string]any
}

func newGenerator(t *testing.T, stream uint64) generator {
	t.Helper()
	return generatorOf(t, "patterns.yaml", stream)
}

func generatorOf(t *testing.T, name string, stream uint64) generator {
	t.Helper()
	var file struct{ Patterns map[string]any }
	harness.Must(t, yaml.Unmarshal(read(t, name), &file))
	return generator{rand.New(rand.NewPCG(*seed, stream)), file.Patterns}
}

// manifest gives the object the name, unless its pattern has one.
func (g generator) manifest(pattern, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: g.expand(g.patterns[pattern]).(map[string]any)}
	if object.GetName() == "" {
		object.SetName(name)
	}
	object.SetNamespace(namespace)
	return object
}

func (g generator) expand(pattern any) any {
	switch pattern := pattern.(type) {
	case []any:
		items := []any{}
		for _, item := range pattern {
			items = append(items, g.expand(item))
		}
		return items
	case map[string]any:
		if choices, ok := pattern["ONE"].([]any); ok {
			return g.expand(choices[g.IntN(len(choices))])
		}
		if choices, ok := pattern["SOME"].([]any); ok {
			items := g.expand(choices).([]any)
			g.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
			return items[:1+g.IntN(len(items))]
		}
		fields := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(pattern)) {
			name, optional := strings.CutSuffix(key, "~")
			if !optional || g.IntN(2) == 0 {
				fields[name] = g.expand(pattern[key])
			}
		}
		return fields
	}
	return pattern
}

// newCatalog installs the CRD of Widgets, and returns once the catalog knows them.
func newCatalog(t *testing.T) *kind.Catalog {
	t.Helper()
	env.Apply(t, "", string(read(t, "widgets.yaml")))
	nobody, err := env.NewUser("nobody")
	harness.Must(t, err)
	catalog, err := kind.NewCatalog(nobody.Config)
	harness.Must(t, err)
	harness.Eventually(t, func() error {
		_, err := catalog.Kind(t.Context(), widgetKind)
		return err
	})
	return catalog
}

func kindOf(t *testing.T, catalog *kind.Catalog, object *unstructured.Unstructured) *kind.Kind {
	t.Helper()
	k, err := catalog.Kind(t.Context(), object.GroupVersionKind())
	harness.Must(t, err)
	return k
}

package kube_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/test/harness"
)

var widgetKind = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}

func TestStoredIsWhatACreationGives(t *testing.T) {
	catalog, namespace, g := newCatalog(t), env.Namespace(t, ""), newGenerator(t, 0)
	total := 0
	for _, pattern := range slices.Sorted(maps.Keys(g.patterns)) {
		t.Run(pattern, func(t *testing.T) {
			accepted, tries := 0, 25**rounds
			var refusal error
			for i := range tries {
				manifest := g.manifest(pattern, namespace, fmt.Sprint("stored-", i))
				created := manifest.DeepCopy()
				if err := env.Client.Create(t.Context(), created, client.DryRunAll); err != nil {
					refusal = err
					continue
				}
				accepted++
				expectStored(t, kindOf(t, catalog, manifest), manifest.Object, created.Object)
			}
			if total += accepted; accepted < tries/2 {
				t.Errorf("the API server took only %d of %d: %v", accepted, tries, refusal)
			}
		})
	}
	t.Logf("compared %d objects of %d kinds", total, len(g.patterns))
}

func expectStored(t *testing.T, k *kind.Kind, manifest, created map[string]any) {
	t.Helper()
	stored := k.Stored(manifest)
	if !apply.Same(k, nil, created, stored) {
		t.Fatalf("%s\n-Stored +created:\n%s", field.Encode(manifest).Raw, cmp.Diff(field.Declared(stored), field.Declared(created)))
	}
	if again := k.Stored(created); !field.Equal(again, created) {
		t.Fatalf("Stored changed a live object:\n%s", cmp.Diff(created, again))
	}
	for _, difference := range apply.Compare(k, manifest, created) {
		isPruned := difference.Change == apply.Missing && difference.At.In(stored) == nil
		if !difference.Default && !isPruned {
			t.Fatalf("%s\nCompare finds %s %s: %v, %v", field.Encode(manifest).Raw, difference.At, difference.Change, difference.Declared, difference.Live)
		}
	}
}

// The CRD and OpenAPI must tell the same, and what the API server does.
func TestValidateAgreesWithTheAPIServer(t *testing.T) {
	published, err := newCatalog(t).Kind(t.Context(), widgetKind)
	harness.Must(t, err)
	var definition apiextensionsv1.CustomResourceDefinition
	harness.Must(t, yaml.Unmarshal(read(t, "widgets.yaml"), &definition))
	defined, err := kind.FromCRD(&definition, widgetKind.Version)
	harness.Must(t, err)

	namespace, g := env.Namespace(t, ""), newGenerator(t, 1)
	verdicts := map[bool]int{}
	for range 100 * *rounds {
		manifest := g.manifest("Widget", namespace, "judged")
		err := env.Client.Create(t.Context(), manifest.DeepCopy(), client.DryRunAll)
		verdicts[apierrors.IsInvalid(err)]++
		for _, k := range []*kind.Kind{published, defined} {
			if errs := k.Validate(t.Context(), manifest.Object, nil); (len(errs) > 0) != (err != nil) {
				t.Fatalf("%v: the API server says %v, and Validate %v", manifest.Object, err, errs)
			}
		}
		if diff := cmp.Diff(defined.Stored(manifest.Object), published.Stored(manifest.Object)); diff != "" {
			t.Fatalf("-CRD +OpenAPI:\n%s", diff)
		}
	}
	if len(verdicts) < 2 {
		t.Errorf("every object had one verdict: %v", verdicts)
	}
	t.Logf("%d valid, %d invalid", verdicts[false], verdicts[true])
}

func TestCatalogGoesOnWithoutASchema(t *testing.T) {
	catalog := newCatalog(t)
	for _, gvk := range []schema.GroupVersionKind{widgetKind.GroupVersion().WithKind("Absent"), {Group: "absent.example.com", Version: "v1", Kind: "Widget"}} {
		if k, err := catalog.Kind(t.Context(), gvk); !errors.Is(err, kind.ErrNoSchema) || k.HasSchema() || k.GroupVersionKind() != gvk {
			t.Errorf("%s: got %v and %v", gvk, k, err)
		}
	}
}

package kube_test

import (
	"maps"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/test/fixture"
	"github.com/glassgate/glassgate/test/harness"
)

func TestATieIsBrokenWhereTheAPIServerRefuses(t *testing.T) {
	namespace, g := env.Namespace(t, ""), generatorOf(t, "ties.yaml", 2)
	for _, pattern := range slices.Sorted(maps.Keys(g.patterns)) {
		t.Run(pattern, func(t *testing.T) {
			verdicts := map[bool]int{}
			for range 40 * *rounds {
				manifest := g.manifest(pattern, namespace, "tied")
				if manifest.GetKind() == "" {
					manifest = deploymentOf(t, manifest)
				}
				err := env.Client.Create(t.Context(), manifest.DeepCopy(), client.DryRunAll)
				k := kind.Of(manifest.GroupVersionKind())
				if broken := k.BrokenTies(t.Context(), k.Stored(manifest.Object), nil); (broken != nil) != (err != nil) {
					t.Fatalf("%s\nthe API server says %v, and BrokenTies %q", field.Encode(manifest.Object).Raw, err, broken)
				}
				verdicts[apierrors.IsInvalid(err)]++
			}
			if len(verdicts) < 2 {
				t.Errorf("every object had one verdict: %v", verdicts)
			}
		})
	}
}

func deploymentOf(t *testing.T, pod *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	objects, err := harness.Decode(fixture.Web().String())
	harness.Must(t, err)
	deployment := objects[0]
	deployment.Object["metadata"] = pod.Object["metadata"]
	delete(pod.Object, "metadata")
	harness.Must(t, field.Set(deployment.Object, field.Keys("spec", "template", "spec"), pod.Object, nil))
	return deployment
}

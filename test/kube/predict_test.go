package kube_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/test/harness"
)

const gitManager = "git"

var (
	updatable = []string{"Deployment", "DaemonSet", "CronJob", "Service", "ConfigMap", "Secret", "NetworkPolicy", "HorizontalPodAutoscaler", "Widget"}

	commands = map[apply.Method][]string{
		apply.ClientSide: {"apply"},
		apply.ServerSide: {"apply", "--server-side", "--force-conflicts"},
		apply.Replace:    {"replace"},
		apply.Force:      {"replace", "--force"},
	}
)

// TestPredictIsWhatKubectlGives deploys objects, lets two other managers write to
// them, and then deploys other manifests over them.
func TestPredictIsWhatKubectlGives(t *testing.T) {
	catalog := newCatalog(t)
	for i, c := range []struct {
		name          string
		first, second apply.Method
	}{
		{"client-side", apply.ClientSide, apply.ClientSide},
		{"server-side", apply.ServerSide, apply.ServerSide},
		{"client-side, then server-side", apply.ClientSide, apply.ServerSide},
		{"server-side, then client-side", apply.ServerSide, apply.ClientSide},
		{"replace", apply.ClientSide, apply.Replace},
		{"force", apply.ServerSide, apply.Force},
	} {
		t.Run(c.name, func(t *testing.T) {
			g, namespace := newGenerator(t, uint64(10+i)), env.Namespace(t, "")
			var first, second []*unstructured.Unstructured
			for n := range 5 * *rounds * len(updatable) {
				first = append(first, g.manifest(updatable[n%len(updatable)], namespace, fmt.Sprint("object-", n)))
			}
			live := map[string]*unstructured.Unstructured{}
			for _, manifest := range deploy(t, c.first, first) {
				g.interfere(t, manifest)
				live[manifest.GetName()] = get(t, manifest)
				second = append(second, g.manifest(manifest.GetKind(), namespace, manifest.GetName()))
			}
			compared := 0
			for _, manifest := range deploy(t, c.second, second) {
				got := get(t, manifest)
				// kubectl only warns if the apply that takes over from client-side apply is refused.
				if c.second != apply.ServerSide || apply.LastApplied(got.Object) == nil {
					expectPredicted(t, kindOf(t, catalog, manifest), live[manifest.GetName()].Object, manifest.Object, got.Object, c.second)
					compared++
				}
			}
			if compared < len(first)/2 {
				t.Errorf("the API server took only %d of %d", compared, len(first))
			}
			t.Logf("compared %d objects", compared)
		})
	}
}

func expectPredicted(t *testing.T, k *kind.Kind, live, manifest, got map[string]any, method apply.Method) {
	t.Helper()
	predicted, err := apply.Predict(k, live, manifest, apply.Mode{Method: method, Manager: gitManager})
	harness.Must(t, err)
	if !apply.Same(k, nil, got, predicted) {
		t.Errorf("live: %s\nmanifest: %s\n-predicted +got:\n%s", field.Encode(live).Raw, field.Encode(manifest).Raw,
			cmp.Diff(field.Declared(predicted), field.Declared(got)))
	}
}

// deploy returns the manifests that the API server took.
func deploy(t *testing.T, method apply.Method, manifests []*unstructured.Unstructured) []*unstructured.Unstructured {
	t.Helper()
	var input strings.Builder
	for _, manifest := range manifests {
		fmt.Fprintf(&input, "---\n%s\n", field.Encode(manifest.Object).Raw)
	}
	args := slices.Concat(commands[method], []string{"--field-manager=" + gitManager, "--validate=false", "-o=name", "-f=-"})
	output := env.RunWithInput(t, input.String(), "kubectl", args...).Stdout
	return slices.DeleteFunc(slices.Clone(manifests), func(manifest *unstructured.Unstructured) bool {
		// A forced replacement prints each name once more, when it deletes the object.
		wanted := 1
		if method == apply.Force {
			wanted = 2
		}
		return strings.Count(output, "/"+manifest.GetName()+"\n") < wanted
	})
}

// interfere may let one manager apply, and another patch, a manifest of its own. Some are refused.
func (g generator) interfere(t *testing.T, object *unstructured.Unstructured) {
	another := func() *unstructured.Unstructured {
		return g.manifest(object.GetKind(), object.GetNamespace(), object.GetName())
	}
	if g.IntN(2) == 0 {
		_ = env.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(another()), client.FieldOwner("operator"), client.ForceOwnership)
	}
	if g.IntN(2) == 0 {
		patch := client.RawPatch(types.MergePatchType, field.Encode(another().Object).Raw)
		_ = env.Client.Patch(t.Context(), object.DeepCopy(), patch, client.FieldOwner("person"))
	}
}

func get(t *testing.T, manifest *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(manifest.GroupVersionKind())
	harness.Must(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(manifest), live))
	return live
}

package migrate_test

import (
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/policies"
	"github.com/glassgate/glassgate/test/harness"
	"github.com/glassgate/glassgate/test/internal/corpus"
)

// TestCorpus follows the gate's advice on each real upgrade that drops a version.
func TestCorpus(t *testing.T) {
	t.Parallel()
	projects := map[string][]*corpus.Case{}
	for _, c := range corpus.Load(t, env) {
		if slices.Contains(c.Reasons, "stored-version-dropped") || slices.Contains(c.Reasons, "managed-fields-version") {
			projects[c.Project] = append(projects[c.Project], c)
		}
	}
	for project, cases := range projects {
		t.Run(project, func(t *testing.T) {
			t.Parallel()
			for _, c := range cases {
				t.Run(c.ID, func(t *testing.T) {
					defer c.Remove(t)
					c.SetUp(t)
					cure(t, c)
				})
			}
		})
	}
}

func cure(t *testing.T, c *corpus.Case) {
	blocked := blocks(t, c)
	if !slices.ContainsFunc(blocked, func(f policies.Finding) bool { return strings.Contains(f.Fix, "kubectl glassgate migrate") }) {
		t.Fatalf("the gate does not point to a migration: %+v", blocked)
	}
	if !storeAVersionThatStays(t, c) {
		t.Log("no migration can cure this: the two CRDs have no version in common")
		return
	}
	before := specs(t, c)
	for _, name := range c.CRDs {
		env.Kubectl(t, "glassgate", "migrate", name, "--yes").OK()
	}
	same(t, "specs after the migration", before, specs(t, c))
	if left := blocks(t, c); len(left) > 0 {
		t.Fatalf("still blocked: %+v", left)
	}
	c.Apply(t, "sync.yaml", c.ServerSideApply)
	same(t, "specs after the sync", before, specs(t, c))
	for _, object := range liveObjects(t, c) {
		probe := &unstructured.Unstructured{}
		probe.SetGroupVersionKind(object.GroupVersionKind())
		probe.SetNamespace(object.GetNamespace())
		probe.SetName(object.GetName())
		probe.SetLabels(map[string]string{"applied": "server-side"})
		harness.Must(t, env.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(probe), client.FieldOwner("probe")))
	}
}

func blocks(t *testing.T, c *corpus.Case) []policies.Finding {
	result := env.Run(t, "glassgate-compat", "check", "-o", "json", "-f", c.Sync, "--server-side="+strconv.FormatBool(c.ServerSideApply))
	var report compat.Report
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || report.Verdict == compat.Error {
		t.Fatalf("the gate could not check:\n%s", result.Output())
	}
	return slices.DeleteFunc(report.Findings, func(f policies.Finding) bool { return f.Severity != policies.Block })
}

// storedKind is a live CRD's kind, at its storage version.
func storedKind(t *testing.T, name string) schema.GroupVersionKind {
	var crd apiextensionsv1.CustomResourceDefinition
	harness.Must(t, env.Client.Get(t.Context(), client.ObjectKey{Name: name}, &crd))
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })
	return schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[i].Name, Kind: crd.Spec.Names.Kind}
}

// storeAVersionThatStays is the first step of a rollback past the storage version.
func storeAVersionThatStays(t *testing.T, c *corpus.Case) bool {
	text, err := os.ReadFile(c.Sync)
	harness.Must(t, err)
	objects, err := harness.Decode(string(text))
	harness.Must(t, err)
	for _, object := range objects {
		if object.GetKind() != "CustomResourceDefinition" {
			continue
		}
		var live, next apiextensionsv1.CustomResourceDefinition
		harness.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &next))
		harness.Must(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(object), &live))
		if apihelpers.HasServedCRDVersion(&next, storedKind(t, next.Name).Version) {
			continue
		}
		storage, err := apihelpers.GetCRDStorageVersion(&next)
		harness.Must(t, err)
		if !apihelpers.HasServedCRDVersion(&live, storage) {
			return false
		}
		for i := range live.Spec.Versions {
			live.Spec.Versions[i].Storage = live.Spec.Versions[i].Name == storage
		}
		harness.Must(t, env.Client.Update(t.Context(), &live))
	}
	return true
}

func liveObjects(t *testing.T, c *corpus.Case) (objects []unstructured.Unstructured) {
	for _, name := range c.CRDs {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(storedKind(t, name))
		harness.Must(t, env.Client.List(t.Context(), &list))
		objects = append(objects, list.Items...)
	}
	return objects
}

func specs(t *testing.T, c *corpus.Case) map[string]any {
	specs := map[string]any{}
	for _, object := range liveObjects(t, c) {
		specs[object.GetKind()+"/"+object.GetNamespace()+"/"+object.GetName()] = object.Object["spec"]
	}
	return specs
}

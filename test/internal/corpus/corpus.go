// Package corpus replays real CRD upgrades, which are kept outside the
// repository in ../shared/corpus, on a test cluster.
package corpus

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/internal/kube/manifest"
	"github.com/glassgate/glassgate/test/harness"
)

// Case is an upgrade, and what was observed when it was applied. The cases of
// one project share CRDs, so they cannot be on one cluster at once.
type Case struct {
	ID, Project, Verdict string
	Reasons              []string
	ServerSideApply      bool
	// Sync is the path of the manifests that Git is about to apply.
	Sync string
	// CRDs holds the names of the CRDs that SetUp made, by their kind.
	CRDs map[string]string

	env   *harness.Env
	steps []struct {
		Apply, Status, Rewrite string
		ServerSide             bool
		StoredVersions         *struct {
			CRD string
			Set []string
		}
	}
}

// Load returns every case, or skips the test where the corpus is absent.
func Load(t *testing.T, env *harness.Env) []*Case {
	files, err := filepath.Glob(env.Path("..", "shared", "corpus", "*", "case.json"))
	harness.Must(t, err)
	if len(files) == 0 {
		t.Skip("the corpus is not in ../shared/corpus")
	}
	var cases []*Case
	for _, file := range files {
		c := &Case{env: env, Sync: filepath.Join(filepath.Dir(file), "sync.yaml"), CRDs: map[string]string{}}
		readJSON(t, file, c)
		readJSON(t, c.path("steps.json"), &c.steps)
		cases = append(cases, c)
	}
	return cases
}

func (c *Case) path(file string) string { return filepath.Join(filepath.Dir(c.Sync), file) }

func readJSON(t *testing.T, path string, into any) {
	text, err := os.ReadFile(path)
	harness.Must(t, err)
	harness.Must(t, json.Unmarshal(text, into))
}

// SetUp builds the live state before the sync. Defer Remove before it.
func (c *Case) SetUp(t *testing.T) {
	for _, step := range c.steps {
		switch {
		case step.Apply != "":
			c.Apply(t, step.Apply, step.ServerSide)
		case step.Status != "":
			for _, object := range c.read(t, step.Status) {
				_, err := c.objects(t, c.CRDs[object.GetKind()], object.GroupVersionKind().Version).Namespace(object.GetNamespace()).
					Patch(t.Context(), object.GetName(), types.MergePatchType, statusPatch(t, object.Object["status"]), metav1.PatchOptions{FieldManager: "controller"}, "status")
				harness.Must(t, err)
			}
		case step.Rewrite != "":
			c.eachObject(t, step.Rewrite, func(objects dynamic.ResourceInterface, object *unstructured.Unstructured) error {
				_, err := objects.Update(t.Context(), object, metav1.UpdateOptions{FieldManager: "migrator"})
				return err
			})
		default:
			crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: step.StoredVersions.CRD}}
			patch := statusPatch(t, map[string]any{"storedVersions": step.StoredVersions.Set})
			harness.Must(t, c.env.Client.Status().Patch(t.Context(), crd, client.RawPatch(types.MergePatchType, patch)))
		}
	}
}

func statusPatch(t *testing.T, status any) []byte {
	patch, err := json.Marshal(map[string]any{"status": status})
	harness.Must(t, err)
	return patch
}

func (c *Case) read(t *testing.T, file string) []*unstructured.Unstructured {
	documents, err := manifest.Read([]string{c.path(file)}, nil)
	harness.Must(t, err)
	var objects []*unstructured.Unstructured
	for _, document := range documents {
		objects = append(objects, document.Object)
	}
	return objects
}

// Apply applies a file of the case as Argo CD would, and waits for its CRDs.
func (c *Case) Apply(t *testing.T, file string, serverSide bool) {
	var crds []string
	for _, object := range c.read(t, file) {
		switch object.GetKind() {
		case "CustomResourceDefinition":
			kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
			c.CRDs[kind], crds = object.GetName(), append(crds, object.GetName())
		case "Namespace": // two kubectls that create it at once would collide
			harness.Must(t, client.IgnoreAlreadyExists(c.env.Client.Create(t.Context(), object)))
		}
	}
	args := []string{"apply", "--cache-dir", t.TempDir(), "--validate=false", "--openapi-patch=false", "--field-manager=argocd-controller", "-f", c.path(file)}
	if serverSide {
		args = append(args, "--server-side", "--force-conflicts")
	}
	if c.env.Kubectl(t, args...).OK(); len(crds) > 0 {
		harness.Must(t, c.env.AwaitCRDs(t.Context(), crds...))
	}
}

// objects reaches a CRD's objects at a version, or at its storage version.
func (c *Case) objects(t *testing.T, name, version string) dynamic.NamespaceableResourceInterface {
	var crd apiextensionsv1.CustomResourceDefinition
	harness.Must(t, c.env.Client.Get(t.Context(), client.ObjectKey{Name: name}, &crd))
	for _, v := range crd.Spec.Versions {
		if v.Storage && version == "" {
			version = v.Name
		}
	}
	return dynamic.NewForConfigOrDie(c.env.Config).Resource(schema.GroupVersionResource{Group: crd.Spec.Group, Version: version, Resource: crd.Spec.Names.Plural})
}

func (c *Case) eachObject(t *testing.T, crd string, do func(dynamic.ResourceInterface, *unstructured.Unstructured) error) {
	objects := c.objects(t, crd, "")
	list, err := objects.List(t.Context(), metav1.ListOptions{})
	harness.Must(t, err)
	for _, object := range list.Items {
		harness.Must(t, do(objects.Namespace(object.GetNamespace()), &object))
	}
}

// Remove deletes the case's CRDs. It deletes their objects first, or the API
// server would wait 5 s for them.
func (c *Case) Remove(t *testing.T) {
	for _, name := range c.CRDs {
		c.eachObject(t, name, func(objects dynamic.ResourceInterface, object *unstructured.Unstructured) error {
			return objects.Delete(t.Context(), object.GetName(), metav1.DeleteOptions{})
		})
		crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: name}}
		harness.Must(t, c.env.Client.Delete(t.Context(), crd))
		harness.Must(t, harness.Poll(t.Context(), func(ctx context.Context) error {
			if err := c.env.Client.Get(ctx, client.ObjectKeyFromObject(crd), crd); err != nil {
				return client.IgnoreNotFound(err)
			}
			return errors.New(name + " is still there")
		}))
	}
	harness.Must(t, c.env.AwaitCRDs(t.Context()))
}

package gate

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/internal/manifest"
	"github.com/glassgate/glassgate/policies"
	"github.com/glassgate/glassgate/test/harness"
)

// upgrade is a case of the corpus: a real CRD upgrade, and what was observed
// when it was applied.
type upgrade struct {
	ID, Project, Verdict string
	Reasons              []string
	ServerSideApply      bool

	dir   string
	steps []struct {
		Apply, Status, Rewrite string
		ServerSide             bool
		StoredVersions         *struct {
			CRD string
			Set []string
		}
	}
	// crds holds the names of the CRDs that the steps made, by their kind.
	crds map[string]string
}

// TestCorpus runs each project's cases in turn, since they share CRDs, and the
// projects side by side. Each case is checked with and without the right to a dry run.
func TestCorpus(t *testing.T) {
	files, err := filepath.Glob(env.Path("..", "shared", "corpus", "*", "case.json"))
	harness.Must(t, err)
	if len(files) == 0 {
		t.Skip("the corpus is not in ../shared/corpus")
	}
	projects := map[string][]*upgrade{}
	for _, file := range files {
		u := &upgrade{dir: filepath.Dir(file), crds: map[string]string{}}
		readJSON(t, file, u)
		readJSON(t, filepath.Join(u.dir, "steps.json"), &u.steps)
		projects[u.Project] = append(projects[u.Project], u)
	}
	reader := userWith(t, readAll)
	var right atomic.Int64
	lanes := map[string]func(*testing.T){}
	for project, upgrades := range projects {
		lanes[project] = func(t *testing.T) {
			for _, u := range upgrades {
				t.Run(u.ID, func(t *testing.T) {
					defer u.remove(t)
					u.setUp(t)
					u.expect(t, reader)
					if u.expect(t, env.Identity); !t.Failed() {
						right.Add(1)
					}
				})
			}
		}
	}
	together(t, lanes)
	t.Logf("right on %d of %d", right.Load(), len(files))
}

func readJSON(t *testing.T, path string, into any) {
	text, err := os.ReadFile(path)
	harness.Must(t, err)
	harness.Must(t, json.Unmarshal(text, into))
}

func (u *upgrade) expect(t *testing.T, as *harness.Identity) {
	report := check(t, as, "", "-f", filepath.Join(u.dir, "sync.yaml"), "--server-side="+strconv.FormatBool(u.ServerSideApply))
	blocks := rulesOf(report, policies.Block)
	t.Logf("block %v, warn %v", blocks, rulesOf(report, policies.Warn))
	forAReason := slices.ContainsFunc(blocks, func(rule string) bool { return slices.Contains(u.Reasons, rule) })
	if string(report.Verdict) != u.Verdict || u.Verdict == "block" && !forAReason {
		t.Errorf("as %s: want %s for %v, got %+v", as.Name, u.Verdict, u.Reasons, report)
	}
}

func (u *upgrade) setUp(t *testing.T) {
	ctx, objects := t.Context(), dynamic.NewForConfigOrDie(env.Config)
	for _, step := range u.steps {
		switch {
		case step.Apply != "":
			u.apply(t, step.Apply, step.ServerSide)
		case step.Status != "":
			for _, object := range u.read(t, step.Status) {
				patch, err := json.Marshal(map[string]any{"status": object.Object["status"]})
				harness.Must(t, err)
				_, err = objects.Resource(resourceOf(t, u.crds[object.GetKind()], object.GroupVersionKind().Version)).Namespace(object.GetNamespace()).
					Patch(ctx, object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "controller"}, "status")
				harness.Must(t, err)
			}
		case step.Rewrite != "":
			resource := objects.Resource(resourceOf(t, step.Rewrite, ""))
			list, err := resource.List(ctx, metav1.ListOptions{})
			harness.Must(t, err)
			for _, object := range list.Items {
				_, err := resource.Namespace(object.GetNamespace()).Update(ctx, &object, metav1.UpdateOptions{FieldManager: "migrator"})
				harness.Must(t, err)
			}
		default:
			setStoredVersions(t, step.StoredVersions.CRD, step.StoredVersions.Set...)
		}
	}
}

func (u *upgrade) read(t *testing.T, file string) []*unstructured.Unstructured {
	documents, err := manifest.Read([]string{filepath.Join(u.dir, file)}, nil)
	harness.Must(t, err)
	var objects []*unstructured.Unstructured
	for _, document := range documents {
		objects = append(objects, document.Object)
	}
	return objects
}

func (u *upgrade) apply(t *testing.T, file string, serverSide bool) {
	hasCRDs := false
	for _, object := range u.read(t, file) {
		switch object.GetKind() {
		case "CustomResourceDefinition":
			kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
			u.crds[kind], hasCRDs = object.GetName(), true
		case "Namespace":
			harness.Must(t, client.IgnoreAlreadyExists(env.Client.Create(t.Context(), object)))
		}
	}
	args := []string{"apply", "--cache-dir", t.TempDir(), "--validate=false", "--field-manager=argocd-controller", "-f", filepath.Join(u.dir, file)}
	if serverSide {
		args = append(args, "--server-side", "--force-conflicts")
	} else {
		args = append(args, "--openapi-patch=false")
	}
	if env.Kubectl(t, args...).OK(); hasCRDs {
		harness.Must(t, awaitCRDs(t.Context()))
	}
}

// resourceOf finds a CRD's objects at a version, or at its storage version.
func resourceOf(t *testing.T, name, version string) schema.GroupVersionResource {
	var crd apiextensionsv1.CustomResourceDefinition
	harness.Must(t, env.Client.Get(t.Context(), client.ObjectKey{Name: name}, &crd))
	for _, v := range crd.Spec.Versions {
		if v.Storage && version == "" {
			version = v.Name
		}
	}
	return schema.GroupVersionResource{Group: crd.Spec.Group, Version: version, Resource: crd.Spec.Names.Plural}
}

func setStoredVersions(t *testing.T, name string, versions ...string) {
	patch, err := json.Marshal(map[string]any{"status": map[string]any{"storedVersions": versions}})
	harness.Must(t, err)
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: name}}
	harness.Must(t, env.Client.Status().Patch(t.Context(), crd, client.RawPatch(types.MergePatchType, patch)))
}

// remove deletes the objects first: the API server waits 5 s for any that a deleted CRD still has.
func (u *upgrade) remove(t *testing.T) {
	for _, name := range u.crds {
		resource := dynamic.NewForConfigOrDie(env.Config).Resource(resourceOf(t, name, ""))
		list, err := resource.List(t.Context(), metav1.ListOptions{})
		harness.Must(t, err)
		for _, object := range list.Items {
			harness.Must(t, resource.Namespace(object.GetNamespace()).Delete(t.Context(), object.GetName(), metav1.DeleteOptions{}))
		}
		crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: name}}
		harness.Must(t, env.Client.Delete(t.Context(), crd))
		harness.Must(t, harness.Poll(t.Context(), func(ctx context.Context) error {
			if err := env.Client.Get(ctx, client.ObjectKeyFromObject(crd), crd); err != nil {
				return client.IgnoreNotFound(err)
			}
			return errors.New(name + " is still there")
		}))
	}
	harness.Must(t, awaitCRDs(t.Context()))
}

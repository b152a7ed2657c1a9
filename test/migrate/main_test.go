// Package migrate_test runs `kubectl glassgate migrate` against a real API server.
package migrate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/test/harness"
)

// env has no glassgate installed.
var env *harness.Env

func TestMain(m *testing.M) {
	os.Exit(harness.Main(m, harness.Options{NoControllerManager: true}, &env))
}

// version is one version of a test's CRD. Spec holds the properties of its spec, as flow YAML.
type version struct {
	name, spec      string
	storage, hidden bool
}

const sized = `size: {type: integer}, colour: {type: string}`

// widgets is a CRD of a test's own, and a namespace for its objects.
type widgets struct {
	t                      *testing.T
	env                    *harness.Env
	group, name, namespace string
	conversion             string
}

func newWidgets(t *testing.T, env *harness.Env, mode string) *widgets {
	group := rand.String(8) + ".example.com"
	return &widgets{t: t, env: env, group: group, name: "widgets." + group, namespace: env.Namespace(t, mode), conversion: "{strategy: None}"}
}

func (w *widgets) define(versions ...version) {
	w.t.Helper()
	var items []string
	for _, v := range versions {
		items = append(items, fmt.Sprintf(`{name: %s, served: %v, storage: %v, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {
			spec: {type: object, properties: {%s}}, status: {type: object, properties: {phase: {type: string}}}}}}}`, v.name, !v.hidden, v.storage, v.spec))
	}
	w.env.Apply(w.t, "", strings.ReplaceAll(fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s}
spec: {group: %s, scope: Namespaced, names: {kind: Widget, plural: widgets}, conversion: %s, versions: [%s]}`,
		w.name, w.group, w.conversion, strings.Join(items, ", ")), "\t", " "))
	harness.Must(w.t, w.env.AwaitCRDs(w.t.Context()))
}

// start defines v1alpha1 alone, and upgrade makes v1 the storage version beside it.
func (w *widgets) start(spec string) { w.define(version{name: "v1alpha1", spec: spec, storage: true}) }

func (w *widgets) upgrade(old, next string) {
	w.define(version{name: "v1alpha1", spec: old}, version{name: "v1", spec: next, storage: true})
}

func (w *widgets) object(version, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": w.group + "/" + version, "kind": "Widget", "metadata": map[string]any{"name": name, "namespace": w.namespace},
	}}
}

func (w *widgets) tryApply(manager, version, name string, spec map[string]any) error {
	object := w.object(version, name)
	object.Object["spec"] = spec
	return w.env.Client.Apply(w.t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(manager))
}

func (w *widgets) apply(manager, version, name string, spec map[string]any) {
	w.t.Helper()
	harness.Must(w.t, w.tryApply(manager, version, name, spec))
}

func (w *widgets) fill(count int) {
	for i := range count {
		w.apply("git", "v1alpha1", fmt.Sprint("w", i), map[string]any{"size": i})
	}
}

func (w *widgets) patch(manager, version, name, patch string) error {
	return w.env.Client.Patch(context.Background(), w.object(version, name), client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner(manager))
}

func (w *widgets) get(version, name string) *unstructured.Unstructured {
	w.t.Helper()
	object := w.object(version, name)
	harness.Must(w.t, w.env.Client.Get(w.t.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

func (w *widgets) migrate(args ...string) harness.Result {
	w.t.Helper()
	return w.env.Kubectl(w.t, append([]string{"glassgate", "migrate", w.name}, args...)...)
}

func (w *widgets) wantStoredVersions(want ...string) {
	w.t.Helper()
	var crd apiextensionsv1.CustomResourceDefinition
	harness.Must(w.t, w.env.Client.Get(w.t.Context(), client.ObjectKey{Name: w.name}, &crd))
	same(w.t, "storedVersions", want, crd.Status.StoredVersions)
}

// inEtcd counts the objects by the version that etcd holds them at.
func (w *widgets) inEtcd() map[string]int {
	w.t.Helper()
	prefix := "/registry/" + w.group
	query, _ := json.Marshal(map[string][]byte{"key": []byte(prefix + "/"), "range_end": []byte(prefix + "0")})
	response, err := http.Post(w.env.EtcdURL+"/v3/kv/range", "application/json", strings.NewReader(string(query)))
	harness.Must(w.t, err)
	defer response.Body.Close()
	var reply struct{ Kvs []struct{ Value []byte } }
	harness.Must(w.t, json.NewDecoder(response.Body).Decode(&reply))
	counts := map[string]int{}
	for _, kv := range reply.Kvs {
		var object unstructured.Unstructured
		harness.Must(w.t, object.UnmarshalJSON(kv.Value))
		counts[object.GroupVersionKind().Version]++
	}
	return counts
}

// owners describes managedFields, as "manager version" and its fields.
func owners(object *unstructured.Unstructured) map[string]string {
	described := map[string]string{}
	for _, entry := range object.GetManagedFields() {
		_, version, _ := strings.Cut(entry.APIVersion, "/")
		described[entry.Manager+" "+version] = strings.NewReplacer(`"`, "", "f:", "", ":{}", "").Replace(string(entry.FieldsV1.GetRawBytes()))
	}
	return described
}

func same(t *testing.T, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

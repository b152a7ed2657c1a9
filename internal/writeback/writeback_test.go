package writeback

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/hack/toolset"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// example is an emergency in one of the repositories in testdata.
type example struct {
	// objects are the changed ones, each as Kind/name. A name can end before its hash.
	objects string
	// live has the new value of each path, and was the old ones that are not Git's. Both are YAML.
	live, was string
	created   string
	deleted   bool
	// options are the Application's.
	options string
	prepare func(*Request)
	// told is a part of the notes or the effects.
	told string
	// want is the diff's files and changed lines, or the stall's reason and a part of its message.
	want string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) map[string]any {
	var fields map[string]any
	must(0, yaml.Unmarshal([]byte(text), &fields))
	return fields
}

func unpack(t *testing.T, name string) string {
	root := t.TempDir()
	must(0, txtar.Write(must(txtar.ParseFile(filepath.Join("testdata", name+".txtar"))), root))
	return root
}

func withValues(object map[string]any, values string) map[string]any {
	object, fields := tree.Clone(object), parse(values)
	for _, path := range slices.Sorted(maps.Keys(fields)) {
		must(0, edit.Field{Steps: must(field.Parse(path)), Value: fields[path]}.ApplyTo(object))
	}
	return object
}

func changeBetween(before, after map[string]any) Change {
	debt, object := &v1alpha1.Debt{}, unstructured.Unstructured{Object: before}
	switch debt.Status.Operation = v1alpha1.OperationUpdate; {
	case before == nil:
		debt.Status.Operation, object.Object = v1alpha1.OperationCreate, after
	case after == nil:
		debt.Status.Operation = v1alpha1.OperationDelete
	}
	gvk := object.GroupVersionKind()
	debt.Spec.Object = v1alpha1.ObjectReference{APIGroup: gvk.Group, Version: gvk.Version, Kind: gvk.Kind, Namespace: "shop", Name: object.GetName()}
	k := kind.Of(gvk)
	for _, f := range field.Diff(k.Stored(before), k.Stored(after)) {
		debt.Status.Fields = append(debt.Status.Fields, v1alpha1.OwedField{FieldChange: f})
	}
	return ChangeOf(debt, k, nil)
}

func newRenderer(t *testing.T) *render.Renderer {
	renderer := &render.Renderer{Helm: must(must(toolset.New()).Path(t.Context(), "helm"))}
	t.Cleanup(func() { _ = renderer.Close() })
	return renderer
}

func sourceIn(folder, options string) render.Source {
	s := render.Source{ID: folder, At: tree.Path{"spec", "source"}, Folder: render.File{Path: folder}, Namespace: "shop", Application: "shop"}
	must(0, yaml.Unmarshal([]byte(options), &s.Options))
	return s
}

func (e example) plan(t *testing.T, root, options string) (*Result, []Change) {
	renderer := newRenderer(t)
	s := sourceIn("app", cmp.Or(e.options, options))
	request := Request{Workspace: render.Workspace{Roots: map[string]string{"": root}}, Sources: []render.Source{s}}
	if e.created != "" {
		request.Changes = append(request.Changes, changeBetween(nil, parse(e.created)))
	}
	objects := must(renderer.Render(t.Context(), request.Workspace, must(s.Resolve(request.Workspace)))).Objects
	for name := range strings.FieldsSeq(e.objects) {
		i := slices.IndexFunc(objects, func(o render.Object) bool { return o.GetKind()+"/"+identify(o).name == name })
		before := withValues(objects[i].Object, e.was)
		after := withValues(before, e.live)
		if e.deleted {
			after = nil
		}
		request.Changes = append(request.Changes, changeBetween(before, after))
	}
	if e.prepare != nil {
		e.prepare(&request)
	}
	return must(Plan(t.Context(), renderer, request)), request.Changes
}

func run(t *testing.T, repository, options string, examples map[string]example) {
	root := unpack(t, repository)
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, _ := e.plan(t, root, options)
			e.check(t, result)
		})
	}
}

func (e example) check(t *testing.T, result *Result) {
	t.Helper()
	if stall := result.Outcomes[0].Stall; stall != nil {
		reason, part, _ := strings.Cut(e.want, ": ")
		if string(stall.Reason) != reason || !strings.Contains(stall.Message, part) || len(result.Edits) > 0 {
			t.Errorf("got %s: %s\n%swant %s", stall.Reason, stall.Message, result.Diff(), e.want)
		}
		return
	}
	outcome := result.Outcomes[0]
	if told := strings.Join(slices.Concat(outcome.Notes, outcome.Effects), "\n"); !strings.Contains(told, e.told) || e.told == "" && len(outcome.Effects) > 0 {
		t.Errorf("was told %q, want %q", told, e.told)
	}
	var got []string
	for line := range strings.SplitSeq(result.Diff(), "\n") {
		if file, found := strings.CutPrefix(line, "+++ "); found {
			got = append(got, strings.TrimPrefix(file, "b/"))
		} else if !strings.HasPrefix(line, "--- ") && strings.IndexAny(line, "+-") == 0 {
			got = append(got, line)
		}
	}
	if strings.Join(got, "\n") != strings.TrimSpace(e.want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.TrimSpace(e.want))
	}
}

const web = "spec.template.spec.containers[name=web]"

func TestPlain(t *testing.T) {
	run(t, "plain", "directory: {recurse: true}", map[string]example{
		"changed": {objects: "Deployment/web", live: "spec.replicas: 5\n" + web + ".image: shop/web:1.10", want: `
app/web.yaml
-  replicas: 2 # enough so far
+  replicas: 5 # enough so far
-        image: "shop/web:1.9"
+        image: "shop/web:1.10"`},
		"added, without defaults": {objects: "Deployment/web", live: web + ".livenessProbe: {httpGet: {port: 80, path: /ok, scheme: HTTP}, periodSeconds: 10, timeoutSeconds: 9}", want: `
app/web.yaml
+        livenessProbe:
+          httpGet:
+            path: /ok
+            port: 80
+          timeoutSeconds: 9`},
		"removed": {objects: "Deployment/web", live: web + ".env: null", want: `
app/web.yaml
-        env:
-        - name: DEBUG
-          value: "no"`},
		"quantity spelled otherwise": {objects: "Deployment/web", was: web + ".resources.limits.cpu: 500m", live: web + `.resources.limits.cpu: "2"`, want: `
app/web.yaml
-          limits: {cpu: 0.5}
+          limits: {cpu: "2"}`},
		"default that Git leaves out":   {objects: "Deployment/web", was: "spec.revisionHistoryLimit: 10", live: "spec.revisionHistoryLimit: 3", want: "app/web.yaml\n+  revisionHistoryLimit: 3"},
		"port, which is its item's key": {objects: "Service/front", live: "spec.ports: [{port: 81, targetPort: 8080}]", want: "app/front.yaml\n-      port: 80 # public\n+      port: 81 # public"},
		"JSON list": {objects: "Service/web", live: "spec.ports[port=80].targetPort: 8080", want: `
app/more/list.json
-    {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}},
+    {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"ports": [{"port": 80, "targetPort": 8080}]}},`},
		"created": {created: `{apiVersion: v1, kind: Service, metadata: {name: spare, uid: x}, status: {loadBalancer: {}}, spec: {
  clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], type: ClusterIP, sessionAffinity: None, ports: [{port: 80, protocol: TCP}]}}`, want: `
app/service-spare.yaml
+apiVersion: v1
+kind: Service
+metadata:
+  name: spare
+spec:
+  ports:
+    - port: 80
+      targetPort: 80`},
		"created, with an include pattern": {options: "directory: {include: account.yaml}", created: "{apiVersion: v1, kind: ConfigMap, metadata: {name: x}}",
			want: "app/account.yaml\n+---\n+apiVersion: v1\n+kind: ConfigMap\n+metadata:\n+  name: x"},
		"deleted document": {objects: "ConfigMap/flags", deleted: true, want: "app/web.yaml\n----\n-apiVersion: v1\n-kind: ConfigMap\n-metadata: {name: flags}\n-data: {checkout: \"on\"}"},
		"deleted file":     {objects: "ServiceAccount/web", deleted: true, want: "/dev/null\n-{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}"},
		"already in Git":   {objects: "Deployment/web", was: "spec.replicas: 1", live: "spec.replicas: 2"},
		"only restarted":   {objects: "Deployment/web", live: `spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]: now`},

		"third value":           {objects: "Deployment/web", was: "spec.replicas: 3", live: "spec.replicas: 5", want: "Conflict: was 3 before the emergency and is 5 live, but the source renders 2"},
		"Git dropped the key":   {objects: "ConfigMap/flags", was: "data.old: a", live: "data.old: b", want: "Conflict: renders (none)"},
		"Git has another one":   {created: "{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}, data: {checkout: 'off'}}", want: "Conflict: differs"},
		"Secret":                {objects: "Secret/db", live: "stringData.password: other", want: "Secret: never writes"},
		"declared twice":        {objects: "ConfigMap/twice", live: "data.a: b", want: "Ambiguous: app/more/list.json and in app/twice.yaml"},
		"not there":             {objects: "Deployment/web", live: "spec.replicas: 5", prepare: func(r *Request) { r.Changes[0].Object.Name = "api" }, want: "NotInSource: it has web"},
		"plugin":                {objects: "Deployment/web", live: "spec.replicas: 5", prepare: func(r *Request) { r.Sources[0].Plugin = &struct{}{} }, want: "UnsupportedSource: plugin"},
		"pinned":                {objects: "Deployment/web", live: "spec.replicas: 5", prepare: pin, want: "PinnedRevision: v1"},
		"another Application's": {objects: "Deployment/web", live: "spec.replicas: 5", prepare: share("app", ""), want: "SharedFile: app/web.yaml also feeds the other"},
	})
}

func acceptEffects(r *Request) { r.AcceptEffects = true }

func pin(r *Request) { r.Locked = map[string]*Stall{"": NewStall(PinnedRevision, "It is at v1.")} }

func share(folder, options string) func(*Request) {
	return func(r *Request) {
		other := Other{"the other", render.Source{Folder: render.File{Path: folder}}}
		must(0, yaml.Unmarshal([]byte(options), &other.Source.Options))
		r.Others = append(r.Others, other)
	}
}

func TestDiffsHideSecrets(t *testing.T) {
	root := unpack(t, "plain")
	result, _ := example{objects: "ConfigMap/flags", deleted: true}.plan(t, root, "")
	_, changes := example{objects: "Secret/db", live: "stringData.password: hunter3"}.plan(t, root, "")
	if shown := result.Diff() + changes[0].Owed(); strings.Contains(shown, "hunter") || !strings.Contains(shown, "@@ data.password") {
		t.Error(shown)
	}
}

func TestOwed(t *testing.T) {
	before := parse("{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, data: {file: \"a\\nb\\n\", gone: '1'}}")
	const want = "@@ data.file\n  a\n- b\n+ c\n@@ data.gone\n- \"1\"\n"
	if got := changeBetween(before, withValues(before, "{data.file: \"a\\nc\\n\", data.gone: null}")).Owed(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestLargeValuesComeFromTheLiveObject(t *testing.T) {
	debt := &v1alpha1.Debt{Status: v1alpha1.DebtStatus{Operation: v1alpha1.OperationUpdate, Fields: []v1alpha1.OwedField{
		{FieldChange: v1alpha1.FieldChange{Path: "data.big", Operation: v1alpha1.OperationCreate, NewDigest: field.Digest("recorded")}},
	}}}
	if c := ChangeOf(debt, kind.Of(debt.Spec.Object.GroupVersionKind()), parse("data: {big: recorded}")); !NeedsLive(debt) || c.check() != nil || c.fields[0].Value != "recorded" {
		t.Errorf("got %+v", c)
	}
	if err := ChangeOf(debt, kind.Of(debt.Spec.Object.GroupVersionKind()), parse("data: {big: other}")).check(); stallOf(err).Reason != ValueUnknown {
		t.Errorf("a value that has changed since gave %v", err)
	}
}

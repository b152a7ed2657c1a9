package debt_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/test/debtcases"
	"github.com/glassgate/glassgate/test/fixture"
)

func manifestOf(t *testing.T, text string) map[string]any {
	t.Helper()
	var object map[string]any
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestJudgeAllowsForWhatTheAPIServerMakesOfAManifest(t *testing.T) {
	deployment, container := fixture.OnlySpec, fixture.OnlyContainer
	service := func(port string) string {
		return "{apiVersion: v1, kind: Service, spec: {ports: [{port: 80, " + port + "}]}}"
	}
	config := func(data string) string { return "{apiVersion: v1, kind: ConfigMap, data: {a: b, " + data + "}}" }
	widget := func(spec string) string {
		return "{apiVersion: example.com/v1, kind: Deployment, spec: {" + spec + "}}"
	}
	const probe = "livenessProbe: {httpGet: {path: /ok, port: 80, scheme: HTTP}, timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 9}"

	for _, c := range []struct {
		name, before, after, git string
		want                     debt.Standing
	}{
		{"new value", deployment("replicas: 2"), deployment("replicas: 5"), deployment("replicas: 5"), debt.Paid},
		{"old value", deployment("replicas: 2"), deployment("replicas: 5"), deployment("replicas: 2"), debt.Unchanged},
		{"third value", deployment("replicas: 2"), deployment("replicas: 5"), deployment("replicas: 3"), debt.Changed},
		{"Git drops the field", deployment("replicas: 2"), deployment("replicas: 5"), deployment(""), debt.Changed},
		{"no manifest", deployment("paused: true"), deployment(""), "null", debt.Unchanged},
		{"back to the default", deployment("replicas: 2"), deployment("replicas: 1"), deployment(""), debt.Paid},
		{"zero is not the default", deployment("replicas: 1"), deployment("replicas: 0"), deployment(""), debt.Unchanged},
		{"a custom resource has no built-in defaults", widget("replicas: 2"), widget("replicas: 1"), widget(""), debt.Unchanged},
		{"removed", deployment("paused: true"), deployment(""), deployment(""), debt.Paid},
		{"false is not stored", deployment("paused: true"), deployment(""), deployment("paused: false"), debt.Paid},
		{"a removed false", container("securityContext: {privileged: false, runAsUser: 1}"), container("securityContext: {runAsUser: 1}"), container("securityContext: {privileged: false}"), debt.Unchanged},
		{"an empty entry is an entry", config("x: v"), config(""), config(`x: ""`), debt.Changed},
		{"equal quantity", container("resources: {limits: {memory: 1Mi}}"), container("resources: {limits: {memory: 1Gi}}"), container("resources: {limits: {memory: 1024Mi}}"), debt.Paid},
		{"quantity as a number", container("resources: {limits: {cpu: '1'}}"), container("resources: {limits: {cpu: 500m}}"), container("resources: {limits: {cpu: 0.5}}"), debt.Paid},
		{"old quantity", container("resources: {limits: {cpu: '1'}}"), container("resources: {limits: {cpu: '2'}}"), container("resources: {limits: {cpu: 1000m}}"), debt.Unchanged},
		{"text is no quantity", config("x: '2'"), config("x: '1'"), config("x: 1000m"), debt.Changed},
		{"a key is no default", config(""), config("imagePullPolicy: Always"), config(""), debt.Unchanged},
		{"a string is a port's name", service("targetPort: 1"), service("targetPort: 8080"), service("targetPort: '8080'"), debt.Changed},
		{"target port follows the port", service("targetPort: 1"), service("targetPort: 80"), service(""), debt.Paid},
		{"allocated node port", service(""), service("nodePort: 30001"), service(""), debt.Indifferent},
		{"chosen node port", service("nodePort: 30001"), service("nodePort: 30080"), service(""), debt.Unchanged},
		{"defaults inside a value", container(""), container(probe), container("livenessProbe: {httpGet: {path: /ok, port: 80}, failureThreshold: 9}"), debt.Paid},
		{"part of a value", container(""), container(probe), container("livenessProbe: {httpGet: {path: /ok, port: 80}}"), debt.Changed},
		{"pull policy of a tag", container("imagePullPolicy: IfNotPresent"), container("imagePullPolicy: Always"), container("image: 'r:5000/app:1'"), debt.Unchanged},
		{"pull policy of no tag", container("imagePullPolicy: Never"), container("imagePullPolicy: Always"), container("image: 'r:5000/app'"), debt.Paid},
		{"no default makes an item", container("imagePullPolicy: Never"), container("imagePullPolicy: Always"), deployment(""), debt.Changed},
		{"added item", container(""), container("env: [{name: A, value: b}]"), container("env: [{name: Z}, {name: A, value: b}]"), debt.Paid},
		{"an empty map can matter", widget(""), widget("selector: {}"), widget(""), debt.Unchanged},
		{"a Secret's key", "{apiVersion: v1, kind: Secret, data: {a: YQ==}}", "{apiVersion: v1, kind: Secret, data: {a: Yg==}}", "{apiVersion: v1, kind: Secret, data: {a: ++++++++}}", debt.Masked},
	} {
		t.Run(c.name, func(t *testing.T) {
			changes := field.Diff(manifestOf(t, c.before), manifestOf(t, c.after))
			if len(changes) != 1 {
				t.Fatalf("the case has %d changes", len(changes))
			}
			if got := declared(t, c.git).Judge(v1alpha1.OwedField{FieldChange: changes[0]}); got != c.want {
				t.Errorf("%s: got %q, want %q", field.Describe(changes[0]), got, c.want)
			}
		})
	}
}

func declared(t *testing.T, text string) debt.Manifest {
	manifest := manifestOf(t, text)
	return debt.Declared(kind.Of((&unstructured.Unstructured{Object: manifest}).GroupVersionKind()), manifest, "v1")
}

func TestTheCasesOfAllJudges(t *testing.T) {
	for _, c := range debtcases.All {
		if got := debt.Declared(c.Kind(), c.Manifest(c.Git), "v1").JudgeObject(&c.Debt().Status); got != c.Want {
			t.Errorf("%s: got %q, want %q", c.Name, got, c.Want)
		}
	}
}

func TestCreationsAndDeletions(t *testing.T) {
	config := func(rest string) string { return "{apiVersion: v1, kind: ConfigMap, " + rest + "}" }
	for name, c := range map[string]struct {
		before, after, git string
		orphaning          bool
		want               debt.Standing
	}{
		"deleted, and gone from Git":   {config("data: {a: b}"), "null", "null", false, debt.Paid},
		"deleted, and changed in Git":  {config("data: {a: b}"), "null", config("data: {a: c}"), false, debt.Unchanged},
		"orphaned, and as it was":      {config("data: {a: b}"), "null", config("data: {a: b}"), true, debt.Unchanged},
		"orphaned, and changed in Git": {config("data: {a: b}"), "null", config("data: {a: c}"), true, debt.Changed},
		"created, and not in Git":      {"null", config(""), "null", false, debt.Unchanged},
		"created empty":                {"null", config(""), config(""), false, debt.Paid},
		"created with a tool's label":  {"null", config("metadata: {labels: {a: b}}, data: {a: b}"), config("data: {a: b}"), false, debt.Paid},
		"created, and another in Git":  {"null", config("data: {a: b}"), config("data: {c: d}"), false, debt.Changed},
	} {
		status := &v1alpha1.DebtStatus{Operation: v1alpha1.OperationCreate, Orphaning: c.orphaning}
		if c.after == "null" {
			status.Operation = v1alpha1.OperationDelete
		}
		for _, change := range field.Diff(manifestOf(t, c.before), manifestOf(t, c.after)) {
			status.Fields = append(status.Fields, v1alpha1.OwedField{FieldChange: change})
		}
		if got := declared(t, c.git).JudgeObject(status); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

package field_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

func manifestOf(t *testing.T, text string) map[string]any {
	t.Helper()
	var object map[string]any
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestCompareWithManifest(t *testing.T) {
	deployment := func(spec string) string { return "{apiVersion: apps/v1, kind: Deployment, spec: {" + spec + "}}" }
	container := func(fields string) string {
		return deployment("template: {spec: {containers: [{name: app, " + fields + "}]}}")
	}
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
		want                     field.Standing
	}{
		{"new value", deployment("replicas: 2"), deployment("replicas: 5"), deployment("replicas: 5"), field.Paid},
		{"old value", deployment("replicas: 2"), deployment("replicas: 5"), deployment("replicas: 2"), field.StillOld},
		{"third value", deployment("replicas: 2"), deployment("replicas: 5"), deployment("replicas: 3"), field.ThirdValue},
		{"silent Git", deployment("replicas: 2"), deployment("replicas: 5"), deployment(""), field.StillOld},
		{"no manifest", deployment("paused: true"), deployment(""), "null", field.StillOld},
		{"back to the default", deployment("replicas: 2"), deployment("replicas: 1"), deployment(""), field.Paid},
		{"zero is not the default", deployment("replicas: 1"), deployment("replicas: 0"), deployment(""), field.StillOld},
		{"a custom resource has no built-in defaults", widget("replicas: 2"), widget("replicas: 1"), widget(""), field.StillOld},
		{"removed", deployment("paused: true"), deployment(""), deployment(""), field.Paid},
		{"false is not stored", deployment("paused: true"), deployment(""), deployment("paused: false"), field.Paid},
		{"a removed false", container("securityContext: {privileged: false, runAsUser: 1}"), container("securityContext: {runAsUser: 1}"), container("securityContext: {privileged: false}"), field.StillOld},
		{"an empty entry is an entry", config("x: v"), config(""), config(`x: ""`), field.ThirdValue},
		{"equal quantity", container("resources: {limits: {memory: 1Mi}}"), container("resources: {limits: {memory: 1Gi}}"), container("resources: {limits: {memory: 1024Mi}}"), field.Paid},
		{"quantity as a number", container("resources: {limits: {cpu: '1'}}"), container("resources: {limits: {cpu: 500m}}"), container("resources: {limits: {cpu: 0.5}}"), field.Paid},
		{"old quantity", container("resources: {limits: {cpu: '1'}}"), container("resources: {limits: {cpu: '2'}}"), container("resources: {limits: {cpu: 1000m}}"), field.StillOld},
		{"text is no quantity", config("x: '2'"), config("x: '1'"), config("x: 1000m"), field.ThirdValue},
		{"a key is no default", config(""), config("imagePullPolicy: Always"), config(""), field.StillOld},
		{"number or string", service("targetPort: 1"), service("targetPort: 8080"), service("targetPort: '8080'"), field.Paid},
		{"target port follows the port", service("targetPort: 1"), service("targetPort: 80"), service(""), field.Paid},
		{"allocated node port", service(""), service("nodePort: 30001"), service(""), field.Paid},
		{"chosen node port", service("nodePort: 30001"), service("nodePort: 30080"), service(""), field.StillOld},
		{"defaults inside a value", container(""), container(probe), container("livenessProbe: {httpGet: {path: /ok, port: 80}, failureThreshold: 9}"), field.Paid},
		{"part of a value", container(""), container(probe), container("livenessProbe: {httpGet: {path: /ok, port: 80}}"), field.ThirdValue},
		{"pull policy of a tag", container("imagePullPolicy: IfNotPresent"), container("imagePullPolicy: Always"), container("image: 'r:5000/app:1'"), field.StillOld},
		{"pull policy of no tag", container("imagePullPolicy: Never"), container("imagePullPolicy: Always"), container("image: 'r:5000/app'"), field.Paid},
		{"no default makes an item", container("imagePullPolicy: Never"), container("imagePullPolicy: Always"), deployment(""), field.StillOld},
		{"added item", container(""), container("env: [{name: A, value: b}]"), container("env: [{name: Z}, {name: A, value: b}]"), field.Paid},
		{"an empty map can matter", widget(""), widget("selector: {}"), widget(""), field.StillOld},
		{"a Secret's key", "{apiVersion: v1, kind: Secret, data: {a: YQ==}}", "{apiVersion: v1, kind: Secret, data: {a: Yg==}}", "{apiVersion: v1, kind: Secret, data: {a: ++++++++}}", field.Masked},
	} {
		t.Run(c.name, func(t *testing.T) {
			changes := field.Diff(manifestOf(t, c.before), manifestOf(t, c.after))
			if len(changes) != 1 {
				t.Fatalf("the case has %d changes", len(changes))
			}
			if got := field.Compare(changes[0], manifestOf(t, c.git)); got != c.want {
				t.Errorf("%s: got %q, want %q", field.Describe(changes[0]), got, c.want)
			}
		})
	}
}

func TestOnlyAbsencePaysADeletion(t *testing.T) {
	object := manifestOf(t, "{apiVersion: v1, kind: ConfigMap}")
	if !field.Pays(v1alpha1.OperationDelete, nil, nil) || field.Pays(v1alpha1.OperationDelete, nil, object) {
		t.Error("a deletion is paid exactly when Git lacks the object")
	}
	if field.Pays(v1alpha1.OperationCreate, nil, nil) || !field.Pays(v1alpha1.OperationCreate, nil, object) {
		t.Error("the creation of an empty object is paid exactly when Git has it")
	}
}

func TestSchemaDefaults(t *testing.T) {
	schema := manifestOf(t, `{properties: {spec: {properties: {
		mode: {default: fast},
		backends: {items: {properties: {weight: {default: 1}}}},
		pools: {additionalProperties: {properties: {size: {default: 3}}}}}}}}`)
	manifest := manifestOf(t, "{spec: {backends: [{to: a}, {to: b, weight: 0}], pools: {x: {}}}}")
	want := manifestOf(t, "{spec: {mode: fast, backends: [{to: a, weight: 1}, {to: b, weight: 0}], pools: {x: {size: 3}}}}")
	if got := field.WithSchemaDefaults(manifest, schema); !field.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if field.Equal(manifest, want) {
		t.Error("the manifest was changed")
	}
}

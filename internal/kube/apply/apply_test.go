package apply_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/test/fixture"
)

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	var fields map[string]any
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatal(err)
	}
	return &unstructured.Unstructured{Object: fields}
}

func pathOf(t *testing.T, text string) field.Path {
	t.Helper()
	if text == "" {
		return nil
	}
	path, err := field.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func service(spec string) string { return "{apiVersion: v1, kind: Service, spec: {" + spec + "}}" }

var deployment = fixture.OnlySpec

func TestSame(t *testing.T) {
	const restarted = "template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now"
	for _, c := range []struct {
		name, live, manifest, path string
		want                       bool
	}{
		{"a default", deployment("replicas: 1"), deployment(""), "spec.replicas", true},
		{"not the default", deployment("replicas: 0"), deployment(""), "spec.replicas", false},
		{"absent on both sides", deployment(""), deployment("paused: false"), "spec.paused", true},
		{"absent only live", deployment(""), deployment("paused: true"), "", false},
		{"an address", service("clusterIP: 10.0.0.1, ipFamilies: [IPv4]"), service(""), "", true},
		{"another address", service("clusterIP: 10.0.0.1"), service("clusterIP: 10.0.0.2"), "spec.clusterIPs", false},
		{"headless", service("clusterIP: None"), service(""), "spec.clusterIP", false},
		{"a node port in an item", service("ports: [{port: 80, nodePort: 30001}]"), service("ports: [{port: 80}]"), "spec.ports", true},
		{"an item", service("ports: [{port: 80, nodePort: 30001}]"), service(""), "spec.ports[port=80]", false},
		{"order", service("ports: [{port: 80}, {port: 81}]"), service("ports: [{port: 81}, {port: 80}]"), "spec.ports", false},
		{"tool metadata", deployment(restarted + "}}}"), deployment(""), "spec.template", true},
		{"tool metadata and more", deployment(restarted + ", a: b}}}"), deployment(""), "spec.template", false},
		{"tool metadata only in Git", deployment(""), deployment(restarted + "}}}"), "spec.template", false},
		{"an empty map", deployment("selector: {}"), deployment(""), "spec.selector", false},
		{"a custom resource", "{apiVersion: a.b/v1, kind: Service, spec: {clusterIP: 10.0.0.1}}", "{apiVersion: a.b/v1, kind: Service, spec: {}}", "spec", false},
	} {
		manifest, path := object(t, c.manifest), pathOf(t, c.path)
		k := kind.Of(manifest.GroupVersionKind())
		live, _ := field.Get(k.Stored(object(t, c.live).Object), path)
		stored, _ := field.Get(k.Stored(manifest.Object), path)
		if got := apply.Same(k, path, live, stored); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

const owned = `
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"replicas":2}}'}
  managedFields:
  - manager: git
    fieldsV1:
      f:spec:
        f:selector: {}
        f:strategy: {}
        f:template:
          f:spec:
            f:tolerations: {}
            f:containers:
              k:{"name":"app"}: {.: {}, f:name: {}, f:ports: {'k:{"containerPort":53,"protocol":"TCP"}': {.: {}, f:name: {}}}}
  - manager: person
    fieldsV1:
      f:spec:
        f:template:
          f:spec:
            f:containers:
              k:{"name":"app"}: {f:image: {}, f:ports: {'k:{"containerPort":53,"protocol":"UDP"}': {.: {}, f:name: {}}}}
  - manager: controller
    fieldsV1: {f:status: {f:a: {}, f:b: {}, f:c: {}, f:d: {}, f:e: {}, f:f: {}, f:g: {}, f:h: {}, f:i: {}}}
spec:
  selector: {matchLabels: {app: web}}
  strategy: {type: RollingUpdate}
  template:
    spec:
      tolerations: [{key: spot, effect: NoSchedule}]
      containers:
      - {name: app, image: app, tty: true, ports: [{name: udp, containerPort: 53, protocol: UDP}, {name: tcp, containerPort: 53}]}
`

func TestOwners(t *testing.T) {
	const app = "spec.template.spec.containers[name=app]"
	live := object(t, owned)
	owners := apply.OwnersOf(live.GetManagedFields())
	for path, want := range map[string]string{
		"spec":                          "git person",
		"spec.replicas":                 "",
		"spec.selector.matchLabels.app": "git",
		"spec.strategy":                 "git",
		"spec.strategy.type":            "",
		"spec.template.spec.tolerations[key=spot].effect": "git",
		"spec.template.spec.containers[name=gone].image":  "",
		app:                                   "git person",
		app + ".image":                        "person",
		app + ".tty":                          "",
		app + ".ports[containerPort=53].name": "git",
		app + ".ports[containerPort=53,protocol=UDP].name": "person",
		app + ".ports[name=udp]":                           "person",
	} {
		var managers []string
		for _, owner := range owners.Of(live.Object, pathOf(t, path)) {
			managers = append(managers, owner.Manager)
		}
		if got := strings.Join(managers, " "); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
	if got := owners.Largest(); got != "git" {
		t.Errorf("the largest is %q", got)
	}
}

func TestLastApplied(t *testing.T) {
	if got := apply.LastApplied(object(t, owned).Object); !field.Equal(got, object(t, "{spec: {replicas: 2}}").Object) {
		t.Errorf("got %v", got)
	}
	for _, text := range []string{"{}", "{metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '[1]'}}}"} {
		if got := apply.LastApplied(object(t, text).Object); got != nil {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

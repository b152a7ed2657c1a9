// Package guard_test runs the CRD guard, as the chart installs it, behind a real API server.
package guard_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

var env *harness.Env

// readable is the API group whose objects the guard may list.
const readable = "readable.example.com"

func values(guard map[string]any) map[string]any {
	all := map[string]any{
		"enabled": true, "replicas": 1, "timeoutSeconds": 30, "apiGroups": []string{readable}, "receiptWriters": []string{"hooks/trusted"},
	}
	maps.Copy(all, guard)
	return map[string]any{"guard": all, "webhook": map[string]any{"replicas": 1}}
}

func TestMain(m *testing.M) {
	os.Exit(harness.Main(m, harness.Options{Glassgate: true, Values: values(nil)}, &env))
}

// The properties of a CRD's spec. Its object has both fields, and none has a note.
const (
	whole    = `size: {type: integer}, colour: {type: string}, note: {type: string}`
	noNote   = `size: {type: integer}, colour: {type: string}`
	noColour = `size: {type: integer}, note: {type: string}`
)

var serial atomic.Int64

// crd is a CRD of a test's own, with one object.
type crd struct {
	t                 *testing.T
	env               *harness.Env
	kind, group, name string
}

func newCRD(t *testing.T, env *harness.Env, group string) *crd {
	t.Helper()
	kind := fmt.Sprint("Widget", serial.Add(1))
	c := &crd{t: t, env: env, kind: kind, group: group, name: strings.ToLower(kind) + "s." + group}
	env.Apply(t, "default", c.yaml(whole, "")+"---\n"+c.object("red"))
	return c
}

func (c *crd) yaml(properties, annotations string) string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s, annotations: {%s}}
spec:
  group: %s
  scope: Namespaced
  names: {kind: %s, plural: %ss}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}}]
`, c.name, annotations, c.group, c.kind, strings.ToLower(c.kind), properties)
}

func (c *crd) object(name string) string {
	return fmt.Sprintf("apiVersion: %s/v1\nkind: %s\nmetadata: {name: %s}\nspec: {size: 1, colour: red}\n", c.group, c.kind, name)
}

func (c *crd) apply(as *harness.Identity, properties, annotations string, args ...string) harness.Result {
	c.t.Helper()
	return as.RunWithInput(c.t, c.yaml(properties, annotations), "kubectl", append([]string{"apply", "--server-side", "--force-conflicts", "--validate=false", "-f", "-"}, args...)...)
}

func (c *crd) annotate(as *harness.Identity, reason string) harness.Result {
	c.t.Helper()
	return as.Kubectl(c.t, "annotate", "crd/"+c.name, v1alpha1.AnnotationEmergency+"="+reason, "--overwrite")
}

func (c *crd) changes() []v1alpha1.EmergencyChangeSpec {
	c.t.Helper()
	var list v1alpha1.EmergencyChangeList
	harness.Must(c.t, c.env.Client.List(c.t.Context(), &list))
	var specs []v1alpha1.EmergencyChangeSpec
	for _, change := range list.Items {
		if change.Spec.Object.Name == c.name {
			specs = append(specs, change.Spec)
		}
	}
	return specs
}

func admin(t *testing.T, env *harness.Env) *harness.Identity {
	return env.User(t, fmt.Sprint("admin-", serial.Add(1)), "cluster-admin")
}

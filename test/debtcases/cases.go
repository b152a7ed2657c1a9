// Package debtcases is one table of debts and manifests. It is the test of the
// judge in internal/debt, and is also put to the hold, the controller, the gate
// and write-back, so that they cannot come to disagree.
package debtcases

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// Case is the story of one object. Each version of it is a spec in YAML's flow style.
type Case struct {
	Name string
	// Custom makes the object a Route, whose CRD is below, and not a Deployment.
	Custom bool
	// Synced is what Git had, and Drifted what a controller then made of it, if anything.
	Synced, Drifted string
	// Writes are what people made of it in an emergency.
	Writes []string
	// Git is what Git has now.
	Git  string
	Want debt.Standing
}

func app(fields string) string {
	return "template: {spec: {containers: [{name: app, image: 'app:1', " + fields + "}]}}"
}

var twoFiveEight = []string{"replicas: 5", "replicas: 8"}

// All are the cases.
var All = []Case{
	{Name: "2, 5, 8 with 2 in Git", Synced: "replicas: 2", Writes: twoFiveEight, Git: "replicas: 2", Want: debt.Unchanged},
	{Name: "2, 5, 8 with 5 in Git", Synced: "replicas: 2", Writes: twoFiveEight, Git: "replicas: 5", Want: debt.PartlyPaid},
	{Name: "2, 5, 8 with 8 in Git", Synced: "replicas: 2", Writes: twoFiveEight, Git: "replicas: 8", Want: debt.Paid},
	{Name: "2, 5, 8 with 9 in Git", Synced: "replicas: 2", Writes: twoFiveEight, Git: "replicas: 9", Want: debt.Changed},
	{Name: "drift before the fix", Synced: "replicas: 2", Drifted: "replicas: 4", Writes: twoFiveEight, Git: "replicas: 2", Want: debt.Unchanged},
	{Name: "Git takes the drifted value", Synced: "replicas: 2", Drifted: "replicas: 4", Writes: twoFiveEight, Git: "replicas: 4", Want: debt.Changed},
	{Name: "Git drops the field", Synced: "replicas: 2, paused: true", Writes: []string{"replicas: 5, paused: true"}, Git: "paused: true", Want: debt.Changed},
	{Name: "Git leaves the field to its default", Synced: "paused: true", Writes: []string{"replicas: 5, paused: true"}, Git: "paused: true", Want: debt.Unchanged},
	{Name: "back to the default", Synced: "replicas: 2, paused: true", Writes: []string{"replicas: 1, paused: true"}, Git: "paused: true", Want: debt.Paid},
	{Name: "an added variable", Synced: app(""), Writes: []string{app("env: [{name: A, value: a}]")}, Git: app(""), Want: debt.Unchanged},
	{Name: "Git adds it with another value", Synced: app(""), Writes: []string{app("env: [{name: A, value: a}]")}, Git: app("env: [{name: A, value: b}]"), Want: debt.Changed},
	{Name: "a removed probe", Synced: app("livenessProbe: {tcpSocket: {port: 1}}"), Writes: []string{app("")}, Git: app("livenessProbe: {tcpSocket: {port: 1}}"), Want: debt.Unchanged},
	{Name: "Git changes the removed probe", Synced: app("livenessProbe: {tcpSocket: {port: 1}}"), Writes: []string{app("")}, Git: app("livenessProbe: {tcpSocket: {port: 2}}"), Want: debt.Changed},
	{
		Name: "Git spells the quantity in another way", Synced: app("resources: {limits: {memory: 1Mi}}"),
		Writes: []string{app("resources: {limits: {memory: 1Gi}}")}, Git: app("resources: {limits: {memory: 1024Mi}}"), Want: debt.Paid,
	},
	{
		Name: "Git removes the container", Synced: app(""), Writes: []string{app("env: [{name: A, value: a}]")},
		Git: "template: {spec: {containers: [{name: other, image: 'app:1'}]}}", Want: debt.Changed,
	},
	{Name: "a default in a list with no keys", Custom: true, Synced: "backends: [{to: a}, {to: b}]", Writes: []string{"backends: [{to: a}, {to: c}]"}, Git: "backends: [{to: a}, {to: b}]", Want: debt.Unchanged},
	{Name: "that list written back", Custom: true, Synced: "backends: [{to: a}, {to: b}]", Writes: []string{"backends: [{to: a}, {to: c}]"}, Git: "backends: [{to: a}, {to: c}]", Want: debt.Paid},
	{Name: "a rule with no host, and a commit to another", Custom: true, Synced: "rules: [{host: a, to: x}]", Writes: []string{"rules: [{host: a, to: x}, {to: z}]"}, Git: "rules: [{host: a, to: w}]", Want: debt.Unchanged},
}

const routes = `
metadata: {name: routes.example.com}
spec:
  group: example.com
  names: {kind: Route, plural: routes}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              backends: {type: array, items: {type: object, properties: {to: {type: string}, weight: {type: integer, default: 1}}}}
              rules: {type: array, items: {type: object, properties: {host: {type: string}, to: {type: string}}}}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decode[T any](text string) (value T) {
	err := yaml.Unmarshal([]byte(text), &value)
	return must(value, err)
}

// Object names the case's object.
func (c Case) Object() v1alpha1.ObjectReference {
	if c.Custom {
		return v1alpha1.ObjectReference{APIGroup: "example.com", Version: "v1", Kind: "Route", Namespace: "shop", Name: "web"}
	}
	return v1alpha1.ObjectReference{APIGroup: "apps", Version: "v1", Kind: "Deployment", Namespace: "shop", Name: "web"}
}

// Kind is the object's.
func (c Case) Kind() *kind.Kind {
	if c.Custom {
		return must(kind.FromCRD(new(decode[apiextensionsv1.CustomResourceDefinition](routes)), "v1"))
	}
	return kind.Of(c.Object().GroupVersionKind())
}

// Text is the manifest with some spec.
func (c Case) Text(spec string) string {
	gvk := c.Object().GroupVersionKind()
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: web, namespace: shop}\nspec: {%s}\n", gvk.GroupVersion(), gvk.Kind, spec)
}

// Manifest is Text, decoded.
func (c Case) Manifest(spec string) map[string]any { return decode[map[string]any](c.Text(spec)) }

// Stored is the object with some spec, after a client-side apply of the manifest with another.
func (c Case) Stored(spec, applied string) map[string]any {
	object := unstructured.Unstructured{Object: c.Kind().Stored(c.Manifest(spec))}
	object.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: string(field.Encode(c.Manifest(applied)).Raw)})
	return object.Object
}

// Live is the object after the last write.
func (c Case) Live() map[string]any { return c.Stored(c.Writes[len(c.Writes)-1], c.Synced) }

// Records are those of the writes.
func (c Case) Records() (records []debt.Change) {
	found := debt.Found{Kind: c.Kind(), Object: c.Stored(c.Synced, c.Synced)}
	if c.Drifted != "" {
		found.Object, found.Owners = c.Stored(c.Drifted, c.Synced), autoscaled
	}
	for i, spec := range c.Writes {
		after := c.Stored(spec, c.Synced)
		record := debt.Change{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("change-", i)}}
		record.Spec = v1alpha1.EmergencyChangeSpec{
			Person: v1alpha1.Person{Name: "ann"}, Reason: "INC-1", Time: metav1.NewMicroTime(time.Unix(int64(i), 0)),
			Object: c.Object(), Operation: v1alpha1.OperationUpdate, Fields: field.DiffBy(found.Kind.ListKeys, found.Object, after),
		}
		record.Spec.Baselines = found.Baselines(record.Spec.Fields)
		record.Status.Outcome = v1alpha1.OutcomeStored
		records, found.Object = append(records, record), after
	}
	return records
}

var autoscaled = apply.OwnersOf(decode[[]metav1.ManagedFieldsEntry](`
- {manager: argocd-controller, operation: Update, fieldsV1: {f:metadata: {f:annotations: {f:kubectl.kubernetes.io/last-applied-configuration: {}}}}}
- {manager: autoscaler, operation: Update, fieldsV1: {f:spec: {f:replicas: {}}}}`))

// Debt is what the records come to, before anything has asked Git.
func (c Case) Debt() *v1alpha1.Debt {
	return &v1alpha1.Debt{Spec: v1alpha1.DebtSpec{Object: c.Object()}, Status: *debt.Fold(c.Kind(), debt.Open(c.Records())).Status()}
}

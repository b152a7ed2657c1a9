package bench

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/test/harness"
)

const manyChanges = 3000

// writer sends one sort of write through the API server, and times it.
type writer struct {
	name   string
	as     *harness.Identity
	object client.Object
	// patch is that of the nth write.
	patch func(n int) string
	// check, if set, judges the answer.
	check   func(err error) bool
	options []client.PatchOption
	// patchType is a strategic merge unless it is set.
	patchType types.PatchType

	writes int
	total  time.Duration
}

func (w *writer) write(b *testing.B, times int) {
	for range times {
		w.writes++
		start := time.Now()
		err := w.as.Client.Patch(b.Context(), w.object, client.RawPatch(cmp.Or(w.patchType, types.StrategicMergePatchType), []byte(w.patch(w.writes))), w.options...)
		w.total += time.Since(start)
		if w.check == nil && err != nil || w.check != nil && !w.check(err) {
			b.Fatalf("%s: write %d gave %v", w.name, w.writes, err)
		}
	}
}

func setImage(tag string, n int) string {
	return fmt.Sprintf(`{"metadata":{"labels":{"n":"%d"}},"spec":{"template":{"spec":{"containers":[{"name":"app","image":"shop:%s"}]}}}}`, n, tag)
}

func newImage(n int) string  { return setImage(fmt.Sprint("v", n), 0) }
func gitsImage(n int) string { return setImage("1", n) }

// site has the identities that write.
type site struct {
	*harness.Env

	person, engine *harness.Identity
}

func newSite(b *testing.B, env *harness.Env) site {
	return site{env, env.User(b, "oncall", "cluster-admin"), env.ServiceAccount(b, "flux-system", "kustomize-controller", "cluster-admin")}
}

// inEmergency returns a person's writer to an object on which they have opened an emergency.
func (s site) inEmergency(b *testing.B, object client.Object, patch func(int) string) *writer {
	opening := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"INC-1"}}}`, v1alpha1.AnnotationEmergency)
	harness.Must(b, s.person.Client.Patch(b.Context(), object, client.RawPatch(types.MergePatchType, opening)))
	return &writer{name: "emergency", as: s.person, object: object, patch: patch}
}

// held returns an engine's writer to a Deployment whose image a person has changed some times.
func (s site) held(b *testing.B, namespace string, changes int) *writer {
	name := fmt.Sprint("held-", changes)
	deployment := benchDeployment(b, s.Env, namespace, name)
	s.inEmergency(b, deployment, func(n int) string {
		return fmt.Sprintf(`{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"shop:v%d"}]}}}}`, n)
	}).write(b, changes)
	isKept := func(err error) bool {
		return err == nil && deployment.Spec.Template.Spec.Containers[0].Image == fmt.Sprint("shop:v", changes)
	}
	return &writer{name: name, as: s.engine, object: deployment, patch: gitsImage, check: isKept}
}

// fluxDryRun is what kustomize-controller sends for each object at each reconcile: a server-side apply
// of the whole manifest. Each has a new image, since one that changes nothing is answered sooner.
func (s site) fluxDryRun(b *testing.B, name, namespace string) *writer {
	return &writer{
		name: name, as: s.engine, object: benchDeployment(b, s.Env, namespace, name), patchType: types.ApplyYAMLPatchType,
		options: []client.PatchOption{client.DryRunAll, client.FieldOwner(gitops.KustomizeManager), client.ForceOwnership},
		patch: func(n int) string {
			manifest := benchManifest(name)
			manifest.Image = fmt.Sprint("shop:v", n)
			return manifest.String()
		},
	}
}

func (s site) writers(b *testing.B, prefix, namespace string) []*writer {
	deployment := func(name string) *appsv1.Deployment { return benchDeployment(b, s.Env, namespace, name) }
	writers := []*writer{
		{name: "no-debt", as: s.engine, object: deployment("no-debt"), patch: newImage},
		{name: "denied", as: s.person, object: deployment("denied"), patch: newImage, check: apierrors.IsForbidden},
		s.held(b, namespace, 1),
		s.inEmergency(b, deployment("emergency"), newImage),
	}
	for _, w := range writers {
		w.name = prefix + w.name
	}
	return writers
}

// compare has the writers take turns, and reports each one's time as a multiple of the first's.
func compare(b *testing.B, rounds int, writers ...*writer) {
	for _, w := range writers {
		w.write(b, 5)
		w.total = 0
	}
	const turn = 20
	for range rounds {
		for _, w := range writers {
			w.write(b, turn)
		}
	}
	b.ReportMetric(1000*writers[0].total.Seconds()/float64(rounds*turn), writers[0].name+"-ms")
	for _, w := range writers[1:] {
		b.ReportMetric(w.total.Seconds()/writers[0].total.Seconds(), w.name+"-times")
	}
}

// BenchmarkWebhookWrites times writes through the API server of a busy cluster with a
// history. The yardstick is the same write through one webhook that decides nothing.
func BenchmarkWebhookWrites(b *testing.B) {
	s := newSite(b, webhookAlone(b))
	old, fresh, plain := s.Namespace(b, v1alpha1.ModeEnforce), s.Namespace(b, v1alpha1.ModeEnforce), yardstickNamespace(b, s.Env)
	addHistory(b, s.Env, old)
	replica := s.Glassgate.Webhooks[0]
	idle := replicaPeakMiB(b, replica)
	writers := []*writer{
		{name: "yardstick", as: s.engine, object: benchDeployment(b, s.Env, plain, "checkout"), patch: newImage},
		{name: "machine", as: s.Identity, object: benchDeployment(b, s.Env, old, "machine"), patch: newImage},
		s.held(b, old, manyChanges),
	}
	writers = append(append(writers, s.writers(b, "", old)...), s.writers(b, "fresh-", fresh)...)
	dryRuns := []*writer{s.fluxDryRun(b, "dry-run-yardstick", plain), s.fluxDryRun(b, "flux-dry-run", old)}
	keepBusy(b, s.Env)
	for b.Loop() {
		compare(b, 40, writers...)
		compare(b, 40, dryRuns...)
	}
	b.ReportMetric(idle, "idle-MiB")
	b.ReportMetric(replicaPeakMiB(b, replica), "peak-MiB")
}

// BenchmarkWebhookManyFields is a held write to a ConfigMap in which each of many changes has added a key.
func BenchmarkWebhookManyFields(b *testing.B) {
	s := newSite(b, webhookAlone(b))
	configMap := func(namespace string) *corev1.ConfigMap {
		object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "flags"}}
		harness.Must(b, s.engine.Client.Create(b.Context(), object))
		return object
	}
	held, plain := configMap(s.Namespace(b, v1alpha1.ModeEnforce)), configMap(yardstickNamespace(b, s.Env))
	s.inEmergency(b, held, func(n int) string { return fmt.Sprintf(`{"data":{"key-%d":"v"}}`, n) }).write(b, manyChanges)
	plain.Data = held.Data
	harness.Must(b, s.engine.Client.Update(b.Context(), plain))
	dropKey := func(n int) string {
		return fmt.Sprintf(`{"metadata":{"labels":{"n":"%d"}},"data":{"key-%[1]d":null}}`, n)
	}
	keepBusy(b, s.Env)
	for b.Loop() {
		compare(b, 3, &writer{name: "yardstick", as: s.engine, object: plain, patch: dropKey},
			&writer{name: "held", as: s.engine, object: held, patch: dropKey, check: func(err error) bool { return err == nil && len(held.Data) == manyChanges }})
	}
	b.ReportMetric(replicaPeakMiB(b, s.Glassgate.Webhooks[0]), "peak-MiB")
}

// BenchmarkWebhookSchemas measures the memory that the hold's schemas take: that of the built-in kinds, and of a large CRD.
func BenchmarkWebhookSchemas(b *testing.B) {
	s := newSite(b, webhookAlone(b))
	replica, namespace := s.Glassgate.Webhooks[0], s.Namespace(b, v1alpha1.ModeEnforce)
	properties := map[string]any{}
	for i := range 5000 {
		properties[fmt.Sprint("field", i)] = map[string]any{"type": "string", "description": strings.Repeat("A field. ", 15)}
	}
	s.Apply(b, namespace, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: larges.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Large, plural: larges}, versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: %s}}}}}]}}
---
{apiVersion: example.com/v1, kind: Large, metadata: {name: large}, spec: {field0: git}}`, field.Encode(properties).Raw))
	for b.Loop() {
		idle := replicaPeakMiB(b, replica)
		s.held(b, namespace, 1).write(b, 5)
		builtIn := replicaPeakMiB(b, replica)
		s.person.Kubectl(b, "patch", "large/large", "-n", namespace, "--type=merge", `-p={"metadata":{"annotations":{"glassgate.dev/emergency":"INC-1"}},"spec":{"field0":"fix"}}`).OK()
		s.engine.Kubectl(b, "patch", "large/large", "-n", namespace, "--type=merge", `-p={"spec":{"field0":"git","field1":"new"}}`).OK("Kept")
		b.ReportMetric(builtIn-idle, "built-in-MiB")
		b.ReportMetric(replicaPeakMiB(b, replica)-builtIn, "850kB-CRD-MiB")
	}
}

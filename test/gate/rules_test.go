package gate

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/policies"
	"github.com/glassgate/glassgate/test/harness"
)

const (
	size          = "size: {type: integer}"
	timeout       = "timeout: {type: string}"
	both          = size + ", " + timeout
	smallSize     = "size: {type: integer, maximum: 5}"
	fixedSize     = `size: {type: integer, x-kubernetes-validations: [{rule: "self == oldSelf", message: "size is fixed"}]}`
	listOfObjects = "parts: {type: array, x-kubernetes-list-type: atomic, items: {type: object, x-kubernetes-map-type: atomic, properties: {a: {type: string}}}}"
	byForce       = "argocd.argoproj.io/sync-options: 'Replace=true,Force=true'"
)

func withStatus(crd, properties string) string {
	return swap(crd, "schema: {openAPIV3Schema: {type: object, properties: {",
		"subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {status: {type: object, properties: {"+properties+"}}, ")
}

func TestRules(t *testing.T) {
	v1 := func(spec string) string { return widgets(version("v1*", spec)) }
	big := widget("v1", "a", "size: 9")
	tests := map[string]func(*testing.T){}
	reader := userWith(t, readAll)
	for name, c := range map[string]struct {
		live        []string
		serverSide  bool
		sync        string
		block, warn string
		says        string
	}{
		"a first install": {sync: v1(both) + big},
		"no change":       {live: []string{v1(both), big}, sync: v1(both) + big},
		"a field is lost": {
			live: []string{v1(both), widget("v1", "a", "timeout: 1s") + widget("v1", "b", "size: 1")}, sync: v1(size), block: "data-loss",
			says: "1 of 2 live objects would lose spec.timeout, which the new v1 schema lacks:\nNAMESPACE/a",
		},
		"the sync removes the field from the object": {
			live: []string{v1(both), widget("v1", "a", "size: 9, timeout: 1s")}, sync: v1(size) + big, warn: "schema-tightened",
		},
		"another manager's field outlasts the manifest": {
			live: []string{v1(both), big, `kubectl patch widgets.GROUP a --type=merge -p {"spec":{"timeout":"1s"}}`}, serverSide: true,
			sync: v1(size) + big, block: "data-loss",
		},
		"another manager supplies a required field": {
			live: []string{v1(both), big, `kubectl patch widgets.GROUP a --type=merge -p {"spec":{"timeout":"1s"}}`}, serverSide: true,
			sync: swap(v1(both), "spec: {type: object,", "spec: {type: object, required: [timeout],") + big, warn: "schema-tightened",
		},
		"only the stored version shows the field": {
			live: []string{v1(both), widget("v1", "a", "timeout: 1s"), widgets(version("v1", both), version("v2*", size))},
			sync: widgets(version("v1", size), version("v2*", size)), block: "data-loss", warn: "storage-version-changed",
		},
		"the object's own version never had the field": {
			live: []string{widgets(version("v1", size), version("v2*", size+", timeout: {type: string, default: 1s}")), big},
			sync: widgets(version("v1", size+", more: {type: string}"), version("v2*", size+", timeout: {type: string, default: 1s}")),
		},
		"the storage version cannot hold a manifest's field": {
			sync: widgets(version("v1", both), version("v2*", size)) + widget("v1", "a", "timeout: 1s"), block: "data-loss",
		},
		"the storage version is not served": {
			live: []string{widgets(version("v1*-", both), version("v2", both)), widget("v2", "a", "timeout: 1s")},
			sync: widgets(version("v1*-", size), version("v2", both)), block: "data-loss",
		},
		"an object becomes invalid": {live: []string{v1(size), big}, sync: v1(smallSize), block: "live-object-invalid", says: "spec.size: should be less than or equal to 5"},
		"the sync mends it":         {live: []string{v1(size), big}, sync: v1(smallSize) + widget("v1", "a", "size: 5"), warn: "schema-tightened"},
		"the sync repeats it":       {live: []string{v1(size), big}, sync: v1(smallSize) + big, block: "live-object-invalid manifest-invalid"},
		"it was invalid before":     {live: []string{v1(size), big, v1(smallSize)}, sync: v1(smallSize + ", " + timeout), warn: "already-invalid"},
		"its manifest was too":      {live: []string{v1(size), big, v1(smallSize)}, sync: big, warn: "already-invalid"},
		"its manifest gets worse":   {live: []string{v1(size), big, v1(smallSize)}, sync: widget("v1", "a", "size: 10"), block: "manifest-invalid"},
		"an unknown field":          {live: []string{v1(size)}, sync: widget("v1", "a", "sise: 1"), block: "manifest-invalid", says: "spec.sise"},
		"an invalid name":           {sync: v1(size) + widget("v1", "A_b", "size: 1"), block: "manifest-invalid", says: "metadata.name"},
		"only status is lost": {
			live: []string{withStatus(v1(size), both), big, `kubectl patch widgets.GROUP a --subresource=status --type=merge -p {"status":{"timeout":"1s","size":9}}`},
			sync: withStatus(v1(size), smallSize), warn: "status-loss", says: "status.timeout would be pruned",
		},
		"a fault in status hides no rule": {
			live:  []string{withStatus(v1(size), size), big, `kubectl patch widgets.GROUP a --subresource=status --type=merge -p {"status":{"size":9}}`},
			sync:  withStatus(v1(`size: {type: integer, x-kubernetes-validations: [{rule: "self < 5"}]}`), "size: {type: integer, enum: [1]}"),
			block: "live-object-invalid", warn: "status-loss",
		},
		"a default changes": {live: []string{v1(size)}, sync: v1("size: {type: integer, default: 3}"), warn: "behaviour-changed", says: "spec.size defaults to 3"},
		"a version is no longer served": {
			live: []string{widgets(version("v1", size), version("v2*", size)), big}, sync: widgets(version("v1-", size), version("v2*", size)),
			warn: "served-version-removed", says: "kubectl-client-side-apply: NAMESPACE/a",
		},
		"a stored version is dropped": {
			live: []string{v1(size)}, sync: widgets(version("v2*", size)), block: "stored-version-dropped",
			warn: "served-version-removed storage-version-changed", says: "First sync a CRD that keeps v1",
		},
		"the scope changes":        {live: []string{v1(size)}, sync: swap(v1(size), "Namespaced", "Cluster"), block: "crd-rejected", says: "spec.scope"},
		"a rule has an error":      {live: []string{v1(size), big}, sync: v1(`size: {type: integer, x-kubernetes-validations: [{rule: "self.x"}]}`), block: "crd-rejected", warn: "schema-tightened"},
		"a CRD with no versions":   {sync: widgets(), block: "crd-rejected"},
		"a CRD of the wrong shape": {live: []string{v1(size)}, sync: swap(v1(size), "served: true", "served: [1]"), block: "crd-rejected"},
		"a kind is taken":          {live: []string{v1(size)}, sync: swap(v1(size), "widgets", "gadgets"), block: "crd-rejected", says: `"Widget" is already a name of widgets.GROUP`},
		"a CRD is forced":          {live: []string{v1(size), big}, sync: annotated(v1(both), byForce)},
		"a CRD is a hook":          {live: []string{v1(size), big}, sync: annotated(v1(size), "argocd.argoproj.io/hook: PreSync"), block: "crd-deleted", says: "1 live object"},
		"an empty CRD is a hook":   {live: []string{v1(size)}, sync: annotated(v1(size), "argocd.argoproj.io/hook: PreSync")},
		"a CRD has a stray key":    {sync: v1("size: {type: integer, sise: 1}"), serverSide: true, block: "crd-rejected", says: "size.sise"},
		"a CRD is too large for etcd": {
			live: []string{v1(size)}, serverSide: true, sync: v1("size: {type: integer, description: " + strings.Repeat("x", 1600<<10) + "}"), block: "object-too-large",
		},
		"client-side apply drops an unknown null": {live: []string{v1(size)}, sync: widget("v1", "a", "size: 1, retired: null")},
		"server-side apply keeps a null":          {live: []string{v1(size)}, serverSide: true, sync: widget("v1", "a", "size: null"), block: "manifest-invalid"},
		"a field gets a new type": {
			live: []string{v1(size), big}, serverSide: true, sync: v1("size: {type: string}") + widget("v1", "a", "size: large"),
			block: "server-side-apply-fails", warn: "schema-tightened", says: "spec.size: expected string (in the object",
		},
		"client-side apply takes the new type": {live: []string{v1(size), big}, sync: v1("size: {type: string}") + widget("v1", "a", "size: large"), warn: "schema-tightened"},
		"a list of objects becomes a set": {
			live: []string{v1(listOfObjects), widget("v1", "a", "parts: [{a: b}]")}, serverSide: true, sync: v1(swap(listOfObjects, "list-type: atomic", "list-type: set")),
			block: "server-side-apply-fails", warn: "behaviour-changed", says: "could no longer apply 1 of 1 live object",
		},
		"a manifest moves to a version with a default": {
			live: []string{widgets(version("v1", size), version("v2*", size+", timeout: {type: string, default: 1s}")), big}, serverSide: true,
			sync: widget("v2", "a", "size: 9"), block: "server-side-apply-fails", says: "spec.timeout: field not declared in schema (in the object, at GROUP/v1)",
		},
		"a manifest comes before its CRD": {sync: v1(size) + annotated(big, "argocd.argoproj.io/sync-wave: '-1'"), block: "api-not-served", says: "before the CRD"},
		"a manifest comes before its field": {
			live: []string{v1(size)}, sync: annotated(v1(both), "argocd.argoproj.io/sync-wave: '1'") + widget("v1", "a", "timeout: 1s"), block: "manifest-invalid",
		},
		"a manifest uses a field of an earlier wave": {live: []string{v1(size), big}, sync: annotated(v1(both), "argocd.argoproj.io/sync-wave: '-1'") + widget("v1", "a", "timeout: 1s")},
		"a built-in kind lacks a field":              {sync: swap(deployment, "selector", "replica: 1, selector"), block: "manifest-invalid", says: "spec.replica"},
		"a built-in field has the wrong type":        {sync: swap(deployment, `value: "1"`, "value: 1"), block: "manifest-invalid", says: "env.value: must be of type string"},
		"server-side apply meets one key twice": {
			sync: swap(deployment, `env: [`, `env: [{name: A}, `), serverSide: true, block: "server-side-apply-fails", says: "duplicate entries",
		},
		"a version that owns others goes": {
			live: []string{
				widgets(version("v1", size), version("v2*", size)), annotated(widget("v2", "a", "size: 1"), "meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: x"),
				"---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: child, ownerReferences: [{apiVersion: GROUP/v1, kind: Widget, name: a, uid: u}]}}",
			},
			sync: widgets(version("v2*", size)), warn: "served-version-removed",
			says: "`helm get manifest` at:\nx/shop: NAMESPACE/a\nThe garbage collector cannot follow ownerReferences at it, and may leave these behind:\nServiceAccount/NAMESPACE/child",
		},
		"another Application last applied the version": {
			live: []string{widgets(version("v1", size), version("v2*", size)), annotated(big, "argocd.argoproj.io/tracking-id: 'pay:GROUP/Widget:NAMESPACE/a'")},
			sync: widgets(version("v1-", size), version("v2*", size)), warn: "served-version-removed", says: "pay: NAMESPACE/a",
		},
		"a CRD is terminating": {
			live: []string{v1(size), swap(big, "name: a", "name: a, finalizers: [example.com/x]"), "kubectl delete crd widgets.GROUP --wait=false"},
			sync: big, block: "crd-deleted",
		},
		"a kind is unknown":       {sync: big, block: "api-not-served"},
		"a kind is expected":      {sync: annotated(big, "argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true"), warn: "api-not-served"},
		"a version was removed":   {sync: "{apiVersion: autoscaling/v2beta2, kind: HorizontalPodAutoscaler, metadata: {name: a}}", block: "api-not-served", says: "Kubernetes 1.26 removes it"},
		"a manifest is skipped":   {sync: annotated(big, "argocd.argoproj.io/hook: Skip")},
		"a version is deprecated": {sync: swap(v1(size), "served: true", "served: true, deprecated: true") + big, warn: "api-deprecated"},
		"an emergency is in Git":  {sync: v1(size) + annotated(big, "glassgate.dev/emergency: why"), block: "emergency-annotation-in-git"},
		"a fixed field changes":   {live: []string{v1(fixedSize), big}, sync: widget("v1", "a", "size: 1"), block: "immutable-field", says: "size is fixed"},
		"a fixed field stays":     {live: []string{v1(fixedSize + ", " + timeout), big}, sync: widget("v1", "a", "size: 9, timeout: 1s")},
		"a fixed field is forced": {live: []string{v1(fixedSize), big}, sync: annotated(widget("v1", "a", "size: 1"), byForce)},
	} {
		tests[name] = func(t *testing.T) {
			s := newSandbox(t)
			s.do(c.serverSide, c.live...)
			mode := fmt.Sprint("--server-side=", c.serverSide)
			for _, as := range []*harness.Identity{env.Identity, reader} {
				s.expect(s.check(as, c.sync, mode), c.block, c.warn, c.says)
			}
			s.expect(s.check(reader, c.sync, mode, "--snapshot", s.snapshot(reader)), c.block, c.warn, c.says)
		}
	}
	together(t, tests)
}

func TestAnnotationLimitToTheByte(t *testing.T) {
	s := newSandbox(t)
	of := func(n int) string {
		return `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {k: v}}, data: {a: "<é>` + strings.Repeat("x", n) + `"}}`
	}
	objects, err := harness.Decode(of(0))
	harness.Must(t, err)
	input, err := compat.Gather(t.Context(), env.Config, compat.Request{Manifests: manifestsOf(objects), Namespace: s.namespace})
	harness.Must(t, err)
	room := 262144 - input.Resources[0].AnnotationBytes

	s.expect(s.check(env.Identity, of(room)), "", "")
	s.tryApply(of(room), false, "--dry-run=server").OK()
	s.expect(s.check(env.Identity, of(room+1)), "annotation-too-large", "")
	s.tryApply(of(room+1), false, "--dry-run=server").Exits(1, "Too long")
	s.expect(s.check(env.Identity, of(room+1), "--server-side"), "", "")
}

func manifestsOf(objects []*unstructured.Unstructured) []compat.Manifest {
	var manifests []compat.Manifest
	for _, object := range objects {
		manifests = append(manifests, compat.Manifest{Object: object})
	}
	return manifests
}

func TestPruned(t *testing.T) {
	s := newSandbox(t)
	s.do(true, widgets(version("v1*", both)), widget("v1", "a", "timeout: 1s"))
	crd := policies.Reference{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: "widgets." + s.group}
	object := policies.Reference{Group: s.group, Kind: "Widget", Namespace: s.namespace, Name: "a"}
	run := func(manifests string, pruned ...policies.Reference) compat.Report {
		objects, err := harness.Decode(s.fill(manifests))
		harness.Must(t, err)
		report, _ := compat.Check(t.Context(), env.Config, compat.Request{Manifests: manifestsOf(objects), Pruned: pruned}, compat.Policy{})
		return *report
	}
	s.expect(run("", crd), "crd-deleted", "", "1 live object")
	s.expect(run("", crd, object), "", "")
	s.expect(run(widgets(version("v1*", size)), object), "", "schema-tightened")
}

func TestObjectsStoredAtALostVersion(t *testing.T) {
	s := newSandbox(t)
	two := widgets(version("v1", size), version("v2*", size))
	s.do(true, widgets(version("v1*", size)), widget("v1", "a", "size: 1"), two,
		`kubectl patch crd widgets.GROUP --subresource=status --type=merge -p {"status":{"storedVersions":["v2"]}}`, widgets(version("v2*", size)))
	s.expect(s.check(env.Identity, widgets(version("v2*", both))), "stored-version-dropped", "not-provable", "Put v1 back")
	s.expect(s.check(env.Identity, two), "", "not-provable")
}

func TestRights(t *testing.T) {
	s := newSandbox(t)
	unchanged := widgets(version("v1*", fixedSize)) + widget("v1", "a", "size: 1")
	s.do(true, widgets(version("v1*", fixedSize)), widget("v1", "a", "size: 1"))
	nothing := userWith(t, `[{apiGroups: [""], resources: [events], verbs: [get]}]`)
	onlyCRDs := userWith(t, `[{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}]`)
	grant := func(report compat.Report, rule string) {
		if report.Verdict != compat.Error || !strings.Contains(report.Error, s.fill(rule)) {
			t.Errorf("want an error with %q, got %+v", rule, report)
		}
	}
	grant(s.check(nothing, unchanged), "- apiGroups: [\"apiextensions.k8s.io\"]\n  resources: [\"customresourcedefinitions\"]\n  verbs: [\"get\"]")
	grant(s.check(onlyCRDs, widgets(version("v1*", both))), "- apiGroups: [\"GROUP\"]\n  resources: [\"widgets\"]\n  verbs: [\"get\", \"list\"]")
	s.expect(s.check(onlyCRDs, unchanged), "", "not-provable", `resources: ["widgets"]`)
	s.expect(s.check(nothing, deployment), "", "not-provable", `apiGroups: ["apps"]`)
	s.expect(s.check(nothing, "{apiVersion: v1, kind: Secret, metadata: {name: a}}"), "", "")
}

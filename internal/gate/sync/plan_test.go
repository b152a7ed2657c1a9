package sync

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/policies"
	"github.com/glassgate/glassgate/test/debtcases"
)

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

var shop = gitops.Application{
	Ref: v1alpha1.ApplicationReference{Name: "shop"}, Home: "argocd", Namespace: "shop",
	Inventory: []gitops.Member{{Object: v1alpha1.ObjectReference{Kind: "ConfigMap", Namespace: "shop", Name: "orphan"}, Dropped: true}},
}

func configMap(name, metadata string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, %s}}", name, metadata)
}

func tracked(name, annotations string) string {
	return configMap(name, fmt.Sprintf(`namespace: shop, annotations: {argocd.argoproj.io/tracking-id: "shop:/ConfigMap:shop/%s", %s}`, name, annotations))
}

func planOf(t *testing.T, prune bool, rendered, live []string) *Plan {
	t.Helper()
	return NewPlan(&gitops.Sync{
		Application: shop,
		Prune:       prune,
		Rendered:    decode[[]*unstructured.Unstructured](t, "["+strings.Join(rendered, ",")+"]"),
		Live:        decode[[]metav1.PartialObjectMetadata](t, "["+strings.Join(live, ",")+"]"),
	})
}

func ids(references []policies.Reference) string {
	var all []string
	for _, reference := range references {
		all = append(all, reference.ID())
	}
	return strings.Join(all, " ")
}

func TestAnObjectsOwnPruneOptionWinsOverTheApplications(t *testing.T) {
	live := "[" + tracked("a", "") + "," + tracked("b", "argocd.argoproj.io/sync-options: Prune=true") + "]"
	for option, want := range map[string]string{"Prune=false": "ConfigMap/shop/b;", "Prune=confirm": "ConfigMap/shop/a ConfigMap/shop/b;ConfigMap/shop/a"} {
		plan := NewPlan(&gitops.Sync{Application: shop, Prune: true, Options: []string{option}, Live: decode[[]metav1.PartialObjectMetadata](t, live)})
		if got := ids(plan.Pruned) + ";" + ids(plan.Sync.PrunedOnConfirmation); got != want {
			t.Errorf("%s: got %s", option, got)
		}
	}
}

func TestWhatIsPruned(t *testing.T) {
	const namespace = `{apiVersion: v1, kind: Namespace, metadata: {name: a, annotations: {argocd.argoproj.io/tracking-id: "shop:/Namespace:shop/a"}}}`
	for name, test := range map[string]struct {
		rendered, live, pruned string
	}{
		"gone from the render":           {"", tracked("a", ""), "ConfigMap/shop/a"},
		"in the destination by default":  {configMap("a", ""), tracked("a", ""), ""},
		"moved to another namespace":     {configMap("a", "namespace: pay"), tracked("a", ""), "ConfigMap/shop/a"},
		"skipped, but declared":          {configMap("a", "annotations: {argocd.argoproj.io/hook: Skip}"), tracked("a", ""), ""},
		"protected":                      {"", tracked("a", `argocd.argoproj.io/sync-options: "Replace=true, Prune=false"`), ""},
		"already being deleted":          {"", configMap("orphan", `namespace: shop, deletionTimestamp: "2026-01-01T00:00:00Z"`), ""},
		"tracked by a label":             {"", configMap("a", "namespace: shop, labels: {app.kubernetes.io/instance: shop}"), "ConfigMap/shop/a"},
		"tracked by Argo CD's own label": {"", configMap("a", "namespace: shop, labels: {argocd.argoproj.io/instance: shop, app.kubernetes.io/instance: x}"), "ConfigMap/shop/a"},
		"tracked as only Argo CD knows":  {"", configMap("orphan", "namespace: shop"), "ConfigMap/shop/orphan"},
		"back in an older revision":      {configMap("orphan", ""), configMap("orphan", "namespace: shop"), ""},
		"not tracked":                    {"", configMap("a", "namespace: shop"), ""},
		"another Application's":          {"", strings.Replace(tracked("a", ""), `"shop:`, `"pay:`, 1), ""},
		"with a parent's annotation":     {"", strings.Replace(tracked("a", ""), "shop/a", "shop/parent", 1), ""},
		"cluster-scoped and gone":        {"", namespace, "Namespace/a"},
		"cluster-scoped and declared":    {"{apiVersion: v1, kind: Namespace, metadata: {name: a, namespace: stray}}", namespace, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got := ids(planOf(t, true, []string{test.rendered}, []string{test.live}).Pruned); got != test.pruned {
				t.Errorf("pruned %q, want %q", got, test.pruned)
			}
			if got := planOf(t, false, []string{test.rendered}, []string{test.live}).Pruned; got != nil {
				t.Errorf("a sync without prune pruned %v", got)
			}
		})
	}
}

func TestConfirmedPrunesAndLiveObjectsAreCounted(t *testing.T) {
	sync := planOf(t, true, []string{configMap("kept", ""), configMap("new", "")}, []string{
		tracked("kept", ""), tracked("a", ""), tracked("b", "argocd.argoproj.io/sync-options: Prune=confirm"), configMap("foreign", "namespace: shop"),
	}).Sync
	if sync.LiveObjects != 3 || ids(sync.PrunedOnConfirmation) != "ConfigMap/shop/b" {
		t.Errorf("got %+v", sync)
	}
}

func TestWhichManifestsAreApplied(t *testing.T) {
	plan := planOf(t, false, []string{
		configMap("twice", "uid: first"), configMap("twice", "namespace: shop, uid: last"), configMap("twice", "namespace: pay, uid: elsewhere"),
		configMap("gate", "labels: {glassgate.dev/hook: config}, annotations: {argocd.argoproj.io/hook: PreSync}"),
		configMap("a", "uid: no-hook, labels: {glassgate.dev/hook: config}"),
		configMap("b", "uid: own-hook, annotations: {argocd.argoproj.io/hook: PostSync, helm.sh/hook: test}"),
		configMap("c", `uid: helm-hook, annotations: {helm.sh/hook: "pre-delete, pre-upgrade"}`),
		configMap("d", "annotations: {helm.sh/hook: pre-delete}"), configMap("e", "annotations: {argocd.argoproj.io/hook: PostDelete}"),
		configMap(`""`, "generateName: x-, uid: one"), configMap(`""`, "generateName: x-, uid: two"),
	}, nil)
	var got []string
	for _, manifest := range plan.Manifests {
		got = append(got, string(manifest.GetUID()))
	}
	if want := []string{"last", "elsewhere", "no-hook", "own-hook", "helm-hook", "one", "two"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheOptionsOfASync(t *testing.T) {
	plan := NewPlan(&gitops.Sync{
		Application: gitops.Application{Ref: v1alpha1.ApplicationReference{Namespace: "team", Name: "a"}}, StartedBy: "ana", Force: true,
		Options: []string{"Replace=true", "Validate=false", "ServerSideApply=false", "SkipDryRunOnMissingResource=true"},
	})
	if want := (policies.Apply{Replace: true, Force: true, SkipValidation: true, AllowMissingKind: true}); plan.Apply != want {
		t.Errorf("got %+v, want %+v", plan.Apply, want)
	}
	if sync := plan.Sync; sync.Application != "team/a" || sync.StartedBy != "ana" || sync.Automated || sync.SelfHeal {
		t.Errorf("got %+v", sync)
	}
}

func TestWhichDebtsASyncPays(t *testing.T) {
	const owed = `operation: Update, fields: [{path: data.a, operation: Update, old: "1", new: "2"}, {path: data.b, operation: Create, new: "2"}]`
	with := func(data string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {" + data + "}}"
	}
	for name, test := range map[string]struct {
		status, manifest string
		prune, paid      bool
		unpaid           []string
	}{
		"nothing":              {status: owed, manifest: with(`a: "1"`), unpaid: []string{"data.a", "data.b"}},
		"a part":               {status: owed, manifest: with(`a: "2"`), unpaid: []string{"data.b"}},
		"all":                  {status: owed, manifest: with(`a: "2", b: "2"`), paid: true},
		"a third value":        {status: owed, manifest: with(`a: "3", b: "2"`), paid: true},
		"pruned":               {status: owed, prune: true, paid: true},
		"left behind":          {status: owed, unpaid: []string{"data.a", "data.b"}},
		"a secret value":       {status: "operation: Update, fields: [{path: data.a, operation: Update, redacted: true}]", manifest: with(`a: "+"`), unpaid: []string{"data.a"}},
		"created and declared": {status: "operation: Create", manifest: with(""), paid: true},
		"created and pruned":   {status: "operation: Create", prune: true},
		"deleted and gone":     {status: "operation: Delete", paid: true},
		"deleted and declared": {status: "operation: Delete", manifest: with("")},
		"not yet folded":       {manifest: with("")},
	} {
		t.Run(name, func(t *testing.T) {
			debt := decode[*v1alpha1.Debt](t, "{spec: {object: {kind: ConfigMap, namespace: shop, name: a}}, status: {"+test.status+"}}")
			plan := planOf(t, test.prune, []string{test.manifest}, []string{tracked("a", "")})
			got := plan.describe(debt, declared(decode[map[string]any](t, test.manifest)), time.Time{})
			if got.Paid != test.paid || !slices.Equal(got.Unpaid, test.unpaid) || got.Arguments != "-n shop configmap/a" {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestADebtOnAGeneratedConfigMapIsJudgedAtItsNextHash(t *testing.T) {
	debt := decode[*v1alpha1.Debt](t, `{spec: {object: {kind: ConfigMap, namespace: shop, name: a-5k8h7dd4f9}},
		status: {operation: Update, fields: [{path: data.a, operation: Update, old: "1", new: "2"}]}}`)
	live := []string{tracked("a-5k8h7dd4f9", "")}
	for value, paid := range map[string]bool{"1": false, "2": true} {
		next := []string{fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: a-t94mb2k7c8}, data: {a: %q}}", value)}
		for _, prune := range []bool{false, true} {
			plan := planOf(t, prune, next, live)
			if got := plan.describe(debt, declared(plan.manifestOf(debt).Object), time.Time{}); !plan.owes(debt) || got.Paid != paid {
				t.Errorf("with %s in Git and prune %t: got %+v", value, prune, got)
			}
		}
		if planOf(t, true, next, nil).owes(debt) {
			t.Error("the debt is on another Application's ConfigMap")
		}
	}
}

func TestADebtIsOverdueByItsDeadline(t *testing.T) {
	debt := decode[*v1alpha1.Debt](t, `{status: {deadline: "2026-01-02T00:00:00Z"}}`)
	plan, deadline := planOf(t, false, nil, nil), debt.Status.Deadline.Time
	if plan.describe(debt, declared(nil), deadline).Overdue || !plan.describe(debt, declared(nil), deadline.Add(time.Second)).Overdue {
		t.Error("the debt does not become overdue just after its deadline")
	}
}

func TestWhoseDebtItIs(t *testing.T) {
	plan := planOf(t, false, []string{configMap("declared", "")}, nil)
	for debt, want := range map[string]bool{
		"a}}, status: {application: {name: shop}}":                    true,
		"a}}, status: {application: {name: shop, namespace: argocd}}": true,
		"a}}, status: {application: {name: shop, namespace: team}}":   false,
		"a}}":                                  false,
		"declared}}":                           true,
		"declared}}, status: {phase: Settled}": false,
		"declared}, discard: {by: ana}}":       false,
	} {
		if got := plan.owes(decode[*v1alpha1.Debt](t, "{spec: {object: {kind: ConfigMap, namespace: shop, name: "+debt+"}")); got != want {
			t.Errorf("%s: got %t", debt, got)
		}
	}
}

func declared(manifest map[string]any) debt.Manifest {
	return debt.Declared(kind.Of((&unstructured.Unstructured{Object: manifest}).GroupVersionKind()), manifest, "")
}

func TestTheCasesOfAllJudges(t *testing.T) {
	for _, c := range debtcases.All {
		got := planOf(t, true, nil, nil).describe(c.Debt(), debt.Declared(c.Kind(), c.Manifest(c.Git), "v1"), time.Time{})
		if wantPaid := c.Want == debt.Paid || c.Want == debt.Changed; got.Paid != wantPaid || got.Paid != (got.Unpaid == nil) {
			t.Errorf("%s: paid is %t, with %q unpaid", c.Name, got.Paid, got.Unpaid)
		}
	}
}

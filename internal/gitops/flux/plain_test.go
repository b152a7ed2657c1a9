package flux

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

func owner(t *testing.T, kind, rest string) gitops.FluxOwner {
	t.Helper()
	o := gitops.FluxOwner{Unstructured: &unstructured.Unstructured{}}
	if err := yaml.Unmarshal([]byte("{apiVersion: fluxcd.io/v1, kind: "+kind+", metadata: {name: shop, namespace: apps}, "+rest+"}"), &o.Object); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestInventory(t *testing.T) {
	o := owner(t, gitops.KindKustomization, "status: {inventory: {entries: [{id: shop_web__Service, v: v1}, {id: _system__view_rbac.authorization.k8s.io_ClusterRole, v: v1}]}}")
	want := []gitops.Member{
		{Object: v1alpha1.ObjectReference{Version: "v1", Kind: "Service", Namespace: "shop", Name: "web"}},
		{Object: v1alpha1.ObjectReference{APIGroup: "rbac.authorization.k8s.io", Version: "v1", Kind: "ClusterRole", Name: "system:view"}},
	}
	if got := applicationOf(o); fmt.Sprintf("%#v", got.Inventory) != fmt.Sprintf("%#v", want) || got.Namespace != "shop" {
		t.Errorf("got %#v in %q", got.Inventory, got.Namespace)
	}
}

func TestRevision(t *testing.T) {
	for status, want := range map[string]string{
		"lastAttemptedRevision: refs/heads/main@sha1:b, lastAppliedRevision: main@sha1:a":                              "b",
		"lastAttemptedRevision: v1@sha256:d, lastAppliedRevision: v1@sha256:d, lastAppliedOriginRevision: main@sha1:a": "a",
		"lastAttemptedRevision: v2@sha256:e, lastAppliedRevision: v1@sha256:d, lastAppliedOriginRevision: main@sha1:a": "v2@sha256:e",
	} {
		if got := revisionOf(owner(t, gitops.KindKustomization, "status: {"+status+"}")); got != want {
			t.Errorf("%s: got %q, want %q", status, got, want)
		}
	}
}

func TestAFailedRunSaysNothingOfWhatTheInventoryLacks(t *testing.T) {
	gone := v1alpha1.ObjectReference{Kind: "Service", Namespace: "shop", Name: "web"}
	for ready, known := range map[string]bool{"True": true, "False": false} {
		o := owner(t, gitops.KindKustomization, "status: {inventory: {entries: []}, conditions: [{type: Ready, status: '"+ready+"'}]}")
		if got := snapshotOf(o, "a").Declaration(gone, v1alpha1.OperationDelete); got.Known != known {
			t.Errorf("with Ready %s: got %+v", ready, got)
		}
	}
}

func TestPush(t *testing.T) {
	const failed = "status: {conditions: [{type: Released, status: 'False'}]}"
	for _, c := range []struct {
		kind, rest string
		release    gitops.Release
		want       string
	}{
		{gitops.KindKustomization, "spec: {}", gitops.Release{}, "{false []}"},
		{gitops.KindKustomization, "spec: {}", gitops.Release{Discarded: true}, "{true []}"},
		{gitops.KindKustomization, "spec: {suspend: true}", gitops.Release{Discarded: true}, "{false []}"},
		{gitops.KindHelmRelease, "spec: {}", gitops.Release{Discarded: true}, "{true [force]}"},
		{gitops.KindHelmRelease, "spec: {driftDetection: {mode: enabled}}", gitops.Release{Discarded: true}, "{true []}"},
		{gitops.KindHelmRelease, failed, gitops.Release{Held: true}, "{true [force reset]}"},
		{gitops.KindHelmRelease, failed, gitops.Release{}, "{false []}"},
	} {
		if got := fmt.Sprint(pushFor(owner(t, c.kind, c.rest), c.release)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestSources(t *testing.T) {
	all := origins{
		"GitRepository/apps/git":   owner(t, "GitRepository", "spec: {url: 'ssh://git@host/a/b', ref: {branch: main, tag: v1}}"),
		"OCIRepository/apps/oci":   owner(t, "OCIRepository", "spec: {url: 'oci://host/charts/shop'}, status: {artifact: {revision: 1.2.3@sha256:d}}"),
		"HelmRepository/all/index": owner(t, "HelmRepository", "spec: {url: 'https://host/charts'}"),
	}
	for _, c := range []struct{ kind, rest, want string }{
		{gitops.KindKustomization, "spec: {path: ./a, sourceRef: {kind: GitRepository, name: git}}", "ssh://git@host/a/b ./a v1"},
		{gitops.KindKustomization, "spec: {sourceRef: {kind: OCIRepository, name: oci}}", "  "},
		{gitops.KindHelmRelease, "spec: {chartRef: {kind: OCIRepository, name: oci}}", "oci://host/charts/ shop 1.2.3"},
		{
			gitops.KindHelmRelease, "spec: {chart: {spec: {chart: shop, version: 1.x, sourceRef: {kind: HelmRepository, name: index, namespace: all}}}}, status: {lastAttemptedRevision: 1.4.0}",
			"https://host/charts shop 1.4.0",
		},
	} {
		s := all.sourceOf(owner(t, c.kind, c.rest))
		if got := s.RepoURL + " " + s.Path + s.Chart + " " + s.TargetRevision; got != c.want || (s.RepoURL == "") != (s.Flux.Unsupported != "") {
			t.Errorf("%s: got %q, %q", c.rest, got, s.Flux.Unsupported)
		}
	}
}

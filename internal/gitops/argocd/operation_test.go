package argocd

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/internal/gitops"
)

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

const syncing = `
spec:
  source: {repoURL: git, path: app, targetRevision: main, helm: {values: a}}
status:
  sync: {revision: head}
  operationState:
    phase: Running
    startedAt: "2026-01-01T00:00:00Z"
    operation: {sync: {revision: stale}}
    syncResult:
      revision: chosen
      source: {repoURL: git, path: app, targetRevision: v1, helm: {values: a }}
      resources: [{kind: Job, namespace: hooks, name: gate, hookType: PreSync, hookPhase: Running}]
`

func changed(t *testing.T, from, to string) *Application {
	t.Helper()
	if !strings.Contains(syncing, from) {
		t.Fatalf("there is no %q to change", from)
	}
	return decode[*Application](t, strings.Replace(syncing, from, to, 1))
}

func TestOnlyASyncThatWaitsForTheHookCounts(t *testing.T) {
	hook := gitops.Hook{Phase: "PreSync", Kind: "Job", Namespace: "hooks", Name: "gate"}
	for _, test := range []struct {
		from, to string
		hook     gitops.Hook
		waits    bool
	}{
		{"", "", hook, true},
		{"", "", gitops.Hook{Phase: "PreSync"}, true},
		{"", "", gitops.Hook{Phase: "PostSync"}, false},
		{"  operationState:", "  other:", hook, false},
		{"syncResult:", "other:", hook, false},
		{" phase: Running", " phase: Terminating", hook, false},
		{"startedAt", "finishedAt", hook, false},
		{"hookPhase: Running", "hookPhase: Failed", hook, false},
		{"name: gate", "name: migration", hook, false},
		{"namespace: hooks", "namespace: shop", hook, false},
	} {
		if err := waitsFor(changed(t, test.from, test.to), test.hook); (err == nil) != test.waits {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestTheRevisionIsThatOfTheResult(t *testing.T) {
	for _, test := range []struct{ from, to, want string }{
		{"", "", "[chosen] false <nil>"},
		{"values: a}", "values: b}", "[chosen] true <nil>"},
		{"path: app", "path: other", "[chosen] true <nil>"},
		{"spec:", "spec:\n  sources: [{repoURL: git}, {repoURL: other}]", "[chosen HEAD] true <nil>"},
		{"revision: chosen", "", "does not name a revision"},
		{"spec:", "spec:\n  sourceHydrator: {syncSource: {path: app}}", "[chosen] false <nil>"},
	} {
		if got := fmt.Sprint(pinned(changed(t, test.from, test.to))); !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestARetryDoesNotPassOnTheStrengthOfAnEdit(t *testing.T) {
	application := changed(t, "values: a}", "values: b}")
	application.Status.OperationState.RetryCount = 1
	if _, _, err := pinned(application); err == nil || !strings.Contains(err.Error(), "argocd app terminate-op") {
		t.Errorf("got %v", err)
	}
}

func TestAHydratedCommitIsRenderedAtItsDryOne(t *testing.T) {
	application := &Application{Spec: Spec{SourceHydrator: &Hydrator{}}}
	application.Status.SourceHydrator = HydratorStatus{Last: Hydration{"dry-1", "wet-1"}, Current: Hydration{"dry-2", "wet-2"}}
	for hydrated, want := range map[string]string{"wet-1": "[dry-1] <nil>", "wet-2": "[dry-2] <nil>", "merged": "which dry commit gave merged"} {
		if got := fmt.Sprint(application.toRender([]string{hydrated})); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", hydrated, got)
		}
	}
}

func TestASyncThatMovesIsNotTheSame(t *testing.T) {
	for _, test := range []struct {
		from, to string
		same     bool
	}{
		{"revision: head", "revision: newer", true},
		{"revision: chosen", "revision: newer", false},
		{"00:00:00Z", "00:00:01Z", false},
		{"values: a}", "values: b}", false},
		{"spec:", "spec:\n  destination: {namespace: other}", false},
	} {
		if got := sameSync(changed(t, "", ""), changed(t, test.from, test.to)); got != test.same {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

func TestALocalManifestIsNotQuotedInAnError(t *testing.T) {
	if _, err := decodeLocal([]string{"null", `{"data": {"password": "hunter2"}}`}); err == nil || err.Error() != "manifest 2 of the local sync is not a Kubernetes object" {
		t.Errorf("got %v", err)
	}
}

func TestTheOptionsOfASync(t *testing.T) {
	sync := newSync(
		decode[*Application](t, "{metadata: {name: a, namespace: team}, spec: {syncPolicy: {automated: {selfHeal: true, enabled: false}}}}"),
		decode[Operation](t, "{initiatedBy: {username: ana}, sync: {prune: true, syncStrategy: {hook: {force: true}}, syncOptions: [Replace=true]}}"))
	if sync.Ref.String() != "team/a" || sync.StartedBy != "ana" || sync.Automated || sync.SelfHeal || sync.Local {
		t.Errorf("got %+v", sync)
	}
	if !sync.Prune || !sync.Force || !slices.Equal(sync.Options, []string{"Replace=true"}) {
		t.Errorf("got %+v", sync)
	}
}

func TestTwoReadingsOfAnApplicationAreEqual(t *testing.T) {
	const application = `{metadata: {name: shop}, spec: {source: {path: app}}, status: {resources: [{kind: Service, name: shop}]}}`
	if !reflect.DeepEqual(decode[*Application](t, application).plain(nil), decode[*Application](t, application).plain(nil)) {
		t.Error("they differ, so each reading would have the controller look at all its debts")
	}
}

func TestSourcesAsPlainData(t *testing.T) {
	sources := decode[*Application](t, `
metadata: {name: shop, namespace: team}
spec:
  sources:
  - {chart: shop, helm: {valueFiles: [$values/prod.yaml]}}
  - {ref: values}
  - {ref: unused, path: extra}
status: {controllerNamespace: argocd, sourceTypes: [Helm, "", Plugin]}
`).plain(nil).Sources
	var got []string
	for _, source := range sources {
		got = append(got, fmt.Sprint(source.Renders, source.Borrows, source.Plugin))
	}
	if want := []string{"true [1] false", "false [] false", "true [] true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if env := sources[0].Env("0123456789"); env["ARGOCD_APP_NAME"] != "team_shop" || env["ARGOCD_APP_REVISION_SHORT"] != "0123456" {
		t.Errorf("got %v", env)
	}
}

package sync

import (
	"fmt"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/internal/gitops/argocd"
)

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

func changed(t *testing.T, from, to string) *argocd.Application {
	t.Helper()
	if !strings.Contains(syncing, from) {
		t.Fatalf("there is no %q to change", from)
	}
	return decode[*argocd.Application](t, strings.Replace(syncing, from, to, 1))
}

func TestOnlyASyncThatWaitsForTheHookCounts(t *testing.T) {
	hook := Hook{Phase: "PreSync", Kind: "Job", Namespace: "hooks", Name: "gate"}
	for _, test := range []struct {
		from, to string
		hook     Hook
		waits    bool
	}{
		{"", "", hook, true},
		{"", "", Hook{Phase: "PreSync"}, true},
		{"", "", Hook{Phase: "PostSync"}, false},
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
		{"", "", "[chosen] <nil>"},
		{"values: a}", "values: b}", "sources are not the ones"},
		{"path: app", "path: other", "sources are not the ones"},
		{"spec:", "spec:\n  sources: [{repoURL: git}, {repoURL: other}]", "sources are not the ones"},
		{"revision: chosen", "", "does not name a revision"},
		{"spec:", "spec:\n  sourceHydrator: {drySource: {}}", "sourceHydrator"},
	} {
		if got := fmt.Sprint(pinned(changed(t, test.from, test.to))); !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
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

func TestNames(t *testing.T) {
	for text, want := range map[string]string{
		"shop": "shop", "shop.v2": "shop.v2", "team/shop": "team/shop", "team_shop": "team/shop",
		"": "", "/shop": "", "a/b/c": "", "$ARGOCD_APP_NAME": "", "Shop": "",
	} {
		if got, err := ParseApplication(text); got.String() != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	for text, valid := range map[string]bool{"": true, "Job/a/b": true, "Pod/a/b": true, "Job/b": false, "Secret/a/b": false, "Job/a/$(HOOK_NAME)": false} {
		if _, err := ParseHook("PreSync", text); (err == nil) != valid {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestAnApplicationIsKnownBeforeItsFirstComparison(t *testing.T) {
	application := decode[*argocd.Application](t, "metadata: {name: shop, namespace: argocd}")
	for text, want := range map[string]bool{"shop": true, "argocd/shop": true, "team/shop": false, "pay": false} {
		if ref, _ := ParseApplication(text); names(ref, application) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}

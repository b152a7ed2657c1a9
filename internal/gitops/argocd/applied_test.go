package argocd

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

func minute(n int) metav1.Time { return metav1.Date(2026, 3, 1, 10, n, 0, 0, time.UTC) }

// syncedTwice synced commit a from minute 0 to 1, and commit b from minute 10 to 15.
func syncedTwice() *Application {
	application := automated("b")
	application.Name, application.Spec.Destination.Namespace = "shop", "shop"
	application.Spec.Source = &Source{Path: "shop", TargetRevision: "main"}
	sources := Sourced{Source: &Source{Path: "shop"}}
	application.Status.History = []PastSync{
		{Sourced: sources, Revised: Revised{Revision: "a"}, DeployStartedAt: minute(0), DeployedAt: minute(1)},
		{Sourced: sources, Revised: Revised{Revision: "b"}, DeployStartedAt: minute(10), DeployedAt: minute(15)},
	}
	return application
}

func TestRevisionsApplied(t *testing.T) {
	type edit = func(*Application)
	// failedSync is in no history. It applied commit c to the object between minutes 20 and 25.
	failedSync := func(a *Application) {
		a.Status.OperationState = &OperationState{Phase: "Failed", StartedAt: minute(20), FinishedAt: new(minute(25)), SyncResult: &SyncResult{
			Sourced: a.Status.History[0].Sourced, Revised: Revised{Revision: "c"},
			Resources: []Resource{{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "checkout", Status: "Synced"}},
		}}
	}
	running := func(a *Application) { a.Status.OperationState.FinishedAt = nil }
	for name, test := range map[string]struct {
		edits []edit
		at    int
		want  string
	}{
		"before any sync":        {nil, -1, ""},
		"between two":            {nil, 5, "a"},
		"during one":             {nil, 12, ""},
		"as it ends":             {nil, 15, "b"},
		"a later failed sync":    {[]edit{failedSync}, 18, "b"},
		"an earlier failed sync": {[]edit{failedSync}, 30, "c"},
		"one that still runs":    {[]edit{failedSync, running}, 30, ""},
		"self-heal still runs":   {[]edit{failedSync, running, func(a *Application) { a.Status.OperationState.SyncResult.Revision = "b" }}, 30, "b"},
		"it failed on this":      {[]edit{failedSync, func(a *Application) { a.Status.OperationState.SyncResult.Resources[0].Status = "SyncFailed" }}, 30, "b"},
		"it was of another":      {[]edit{failedSync, func(a *Application) { a.Status.OperationState.SyncResult.Resources[0].Name = "cart" }}, 30, "b"},
		"it was a dry run":       {[]edit{failedSync, func(a *Application) { a.Status.OperationState.Operation.Sync.DryRun = true }}, 30, "b"},
		"it was local":           {[]edit{failedSync, func(a *Application) { a.Status.OperationState.Operation.Sync.Manifests = []string{"{}"} }}, 30, ""},
		"the source has changed": {[]edit{func(a *Application) { a.Spec.Source.Path = "other" }}, 30, ""},
		"it is hydrated":         {[]edit{func(a *Application) { a.Spec.SourceHydrator = &Hydrator{} }}, 30, ""},
	} {
		application := syncedTwice()
		for _, edit := range test.edits {
			edit(application)
		}
		if got := strings.Join(application.revisionsApplied(checkout, minute(test.at).Time), ","); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestTheEngineOnlyReadsAndRendersEachRevisionOnce(t *testing.T) {
	rendered := make(chan string, 10)
	engine := NewEngine(serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("got %s %s", r.Method, r.URL)
		}
		var reply any = syncedTwice()
		if revision := r.URL.Query().Get("revision"); revision != "" {
			rendered <- revision
			manifest := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "type": %q}`, revision)
			reply = map[string][]string{"manifests": {manifest}}
		}
		if err := json.NewEncoder(w).Encode(reply); err != nil {
			t.Error(err)
		}
	}), here)
	ref, secret := v1alpha1.ApplicationReference{Name: "shop"}, v1alpha1.ObjectReference{Version: "v1", Kind: "Secret", Namespace: "shop", Name: "key"}
	snapshot, err := engine.Declared(t.Context(), ref)
	if err != nil {
		t.Fatal(err)
	}
	if head := snapshot.Declaration(secret, v1alpha1.OperationUpdate); !snapshot.Here || head.Revision != "b" || !head.Shows("type") || head.Shows("data.password") {
		t.Errorf("the head is %+v", head)
	}
	for at, want := range map[int]string{5: "a", 6: "a", 20: "b"} {
		if got, err := engine.Applied(t.Context(), ref, secret, minute(at).Time); err != nil || got.Revision != want || got.Manifest["type"] != want {
			t.Errorf("at minute %d: got %+v, %v", at, got, err)
		}
	}
	if got, err := engine.Applied(t.Context(), ref, secret, minute(12).Time); err != nil || got.Known {
		t.Errorf("during a sync: got %+v, %v", got, err)
	}
	if len(rendered) != 2 {
		t.Errorf("two revisions took %d renders", len(rendered))
	}
}

func TestADestinationHasSeveralSpellings(t *testing.T) {
	for destination, want := range map[Destination]bool{
		{Name: "in-cluster"}:                        true,
		{Server: "https://kubernetes.default.svc/"}: true,
		{Name: "prod"}:                              true,
		{Server: "https://other.example"}:           false,
	} {
		if got := destination.Is("https://kubernetes.default.svc", " prod", ""); got != want {
			t.Errorf("%+v: got %t", destination, got)
		}
	}
}

package argocd

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

var (
	checkout = v1alpha1.ObjectReference{APIGroup: "apps", Version: "v1", Kind: "Deployment", Namespace: "shop", Name: "checkout"}
	here     = []string{"in-cluster"}
)

// automated is an Application of this cluster whose head is a commit.
func automated(head string) *Application {
	application := &Application{Spec: Spec{Destination: Destination{Name: here[0]}, SyncPolicy: SyncPolicy{Automated: &Automated{}}}}
	application.Status.Sync.Revision = head
	return application
}

func TestOnlyASyncThatTheHoldStoppedIsResumed(t *testing.T) {
	resource := func(status, message string) []Resource {
		return []Resource{{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "checkout", Status: status, Message: message}}
	}
	fail := func(message string) func(*Application) {
		return func(a *Application) {
			a.Status.OperationState.Phase, a.Status.OperationState.SyncResult.Resources = "Failed", resource("SyncFailed", message)
		}
	}
	for name, c := range map[string]struct {
		edit func(*Application)
		held bool
		want step
	}{
		"held":                {func(*Application) {}, true, stepSyncObject},
		"never held":          {func(*Application) {}, false, stepNone},
		"synced":              {func(a *Application) { a.Status.Resources = resource("Synced", "") }, true, stepNone},
		"manual":              {func(a *Application) { a.Spec.SyncPolicy.Automated = nil }, true, stepNone},
		"another cluster":     {func(a *Application) { a.Spec.Destination.Name = "other" }, true, stepNone},
		"syncing":             {func(a *Application) { a.Operation = &Operation{} }, true, stepWait},
		"a commit is waiting": {func(a *Application) { a.Status.Sync.Revision = "newer" }, true, stepNone},
		"failed on the hold":  {fail(`admission webhook "hold.glassgate.dev" denied the request: Kept`), true, stepSyncAll},
		"a commit touched no watched path": {func(a *Application) {
			fail(`admission webhook "hold.glassgate.dev" denied the request: Kept`)(a)
			a.Annotations = map[string]string{"argocd.argoproj.io/manifest-generate-paths": "."}
			a.Status.Sync.Revision, a.Status.Conditions = "newer", []Condition{{Type: "SyncError"}}
		}, true, stepSyncAll},
		"failed on other cause": {fail(`admission webhook "policy.example.com" denied the request`), true, stepNone},
	} {
		t.Run(name, func(t *testing.T) {
			application := automated("head")
			application.Status.Resources = resource("OutOfSync", "")
			application.Status.OperationState = &OperationState{Phase: "Succeeded", SyncResult: &SyncResult{Revised: Revised{Revision: "head"}}}
			c.edit(application)
			if got := application.nextStep(&gitops.Release{Object: checkout, Held: c.held}, here); got != c.want {
				t.Errorf("got step %d, want %d", got, c.want)
			}
		})
	}
}

func TestAPartialReleaseRepeatsNoSyncThatWouldBeDeniedAgain(t *testing.T) {
	application := automated("head")
	retrying(application, "head")
	application.Operation, application.Status.OperationState.Phase = nil, "Failed"
	denied := &application.Status.OperationState.SyncResult.Resources[1]
	denied.Group, denied.Kind, denied.Namespace, denied.Name = checkout.APIGroup, checkout.Kind, checkout.Namespace, checkout.Name
	for partial, want := range map[bool]step{false: stepSyncAll, true: stepNone} {
		if got := application.nextStep(&gitops.Release{Object: checkout, Held: true, Partial: partial}, here); got != want {
			t.Errorf("partial %t: got step %d, want %d", partial, got, want)
		}
	}
}

// retrying makes the Application wait to retry an automated sync of a commit, which the hold made fail.
func retrying(application *Application, commit string) {
	application.Operation = &Operation{InitiatedBy: Initiator{Automated: true}}
	application.Status.OperationState = &OperationState{Operation: *application.Operation, Phase: "Running", FinishedAt: new(metav1.Now()), SyncResult: &SyncResult{
		Revised: Revised{Revision: commit},
		Resources: []Resource{
			{Status: "Synced", HookPhase: "Running"},
			{Status: "SyncFailed", HookPhase: "Failed", Message: `admission webhook "hold.glassgate.dev" denied the request: Kept`},
		},
	}}
}

func TestCommitsKeepFlowingOnlyPastTheHold(t *testing.T) {
	type edit = func(*Application)
	failure := func(resource Resource) edit {
		return func(a *Application) { a.Status.OperationState.SyncResult.Resources[0] = resource }
	}
	noNewCommit := func(a *Application) { a.Status.Sync.Revision = "older" }
	selfHeal := func(a *Application) { a.Status.OperationState.Operation.Sync.Resources = []Resource{{}} }
	refreshed := func(a *Application) { a.Status.OperationState.SyncResult.Revision = "newer" }
	ended := func(a *Application) { a.Operation, a.Status.OperationState.Phase = nil, "Failed" }
	for name, c := range map[string]struct {
		edits []edit
		want  step
	}{
		"a newer commit waits":        {nil, stepEndRetries},
		"none waits":                  {[]edit{noNewCommit}, stepNone},
		"self-heal":                   {[]edit{noNewCommit, selfHeal}, stepEndRetries},
		"self-heal that has ended":    {[]edit{noNewCommit, selfHeal, ended}, stepNone},
		"and then a commit":           {[]edit{selfHeal, ended}, stepNone},
		"self-heal took the commit":   {[]edit{selfHeal, refreshed, ended}, stepSyncHead},
		"a full sync took the commit": {[]edit{refreshed, ended}, stepNone},
		"a person's sync":             {[]edit{func(a *Application) { a.Status.OperationState.Operation.InitiatedBy.Automated = false }}, stepNone},
		"no longer automated":         {[]edit{func(a *Application) { a.Spec.SyncPolicy.Automated = nil }}, stepNone},
		"applying just now":           {[]edit{func(a *Application) { a.Status.OperationState.FinishedAt = nil }}, stepNone},
		"a hook failed too":           {[]edit{failure(Resource{Status: "Synced", HookPhase: "Failed"})}, stepNone},
		"the guard denied too":        {[]edit{failure(Resource{Status: "SyncFailed", Message: `"crds.glassgate.dev" denied the request`})}, stepNone},
	} {
		application := automated("newer")
		application.Status.History = []PastSync{{Revised: Revised{Revision: "older"}}}
		retrying(application, "older")
		for _, edit := range c.edits {
			edit(application)
		}
		if got := application.nextStep(nil, here); got != c.want {
			t.Errorf("%s: got step %d, want %d", name, got, c.want)
		}
	}
}

func TestOnlyASyncOfAnOlderCommitMayLand(t *testing.T) {
	application := automated("newer")
	if application.olderMayLand() {
		t.Error("nothing lands while no sync runs")
	}
	for commit, want := range map[string]bool{"older": true, "newer": false} {
		retrying(application, commit)
		if got := application.olderMayLand(); got != want {
			t.Errorf("retries of the %s commit: got %t", commit, got)
		}
	}
}

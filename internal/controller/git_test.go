package controller

import (
	"context"
	"errors"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
)

func TestAFetchIsSharedAndNeverWaitedFor(t *testing.T) {
	now, answers, woken := time.Now(), make(chan int), make(chan objectKey, 2)
	f := &fetcher[string, int]{
		fetch:  func(context.Context, string, int) (int, error) { return <-answers, nil },
		wake:   func(key objectKey) { woken <- key },
		maxAge: time.Minute,
		now:    func() time.Time { return now },
	}
	for _, name := range []string{"a", "b"} {
		if _, err := f.get(t.Context(), "app", objectKey{Name: name}, now); !errors.Is(err, errPending) {
			t.Fatalf("got %v before any answer", err)
		}
	}
	answers <- 1
	if first, second := <-woken, <-woken; first == second {
		t.Errorf("only %v was woken", first)
	}
	if got, err := f.get(t.Context(), "app", objectKey{}, now); got != 1 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
	now = now.Add(fetchGap)
	if _, err := f.get(t.Context(), "app", objectKey{}, now); !errors.Is(err, errPending) {
		t.Errorf("an answer from before a change gave %v", err)
	}
	answers <- 2
}

func TestOnlyASyncThatTheHoldStoppedIsResumed(t *testing.T) {
	object := keyOf(storyObject)
	resource := func(status, message string) []argocd.Resource {
		return []argocd.Resource{{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "checkout", Status: status, Message: message}}
	}
	fail := func(message string) func(*argocd.Application) {
		return func(a *argocd.Application) {
			a.Status.OperationState.Phase, a.Status.OperationState.SyncResult.Resources = "Failed", resource("SyncFailed", message)
		}
	}
	for name, c := range map[string]struct {
		edit func(*argocd.Application)
		held bool
		want resumeStep
	}{
		"held":                  {func(*argocd.Application) {}, true, resumeSyncObject},
		"never held":            {func(*argocd.Application) {}, false, resumeDone},
		"synced":                {func(a *argocd.Application) { a.Status.Resources = resource("Synced", "") }, true, resumeDone},
		"manual":                {func(a *argocd.Application) { a.Spec.SyncPolicy.Automated = nil }, true, resumeDone},
		"syncing":               {func(a *argocd.Application) { a.Operation = &argocd.Operation{} }, true, resumeWait},
		"a commit is waiting":   {func(a *argocd.Application) { a.Status.Sync.Revision = "newer" }, true, resumeDone},
		"failed on the hold":    {fail(`admission webhook "hold.glassgate.dev" denied the request: Kept`), true, resumeSyncAll},
		"failed on other cause": {fail(`admission webhook "policy.example.com" denied the request`), true, resumeDone},
	} {
		t.Run(name, func(t *testing.T) {
			s := scaled(t)
			s.synced()
			application := s.git.application
			application.Spec.SyncPolicy.Automated, application.Status.Resources = &argocd.Automated{}, resource("OutOfSync", "")
			c.edit(application)
			if got := nextResumeStep(application, object, c.held); got != c.want {
				t.Errorf("got step %d, want %d", got, c.want)
			}
		})
	}
}

// retrying makes the Application wait to retry an automated sync of a commit, which the hold made fail.
func retrying(application *argocd.Application, commit string) {
	application.Spec.SyncPolicy.Automated = &argocd.Automated{}
	application.Operation = &argocd.Operation{InitiatedBy: argocd.Initiator{Automated: true}}
	application.Status.OperationState = &argocd.OperationState{Operation: *application.Operation, Phase: "Running", FinishedAt: new(metav1.Now()), SyncResult: &argocd.SyncResult{
		Revised: argocd.Revised{Revision: commit},
		Resources: []argocd.Resource{
			{Status: "Synced", HookPhase: "Running"},
			{Status: "SyncFailed", HookPhase: "Failed", Message: `admission webhook "hold.glassgate.dev" denied the request: Kept`},
		},
	}}
}

func TestCommitsKeepFlowingOnlyPastTheHold(t *testing.T) {
	type edit = func(*argocd.Application)
	failure := func(resource argocd.Resource) edit {
		return func(a *argocd.Application) { a.Status.OperationState.SyncResult.Resources[0] = resource }
	}
	noNewCommit := func(a *argocd.Application) { a.Status.Sync.Revision = "older" }
	selfHeal := func(a *argocd.Application) { a.Status.OperationState.Operation.Sync.Resources = []argocd.Resource{{}} }
	refreshed := func(a *argocd.Application) { a.Status.OperationState.SyncResult.Revision = "newer" }
	ended := func(a *argocd.Application) { a.Operation, a.Status.OperationState.Phase = nil, "Failed" }
	for name, c := range map[string]struct {
		edits []edit
		want  flowStep
	}{
		"a newer commit waits":        {nil, endRetries},
		"none waits":                  {[]edit{noNewCommit}, flowsByItself},
		"self-heal":                   {[]edit{noNewCommit, selfHeal}, endRetries},
		"self-heal that has ended":    {[]edit{noNewCommit, selfHeal, ended}, flowsByItself},
		"and then a commit":           {[]edit{selfHeal, ended}, flowsByItself},
		"self-heal took the commit":   {[]edit{selfHeal, refreshed, ended}, syncHead},
		"a full sync took the commit": {[]edit{refreshed, ended}, flowsByItself},
		"a person's sync":             {[]edit{func(a *argocd.Application) { a.Status.OperationState.Operation.InitiatedBy.Automated = false }}, flowsByItself},
		"no longer automated":         {[]edit{func(a *argocd.Application) { a.Spec.SyncPolicy.Automated = nil }}, flowsByItself},
		"applying just now":           {[]edit{func(a *argocd.Application) { a.Status.OperationState.FinishedAt = nil }}, flowsByItself},
		"a hook failed too":           {[]edit{failure(argocd.Resource{Status: "Synced", HookPhase: "Failed"})}, flowsByItself},
		"the guard denied too":        {[]edit{failure(argocd.Resource{Status: "SyncFailed", Message: `"crds.glassgate.dev" denied the request`})}, flowsByItself},
	} {
		application := &argocd.Application{}
		application.Status.Sync.Revision, application.Status.History = "newer", []argocd.Revised{{Revision: "older"}}
		retrying(application, "older")
		for _, edit := range c.edits {
			edit(application)
		}
		if got := nextFlowStep(application); got != c.want {
			t.Errorf("%s: got step %d, want %d", name, got, c.want)
		}
	}
}

func TestRetriesOfTheHeadDelayNoSettlement(t *testing.T) {
	s := scaled(t)
	s.gitHas("replicas: 5")
	retrying(s.git.application, "older")
	s.expect(scaledUp)
	retrying(s.git.application, s.git.application.Status.Sync.Revision)
	s.expect(writtenBack)
}

func TestTheDirectoryHasOnlyThisClustersApplications(t *testing.T) {
	application := func(namespace, name string, destination argocd.Destination) argocd.Application {
		a := argocd.Application{Spec: argocd.Spec{Destination: destination}}
		a.Namespace, a.Name, a.Status.ControllerNamespace = namespace, name, "argocd"
		a.Status.Resources = []argocd.Resource{{Kind: "ConfigMap", Name: name}}
		return a
	}
	d := newDirectory([]argocd.Application{
		application("argocd", "by-name", argocd.Destination{Name: "in-cluster"}),
		application("team", "by-url", argocd.Destination{Server: "https://kubernetes.default.svc/"}),
		application("argocd", "elsewhere", argocd.Destination{Server: "https://other.example"}),
	}, []string{"https://kubernetes.default.svc"})
	for name, want := range map[string]v1alpha1.ApplicationReference{"by-name": {Name: "by-name"}, "by-url": {Namespace: "team", Name: "by-url"}, "elsewhere": {}} {
		if got := d.byObject[objectKey{Kind: "ConfigMap", Name: name}]; got != want {
			t.Errorf("%s is in %q, want %q", name, got, want)
		}
	}
}

func TestAGeneratedConfigMapIsFoundUnderItsNewHash(t *testing.T) {
	key := func(name string) objectKey { return objectKey{Kind: "ConfigMap", Namespace: "shop", Name: name} }
	s := snapshot{manifests: map[objectKey]map[string]any{key("app-t94mb2k7c8"): {}, key("app-production"): {}}}
	for name, want := range map[string]bool{"app-5k8h7dd4f9": true, "other-5k8h7dd4f9": false, "app-monitoring": false} {
		if got := s.successor(key(name)) != nil; got != want {
			t.Errorf("%s has a successor: %t", name, got)
		}
	}
}

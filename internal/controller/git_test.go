package controller

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/argocd"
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

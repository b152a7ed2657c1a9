package sync

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
)

// Hook is the hook that the gate runs in.
type Hook struct {
	// Phase is PreSync or PostSync.
	Phase string
	// Kind, Namespace and Name are its object's. If they are empty, any hook of the phase will do.
	Kind, Namespace, Name string
}

// ParseHook reads Job/NAMESPACE/NAME or Pod/NAMESPACE/NAME, or nothing.
func ParseHook(phase, text string) (Hook, error) {
	if text == "" {
		return Hook{Phase: phase}, nil
	}
	parts := strings.Split(text, "/")
	if len(parts) != 3 || parts[0] != "Job" && parts[0] != "Pod" || !isName(parts[1]) || !isName(parts[2]) {
		return Hook{}, fmt.Errorf("%q does not name a hook: write Job/NAMESPACE/NAME or Pod/NAMESPACE/NAME", text)
	}
	return Hook{Phase: phase, Kind: parts[0], Namespace: parts[1], Name: parts[2]}, nil
}

func (h Hook) String() string {
	if h.Name == "" {
		return "a " + h.Phase + " hook"
	}
	return "the hook " + h.Kind + "/" + h.Namespace + "/" + h.Name
}

// ParseApplication reads NAME, NAMESPACE/NAME, or the NAMESPACE_NAME of $ARGOCD_APP_NAME.
func ParseApplication(text string) (v1alpha1.ApplicationReference, error) {
	namespace, name, qualified := strings.Cut(strings.Replace(text, "_", "/", 1), "/")
	if !qualified {
		namespace, name = "", text
	}
	if !isName(name) || qualified && !isName(namespace) {
		return v1alpha1.ApplicationReference{}, fmt.Errorf("%q does not name an Application: write NAME or NAMESPACE/NAME", text)
	}
	return v1alpha1.ApplicationReference{Namespace: namespace, Name: name}, nil
}

func isName(text string) bool { return len(validation.IsDNS1123Subdomain(text)) == 0 }

// waitsFor returns nil if the Application is in a sync that waits for the hook.
// Until then, the revision in its status may be that of an earlier sync.
func waitsFor(application *argocd.Application, hook Hook) error {
	state := application.Status.OperationState
	// Between retries a sync is Running, and has a time at which it finished.
	if state == nil || state.Phase != "Running" || state.FinishedAt != nil || state.SyncResult == nil {
		return errors.New("it is not syncing")
	}
	if !slices.ContainsFunc(state.SyncResult.Resources, func(r argocd.Resource) bool {
		if r.HookPhase != "Running" {
			return false
		} else if hook.Name == "" {
			return r.HookType == hook.Phase
		}
		return r.Kind == hook.Kind && r.Namespace == hook.Namespace && r.Name == hook.Name
	}) {
		return fmt.Errorf("its sync is not waiting for %s", hook)
	}
	return nil
}

// pinned returns the revisions of the running sync, if rendering the
// Application at those gives what the sync applies. Argo CD renders only the
// current spec, while a sync keeps the sources that it started with.
func pinned(application *argocd.Application) ([]string, error) {
	if err := renderable(application); err != nil {
		return nil, err
	}
	result := application.Status.OperationState.SyncResult
	sources, revisions := result.AllSources(), result.AllRevisions()
	if !slices.EqualFunc(application.Spec.AllSources(), sources, sameButForRevision) {
		return nil, errors.New("its sources are not the ones that this sync started with: sync again")
	}
	if len(revisions) != len(sources) || slices.Contains(revisions, "") {
		return nil, errors.New("its sync does not name a revision for each source")
	}
	return revisions, nil
}

func renderable(application *argocd.Application) error {
	if application.Spec.SourceHydrator != nil {
		return errors.New("it has a sourceHydrator, and Argo CD's API does not render the hydrated commit")
	}
	return nil
}

func sameButForRevision(a, b argocd.Source) bool {
	a.TargetRevision, b.TargetRevision = "", ""
	return reflect.DeepEqual(a, b)
}

// sameSync tells whether two readings of an Application show one attempt at one sync.
func sameSync(before, after *argocd.Application) bool {
	a, b := before.Status.OperationState, after.Status.OperationState
	return a.StartedAt.Equal(&b.StartedAt) && slices.Equal(a.SyncResult.AllRevisions(), b.SyncResult.AllRevisions()) &&
		before.Spec.Destination == after.Spec.Destination &&
		slices.EqualFunc(before.Spec.AllSources(), after.Spec.AllSources(), sameButForRevision)
}

// nextOperation is the sync that Argo CD would start, or that a person would
// with the default options.
func nextOperation(application *argocd.Application) argocd.Operation {
	policy := application.Spec.SyncPolicy
	return argocd.Operation{
		InitiatedBy: argocd.Initiator{Automated: policy.IsAutomated()},
		Sync:        argocd.SyncOperation{SyncOptions: policy.SyncOptions, Prune: policy.IsAutomated() && policy.Automated.Prune},
	}
}

package argocd

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/internal/gitops"
)

// waitsFor returns nil if the Application is in a sync that waits for the hook.
// Until then, the revision in its status may be that of an earlier sync.
func waitsFor(application *Application, hook gitops.Hook) error {
	state := application.Status.OperationState
	// Between retries a sync is Running, and has a time at which it finished.
	if state == nil || state.Phase != "Running" || state.FinishedAt != nil || state.SyncResult == nil {
		return errors.New("it is not syncing")
	}
	if !slices.ContainsFunc(state.SyncResult.Resources, func(r Resource) bool {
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
func pinned(application *Application) ([]string, error) {
	if err := renderable(application); err != nil {
		return nil, err
	}
	result := application.Status.OperationState.SyncResult
	if !application.hasSources(result.Sourced) {
		return nil, errors.New("its sources are not the ones that this sync started with: sync again")
	}
	if !result.pinsEach(result.Sourced) {
		return nil, errors.New("its sync does not name a revision for each source")
	}
	return result.AllRevisions(), nil
}

func renderable(application *Application) error {
	if application.Spec.SourceHydrator != nil {
		return errors.New("it has a sourceHydrator, and Argo CD's API does not render the hydrated commit")
	}
	return nil
}

// sameSync tells whether two readings of an Application show one attempt at one sync.
func sameSync(before, after *Application) bool {
	a, b := before.Status.OperationState, after.Status.OperationState
	return a.StartedAt.Equal(&b.StartedAt) && slices.Equal(a.SyncResult.AllRevisions(), b.SyncResult.AllRevisions()) &&
		before.Spec.Destination == after.Spec.Destination && before.hasSources(after.Spec.Sourced)
}

// nextOperation is the sync that Argo CD would start, or that a person would
// with the default options.
func nextOperation(application *Application) Operation {
	policy := application.Spec.SyncPolicy
	return Operation{
		InitiatedBy: Initiator{Automated: policy.IsAutomated()},
		Sync:        SyncOperation{SyncOptions: policy.SyncOptions, Prune: policy.IsAutomated() && policy.Automated.Prune},
	}
}

// decodeLocal reads the manifests of a local sync.
func decodeLocal(manifests []string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for i, manifest := range manifests {
		if manifest == "" || manifest == "null" {
			continue
		}
		object := &unstructured.Unstructured{}
		if object.UnmarshalJSON([]byte(manifest)) != nil {
			// The decoder's error would quote the manifest.
			return nil, fmt.Errorf("manifest %d of the local sync is not a Kubernetes object", i+1)
		}
		objects = append(objects, object)
	}
	return objects, nil
}

package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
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

// pinned returns the revisions at which to render the running sync.
//
// Argo CD renders only the current spec, while a sync and all its retries keep the
// sources that it began with. If those were edited, the first attempt is judged by the
// new ones, and edited is set. A retry is not: an earlier attempt has failed, perhaps on
// a block, and the edit may be the cure. The old sources must not pass on its strength.
func pinned(application *Application) (revisions []string, edited bool, err error) {
	state := application.Status.OperationState
	result := state.SyncResult
	switch {
	case !result.pinsEach(result.Sourced):
		return nil, false, errors.New("its sync does not name a revision for each source")
	case application.hasSources(result.Sourced):
		return result.AllRevisions(), false, nil
	case state.RetryCount > 0:
		return nil, false, fmt.Errorf("this is a retry with the sources that it had before an edit. To go on to the new ones now: argocd app terminate-op %s", application.ShortReference())
	case application.Spec.SourceHydrator != nil:
		return nil, true, nil
	}
	for _, now := range application.Spec.AllSources() {
		revision := cmp.Or(now.TargetRevision, "HEAD")
		isSame := func(then Source) bool { return then.RepoURL == now.RepoURL && then.Chart == now.Chart }
		if at := slices.IndexFunc(result.AllSources(), isSame); at >= 0 {
			revision = result.AllRevisions()[at]
		}
		revisions = append(revisions, revision)
	}
	return revisions, true, nil
}

// sameSync tells whether two readings of an Application show one attempt at one sync, of one spec.
func sameSync(before, after *Application) bool {
	a, b := before.Status.OperationState, after.Status.OperationState
	return a.StartedAt.Equal(&b.StartedAt) && slices.Equal(a.SyncResult.AllRevisions(), b.SyncResult.AllRevisions()) &&
		before.Spec.Destination == after.Spec.Destination && reflect.DeepEqual(before.rendered(), after.rendered())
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

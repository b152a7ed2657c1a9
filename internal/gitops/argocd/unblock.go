package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

// step is what an Application needs next to get past the hold.
type step int

const (
	stepNone step = iota
	stepWait
	// stepSyncAll repeats a sync that the hold made fail. Argo CD does not try
	// that commit again, and heals nothing until a sync succeeds.
	stepSyncAll
	// stepSyncObject does now what self-heal would, after a back-off that the
	// hold has driven up to five minutes.
	stepSyncObject
	// stepEndRetries is for retries that a newer commit waits for, and for those of
	// self-heal. Under retry.refresh, they would take the next commit for their own
	// few objects, and Argo CD would then count that commit as tried.
	stepEndRetries
	// stepSyncHead is for a commit that was taken in that way before they could be ended.
	stepSyncHead
)

// Unblock implements gitops.Engine. It only ever finishes or ends an automated
// sync that the hold got in the way of.
func (e *Engine) Unblock(ctx context.Context, ref v1alpha1.ApplicationReference, release *gitops.Release) (gitops.Progress, error) {
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	application, err := e.client.Get(ctx, ref)
	if err != nil {
		return gitops.Progress{}, err
	}
	next := application.nextStep(release, e.cluster)
	switch next {
	case stepNone:
		return gitops.Progress{State: gitops.NothingToDo}, nil
	case stepWait:
		return gitops.Progress{State: gitops.Waiting}, nil
	case stepEndRetries:
		logr.FromContextOrDiscard(ctx).Info("ending the retries of a sync that the hold made fail", "application", ref.String())
		return gitops.Progress{State: gitops.Waiting}, e.client.terminate(ctx, application.Reference())
	case stepSyncAll, stepSyncObject, stepSyncHead:
	}
	progress, err := e.startSync(ctx, application, syncRequestFor(next, application, release))
	if errors.Is(err, gitops.ErrForbidden) {
		message := fmt.Sprintf("The Application %s needs a sync to get over the hold, and glassgate's token may not start one. Run: argocd app sync %[1]s", ref)
		return gitops.Progress{State: gitops.SyncRefused, Message: message}, nil
	}
	return progress, err
}

// startSync starts a sync only when Argo CD itself could: through the API it
// counts as a manual one, which may pass a deny window.
func (e *Engine) startSync(ctx context.Context, application *Application, request syncRequest) (gitops.Progress, error) {
	ref := application.ShortReference()
	closedBy, err := e.client.ClosedBy(ctx, application.Reference())
	if err != nil {
		return gitops.Progress{}, err
	}
	if len(closedBy) > 0 {
		return gitops.Progress{State: gitops.Waiting, Message: fmt.Sprintf("The Application %s needs a sync, and its sync windows allow none now.", ref)}, nil
	}
	if err := e.client.sync(ctx, application.Reference(), request); err != nil {
		return gitops.Progress{}, err
	}
	return gitops.Progress{State: gitops.SyncStarted, Message: fmt.Sprintf("Started a sync of the Application %s, to finish what the hold had stopped.", ref)}, nil
}

func syncRequestFor(next step, application *Application, release *gitops.Release) syncRequest {
	if next == stepSyncObject {
		// As with self-heal, no hook runs and nothing is pruned.
		object := release.Object
		return syncRequest{Resources: []Resource{{Group: object.APIGroup, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}}}
	}
	request := syncRequest{Prune: application.Spec.SyncPolicy.Automated.Prune}
	if next == stepSyncHead {
		request.RetryStrategy = &retryStrategy{Limit: 0}
	}
	return request
}

// nextStep leaves alone an Application that people sync, and one of another cluster.
func (a *Application) nextStep(release *gitops.Release, cluster []string) step {
	switch {
	case !a.Spec.SyncPolicy.IsAutomated() || !a.Spec.Destination.Is(cluster...):
		return stepNone
	case release != nil:
		return a.stepAfter(*release)
	}
	return a.stepWhileHeld()
}

// stepAfter is what an automated Application needs for Git's version of a released object to land.
func (a *Application) stepAfter(release gitops.Release) step {
	if a.Operation != nil {
		return stepWait
	}
	last := cmp.Or(a.lastSyncAtHead(), a.givenUp())
	if last == nil {
		return stepNone // Argo CD takes up a new commit by itself.
	}
	denied := slices.ContainsFunc(last.SyncResult.Resources, func(r Resource) bool { return r.is(release.Object) && r.deniedByHold() })
	differs := slices.ContainsFunc(a.Status.Resources, func(r Resource) bool { return r.is(release.Object) && r.Status == "OutOfSync" })
	switch {
	case denied && !release.Partial:
		return stepSyncAll
	case release.Held && differs && last.Phase == "Succeeded":
		return stepSyncObject
	}
	return stepNone
}

// givenUp is the latest sync if it failed, and Argo CD says that it will not try again. Under
// manifest-generate-paths, that holds for a later commit too, if it touches no watched path.
func (a *Application) givenUp() *OperationState {
	state := a.Status.OperationState
	hasError := slices.ContainsFunc(a.Status.Conditions, func(c Condition) bool { return c.Type == "SyncError" })
	if state == nil || state.SyncResult == nil || !hasError || a.Annotations["argocd.argoproj.io/manifest-generate-paths"] == "" {
		return nil
	}
	return state
}

// stepWhileHeld is what an automated Application needs for its commits to deploy.
//
// A held creation or deletion makes a sync fail, and Argo CD then retries the
// same commit for five minutes. No other commit deploys meanwhile, not even the
// one that pays the debt.
func (a *Application) stepWhileHeld() step {
	state := a.Status.OperationState
	if !failedOnHoldAlone(state) {
		return stepNone
	}
	selfHeal := len(state.Operation.Sync.Resources) > 0
	atHead := a.lastSyncAtHead() != nil
	history := a.Status.History
	deployed := len(history) == 0 || slices.Equal(history[len(history)-1].AllRevisions(), a.Status.Sync.AllRevisions())
	switch {
	case a.awaitsRetry() && (selfHeal || !atHead):
		return stepEndRetries
	case a.Operation == nil && selfHeal && atHead && !deployed:
		return stepSyncHead
	}
	return stepNone
}

// awaitsRetry tells an automated sync that has failed, and applies nothing until its next attempt.
func (a *Application) awaitsRetry() bool {
	state := a.Status.OperationState
	return a.Operation != nil && a.Operation.InitiatedBy.Automated &&
		state != nil && state.Phase == "Running" && state.FinishedAt != nil && state.SyncResult != nil
}

// failedOnHoldAlone tells that the hold, and nothing else, failed an automated sync.
func failedOnHoldAlone(state *OperationState) bool {
	if state == nil || state.SyncResult == nil || !state.Operation.InitiatedBy.Automated {
		return false
	}
	otherFailure := func(r Resource) bool {
		return (r.Status == "SyncFailed" || r.HookPhase == "Failed") && !r.deniedByHold()
	}
	resources := state.SyncResult.Resources
	return slices.ContainsFunc(resources, Resource.deniedByHold) && !slices.ContainsFunc(resources, otherFailure)
}

// deniedByHold reads the API server's message, which is all that a sync's result keeps of a denial.
func (r Resource) deniedByHold() bool {
	return r.Status == "SyncFailed" && slices.ContainsFunc([]string{"hold", "hold-labelled", "hold.plain", "hold-labelled.plain"}, func(webhook string) bool {
		return strings.Contains(r.Message, `"`+webhook+"."+v1alpha1.GroupVersion.Group+`" denied the request`)
	})
}

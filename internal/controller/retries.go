package controller

import (
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
)

// A held creation or deletion makes a sync fail, and Argo CD then retries the
// same commit for five minutes. No other commit deploys meanwhile, not even the
// one that pays the debt.

// awaitsRetry tells an automated sync that has failed, and applies nothing until its next attempt.
func awaitsRetry(application *argocd.Application) bool {
	state := application.Status.OperationState
	return application.Operation != nil && application.Operation.InitiatedBy.Automated &&
		state != nil && state.Phase == "Running" && state.FinishedAt != nil && state.SyncResult != nil
}

func syncFailed(resource argocd.Resource) bool { return resource.Status == "SyncFailed" }

func deniedByHold(resource argocd.Resource) bool {
	return syncFailed(resource) && slices.ContainsFunc([]string{"hold", "hold-labelled"}, func(webhook string) bool {
		return strings.Contains(resource.Message, `"`+webhook+"."+v1alpha1.GroupVersion.Group+`" denied the request`)
	})
}

// failedOnHoldAlone tells that the hold, and nothing else, failed an automated sync.
func failedOnHoldAlone(state *argocd.OperationState) bool {
	if state == nil || state.SyncResult == nil || !state.Operation.InitiatedBy.Automated {
		return false
	}
	otherFailure := func(r argocd.Resource) bool { return (syncFailed(r) || r.HookPhase == "Failed") && !deniedByHold(r) }
	return slices.ContainsFunc(state.SyncResult.Resources, deniedByHold) && !slices.ContainsFunc(state.SyncResult.Resources, otherFailure)
}

// flowStep is what an Application needs for its commits to deploy while something is held.
type flowStep int

const (
	flowsByItself flowStep = iota
	// endRetries is for retries that a newer commit waits for, and for those of
	// self-heal. Under retry.refresh, they would take the next commit for their own
	// few objects, and Argo CD would then count that commit as tried.
	endRetries
	// syncHead is for a commit that was taken in that way before they could be ended.
	syncHead
)

func nextFlowStep(application *argocd.Application) flowStep {
	state := application.Status.OperationState
	if !application.Spec.SyncPolicy.IsAutomated() || !failedOnHoldAlone(state) {
		return flowsByItself
	}
	selfHeal, atHead := len(state.Operation.Sync.Resources) > 0, lastSyncAtHead(application) != nil
	history := application.Status.History
	deployed := len(history) == 0 || slices.Equal(history[len(history)-1].AllRevisions(), application.Status.Sync.AllRevisions())
	switch {
	case awaitsRetry(application) && (selfHeal || !atHead):
		return endRetries
	case application.Operation == nil && selfHeal && atHead && !deployed:
		return syncHead
	}
	return flowsByItself
}

// keepCommitsFlowing takes one step. One that fails is tried again at the next look.
func (g *gitReader) keepCommitsFlowing(ctx context.Context, application *argocd.Application) {
	ctx, cancel := context.WithTimeout(ctx, argoTimeout)
	defer cancel()
	ref := application.Reference()
	logger := log.FromContext(ctx).WithValues("application", ref.String())
	var err error
	switch nextFlowStep(application) {
	case endRetries:
		logger.Info("ending the retries of a sync that the hold made fail")
		err = g.argo.Terminate(ctx, ref)
	case syncHead:
		var allowed bool
		if allowed, err = g.argo.AutomatedSyncAllowed(ctx, ref); allowed {
			logger.Info("syncing a commit that only self-heal has tried")
			err = g.argo.SyncOnce(ctx, ref, application.Spec.SyncPolicy.Automated.Prune)
		}
	}
	if err != nil {
		logger.Error(err, "new commits may wait until the debt is settled")
	}
}

package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
)

const (
	// resumeAfter lets every webhook replica learn that the hold is over.
	resumeAfter = 3 * time.Second
	// resumeFor is how long an Application is followed after a settlement.
	resumeFor = 24 * time.Hour

	reasonResuming = "Waiting"
)

// resumeStep is what an Application needs once a hold has ended.
type resumeStep int

const (
	resumeDone resumeStep = iota
	resumeWait
	// resumeSyncAll repeats a sync that the hold made fail. Argo CD does not
	// try that commit again, and heals nothing until a sync succeeds.
	resumeSyncAll
	// resumeSyncObject does now what self-heal would, after a back-off that
	// the hold has driven up to five minutes.
	resumeSyncObject
)

// nextResumeStep only ever finishes an automated sync that the hold got in the way of.
func nextResumeStep(application *argocd.Application, object objectKey, held bool) resumeStep {
	if !application.Spec.SyncPolicy.IsAutomated() {
		return resumeDone
	}
	if application.Operation != nil {
		return resumeWait
	}
	last := lastSyncAtHead(application)
	if last == nil {
		return resumeDone // Argo CD takes up a new commit by itself.
	}
	denied := slices.ContainsFunc(last.SyncResult.Resources, func(r argocd.Resource) bool {
		return isResource(r, object) && deniedByHold(r)
	})
	differs := slices.ContainsFunc(application.Status.Resources, func(r argocd.Resource) bool {
		return isResource(r, object) && r.Status == "OutOfSync"
	})
	switch {
	case denied:
		return resumeSyncAll
	case held && differs && last.Phase == "Succeeded":
		return resumeSyncObject
	}
	return resumeDone
}

// isResource allows for a sync's result giving a cluster-scoped object a namespace.
func isResource(resource argocd.Resource, object objectKey) bool {
	key := resourceKey(resource)
	if object.Namespace == "" {
		key.Namespace = ""
	}
	return key == object
}

func resuming(debt *v1alpha1.Debt) bool {
	condition := meta.FindStatusCondition(debt.Status.Conditions, v1alpha1.ConditionResumed)
	return condition != nil && condition.Reason == reasonResuming && debt.Status.Application != nil && debt.Status.Settlement != nil
}

// resume takes one step for a settled debt, and returns its new Resumed condition.
func (g *gitReader) resume(ctx context.Context, debt *v1alpha1.Debt) metav1.Condition {
	ref, object, settled := *debt.Status.Application, keyOf(debt.Spec.Object), debt.Status.Settlement.Time
	resumed := func(status metav1.ConditionStatus, reason, format string, args ...any) metav1.Condition {
		return metav1.Condition{Type: v1alpha1.ConditionResumed, Status: status, Reason: reason, Message: fmt.Sprintf(format, args...)}
	}
	waiting := resumed(metav1.ConditionUnknown, reasonResuming, "")
	if g.argo == nil || g.now().Sub(settled.Time) > resumeFor {
		return resumed(metav1.ConditionUnknown, "GaveUp", "glassgate no longer follows the Application %s.", ref)
	}
	state := g.inApplication(ctx, ref, gitQuestion{object: object, notBefore: settled.Add(resumeAfter)})
	if !state.known() {
		return waiting
	}
	step := nextResumeStep(state.application, object, debt.Status.Hold != nil)
	switch step {
	case resumeDone:
		return resumed(metav1.ConditionTrue, "NothingToDo", "")
	case resumeWait:
		return waiting
	}
	switch started, err := g.sync(ctx, state.application, object, step); {
	case argocd.IsForbidden(err):
		return resumed(metav1.ConditionFalse, "SyncRefused", "The Application %s needs a sync to get over the hold, and glassgate's token may not start one. Run: argocd app sync %s", ref, ref)
	case err != nil:
		return resumed(metav1.ConditionUnknown, reasonResuming, "%v", err)
	case !started:
		return resumed(metav1.ConditionUnknown, reasonResuming, "The Application %s needs a sync, and its sync windows allow none now.", ref)
	}
	return resumed(metav1.ConditionTrue, "SyncStarted", "Started a sync of the Application %s, to finish what the hold had stopped.", ref)
}

// sync starts a sync only when Argo CD itself could: through the API it counts
// as a manual one, which may pass a deny window.
func (g *gitReader) sync(ctx context.Context, application *argocd.Application, object objectKey, step resumeStep) (started bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, argoTimeout)
	defer cancel()
	ref, prune := application.Reference(), application.Spec.SyncPolicy.Automated.Prune
	if allowed, err := g.argo.AutomatedSyncAllowed(ctx, ref); err != nil || !allowed {
		return false, err
	}
	if step == resumeSyncAll {
		return true, g.argo.Sync(ctx, ref, prune)
	}
	return true, g.argo.SyncObject(ctx, ref, v1alpha1.ObjectReference(object))
}

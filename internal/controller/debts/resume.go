package debts

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/controller/settle"
	"github.com/glassgate/glassgate/internal/gitops"
)

const (
	// resumeAfter lets every webhook replica learn that the hold is over.
	resumeAfter = 3 * time.Second
	// resumeFor is how long an Application is followed after a settlement.
	resumeFor = 24 * time.Hour
)

// releasedAt is when the hold let go of all of a debt, or of some of its fields.
func releasedAt(debt *v1alpha1.Debt) time.Time {
	if debt.Status.Settlement != nil {
		return debt.Status.Settlement.Time.Time
	}
	return meta.FindStatusCondition(debt.Status.Conditions, v1alpha1.ConditionResumed).LastTransitionTime.Time
}

// resume takes one step for the Application of a debt that has been released, and says when to take the next.
func (r *reconciler) resume(ctx context.Context, debt *v1alpha1.Debt) (time.Duration, error) {
	condition, status := r.resumedCondition(ctx, debt), debt.Status.DeepCopy()
	settle.SetCondition(status, condition, r.options.Now())
	if err := r.writeDebtStatus(ctx, debt, *status); err != nil {
		return 0, err
	}
	switch {
	case condition.Status == metav1.ConditionFalse:
		r.announce(ctx, debt, settle.Event{Kind: corev1.EventTypeWarning, Reason: condition.Reason, Message: condition.Message})
	case condition.Status == metav1.ConditionTrue && condition.Message != "":
		r.announce(ctx, debt, settle.Event{Kind: corev1.EventTypeNormal, Reason: condition.Reason, Message: condition.Message})
	}
	age := r.options.Now().Sub(releasedAt(debt))
	return min(max(age, resumeAfter), settle.LookEvery), nil
}

func (r *reconciler) resumedCondition(ctx context.Context, debt *v1alpha1.Debt) metav1.Condition {
	ref, settled := *debt.Status.Application, releasedAt(debt)
	resumed := func(status metav1.ConditionStatus, reason, message string) metav1.Condition {
		return metav1.Condition{Type: v1alpha1.ConditionResumed, Status: status, Reason: reason, Message: message}
	}
	if r.options.Engine == nil || r.options.Now().Sub(settled) > resumeFor {
		return resumed(metav1.ConditionUnknown, "GaveUp", fmt.Sprintf("glassgate no longer follows the %s.", gitops.Title(ref)))
	}
	release := gitops.Release{Object: debt.CurrentObject(), Held: debt.Status.Hold != nil, Partial: debt.Status.Settlement == nil}
	release.Discarded = !release.Partial && debt.Status.Settlement.Resolution == v1alpha1.ResolutionDiscarded
	progress, err := r.unblock(ctx, ref, release, keyOf(debt.Spec.Object), settled)
	switch {
	case err != nil:
		return resumed(metav1.ConditionUnknown, settle.ReasonResuming, err.Error())
	case progress.State == gitops.NothingToDo:
		return resumed(metav1.ConditionTrue, "NothingToDo", progress.Message)
	case progress.State == gitops.SyncStarted:
		return resumed(metav1.ConditionTrue, "SyncStarted", progress.Message)
	case progress.State == gitops.SyncRefused:
		return resumed(metav1.ConditionFalse, "SyncRefused", progress.Message)
	}
	return resumed(metav1.ConditionUnknown, settle.ReasonResuming, progress.Message)
}

// unblock asks the engine to let Git's version land of what the hold released at
// a time. It is Waiting until the webhook knows of the release and the engine
// has answered since, so an engine that hangs takes up no worker.
func (r *reconciler) unblock(ctx context.Context, ref v1alpha1.ApplicationReference, release gitops.Release, asker objectKey, at time.Time) (gitops.Progress, error) {
	snapshot, err := r.answers.snapshots.get(ctx, ref, asker, at.Add(resumeAfter))
	if answered := err == nil && snapshot.Here; !answered {
		return gitops.Progress{State: gitops.Waiting}, nil
	}
	return r.options.Engine.Unblock(ctx, ref, &release)
}

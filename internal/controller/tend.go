package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

const (
	// settledDebtsStay is how long a settled debt can be looked at. Its changes stay longer.
	settledDebtsStay = 7 * 24 * time.Hour
	// restoreTakes is how long a debt waits for its changes: a restore brings debts first.
	restoreTakes = 30 * time.Minute
)

// tend looks after a debt that has no open change, and says when to do so again.
func (r *debtReconciler) tend(ctx context.Context, debt *v1alpha1.Debt) (time.Duration, error) {
	if debt == nil {
		return 0, nil
	}
	if debt.Status.Settlement == nil && isSettled(debt) {
		if err := r.restoreSettled(ctx, debt); err != nil {
			return 0, err
		}
	}
	left := debt.CreationTimestamp.Add(restoreTakes).Sub(r.options.Now())
	if debt.Status.Settlement != nil {
		left = debt.Status.Settlement.Time.Add(min(settledDebtsStay, r.options.Retention)).Sub(r.options.Now())
	} else if debt.Status.Phase != "" {
		left = 0 // Its changes have been deleted.
	}
	switch {
	case left <= 0:
		return 0, r.deleteDebt(ctx, debt)
	case debt.Status.Settlement == nil:
		return min(left, lookEvery), nil
	case resuming(debt):
		return r.resume(ctx, debt)
	}
	return left, r.labelDebt(ctx, debt)
}

func (r *debtReconciler) resume(ctx context.Context, debt *v1alpha1.Debt) (time.Duration, error) {
	condition, status := r.git.resume(ctx, debt), debt.Status.DeepCopy()
	setCondition(status, condition, r.options.Now())
	if err := r.writeDebtStatus(ctx, debt, *status); err != nil {
		return 0, err
	}
	switch {
	case condition.Status == metav1.ConditionFalse:
		r.announce(ctx, debt, event{corev1.EventTypeWarning, condition.Reason, condition.Message})
	case condition.Status == metav1.ConditionTrue && condition.Message != "":
		r.announce(ctx, debt, event{corev1.EventTypeNormal, condition.Reason, condition.Message})
	}
	age := r.options.Now().Sub(debt.Status.Settlement.Time.Time)
	return min(max(age, resumeAfter), lookEvery), nil
}

// restoreSettled gives a settled debt the status that a restore dropped, from
// what its changes remember. Without them it stays as it is.
func (r *debtReconciler) restoreSettled(ctx context.Context, debt *v1alpha1.Debt) error {
	var list v1alpha1.EmergencyChangeList
	if err := r.server.List(ctx, &list, client.MatchingLabels{v1alpha1.LabelObject: debt.Spec.Object.ID()}); err != nil {
		return fmt.Errorf("listing its settled changes: %w", err)
	}
	changes := slices.DeleteFunc(workingCopies(list.Items), func(change *v1alpha1.EmergencyChange) bool {
		return change.Status.Settlement == nil || string(change.Status.Settlement.Resolution) != debt.Labels[v1alpha1.LabelSettled]
	})
	if len(changes) == 0 {
		return nil
	}
	settlement := *changes[len(changes)-1].Status.Settlement
	var status v1alpha1.DebtStatus
	describeOrigins(&status, slices.DeleteFunc(changes, func(change *v1alpha1.EmergencyChange) bool {
		return !change.Status.Settlement.Time.Equal(&settlement.Time)
	}))
	markSettled(&status, settlement)
	return r.writeDebtStatus(ctx, debt, status)
}

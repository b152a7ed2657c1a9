package debts

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/controller/settle"
	"github.com/glassgate/glassgate/internal/debt"
)

const (
	// settledDebtsStay is how long a settled debt can be looked at. Its changes stay longer.
	settledDebtsStay = 7 * 24 * time.Hour
	// restoreTakes is how long a debt waits for its changes: a restore brings debts first.
	restoreTakes = 30 * time.Minute
)

// reconcileClosed restores, resumes or deletes a debt that has no open change, and says when to look again.
func (r *reconciler) reconcileClosed(ctx context.Context, debt *v1alpha1.Debt) (time.Duration, error) {
	if debt == nil {
		return 0, nil
	}
	if debt.Status.Settlement == nil && settle.IsSettled(debt) {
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
		return min(left, settle.LookEvery), nil
	case settle.IsResuming(&debt.Status):
		return r.resume(ctx, debt)
	}
	return left, r.labelDebt(ctx, debt)
}

// restoreSettled gives a settled debt the status that a restore dropped, from
// what its changes remember. Without them it stays as it is.
func (r *reconciler) restoreSettled(ctx context.Context, settled *v1alpha1.Debt) error {
	var list v1alpha1.EmergencyChangeList
	if err := r.server.List(ctx, &list, client.MatchingLabels{v1alpha1.LabelObject: settled.Spec.Object.ID()}); err != nil {
		return fmt.Errorf("listing its settled changes: %w", err)
	}
	changes := slices.DeleteFunc(debt.Open(list.Items), func(change *v1alpha1.EmergencyChange) bool {
		return change.Status.Settlement == nil || string(change.Status.Settlement.Resolution) != settled.Labels[v1alpha1.LabelSettled]
	})
	if len(changes) == 0 {
		return nil
	}
	settlement := *changes[len(changes)-1].Status.Settlement
	var status v1alpha1.DebtStatus
	settle.DescribeOrigins(&status, slices.DeleteFunc(changes, func(change *v1alpha1.EmergencyChange) bool {
		return !change.Status.Settlement.Time.Equal(&settlement.Time)
	}))
	settle.MarkSettled(&status, settlement)
	return r.writeDebtStatus(ctx, settled, status)
}

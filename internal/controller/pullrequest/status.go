package pullrequest

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/propose"
)

// The reasons of a Stalled condition that is false.
const (
	reasonProposed = "Proposed"
	reasonInGit    = "AlreadyInGit"
)

const maxMessage = 2000

// record writes down what became of the debts. trouble is what cut the work short, if anything did.
func (r *reconciler) record(ctx context.Context, debts []*propose.Debt, trouble error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var errs []error
	for _, d := range debts {
		if d.Due && d.Answer == nil && trouble != nil {
			message := "The pull request could not be written, and glassgate will try again: " + trouble.Error()
			d.Answer = &propose.Answer{PullRequest: d.Status.PullRequest, Stall: writeback.NewStall(writeback.Unavailable, message)}
		}
		// A settled debt keeps its condition until its pull request is closed.
		if d.Answer != nil || d.Status.Settlement != nil && trouble == nil {
			errs = append(errs, r.write(ctx, d))
		}
	}
	return errors.Join(errs...)
}

func (r *reconciler) write(ctx context.Context, d *propose.Debt) error {
	current, first := d.DeepCopy(), true
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		// The cache may be behind this reconciler's own last write, so an answer always looks.
		if !first || d.Answer != nil {
			current = &v1alpha1.Debt{}
			if err := r.server.Get(ctx, client.ObjectKeyFromObject(d), current); err != nil || current.UID != d.UID {
				return err
			}
		}
		first = false
		next := current.DeepCopy()
		answer(&next.Status, d.Answer, d.Generation, r.now())
		if equality.Semantic.DeepEqual(current.Status, next.Status) {
			return nil
		}
		err := r.client.Status().Patch(ctx, next, client.MergeFromWithOptions(current, client.MergeFromWithOptimisticLock{}))
		if c := meta.FindStatusCondition(next.Status.Conditions, v1alpha1.ConditionStalled); err == nil && c != nil {
			ctrllog.FromContext(ctx).Info("write-back", "debt", client.ObjectKeyFromObject(d), "reason", c.Reason, "message", c.Message)
		}
		return err
	}))
}

// answer puts an answer into a status. Without one it takes the condition away.
func answer(status *v1alpha1.DebtStatus, a *propose.Answer, generation int64, now time.Time) {
	if a == nil {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionStalled)
		return
	}
	c := metav1.Condition{Type: v1alpha1.ConditionStalled, Status: metav1.ConditionFalse, ObservedGeneration: generation, LastTransitionTime: metav1.NewTime(now)}
	switch {
	case a.Stall != nil:
		c.Status, c.Reason, c.Message = metav1.ConditionTrue, string(a.Stall.Reason), text.Shorten(a.Stall.Message, maxMessage)
	case a.InGit:
		c.Reason, c.Message = reasonInGit, "The tracked branch has the change. The debt settles once Argo CD or Flux has seen that."
	default:
		c.Reason, c.Message = reasonProposed, proposed(a)
	}
	// A new reason counts as a transition, which is what declined goes by.
	if old := meta.FindStatusCondition(status.Conditions, c.Type); old != nil && old.Reason != c.Reason {
		old.LastTransitionTime = c.LastTransitionTime
	}
	meta.SetStatusCondition(&status.Conditions, c)
	status.PullRequest = a.PullRequest
	switch {
	case status.Phase == v1alpha1.DebtSettled:
	case a.PullRequest == "":
		status.Phase = v1alpha1.DebtOpen
	default:
		status.Phase = v1alpha1.DebtProposed
	}
}

func proposed(a *propose.Answer) string {
	message := "The pull request is " + a.PullRequest
	if a.IsBranch {
		message = "Open a pull request from the branch " + a.PullRequest
	}
	if a.IsDraft {
		message += " (a draft: the edit changes more than is owed)"
	}
	if a.Warning != "" {
		message += " (" + a.Warning + ")"
	}
	return text.Shorten(message, maxMessage)
}

package plugin

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/internal/writeback"
)

// pullRequestWait is how long the controller may take to clone, prove and push.
const pullRequestWait = 90 * time.Second

// requestPullRequests asks the controller for the debts' pull requests, and waits for its answer.
func (s *session) requestPullRequests(ctx context.Context, debts []*v1alpha1.Debt) error {
	c, err := s.client()
	if err != nil {
		return err
	}
	for _, debt := range debts {
		patch := client.MergeFrom(debt.DeepCopy())
		debt.Spec.WriteBackRequested = new(metav1.NewTime(s.now()))
		if err := c.Patch(ctx, debt, patch); err != nil {
			return explain("asking for the pull request", err)
		}
	}
	var result error
	for _, debt := range debts {
		if err := s.awaitPullRequest(ctx, debt); err != nil {
			result = err
		}
	}
	return result
}

func (s *session) awaitPullRequest(ctx context.Context, asked *v1alpha1.Debt) error {
	answer := func(debt *v1alpha1.Debt) *metav1.Condition {
		if c := meta.FindStatusCondition(debt.Status.Conditions, v1alpha1.ConditionStalled); c != nil && c.ObservedGeneration >= asked.Generation {
			return c
		}
		return nil
	}
	debt, err := s.awaitDebt(ctx, client.ObjectKeyFromObject(asked), pullRequestWait, func(debt *v1alpha1.Debt) bool {
		return !owes(debt) || answer(debt) != nil
	})
	object := text.Line(asked.Spec.Object.String())
	byHand := s.suggest(asked.Namespace, "write-back", asked.Spec.Object.String(), "--source", "DIR")
	switch {
	case err != nil:
		return err
	case debt == nil || !owes(debt):
		s.printf("%s owes nothing any more.\n", object)
	case answer(debt) == nil:
		return wanting("the pull request for %s is asked for, but the controller has not answered in %s. To edit your own checkout instead:\n  %s", object, pullRequestWait, byHand)
	case answer(debt).Status == metav1.ConditionTrue:
		s.printf("Stalled (%s): %s was not written back.\n%s\n\nThis is what Git is owed:\n%s\nTo try in your own checkout:\n  %s\n",
			text.Line(answer(debt).Reason), object, text.Line(answer(debt).Message), safeDiff(writeback.ChangeOf(debt, s.kind(ctx, debt.Spec.Object), nil).Owed()), byHand)
		return errWanting
	default:
		s.printf("%s: %s\n", object, text.Line(answer(debt).Message))
	}
	return nil
}

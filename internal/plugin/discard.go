package plugin

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// settleWait is how long a command waits for the controller to settle a debt.
const settleWait = 30 * time.Second

func init() { register(discardCommand) }

func discardCommand(s *session) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   "discard KIND/NAME --reason TEXT",
		Short: "Give up a debt, so that Git's version may come back",
		Long: `Give up a debt. Git will not learn of the change, and glassgate stops holding it:
Argo CD or Flux may put Git's version back at once. Your name and reason are recorded.

A Secret's debt always ends this way. Say in the reason where the new value went.`,
		Example: `  kubectl glassgate discard -n shop deployment/checkout --reason "the peak is over"
  kubectl glassgate discard -n shop secret/db --reason "new password is in Vault at shop/db"`,
		Args:              objectArgs,
		ValidArgsFunction: s.completeDebts,
		RunE:              func(cmd *cobra.Command, args []string) error { return s.discard(cmd.Context(), args, reason) },
	}
	cmd.Flags().StringVar(&reason, "reason", "", "Why Git need not learn of the change (required)")
	return cmd
}

func (s *session) discard(ctx context.Context, args []string, reason string) error {
	if strings.TrimSpace(reason) == "" {
		return errors.New("say why Git need not learn of the change, with --reason. For a Secret, say where the new value went")
	}
	reason, err := checkReason(reason)
	if err != nil {
		return err
	}
	person, err := s.whoami(ctx)
	if err != nil {
		return err
	}
	debt, err := s.openDebt(ctx, args)
	if err != nil {
		return err
	}
	if debt, err = s.removeWhatHelmLeaves(ctx, person, debt); err != nil || !owes(debt) {
		return err
	}
	if err := s.requestDiscard(ctx, debt, v1alpha1.Discard{By: person.Name, Reason: reason}); err != nil {
		return err
	}
	if err := s.awaitSettlement(ctx, debt, "the discard is stored"); err != nil {
		return err
	}
	s.printf("Discarded the debt of %s. It is no longer held, so Git's version may come back.\n", printable(debt.Spec.Object.String()))
	return nil
}

// requestDiscard discards what the debt shows, and not a change that arrives meanwhile.
func (s *session) requestDiscard(ctx context.Context, seen *v1alpha1.Debt, discard v1alpha1.Discard) error {
	c, err := s.client()
	if err != nil {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var debt v1alpha1.Debt
		if err := c.Get(ctx, client.ObjectKeyFromObject(seen), &debt); err != nil {
			return explain("reading the debt", err)
		}
		if !debt.Status.LastChange.Equal(seen.Status.LastChange) {
			return s.changedAgain(&debt)
		}
		if debt.Spec.Discard != nil {
			return nil
		}
		patch := client.MergeFromWithOptions(debt.DeepCopy(), client.MergeFromWithOptimisticLock{})
		debt.Spec.Discard = &discard
		if err := c.Patch(ctx, &debt, patch); err != nil {
			return explain("discarding the debt", err)
		}
		return nil
	})
}

// awaitSettlement waits until the controller has acted on what is already done.
func (s *session) awaitSettlement(ctx context.Context, before *v1alpha1.Debt, done string) error {
	debt, err := s.awaitDebt(ctx, client.ObjectKeyFromObject(before), settleWait, func(debt *v1alpha1.Debt) bool {
		return debt.Status.Phase == v1alpha1.DebtSettled || debt.UID != before.UID
	})
	switch {
	case err != nil:
		return err
	case debt != nil && debt.Status.Phase == v1alpha1.DebtSettled:
		return nil
	case debt != nil && debt.UID != before.UID:
		return s.changedAgain(debt)
	}
	return wanting("%s, but the debt of %s is not settled after %s. Is glassgate's controller running? To see the debt:\n  %s",
		done, before.Spec.Object, settleWait, s.suggest(before.Namespace, "status", before.Spec.Object.String()))
}

func (s *session) changedAgain(debt *v1alpha1.Debt) error {
	return wanting("%s was changed again meanwhile, and that is still owed. To see it:\n  %s",
		debt.Spec.Object, s.suggest(debt.Namespace, "diff", debt.Spec.Object.String()))
}

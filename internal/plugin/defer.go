package plugin

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

func init() { register(deferCommand) }

func deferCommand(s *session) *cobra.Command {
	var length, reason string
	cmd := &cobra.Command{
		Use:   "defer KIND/NAME --for LENGTH --reason TEXT",
		Short: "Move a debt's deadline, for a fix that has to stay out of Git a while longer",
		Long: `Move a debt's deadline to some time from now. The fix stays held, and is still owed.
Your name and reason are in the report. All deferrals together can move
the deadline only as far as the cluster allows: a week, by default.`,
		Example:           `  kubectl glassgate defer -n shop deployment/checkout --for 72h --reason "the sale runs until Monday"`,
		Args:              objectArgs,
		ValidArgsFunction: s.completeDebts,
		RunE:              func(cmd *cobra.Command, args []string) error { return s.deferDebt(cmd.Context(), args, length, reason) },
	}
	cmd.Flags().StringVar(&length, "for", "", "How long from now, such as 72h or 3d (required)")
	cmd.Flags().StringVar(&reason, "reason", "", "Why Git cannot have the change yet (required)")
	return cmd
}

func (s *session) deferDebt(ctx context.Context, args []string, lengthFlag, reason string) error {
	if lengthFlag == "" || strings.TrimSpace(reason) == "" {
		return errors.New(`say how long and why, as in --for 72h --reason "the sale runs until Monday"`)
	}
	length, err := parseFor(lengthFlag)
	if err != nil {
		return err
	}
	if reason, err = checkReason(reason); err != nil {
		return err
	}
	person, err := s.whoami(ctx)
	if err != nil {
		return err
	}
	limits, err := s.limits(ctx)
	if err != nil {
		return err
	}
	debt, err := s.openDebt(ctx, args)
	if err != nil {
		return err
	}
	deferral := v1alpha1.Deferral{By: person.Name, Reason: reason, Until: metav1.NewTime(s.now().Add(length).Truncate(time.Second))}
	switch status := debt.Status; {
	case limits.maxDeferral == 0 || status.LatestDeadline == nil:
		return wanting("this cluster allows no deferral. Put the change into Git, revert it or discard it")
	case length > limits.maxDeferral || deferral.Until.After(status.LatestDeadline.Time):
		return wanting("a debt in this cluster can be deferred by at most %s, and that of %s until %s at the latest",
			lengthText(limits.maxDeferral), debt.Spec.Object, s.when(status.LatestDeadline.Time))
	case !deferral.Until.After(status.Deadline.Time):
		return wanting("%s is not due until %s, which is later than %s from now", debt.Spec.Object, s.when(status.Deadline.Time), lengthFlag)
	}
	if err := s.requestDeferral(ctx, debt, deferral); err != nil {
		return err
	}
	s.printf("The debt of %s is now due at %s. The fix stays held.\n", printable(debt.Spec.Object.String()), s.when(deferral.Until.Time))
	return nil
}

// requestDeferral waits until the controller has moved the deadline, because the gate goes by that.
func (s *session) requestDeferral(ctx context.Context, debt *v1alpha1.Debt, deferral v1alpha1.Deferral) error {
	c, err := s.client()
	if err != nil {
		return err
	}
	patch := client.MergeFrom(debt.DeepCopy())
	debt.Spec.Deferral = &deferral
	if err := c.Patch(ctx, debt, patch); err != nil {
		return explain("deferring the debt", err)
	}
	isAccepted := func(debt *v1alpha1.Debt) bool {
		return slices.ContainsFunc(debt.Status.Deferrals, func(accepted v1alpha1.AcceptedDeferral) bool { return !accepted.Until.Before(&deferral.Until) })
	}
	latest, err := s.awaitDebt(ctx, client.ObjectKeyFromObject(debt), settleWait, func(debt *v1alpha1.Debt) bool { return !owes(debt) || isAccepted(debt) })
	switch {
	case err != nil:
		return err
	case latest == nil || !owes(latest):
		return wanting("%s owes nothing any more", debt.Spec.Object)
	case !isAccepted(latest):
		return wanting("the deferral is stored, but the deadline has not moved after %s. Is glassgate's controller running? To see the debt:\n  %s",
			settleWait, s.suggest(debt.Namespace, "status", debt.Spec.Object.String()))
	}
	return nil
}

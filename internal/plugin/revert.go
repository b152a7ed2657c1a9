package plugin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

func init() { register(revertCommand) }

func revertCommand(s *session) *cobra.Command {
	var reason string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "revert KIND/NAME",
		Short: "Undo what emergencies changed on an object, and so end its debt",
		Long: `Put the owed fields back as they were before the emergency, and leave all others alone.
So is a field that Git or a controller has given another value since.
An object that was created is deleted, and one that was deleted is created again.

The revert is an emergency change like any other. If you have no emergency open,
one is opened for it and closed again.`,
		Example:           "  kubectl glassgate revert -n shop deployment/checkout",
		Args:              objectArgs,
		ValidArgsFunction: s.completeDebts,
		RunE:              func(cmd *cobra.Command, args []string) error { return s.revert(cmd.Context(), args, reason, dryRun) },
	}
	cmd.Flags().StringVar(&reason, "reason", "", "The reason of the emergency that is opened. The default is the debt's own")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "Only show what would be undone")
	return cmd
}

func (s *session) revert(ctx context.Context, args []string, reason string, dryRun bool) error {
	person, err := s.whoami(ctx)
	if err != nil {
		return err
	}
	debt, err := s.openDebt(ctx, args)
	if err != nil {
		return err
	}
	undo, err := s.planRevert(ctx, debt)
	if err != nil {
		return err
	}
	if err := s.checkRevertible(undo.held); err != nil {
		return err
	}
	if dryRun {
		s.printLeftAlone(undo)
		if undo.writes() {
			s.printf("This would be undone:\n%s", s.debtDiff(undo.held))
		}
		return nil
	}
	if undo.writes() {
		err = s.duringEmergency(ctx, person, debt, reason, func() error {
			return retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
				if undo, err = s.planRevert(ctx, debt); err != nil {
					return err
				}
				return s.write(ctx, undo)
			})
		})
	}
	if err != nil {
		return err
	}
	s.printReverted(undo)
	s.printLeftAlone(undo)
	if !undo.cancelsDebt() {
		if err := s.discardRest(ctx, person, debt); err != nil {
			return err
		}
	}
	if err := s.awaitSettlement(ctx, debt, "the object is as it was"); err != nil {
		return err
	}
	s.printf("Its debt is settled.\n")
	return nil
}

func (s *session) checkRevertible(debt *v1alpha1.Debt) error {
	for _, field := range debt.Status.Fields {
		if field.Operation == v1alpha1.OperationCreate || field.Old != nil {
			continue
		}
		why := "was too large to keep"
		if field.Redacted {
			why = "is a Secret's, and was never recorded"
		}
		return wanting("%s cannot be reverted: the old value of %s %s. Nothing was changed. To let Git's version come back:\n  %s",
			debt.Spec.Object, field.Path, why, s.suggest(debt.Namespace, "discard", debt.Spec.Object.String(), "--reason", "going back to Git's version"))
	}
	return nil
}

// duringEmergency makes a write under one of the person's emergencies, or under one that lasts only as long.
func (s *session) duringEmergency(ctx context.Context, person v1alpha1.Person, debt *v1alpha1.Debt, reason string, write func() error) error {
	ref := debt.CurrentObject()
	if isNamespace(ref) && debt.Status.Operation == v1alpha1.OperationDelete {
		return write() // Its emergency would have to be inside it.
	}
	namespace := s.emergencyNamespace(ref)
	known, err := s.emergencies(ctx, namespace)
	if err != nil {
		return err
	}
	if reason == "" && slices.ContainsFunc(known, func(emergency v1alpha1.Emergency) bool {
		return emergency.Spec.Person.Is(person) && emergency.Covers(ref) && emergency.IsOpen(s.now().Add(time.Minute))
	}) {
		return write()
	}
	if reason, err = checkReason(cmp.Or(reason, debt.Incident().Reason)); err != nil {
		return err
	}
	limits, err := s.limits(ctx)
	if err != nil {
		return err
	}
	emergency := v1alpha1.NewEmergency(namespace, person, ref, reason, s.now(), limits.duration)
	if err := s.storeEmergency(ctx, emergency, known); err != nil {
		return err
	}
	return errors.Join(write(), s.closeEmergency(context.WithoutCancel(ctx), emergency))
}

// discardRest ends what a revert found already undone, of which the controller will see no record.
func (s *session) discardRest(ctx context.Context, person v1alpha1.Person, before *v1alpha1.Debt) error {
	// The controller may yet find that Git has won it. And the discard has to cover what the revert did write.
	debt, err := s.awaitDebt(ctx, client.ObjectKeyFromObject(before), foldWait/2, func(debt *v1alpha1.Debt) bool { return !owes(debt) })
	if err != nil || debt == nil || !owes(debt) {
		return err
	}
	return s.requestDiscard(ctx, debt, v1alpha1.Discard{By: person.Name, Reason: "Reverted. Some or all of the change had already been undone."})
}

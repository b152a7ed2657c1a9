package plugin

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

func init() { register(closeCommand) }

func closeCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "close [KIND/NAME]",
		Short: "End your emergencies in a namespace, or on one object",
		Long: `End your own emergencies now. Those of colleagues stay open.
What you changed stays live, and owed to Git.`,
		Example:           "  kubectl glassgate close -n shop",
		Args:              optionalObjectArgs,
		ValidArgsFunction: s.completeDebts,
		RunE:              func(cmd *cobra.Command, args []string) error { return s.close(cmd.Context(), args) },
	}
}

func (s *session) close(ctx context.Context, args []string) error {
	ref, err := s.scope(args)
	if err != nil {
		return err
	}
	person, err := s.whoami(ctx)
	if err != nil {
		return err
	}
	namespace := s.emergencyNamespace(ref)
	own, err := s.openEmergenciesOf(ctx, person, namespace)
	if err != nil {
		return err
	}
	closed := 0
	for _, emergency := range own {
		if !isNamespace(ref) && emergency.Spec.Object.ID() != ref.ID() {
			s.printf("Your emergency on %s stays open.\n", scopeText(emergency.Spec.Object))
			continue
		}
		if err := s.closeEmergency(ctx, &emergency); err != nil {
			return err
		}
		closed++
		s.printf("Closed your emergency on %s: %s\n", scopeText(emergency.Spec.Object), printable(emergency.Spec.Reason))
	}
	if closed == 0 {
		s.printf("You have no open emergency on %s.\n", scopeText(ref))
	}
	return s.remindOfDebts(ctx, namespace)
}

func (s *session) openEmergenciesOf(ctx context.Context, person v1alpha1.Person, namespace string) ([]v1alpha1.Emergency, error) {
	emergencies, err := s.emergencies(ctx, namespace)
	return slices.DeleteFunc(emergencies, func(emergency v1alpha1.Emergency) bool {
		return !emergency.Spec.Person.Is(person) || !emergency.IsOpen(s.now())
	}), err
}

// closeEmergency ends an emergency. It is not deleted, because it also keeps its reason from being used again.
func (s *session) closeEmergency(ctx context.Context, emergency *v1alpha1.Emergency) error {
	c, err := s.client()
	if err != nil {
		return err
	}
	patch := client.MergeFrom(emergency.DeepCopy())
	emergency.Spec.End = metav1.NewTime(s.now())
	if emergency.Spec.End.Before(&emergency.Spec.Start) {
		emergency.Spec.End = emergency.Spec.Start
	}
	if err := c.Patch(ctx, emergency, patch); err != nil {
		return explain("closing the emergency", err)
	}
	return nil
}

func (s *session) remindOfDebts(ctx context.Context, namespace string) error {
	debts, err := s.debts(ctx, namespace)
	if err != nil {
		return err
	}
	debts = slices.DeleteFunc(debts, func(debt v1alpha1.Debt) bool { return !owes(&debt) })
	if len(debts) == 0 {
		return nil
	}
	s.printf("Still owed to Git:\n")
	for _, debt := range debts {
		s.printf("  %s, %s\n", printable(debt.Spec.Object.String()), s.standing(&debt))
	}
	s.printf("To see what:\n  %s\n", s.suggest(namespace, "diff"))
	return nil
}

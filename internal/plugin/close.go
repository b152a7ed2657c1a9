package plugin

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

func init() { register(closeCommand) }

func closeCommand(s *session) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "close [KIND/NAME]",
		Short: "End your emergencies in a namespace, on one object, or everywhere",
		Long: `End your own emergencies now. Those of colleagues stay open.
What you changed stays live, and owed to Git.

If you may not list all namespaces, -A covers those in your kubeconfig, and
those in which you have run open or extend on this machine. It says which.`,
		Example: `  kubectl glassgate close -n shop
  kubectl glassgate close -A`,
		Args:              optionalObjectArgs,
		ValidArgsFunction: s.completeDebts,
		RunE:              func(cmd *cobra.Command, args []string) error { return s.close(cmd.Context(), args, all) },
	}
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "End your emergencies in every namespace")
	return cmd
}

func (s *session) close(ctx context.Context, args []string, all bool) error {
	person, err := s.whoami(ctx)
	if err != nil {
		return err
	}
	own, err := s.selectOwn(ctx, person, args, all)
	if err != nil {
		return err
	}
	isOpen := func(e *v1alpha1.Emergency) bool { return e.IsOpen(s.now()) }
	open := those(own.chosen, isOpen)
	var failures []error
	var closed []v1alpha1.Emergency
	for _, emergency := range open {
		if err := s.closeEmergency(ctx, &emergency); err != nil {
			failures = append(failures, err)
		} else {
			closed = append(closed, emergency)
		}
	}
	namespaces := []string{own.namespace}
	for _, emergency := range latestOfEach(closed) {
		s.printf("Closed your emergency on %s: %s\n", scopeText(emergency.Spec.Object), printable(emergency.Spec.Reason))
		namespaces = append(namespaces, emergency.Namespace)
	}
	for _, emergency := range latestOfEach(those(own.others, isOpen)) {
		s.printf("Your emergency on %s stays open.\n", scopeText(emergency.Spec.Object))
	}
	if len(open) == 0 {
		s.printf("You have no open emergency %s.\n", own.where)
	}
	slices.Sort(namespaces)
	for _, namespace := range slices.Compact(namespaces) {
		if namespace != "" {
			failures = append(failures, s.remindOfDebts(ctx, namespace))
		}
	}
	return errors.Join(failures...)
}

// closeEmergency ends an emergency. It is not deleted, because it also keeps an annotation that was left behind from opening another.
func (s *session) closeEmergency(ctx context.Context, emergency *v1alpha1.Emergency) error {
	c, err := s.client()
	if err != nil {
		return err
	}
	patch := client.MergeFrom(emergency.DeepCopy())
	emergency.Spec.End, emergency.Spec.Closed = metav1.NewTime(s.now()), true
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

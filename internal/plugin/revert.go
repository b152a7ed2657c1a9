package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

func init() { register(revertCommand) }

func revertCommand(s *session) *cobra.Command {
	var reason string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "revert KIND/NAME",
		Short: "Undo what emergencies changed on an object, and so end its debt",
		Long: `Put the owed fields back as they were before the emergency, and leave all others alone.
An object that was created is deleted, and one that was deleted is created again.

The revert is an emergency change like any other. If you have no emergency open,
one is opened for it and closed again.`,
		Example:           "  kubectl glassgate revert -n shop deployment/checkout",
		Args:              objectArgs,
		ValidArgsFunction: s.completeDebts,
		RunE:              func(cmd *cobra.Command, args []string) error { return s.revert(cmd.Context(), args, reason, dryRun) },
	}
	cmd.Flags().StringVar(&reason, "reason", "", "The reason of the emergency that is opened. The default names the debt's own")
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
	if err := s.checkRevertible(debt); err != nil {
		return err
	}
	if dryRun {
		s.printf("This would be undone:\n%s", s.debtDiff(debt))
		return nil
	}
	var recorded bool
	err = s.duringEmergency(ctx, person, debt, reason, func() error {
		return retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
			recorded, err = s.undo(ctx, debt)
			return err
		})
	})
	if err != nil {
		return err
	}
	s.printReverted(debt)
	if !recorded {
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
	ref := debt.Spec.Object
	if isNamespace(ref) && debt.Status.Operation == v1alpha1.OperationDelete {
		return write() // Its emergency would have to be inside it.
	}
	own, err := s.openEmergenciesOf(ctx, person, s.emergencyNamespace(ref))
	if err != nil {
		return err
	}
	if reason == "" && slices.ContainsFunc(own, func(emergency v1alpha1.Emergency) bool {
		return emergency.Covers(ref) && emergency.IsOpen(s.now().Add(time.Minute))
	}) {
		return write()
	}
	// The debt's reason comes first, for a policy that wants a ticket there.
	if reason == "" && len(debt.Status.Reasons) > 0 {
		reason = fmt.Sprintf("%.900s (revert at %s)", debt.Status.Reasons[0], s.now().UTC().Format("2006-01-02 15:04:05.000 MST"))
	}
	if reason, err = checkReason(reason); err != nil {
		return err
	}
	emergency, err := s.createEmergency(ctx, person, ref, reason)
	if err != nil {
		return err
	}
	return errors.Join(write(), s.closeEmergency(context.WithoutCancel(ctx), emergency))
}

// undo writes the object back, and tells whether the record of that write
// cancels the debt. It does not where a part was undone before, unrecorded.
func (s *session) undo(ctx context.Context, debt *v1alpha1.Debt) (recorded bool, err error) {
	ref := debt.Spec.Object
	c, err := s.client()
	if err != nil {
		return false, err
	}
	live, err := s.live(ctx, ref)
	if err != nil {
		return false, err
	}
	fields := make([]v1alpha1.FieldChange, len(debt.Status.Fields))
	for i, field := range debt.Status.Fields {
		fields[i] = field.FieldChange
	}
	switch operation := debt.Status.Operation; {
	case operation == v1alpha1.OperationCreate && live == nil, operation == v1alpha1.OperationDelete && live != nil && live.GetDeletionTimestamp() == nil:
		return false, nil
	case operation == v1alpha1.OperationCreate:
		recorded, err = true, c.Delete(ctx, live, client.Preconditions{UID: new(live.GetUID())}, client.PropagationPolicy("Background"))
	case operation == v1alpha1.OperationDelete:
		recorded, err = !isNamespace(ref), recreate(ctx, c, ref, fields)
	case live == nil:
		return false, wanting("%s is gone, so there is nothing to revert. Discard its debt instead", ref)
	default:
		recorded, err = restoreFields(ctx, c, live, fields)
	}
	if err != nil {
		return false, fmt.Errorf("reverting %s: %w", ref, err)
	}
	return recorded, nil
}

func recreate(ctx context.Context, c client.Client, ref v1alpha1.ObjectReference, fields []v1alpha1.FieldChange) error {
	object := &unstructured.Unstructured{Object: map[string]any{}}
	if err := field.Undo(object.Object, fields...); err != nil {
		return err
	}
	object.SetGroupVersionKind(ref.GroupVersionKind())
	object.SetNamespace(ref.Namespace)
	object.SetName(ref.Name)
	return c.Create(ctx, object)
}

func restoreFields(ctx context.Context, c client.Client, live *unstructured.Unstructured, fields []v1alpha1.FieldChange) (recorded bool, err error) {
	recorded = !slices.ContainsFunc(fields, func(f v1alpha1.FieldChange) bool {
		path, _ := field.Parse(f.Path) // Undo reports a bad one.
		value, _ := field.Get(live.Object, path)
		return field.IsOld(f, value)
	})
	patch := client.MergeFromWithOptions(live.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if err := field.Undo(live.Object, fields...); err != nil {
		return false, err
	}
	return recorded, c.Patch(ctx, live, patch)
}

// discardRest ends what a revert found already undone, of which the controller will see no record.
func (s *session) discardRest(ctx context.Context, person v1alpha1.Person, before *v1alpha1.Debt) error {
	// If the revert did write something, the discard has to cover that too.
	debt, err := s.awaitDebt(ctx, client.ObjectKeyFromObject(before), foldWait/2, func(debt *v1alpha1.Debt) bool {
		return !owes(debt) || len(debt.Status.Fields) != len(before.Status.Fields)
	})
	if err != nil || debt == nil || !owes(debt) {
		return err
	}
	return s.requestDiscard(ctx, debt, v1alpha1.Discard{By: person.Name, Reason: "Reverted. Some or all of the change had already been undone."})
}

func (s *session) printReverted(debt *v1alpha1.Debt) {
	object := printable(debt.Spec.Object.String())
	switch debt.Status.Operation {
	case v1alpha1.OperationCreate:
		s.printf("Deleted %s, which was created in the emergency.\n", object)
	case v1alpha1.OperationDelete:
		s.printf("Created %s again, which was deleted in the emergency.\n", object)
	case v1alpha1.OperationUpdate:
		s.printf("Reverted %s:\n", object)
		for _, f := range debt.Status.Fields {
			s.printf("  %s\n", field.Describe(field.Reverse(f.FieldChange)))
		}
	}
}

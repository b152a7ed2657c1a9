package plugin

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// undo is what a revert does to an object.
type undo struct {
	// held is the debt, with only what is still live of it. It has no operation if that is nothing.
	held *v1alpha1.Debt
	// leftAlone says what has moved on since.
	leftAlone []string
	live      *unstructured.Unstructured
}

func (u undo) writes() bool { return u.held.Status.Operation != "" }

// cancelsDebt tells whether the record of the revert undoes all that the debt has. That of a Namespace's creation is not kept.
func (u undo) cancelsDebt() bool {
	return len(u.leftAlone) == 0 && (u.held.Status.Operation != v1alpha1.OperationDelete || !isNamespace(u.held.Spec.Object))
}

func (s *session) planRevert(ctx context.Context, d *v1alpha1.Debt) (undo, error) {
	live, err := s.live(ctx, d.CurrentObject())
	if err != nil {
		return undo{}, err
	}
	if live == nil && d.Status.Operation == v1alpha1.OperationUpdate {
		return undo{}, wanting("%s is gone, so there is nothing to revert. Discard its debt instead", d.CurrentObject())
	}
	return undoOf(d, live), nil
}

// undoOf leaves out what the emergency's changes no longer hold. The live object is nil if there is none.
func undoOf(d *v1alpha1.Debt, live *unstructured.Unstructured) undo {
	u := undo{held: d.DeepCopy(), live: live}
	status := &u.held.Status
	nothing := func(why string) undo {
		u.leftAlone, status.Operation, status.Fields = append(u.leftAlone, why), "", nil
		return u
	}
	isEngine := func(entry metav1.ManagedFieldsEntry) bool { return gitops.IsEngineManager(entry.Manager) }
	switch {
	case status.Operation == v1alpha1.OperationCreate && live == nil:
		return nothing("the object is gone already")
	case status.Operation == v1alpha1.OperationCreate && slices.ContainsFunc(live.GetManagedFields(), isEngine):
		return nothing("Git has taken the object over")
	case status.Operation == v1alpha1.OperationDelete && live != nil && live.GetDeletionTimestamp() == nil:
		return nothing("the object is back already")
	case status.Operation != v1alpha1.OperationUpdate:
		return u
	}
	shown := debt.Written(kind.Of(live.GroupVersionKind()), live.Object, "")
	status.Fields = nil
	for _, f := range d.Status.Fields {
		switch now := shown.At(f.Path); {
		case shown.Shows(f.FieldChange, false) && field.HasPlace(live.Object, pathOf(f)):
			status.Fields = append(status.Fields, f)
		case now == nil:
			u.leftAlone = append(u.leftAlone, f.Path+" is gone")
		case f.Redacted:
			u.leftAlone = append(u.leftAlone, f.Path+" is back")
		default:
			u.leftAlone = append(u.leftAlone, f.Path+" has become "+field.DescribeValue(field.Encode(now)))
		}
	}
	if len(status.Fields) == 0 {
		status.Operation = ""
	}
	return u
}

// pathOf is empty for a path that cannot be read, which Undo then reports.
func pathOf(f v1alpha1.OwedField) field.Path {
	path, _ := field.Parse(f.Path)
	return path
}

func (s *session) write(ctx context.Context, u undo) error {
	c, err := s.client()
	if err != nil {
		return err
	}
	ref := u.held.CurrentObject()
	var fields []v1alpha1.FieldChange
	for _, f := range u.held.Status.Fields {
		fields = append(fields, f.FieldChange)
	}
	switch u.held.Status.Operation {
	case v1alpha1.OperationCreate:
		err = c.Delete(ctx, u.live, client.Preconditions{UID: new(u.live.GetUID())}, client.PropagationPolicy("Background"))
	case v1alpha1.OperationDelete:
		err = recreate(ctx, c, ref, fields)
	case v1alpha1.OperationUpdate:
		patch := client.MergeFromWithOptions(u.live.DeepCopy(), client.MergeFromWithOptimisticLock{})
		if err = field.Undo(u.live.Object, fields...); err == nil {
			err = c.Patch(ctx, u.live, patch)
		}
	}
	if err != nil {
		return fmt.Errorf("reverting %s: %w", ref, err)
	}
	return nil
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

func (s *session) printReverted(u undo) {
	object := printable(u.held.CurrentObject().String())
	switch u.held.Status.Operation {
	case v1alpha1.OperationCreate:
		s.printf("Deleted %s, which was created in the emergency.\n", object)
	case v1alpha1.OperationDelete:
		s.printf("Created %s again, which was deleted in the emergency.\n", object)
	case v1alpha1.OperationUpdate:
		s.printf("Reverted %s:\n", object)
		for _, f := range u.held.Status.Fields {
			s.printf("  %s\n", field.Describe(field.Reverse(f.FieldChange)))
		}
	}
}

func (s *session) printLeftAlone(u undo) {
	if !u.writes() {
		s.printf("Nothing of the emergency's changes to %s is live any more, so there is nothing to undo.\n", printable(u.held.CurrentObject().String()))
	}
	for _, what := range u.leftAlone {
		s.printf("Left alone: %s.\n", printable(what))
	}
}

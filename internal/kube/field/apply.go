package field

import (
	"errors"
	"fmt"
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// Apply makes the changes to an object, in place. It makes all that it can, and
// reports the others, with ErrNoValue or ErrNoParent.
func Apply(object map[string]any, changes ...v1alpha1.FieldChange) error {
	var errs []error
	for _, change := range changes {
		errs = append(errs, apply(object, change))
	}
	return errors.Join(errs...)
}

// Undo is the reverse of Apply.
func Undo(object map[string]any, changes ...v1alpha1.FieldChange) error {
	var errs []error
	for _, change := range slices.Backward(changes) {
		errs = append(errs, apply(object, Reverse(change)))
	}
	return errors.Join(errs...)
}

func apply(object map[string]any, change v1alpha1.FieldChange) error {
	value := After(change)
	if !Known(value) {
		return fmt.Errorf("%s: %w", change.Path, ErrNoValue)
	}
	return Put(object, change.Path, value, change.Index)
}

// Put is Set for a printed path, and Remove if the value is nil.
func Put(object map[string]any, path string, value any, index *int32) error {
	steps, err := Parse(path)
	if err != nil {
		return err
	}
	if value == nil {
		Remove(object, steps)
		return nil
	}
	return Set(object, steps, value, index)
}

// ApplyIn returns a copy of the value at a path, with a change made somewhere
// inside it. It fails where Apply would.
func ApplyIn(value any, path Path, change v1alpha1.FieldChange) (any, bool) {
	inner, err := Parse(change.Path)
	if err != nil || !Known(After(change)) {
		return value, false
	}
	return With(value, inner[len(path):], After(change), change.Index)
}

// Reverse is the change that takes a change back.
func Reverse(change v1alpha1.FieldChange) v1alpha1.FieldChange {
	change.Old, change.New = change.New, change.Old
	change.OldDigest, change.NewDigest = change.NewDigest, change.OldDigest
	switch change.Operation {
	case v1alpha1.OperationCreate:
		change.Operation = v1alpha1.OperationDelete
	case v1alpha1.OperationDelete:
		change.Operation = v1alpha1.OperationCreate
	case v1alpha1.OperationUpdate:
	}
	return change
}

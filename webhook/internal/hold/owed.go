// Package hold decides what a GitOps controller's write may not undo. It does no I/O.
package hold

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// Owed is what one object's open changes come to.
type Owed struct {
	// Created and Deleted are the change that made the object exist, or not,
	// where it was the other way before the emergency.
	Created, Deleted *v1alpha1.EmergencyChange

	// fields are in the order in which they were changed.
	fields []owedField
}

type owedField struct {
	v1alpha1.FieldChange

	path   field.Path
	change *v1alpha1.EmergencyChange
}

// Fold reads an object's unsettled changes, oldest first. live is the UID that
// the object has, if it exists.
func Fold(changes []v1alpha1.EmergencyChange, live types.UID) Owed {
	var owed Owed
	for i := range changes {
		change := &changes[i]
		if !counts(change, live) {
			continue
		}
		switch change.Spec.Operation {
		case v1alpha1.OperationUpdate:
			owed.add(change, change.Spec.Fields, change.Status.Released)
		case v1alpha1.OperationCreate:
			owed.create(change)
		case v1alpha1.OperationDelete:
			if owed.Created != nil {
				owed = Owed{}
			} else {
				owed.Deleted = change
			}
		}
	}
	return owed
}

// outcomeOf also knows the outcome of a change that was restored without its status.
func outcomeOf(change *v1alpha1.EmergencyChange) v1alpha1.Outcome {
	return cmp.Or(change.Status.Outcome, v1alpha1.SavedStatus(change).Outcome)
}

func counts(change *v1alpha1.EmergencyChange, live types.UID) bool {
	outcome := outcomeOf(change)
	// Admission comes before "already exists". Once confirmed, a creation counts under any UID: a restore changes it.
	createdNothing := change.Spec.Operation == v1alpha1.OperationCreate && outcome == "" && change.Spec.UID != "" && change.Spec.UID != live
	return change.Spec.NotOwed == "" && change.Status.Settlement == nil && outcome != v1alpha1.OutcomeNotStored && !createdNothing
}

func (o *Owed) create(change *v1alpha1.EmergencyChange) {
	if deleted := o.Deleted; deleted != nil {
		o.Deleted = nil
		o.add(change, replaced(deleted.Spec.Fields, change.Spec.Fields), slices.Concat(deleted.Status.Released, change.Status.Released))
		return
	}
	// Whatever Git says of a new object is news, and wins. A Secret's values cannot be told from news.
	o.Created = change
	secret := slices.DeleteFunc(slices.Clone(change.Spec.Fields), func(f v1alpha1.FieldChange) bool { return !f.Redacted })
	o.add(change, secret, change.Status.Released)
}

func (o *Owed) add(change *v1alpha1.EmergencyChange, fields []v1alpha1.FieldChange, released []string) {
	for _, changed := range fields {
		path, err := field.Parse(changed.Path)
		if err == nil && !slices.ContainsFunc(released, func(other string) bool { return field.Under(changed.Path, other) }) {
			o.fields = append(o.fields, owedField{FieldChange: changed, path: path, change: change})
		}
	}
}

// replaced turns a deletion and the creation after it into one update.
func replaced(removed, added []v1alpha1.FieldChange) []v1alpha1.FieldChange {
	var whole, was, is []v1alpha1.FieldChange
	for _, pair := range pairUp(removed, added) {
		switch {
		case pair.Redacted || pair.OldDigest != pair.NewDigest:
			whole = append(whole, pair)
		case pair.OldDigest == "":
			was, is = append(was, field.Reverse(pair)), append(is, pair)
		}
	}
	before, after := map[string]any{}, map[string]any{}
	// Every value is there, and no path leads through another.
	_, _ = field.Apply(before, was...), field.Apply(after, is...)
	return append(field.Diff(before, after), whole...)
}

func pairUp(removed, added []v1alpha1.FieldChange) []v1alpha1.FieldChange {
	pairs := slices.Clone(removed)
	slices.Reverse(pairs)
	index := map[string]int{}
	for i, pair := range pairs {
		index[pair.Path] = i
	}
	for _, field := range added {
		if i, both := index[field.Path]; both {
			pairs[i].Operation, pairs[i].New, pairs[i].NewDigest = v1alpha1.OperationUpdate, field.New, field.NewDigest
		} else {
			pairs = append(pairs, field)
		}
	}
	return pairs
}

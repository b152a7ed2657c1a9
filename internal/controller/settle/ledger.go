package settle

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// holderKey is the field under which a value is put, to be treated as an object.
const holderKey = "value"

// ledger is the sum of one object's open changes.
type ledger struct {
	// changes are those that were folded, oldest first.
	changes []*v1alpha1.EmergencyChange
	// entries lead from the object before the first change to that after the last.
	entries []*entry
}

// entry is what the changes together did to one field.
type entry struct {
	v1alpha1.FieldChange

	// origins are the recorded fields that it is made of, oldest first.
	origins []origin
	// vague is set if a later change went into a value that was too large to keep.
	vague bool
}

type origin struct {
	change *v1alpha1.EmergencyChange
	field  v1alpha1.FieldChange
}

// owing tells a change that is, or may be, stored, and is not settled.
func owing(change *v1alpha1.EmergencyChange) bool {
	return !IsAttempt(change) && change.Status.Settlement == nil
}

// fold sums up the fields that are still owed, of changes that are in order.
func fold(changes []*v1alpha1.EmergencyChange) ledger {
	var l ledger
	for _, change := range changes {
		l.add(change)
	}
	return l
}

func (l *ledger) add(change *v1alpha1.EmergencyChange) {
	if !owing(change) {
		return
	}
	l.changes = append(l.changes, change)
	// The fields of one change do not overlap, so they are compared with earlier entries only.
	var added []*entry
	for _, field := range unreleased(change) {
		if e := l.absorb(&entry{FieldChange: field, origins: []origin{{change, field}}}); e != nil {
			added = append(added, e)
		}
	}
	l.entries = append(l.entries, added...)
}

func unreleased(change *v1alpha1.EmergencyChange) []v1alpha1.FieldChange {
	released := sets.New(change.Status.Released...)
	return slices.DeleteFunc(slices.Clone(change.Spec.Fields), func(field v1alpha1.FieldChange) bool { return released.Has(field.Path) })
}

// absorb merges the next field with the entries that it overlaps, and returns
// the entry that is to be added, if any.
func (l *ledger) absorb(next *entry) *entry {
	var inner []*entry
	for _, e := range l.entries {
		switch {
		case e.Path == next.Path:
			e.FieldChange, e.vague = between(e.FieldChange, next.FieldChange), false
		case field.Under(next.Path, e.Path):
			e.vague = !amend(&e.FieldChange, next.FieldChange) || e.vague
		case field.Under(e.Path, next.Path):
			inner = append(inner, e)
			continue
		default:
			continue
		}
		e.origins = append(e.origins, next.origins...)
		return nil
	}
	if len(inner) == 0 {
		return next
	}
	backwards := field.Reverse(next.FieldChange)
	for _, e := range slices.Backward(inner) {
		// If this fails, the old value is that of just before the latest change.
		amend(&backwards, field.Reverse(e.FieldChange))
		next.origins = slices.Concat(e.origins, next.origins)
	}
	next.FieldChange = field.Reverse(backwards)
	l.entries = slices.DeleteFunc(l.entries, func(e *entry) bool { return field.Under(e.Path, next.Path) })
	return next
}

// between is the change from what first found to what last left. If the field
// was and is absent, it has no operation.
func between(first, last v1alpha1.FieldChange) v1alpha1.FieldChange {
	sum := v1alpha1.FieldChange{Path: first.Path, Operation: operationOf(wasThere(first), isThere(last)), Redacted: first.Redacted || last.Redacted}
	if !sum.Redacted {
		sum.Old, sum.OldDigest, sum.New, sum.NewDigest = first.Old, first.OldDigest, last.New, last.NewDigest
	}
	switch sum.Operation {
	case v1alpha1.OperationCreate:
		sum.Index = cmp.Or(last.Index, first.Index)
	case v1alpha1.OperationDelete:
		sum.Index = cmp.Or(first.Index, last.Index)
	case v1alpha1.OperationUpdate:
	}
	return sum
}

func wasThere(field v1alpha1.FieldChange) bool {
	return field.Operation == v1alpha1.OperationUpdate || field.Operation == v1alpha1.OperationDelete
}

func isThere(f v1alpha1.FieldChange) bool { return wasThere(field.Reverse(f)) }

func operationOf(before, after bool) v1alpha1.Operation {
	switch {
	case before && after:
		return v1alpha1.OperationUpdate
	case before:
		return v1alpha1.OperationDelete
	case after:
		return v1alpha1.OperationCreate
	}
	return ""
}

// amend makes a change inside outer's new value, and tells whether it could.
func amend(outer *v1alpha1.FieldChange, inner v1alpha1.FieldChange) bool {
	if inner.Operation == "" {
		return true
	}
	holder := map[string]any{}
	if isThere(*outer) {
		value, err := field.Decode(outer.New)
		if err != nil {
			return false
		}
		holder[holderKey] = value
	}
	inner.Path = holderKey + inner.Path[len(outer.Path):]
	if field.Apply(holder, inner) != nil {
		return false
	}
	outer.Operation, outer.New = operationOf(wasThere(*outer), holder[holderKey] != nil), nil
	if isThere(*outer) {
		outer.New = field.Encode(holder[holderKey])
	}
	return true
}

// undone tells an entry whose field is as it was. A Secret's value may be, but that cannot be known.
func (e *entry) undone() bool {
	if e.vague || e.Operation != v1alpha1.OperationUpdate {
		return e.Operation == ""
	}
	if value, err := field.Decode(e.New); err == nil {
		return field.IsOld(e.FieldChange, value)
	}
	if value, err := field.Decode(e.Old); err == nil {
		return field.IsNew(e.FieldChange, value)
	}
	return e.NewDigest != "" && e.NewDigest == e.OldDigest
}

// parts narrows an entry to what differs in it. After a delete and a create,
// the entry is the whole spec.
func (e *entry) parts() []v1alpha1.FieldChange {
	before, _ := field.Decode(e.Old)
	after, _ := field.Decode(e.New)
	_, wasMap := before.(map[string]any)
	_, isMap := after.(map[string]any)
	if !wasMap || !isMap || len(e.origins) == 1 {
		return []v1alpha1.FieldChange{e.FieldChange}
	}
	parts := field.Diff(map[string]any{holderKey: before}, map[string]any{holderKey: after})
	for i := range parts {
		parts[i].Path = e.Path + parts[i].Path[len(holderKey):]
	}
	return parts
}

func (e *entry) latest() *v1alpha1.EmergencyChange { return e.origins[len(e.origins)-1].change }

func (l *ledger) latest() *v1alpha1.EmergencyChange { return l.changes[len(l.changes)-1] }

// Operation is what some changes, which are in order, together did to their object.
func Operation(changes []*v1alpha1.EmergencyChange) v1alpha1.Operation {
	return (&ledger{changes: changes}).operation()
}

// operation is what the changes did to the object. It is empty if they made and then deleted it.
func (l *ledger) operation() v1alpha1.Operation {
	deleted := slices.ContainsFunc(l.changes, func(change *v1alpha1.EmergencyChange) bool { return deletes(change, l.latest()) })
	return operationOf(l.changes[0].Spec.Operation != v1alpha1.OperationCreate, !deleted)
}

// deletes tells that a change is the deletion of the incarnation that another
// wrote to. Writes can follow a deletion while finalizers keep the object.
func deletes(change, other *v1alpha1.EmergencyChange) bool {
	return change.Spec.Operation == v1alpha1.OperationDelete && (change == other || change.Spec.UID != "" && change.Spec.UID == other.Spec.UID)
}

// fields are the fields that differ from before.
func (l *ledger) fields() []v1alpha1.FieldChange {
	var fields []v1alpha1.FieldChange
	for _, e := range l.entries {
		if !e.undone() {
			fields = append(fields, e.parts()...)
		}
	}
	return fields
}

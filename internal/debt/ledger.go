package debt

import (
	"cmp"
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// Ledger is the sum of one object's open changes.
type Ledger struct {
	// Changes are those that were folded, oldest first.
	Changes []*Change
	// Entries lead from the object before the first change to that after the last.
	Entries []*Entry

	kind *kind.Kind
	// history has the settled changes too.
	history []*Change
	// touched has the positions in history of the changes to each field, and positions that of each change.
	touched   pathIndex
	positions map[*Change]int
}

// Entry is what the changes together did to one field. If the field was and is absent, it has no operation.
type Entry struct {
	v1alpha1.FieldChange
	// Changes are those that it is made of, oldest first.
	Changes []*Change
}

// Fold sums up the fields that are still owed, of changes that are in order.
// Settled ones among them add nothing, and help to find baselines.
//
//	replicas 2 -> 5, then 5 -> 8                    replicas: 2 -> 8
//	add env[name=A], then change its value to b     env[name=A]: (none) -> {name: A, value: b}
//	delete {a: 1, b: 1}, then create {a: 1, b: 2}   b: 1 -> 2
func Fold(k *kind.Kind, changes []*Change) Ledger {
	l := Ledger{kind: k, history: changes, touched: newPathIndex(), positions: make(map[*Change]int, len(changes))}
	for i, change := range changes {
		if IsOwed(change) && !GaveWay(change) {
			l.add(change)
		}
		l.positions[change] = i
		for _, f := range change.Spec.Fields {
			l.touched.add(f.Path, i)
		}
	}
	return l
}

// GaveWay tells a deletion with --cascade=orphan after which Git's new version of the object was created.
func GaveWay(change *Change) bool {
	_, lost := LossOf(change, "")
	return change.Spec.Orphaning && lost
}

func (l *Ledger) add(change *Change) {
	l.Changes = append(l.Changes, change)
	// The fields of one change do not overlap, so they are compared with earlier entries only.
	var added []*Entry
	allNew := true
	for _, f := range Unreleased(change) {
		next := &Entry{FieldChange: f, Changes: []*Change{change}}
		if !l.touched.overlaps(f.Path) {
			added = append(added, next)
			continue
		}
		allNew = false
		if !l.mergeIntoEarlier(next) {
			l.takeInEarlier(next)
			added = append(added, next)
		}
	}
	if allNew {
		l.Entries = append(l.Entries, added...)
		return
	}
	var entries []*Entry
	for _, e := range slices.Concat(l.Entries, added) {
		if e.Latest() != change {
			entries = append(entries, e)
			continue
		}
		released := func(part *Entry) bool { return isReleased(change, part.Path) }
		entries = append(entries, slices.DeleteFunc(l.narrow(e), released)...)
	}
	l.Entries = entries
}

// mergeIntoEarlier adds a field to the entry for that field, or for what holds it. It fails if there is none.
func (l *Ledger) mergeIntoEarlier(next *Entry) bool {
	for _, e := range slices.Backward(l.Entries) {
		switch {
		case e.Path == next.Path && gitWonBetween(e, field.Before(next.FieldChange)):
			e.FieldChange = next.FieldChange
		case e.Path == next.Path:
			e.FieldChange = between(e.FieldChange, next.FieldChange)
		case field.Under(next.Path, e.Path):
			amended, ok := amend(e.FieldChange, next.FieldChange)
			if !ok {
				return false // It is in a list item that something else has added since.
			}
			e.FieldChange = amended
		default:
			continue
		}
		if e.Latest() != next.Latest() {
			e.Changes = append(slices.Clip(e.Changes), next.Latest())
		}
		return true
	}
	return false
}

// gitWonBetween tells that Git overruled a fix, and that the next change found Git's value.
func gitWonBetween(e *Entry, found any) bool {
	loss, _ := LossOf(e.Latest(), e.Path)
	return IsOverruled(loss) && !field.IsNew(e.FieldChange, found)
}

// takeInEarlier moves the entries for fields inside the next one into it. Its
// old value becomes that from before they were changed.
func (l *Ledger) takeInEarlier(next *Entry) {
	isInside := func(e *Entry) bool { return field.Under(e.Path, next.Path) }
	if !slices.ContainsFunc(l.Entries, isInside) {
		return
	}
	backwards, origins := field.Reverse(next.FieldChange), map[*Change]bool{next.Latest(): true}
	for _, e := range slices.Backward(l.Entries) {
		if !isInside(e) {
			continue
		}
		found, _ := inside(parse(next.Path), field.Before(next.FieldChange), parse(e.Path))
		amended, ok := amend(backwards, field.Reverse(e.FieldChange))
		if ok && !gitWonBetween(e, found.value) {
			backwards = amended
		}
		for _, change := range e.Changes {
			origins[change] = true
		}
	}
	next.FieldChange = field.Reverse(backwards)
	next.Changes = slices.DeleteFunc(slices.Clone(l.Changes), func(change *Change) bool { return !origins[change] })
	l.Entries = slices.DeleteFunc(l.Entries, isInside)
}

// between is the change from what first found to what last left.
func between(first, last v1alpha1.FieldChange) v1alpha1.FieldChange {
	sum := v1alpha1.FieldChange{
		Path: first.Path, Operation: operationOf(field.Before(first) != nil, field.After(last) != nil),
		Old: first.Old, OldDigest: first.OldDigest, New: last.New, NewDigest: last.NewDigest,
		Redacted: first.Redacted || last.Redacted,
	}
	if sum.Redacted {
		sum.Old, sum.New = nil, nil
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

// amend makes a change inside outer's new value. Where either value was not
// kept, the sum is not known. It fails if the change has no place in that value.
func amend(outer, inner v1alpha1.FieldChange) (v1alpha1.FieldChange, bool) {
	if inner.Operation == "" {
		return outer, true
	}
	if !field.Known(field.After(outer)) || !field.Known(field.After(inner)) {
		outer.New, outer.NewDigest, outer.Redacted = nil, "", outer.Redacted || inner.Redacted
		return outer, true
	}
	value, ok := field.ApplyIn(field.After(outer), parse(outer.Path), inner)
	outer.Operation, outer.New = operationOf(field.Before(outer) != nil, value != nil), nil
	if value != nil {
		outer.New = field.Encode(value)
	}
	return outer, ok
}

func operationOf(wasThere, isThere bool) v1alpha1.Operation {
	switch {
	case wasThere && isThere:
		return v1alpha1.OperationUpdate
	case wasThere:
		return v1alpha1.OperationDelete
	case isThere:
		return v1alpha1.OperationCreate
	}
	return ""
}

// parse reads a path that field.Diff printed. One that was tampered with leads to no field.
func parse(path string) field.Path {
	steps, err := field.Parse(path)
	if err != nil {
		return field.Keys(path)
	}
	return steps
}

// FillIn takes a new value from the live object, where a change inside it was
// kept only as a digest. The object must still show the latest of those changes.
func (l Ledger) FillIn(live map[string]any) {
	for _, e := range l.Entries {
		if e.Redacted || e.NewDigest != "" || field.Known(field.After(e.FieldChange)) {
			continue
		}
		hasMovedOn := slices.ContainsFunc(e.Latest().Spec.Fields, func(f v1alpha1.FieldChange) bool {
			return field.Under(f.Path, e.Path) && !field.IsNew(f, field.At(live, f.Path))
		})
		if value := field.At(live, e.Path); value != nil && !hasMovedOn {
			e.New = field.Encode(value)
		}
	}
}

// Undone tells an entry whose field is as it was.
func (e *Entry) Undone() bool { return field.IsOld(e.FieldChange, field.After(e.FieldChange)) }

// Latest is the last change to the field.
func (e *Entry) Latest() *Change { return e.Changes[len(e.Changes)-1] }

// Latest is the last change to the object.
func (l Ledger) Latest() *Change { return l.Changes[len(l.Changes)-1] }

// Differing are the entries whose field is not as it was.
func (l Ledger) Differing() []*Entry {
	return slices.DeleteFunc(slices.Clone(l.Entries), (*Entry).Undone)
}

// Operation is what the changes did to the object. It is empty if there are none, or if they made and then deleted it.
func (l Ledger) Operation() v1alpha1.Operation { return Operation(l.Changes) }

// Operation is Ledger.Operation for changes that have not been folded.
func Operation(changes []*Change) v1alpha1.Operation {
	if len(changes) == 0 {
		return ""
	}
	return operationOf(!isCreation(changes[0]), Deletion(changes) == nil)
}

// Deletion is the change that leaves the object deleted, or nil. Writes can
// follow it while finalizers keep the object.
func Deletion(changes []*Change) *Change {
	for _, change := range slices.Backward(changes) {
		if deletes(change, changes[len(changes)-1]) {
			return change
		}
	}
	return nil
}

// deletes tells that a change is the deletion of the incarnation that another wrote to.
func deletes(change, other *Change) bool {
	return isDeletion(change) && (change == other || change.Spec.UID != "" && change.Spec.UID == other.Spec.UID)
}

// Remade returns the changes up to a deletion after which something other than
// a person made the object again, as a later change to it shows.
func (l Ledger) Remade() []*Change {
	for i := len(l.Changes) - 1; i > 0; i-- {
		earlier, change := l.Changes[i-1], l.Changes[i]
		if isDeletion(earlier) && !isCreation(change) && !deletes(earlier, change) {
			return l.Changes[:i]
		}
	}
	return nil
}

// Creation splits the changes after the last that created the object.
func (l Ledger) Creation() (upTo, after []*Change) {
	end := len(l.Changes)
	for end > 0 && !isCreation(l.Changes[end-1]) {
		end--
	}
	return l.Changes[:end], l.Changes[end:]
}

package debt

import (
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// narrow splits an entry into the fields that differ in it. After a deletion and a creation, the entry is the whole spec.
func (l *Ledger) narrow(e *Entry) []*Entry {
	before, after := field.Before(e.FieldChange), field.After(e.FieldChange)
	if len(e.Changes) == 1 || before == nil || after == nil || !field.Known(before) || !field.Known(after) || e.Undone() {
		return []*Entry{e}
	}
	var parts []*Entry
	for _, part := range field.DiffAt(l.kind.ListKeys, parse(e.Path), before, after) {
		parts = append(parts, l.byItem(&Entry{FieldChange: part, Changes: e.Changes})...)
	}
	return parts
}

// byItem splits a list that only looks reordered, because one recreation took an
// item out and another put it back. That comes to the same as two such edits:
//
//	[a: 1, b], then [b], then [b, a: 2]   a: 1 -> 2
func (l *Ledger) byItem(list *Entry) []*Entry {
	path, versions := parse(list.Path), []any{field.Before(list.FieldChange)}
	if _, isList := versions[0].([]any); !isList {
		return []*Entry{list}
	}
	for _, change := range list.Changes {
		if isDeletion(change) {
			versions = append(versions, deletedValue(change, path))
		}
	}
	versions = append(versions, field.After(list.FieldChange))
	var items []*Entry
	for i := range versions[1:] {
		for _, f := range field.DiffAt(l.kind.ListKeys, path, versions[i], versions[i+1]) {
			if f.Path == list.Path {
				return []*Entry{list}
			}
			edits, next := Ledger{kind: l.kind, Changes: list.Changes, Entries: items}, &Entry{FieldChange: f, Changes: list.Changes}
			if !edits.mergeIntoEarlier(next) {
				edits.takeInEarlier(next)
				edits.Entries = append(edits.Entries, next)
			}
			items = edits.Entries
		}
	}
	var parts []*Entry
	for _, item := range slices.DeleteFunc(items, (*Entry).Undone) {
		parts = append(parts, l.narrow(item)...)
	}
	return parts
}

// deletedValue is what a deleted object had at a path. It may be a stand-in.
func deletedValue(deletion *Change, path field.Path) any {
	holdsIt := func(f v1alpha1.FieldChange) bool { return field.Under(path.String(), f.Path) }
	i := slices.IndexFunc(deletion.Spec.Fields, holdsIt)
	if i < 0 {
		return nil
	}
	f := deletion.Spec.Fields[i]
	found, _ := inside(parse(f.Path), field.Before(f), path)
	return found.value
}

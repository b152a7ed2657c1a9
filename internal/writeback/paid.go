package writeback

import (
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// paid tells whether a manifest gives the field as it is live. A created object
// must be written with its labels, although Git would pay its debt without them.
func (f owedField) paid(manifest debt.Manifest) bool {
	return !slices.ContainsFunc(f.owed, func(owed v1alpha1.OwedField) bool { return !manifest.Judge(owed).Pays() })
}

// shuffled tells whether a manifest has the same items of a list, or the same
// settings of a configuration file, in whatever order.
func (f owedField) shuffled(manifest map[string]any) bool {
	if f.Whole() || f.Value == nil {
		return false
	}
	value := tree.At(manifest, f.Steps)
	want, got := tree.List(f.Value), tree.List(value)
	sameItems := len(want) > 0 && len(want) == len(got) && !slices.ContainsFunc(want, func(item any) bool { return !tree.Has(got, item) })
	return sameItems || sameSettings(f.Value, value)
}

// paidBy returns the single fields that a manifest has, if need be in another order. The proof tells those apart.
func (c Change) paidBy(manifest map[string]any) (paid []owedField) {
	if c.Operation != v1alpha1.OperationUpdate {
		return nil
	}
	declared := c.declared(manifest)
	for _, f := range c.fields {
		if f.paid(declared) || f.mayShuffle && f.shuffled(manifest) {
			paid = append(paid, f)
		}
	}
	return paid
}

// unpaid returns the fields that a view does not have as they are live.
func (c Change) unpaid(v view) []owedField {
	found := v.find(c.Object)
	switch {
	case c.deletes() && len(found) == 0:
		return nil
	case c.deletes() || len(found) != 1:
		return c.fields
	case c.creates() && c.fields[0].paid(c.declared(found[0].Object)):
		return nil
	}
	paid := c.paidBy(found[0].Object)
	return slices.DeleteFunc(slices.Clone(c.fields), func(f owedField) bool { return hasField(paid, f) })
}

func (c Change) progresses(before, after view) bool {
	return len(c.unpaid(after)) < len(c.unpaid(before))
}

// regresses tells whether an edit takes back something that was paid.
func (c Change) regresses(before, after view) bool {
	owed := c.unpaid(before)
	return slices.ContainsFunc(c.unpaid(after), func(f owedField) bool { return !hasField(owed, f) })
}

func hasField(fields []owedField, f owedField) bool {
	return slices.ContainsFunc(fields, func(other owedField) bool { return other.Path == f.Path })
}

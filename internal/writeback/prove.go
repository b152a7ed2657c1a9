package writeback

import (
	"fmt"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// proof is the comparison of the renders before and after an edit.
type proof struct {
	// effects are the differences that nobody owes.
	effects []effect
	// notes are about the differences that only follow from the edit.
	notes []string
}

func (p proof) effectNames() (names []string) {
	for _, e := range p.effects {
		names = append(names, e.name)
	}
	return names
}

func (p *proof) addEffect(format string, args ...any) {
	p.effects = append(p.effects, effect{name: fmt.Sprintf(format, args...)})
}

// prove checks an edit against all changes: one Helm value often stands behind the same field of several objects.
func (s *source) prove(all []Change, before, after view) proof {
	var p proof
	owed := map[identity]Change{}
	for _, c := range all {
		for _, o := range slices.Concat(before.find(c.Object), after.find(c.Object)) {
			owed[identify(o)] = c
		}
	}
	renamed, notes := undoRenames(before, after)
	p.notes = notes
	for _, pair := range s.pairs(before, renamed) {
		c := owed[pair.id]
		switch {
		case len(pair.was) == len(pair.is):
			for i := range pair.was {
				p.compare(s, after.source.Kind, c, pair.was[i], pair.is[i])
			}
		case (c.creates() || c.deletes()) && len(c.unpaid(after)) == 0:
		default:
			p.addEffect("whether there is a %s", pair.id)
		}
	}
	return p
}

// pair is what two views have of one identity.
type pair struct {
	id      identity
	was, is []render.Object
}

// pairs are in order, and leave out the objects with random names.
func (s *source) pairs(before, after view) (pairs []pair) {
	old, now := before.byIdentity(), after.byIdentity()
	seen := map[identity]bool{}
	for _, o := range slices.Concat(before.objects, after.objects) {
		id := identify(o)
		isUnnamed := len(old[id]) != len(now[id]) && slices.Contains(s.unnamed, o.File)
		if !seen[id] && !isUnnamed {
			pairs = append(pairs, pair{id, old[id], now[id]})
		}
		seen[id] = true
	}
	return pairs
}

// compare notes how one object differs, apart from the fields that it owes and now has.
func (p *proof) compare(s *source, tool render.Kind, c Change, was, is render.Object) {
	if field.Equal(was.Object, is.Object) {
		return
	}
	id := identify(was)
	if was.GetAPIVersion() != is.GetAPIVersion() {
		p.addEffect("the apiVersion of %s", id)
	}
	before, after := tree.Clone(was.Object), tree.Clone(is.Object)
	paid, paidBefore := c.paidBy(is.Object), c.paidBy(was.Object)
	for _, f := range paid {
		if !hasField(paidBefore, f) {
			p.checkForm(tool, c, f, was, is)
		}
		field.Remove(before, f.Steps)
		field.Remove(after, f.Steps)
	}
	for _, d := range field.Diff(before, after) {
		switch note := follows(id, d); {
		case s.isRandom(id, d.Path), leftOver(d, paid):
		case note != "":
			p.notes = addNew(p.notes, note)
		default:
			p.effects = append(p.effects, effect{fmt.Sprintf("%s of %s", d.Path, id), id.reference(), undoOf(d, was.Object)})
		}
	}
}

// checkForm notes where a field has what is owed, and yet does not read as it does live.
func (p *proof) checkForm(tool render.Kind, c Change, f owedField, was, is render.Object) {
	id, value := identify(was), tree.At(is.Object, f.Steps)
	switch {
	case c.isCarried && sameSettings(f.Value, value):
	case !f.paid(c.declared(is.Object)):
		p.addEffect("the order or layout of %s in %s", f.Path, id)
	case !field.Equal(f.Value, value) && kind.SameFlags(f.Steps, f.Value, value):
		p.notes = append(p.notes, fmt.Sprintf("The flags in %s of %s come in another order than they are live.", f.Path, id))
	case misplaced(tool, c, f, was.Object, is.Object):
		p.addEffect("the order of %s in %s", f.Steps[:len(f.Steps)-1], id)
	}
}

// undoOf is the field that takes back a difference, or nil for a Secret's.
func undoOf(d v1alpha1.FieldChange, before map[string]any) *edit.Field {
	steps, err := field.Parse(d.Path)
	if err != nil || d.Redacted {
		return nil
	}
	return &edit.Field{FieldChange: field.Reverse(d), Steps: steps, Value: tree.At(before, steps)}
}

// leftOver tells whether a difference is only an empty map or list that held a paid field.
func leftOver(d v1alpha1.FieldChange, paid []owedField) bool {
	before, _ := field.Decode(d.Old)
	after, _ := field.Decode(d.New)
	return !d.Redacted && tree.IsEmpty(before) && tree.IsEmpty(after) &&
		slices.ContainsFunc(paid, func(f owedField) bool { return field.Under(f.Path, d.Path) })
}

// unorderedLists mean the same in any order, unless one item refers to another.
var unorderedLists = []string{"env", "volumes", "volumeMounts", "ports", "imagePullSecrets", "tolerations", "hostAliases"}

// misplaced tells whether a list item is not where it is live. A chart decides
// where its extra items go, which is accepted where the order means nothing.
func misplaced(tool render.Kind, c Change, f owedField, was, is map[string]any) bool {
	last := len(f.Steps) - 1
	if !f.Steps[last].IsItem() || f.Value == nil {
		return false
	}
	holder, want := f.Steps[:last], tree.Clone(was)
	items := tree.List(tree.At(is, holder))
	if tool == render.Helm && slices.Contains(unorderedLists, holder[last-1].Key) && !mentions(items, f.Steps[last]) {
		return false
	}
	for _, each := range c.fields {
		_ = each.ApplyTo(want) // One that does not fit is a conflict, and was reported as that.
	}
	// Diff gives a list as one value only if the items that both have are in another order.
	return slices.ContainsFunc(field.Diff(is, want), func(d v1alpha1.FieldChange) bool { return d.Path == holder.String() })
}

// mentions tells whether a variable uses another, or is used by another, as $(NAME).
func mentions(variables []any, step field.Step) bool {
	return slices.ContainsFunc(variables, func(item any) bool {
		value := tree.Text(tree.Mapping(item)["value"])
		return strings.Contains(value, "$("+step.Item[0].Value+")") || step.Matches(item) && strings.Contains(value, "$(")
	})
}

package writeback

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// proof is the comparison of the renders before and after an edit.
type proof struct {
	// progress is set if the edit pays some of the change.
	progress bool
	// effects are the differences that nobody owes.
	effects []string
	// notes are about the differences that follow from a changed ConfigMap.
	notes []string
}

// unpaid returns the fields of a change that a view does not have as they are live.
func (s *source) unpaid(c Change, v view) []owedField {
	found := v.find(c.Object)
	switch {
	case c.deletes() && len(found) == 0:
		return nil
	case c.deletes() || len(found) != 1:
		return c.fields
	}
	manifest := c.declared(found[0].Object)
	return slices.DeleteFunc(slices.Clone(c.fields), func(f owedField) bool { return f.paid(manifest) })
}

// prove checks an edit that was made for one change. It may pay others too:
// one Helm value often stands behind the same field of several objects.
func (s *source) prove(c Change, all []Change, before, after view) proof {
	p := proof{progress: len(s.unpaid(c, after)) < len(s.unpaid(c, before))}
	if !p.progress {
		return p
	}
	old, now := before.byIdentity(), p.undoRenames(before, after).byIdentity()
	owed := map[identity]Change{}
	for _, c := range all {
		for _, o := range slices.Concat(before.find(c.Object), after.find(c.Object)) {
			owed[identify(o)] = c
		}
	}
	for id := range now {
		if _, existed := old[id]; !existed {
			old[id] = nil
		}
	}
	for id, was := range old {
		is, other := now[id], owed[id]
		switch {
		case len(was) == len(is):
			for i := range was {
				p.compare(s, c, other, was[i], is[i])
			}
		case (other.creates() || other.deletes()) && len(s.unpaid(other, after)) == 0:
		case slices.Contains(s.unnamed, slices.Concat(was, is)[0].File):
		default:
			p.effects = append(p.effects, "whether there is a "+id.String())
		}
	}
	slices.Sort(p.effects)
	slices.Sort(p.notes)
	return p
}

// undoRenames gives generated objects, and all mentions of them, their old hash.
func (p *proof) undoRenames(before, after view) view {
	var renames []string
	old := before.byIdentity()
	for _, o := range after.objects {
		if was := old[identify(o)]; len(was) == 1 && was[0].GetName() != o.GetName() {
			renames = append(renames, o.GetName(), was[0].GetName())
			p.notes = append(p.notes, fmt.Sprintf("Kustomize renames %s to %s, so what uses it will restart.", was[0].GetName(), o.GetName()))
		}
	}
	if renames == nil {
		return after
	}
	undo := strings.NewReplacer(renames...)
	after.objects = slices.Clone(after.objects)
	for i, o := range after.objects {
		data, _ := json.Marshal(o.Object) // It came from JSON.
		after.objects[i].Object = nil
		_ = kjson.Unmarshal([]byte(undo.Replace(string(data))), &after.objects[i].Object)
	}
	return after
}

// compare notes how one object differs, apart from the fields that it owes and now has.
func (p *proof) compare(s *source, c, other Change, was, is render.Object) {
	if field.Equal(was.Object, is.Object) {
		return
	}
	id := identify(was)
	if was.GetAPIVersion() != is.GetAPIVersion() {
		p.effects = append(p.effects, "the apiVersion of "+id.String())
	}
	before, after := tree.Clone(was.Object), tree.Clone(is.Object)
	paid := slices.DeleteFunc(slices.Clone(other.fields), func(f owedField) bool { return f.Whole() || !f.paid(other.declared(is.Object)) })
	for _, f := range paid {
		if !f.paid(other.declared(was.Object)) && s.misplaced(other, f, was.Object, is.Object) {
			p.effects = append(p.effects, fmt.Sprintf("the order of %s in %s", f.Steps[:len(f.Steps)-1], id))
		}
		field.Remove(before, f.Steps)
		field.Remove(after, f.Steps)
	}
	for _, d := range field.Diff(before, after) {
		switch {
		case s.isRandom(id, d.Path), leftOver(d, paid):
		case c.Object.Kind == "ConfigMap" && isChecksum(d):
			p.notes = append(p.notes, fmt.Sprintf("%s has a checksum of the ConfigMap, so it will restart.", id))
		default:
			p.effects = append(p.effects, fmt.Sprintf("%s of %s", d.Path, id))
		}
	}
}

func (s *source) isRandom(id identity, path string) bool {
	return slices.ContainsFunc(s.random[id], func(random string) bool { return field.Under(path, random) })
}

// leftOver tells whether a difference is only an empty map or list that held a paid field.
func leftOver(d v1alpha1.FieldChange, paid []owedField) bool {
	before, _ := field.Decode(d.Old)
	after, _ := field.Decode(d.New)
	return !d.Redacted && tree.IsEmpty(before) && tree.IsEmpty(after) &&
		slices.ContainsFunc(paid, func(f owedField) bool { return field.Under(f.Path, d.Path) })
}

var checksum = regexp.MustCompile(`^"[0-9a-f]{32,128}"$`)

func isChecksum(d v1alpha1.FieldChange) bool {
	return strings.Contains(d.Path, "metadata.annotations") && d.Old != nil && d.New != nil &&
		checksum.Match(d.Old.Raw) && checksum.Match(d.New.Raw)
}

// unorderedLists mean the same in any order, unless one item refers to another.
var unorderedLists = []string{"env", "volumes", "volumeMounts", "ports", "imagePullSecrets", "tolerations", "hostAliases"}

// misplaced tells whether a list item is not where it is live. A chart decides
// where its extra items go, which is accepted where the order means nothing.
func (s *source) misplaced(other Change, f owedField, was, is map[string]any) bool {
	last := len(f.Steps) - 1
	if !f.Steps[last].IsItem() || f.Value == nil {
		return false
	}
	holder, want := f.Steps[:last], tree.Clone(was)
	items := tree.List(tree.At(is, holder))
	if s.Kind == render.Helm && slices.Contains(unorderedLists, holder[last-1].Key) && !mentions(items, f.Steps[last]) {
		return false
	}
	for _, each := range other.fields {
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

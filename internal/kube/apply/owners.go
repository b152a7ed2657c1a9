package apply

import (
	"bytes"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// Owner is an entry of managedFields.
type Owner struct {
	Manager     string
	Operation   metav1.ManagedFieldsOperationType
	Subresource string
	APIVersion  string
	// Time is that of the manager's last change to any field. It is zero if the entry has none.
	Time time.Time
	// Fields is what it owns. Callers must not change it.
	Fields *fieldpath.Set
}

// Owners is an object's managedFields, in their order.
type Owners []Owner

// OwnersOf reads managedFields. An entry that cannot be read owns nothing.
func OwnersOf(entries []metav1.ManagedFieldsEntry) Owners {
	owners := make(Owners, len(entries))
	for i, entry := range entries {
		owners[i] = Owner{
			Manager: entry.Manager, Operation: entry.Operation, Subresource: entry.Subresource,
			APIVersion: entry.APIVersion, Fields: fieldsOf(entry),
		}
		if entry.Time != nil {
			owners[i].Time = entry.Time.UTC()
		}
	}
	return owners
}

func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 == nil || fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil {
		return fieldpath.NewSet()
	}
	return fields
}

// Of returns those who own the field at a path of the object, or anything below
// it, or a whole value that holds it. With these entries,
//
//	a: {f:spec: {f:selector: {}, f:strategy: {}}}
//	b: {f:spec: {f:strategy: {f:type: {}}}}
//
// a owns spec.selector.matchLabels, because a selector is atomic. Both own
// spec.strategy. Only b owns spec.strategy.type: a owns no more than that there
// is a strategy.
func (o Owners) Of(object map[string]any, path field.Path) []Owner {
	below, here := o.follow(object, path)
	var found []Owner
	for i, owner := range o {
		if here[i] || isFilled(below[i]) {
			found = append(found, owner)
		}
	}
	return found
}

// OfOrder returns those who own the order of the list at a path. Only an atomic
// list has any: nothing records who ordered items that are owned one by one.
func (o Owners) OfOrder(object map[string]any, path field.Path) []Owner {
	if below, _ := o.follow(object, path); slices.ContainsFunc(below, isFilled) {
		return nil
	}
	return o.Of(object, path)
}

// follow returns what each owner has below a path, and whether it owns that
// field itself, or an atomic value on the way to it.
func (o Owners) follow(object map[string]any, path field.Path) (below []*fieldpath.Set, here []bool) {
	below, here = make([]*fieldpath.Set, len(o)), make([]bool, len(o))
	for i, owner := range o {
		below[i] = owner.Fields
	}
	for depth, step := range path {
		if !slices.ContainsFunc(below, isFilled) {
			if slices.Contains(here, true) && isGranular(object, path[:depth]) {
				clear(here)
			}
			break
		}
		item, _ := field.Get(object, path[:depth+1])
		for i := range o {
			below[i], here[i] = descend(below[i], step, item)
		}
	}
	return below, here
}

func isFilled(set *fieldpath.Set) bool { return set != nil && !set.Empty() }

// isGranular asks the schema, because an atomic value and a map whose fields
// nobody owns are written alike.
func isGranular(object map[string]any, path field.Path) bool {
	gvk := (&unstructured.Unstructured{Object: object}).GroupVersionKind()
	return kind.Of(gvk).Granular(namesOf(path))
}

// descend takes one step in a set. Item is what the step leads to in the object.
func descend(set *fieldpath.Set, step field.Step, item any) (below *fieldpath.Set, isMember bool) {
	if set == nil {
		return nil, false
	}
	element := fieldpath.FieldNameElement(step.Key)
	if step.IsItem() {
		candidates := slices.AppendSeq(slices.Collect(set.Members.All()), set.Children.All())
		i := slices.IndexFunc(candidates, func(candidate fieldpath.PathElement) bool { return leadsTo(candidate, step, item) })
		if i < 0 {
			return nil, false
		}
		element = candidates[i]
	}
	below, _ = set.Children.Get(element)
	return below, set.Members.Has(element)
}

// leadsTo tells whether an element has the keys of a list item. A step's own keys
// may be others than the schema's, so they count only if the object lacks the item.
func leadsTo(element fieldpath.PathElement, step field.Step, item any) bool {
	if element.Key == nil {
		return false
	}
	keys := map[string]any{}
	for _, key := range *element.Key {
		keys[key.Name] = key.Value.Unstructured()
	}
	fields, found := item.(map[string]any)
	if !found {
		return step.Matches(keys)
	}
	for name, value := range keys {
		// An item that is not stored yet may leave its protocol to the default.
		isDefault := fields[name] == nil && step.Matches(keys)
		if !isDefault && !field.Equal(fields[name], value) {
			return false
		}
	}
	return true
}

// Largest returns the manager that owns the most fields outside status, or "".
func (o Owners) Largest() string {
	status := fieldpath.NewSet(fieldpath.MakePathOrDie("status"))
	return o.most(func(owner Owner) int { return owner.Fields.RecursiveDifference(status).Size() })
}

// Applier guesses which manager applies a manifest, since each tool has a name
// of its own: the one that owns most of its content. A server-side apply counts
// double, because whatever created the object shares those fields.
func (o Owners) Applier(manifest map[string]any) string {
	return o.most(func(owner Owner) int {
		count := 0
		for path := range owner.Fields.All() {
			if declares(manifest, path) {
				count++
			}
		}
		if owner.Operation == metav1.ManagedFieldsOperationApply {
			return 2 * count
		}
		return count
	})
}

// declares tells whether a manifest's content has a field, or the list that it is in.
func declares(manifest map[string]any, path fieldpath.Path) bool {
	var names []string
	for _, element := range path {
		if element.FieldName == nil {
			break
		}
		names = append(names, *element.FieldName)
	}
	_, found := field.Get(manifest, field.Keys(names...))
	return found && len(names) > 0 && names[0] != "metadata" && names[0] != "status"
}

// most returns the manager whose entries have the highest score together, or "".
func (o Owners) most(score func(Owner) int) string {
	scores, best := map[string]int{}, ""
	for _, owner := range o {
		scores[owner.Manager] += score(owner)
		if scores[owner.Manager] > scores[best] {
			best = owner.Manager
		}
	}
	return best
}

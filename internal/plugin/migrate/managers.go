package migrate

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/glassgate/glassgate/internal/kube/apply"
)

// owner is an entry of managedFields, with its fields decoded.
type owner struct {
	metav1.ManagedFieldsEntry

	fields *fieldpath.Set
}

func ownersOf(object *unstructured.Unstructured) []owner {
	entries := object.GetManagedFields()
	var owners []owner
	for i, read := range apply.OwnersOf(entries) {
		owners = append(owners, owner{entries[i], read.Fields})
	}
	return owners
}

// staleManagers describes the entries of managedFields that are not at the storage version.
func (d *definition) staleManagers(object *unstructured.Unstructured) []string {
	var managers []string
	for _, entry := range object.GetManagedFields() {
		if entry.APIVersion != d.apiVersion(d.storage) {
			managers = append(managers, entry.Manager+" at "+strings.TrimPrefix(entry.APIVersion, d.apiVersion("")))
		}
	}
	return managers
}

// clean tells whether an object's managedFields need no more work.
func (d *definition) clean(object *unstructured.Unstructured) bool {
	return !slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.APIVersion != d.apiVersion(d.storage) || entry.Manager == fieldManager
	})
}

// moved puts every owner at one apiVersion. A manager that updated at several
// versions has an entry for each, and the API server would keep only the last
// of them, so they are joined.
func moved(owners []owner, apiVersion string) ([]metav1.ManagedFieldsEntry, error) {
	var joined []owner
	for _, next := range owners {
		i := slices.IndexFunc(joined, func(o owner) bool {
			return o.Manager == next.Manager && o.Operation == next.Operation && o.Subresource == next.Subresource
		})
		switch {
		case next.Manager == fieldManager:
		case i < 0:
			joined = append(joined, next)
		default:
			joined[i].fields = joined[i].fields.Union(next.fields)
			if joined[i].Time == nil || joined[i].Time.Before(next.Time) {
				joined[i].Time = next.Time
			}
		}
	}
	// One empty entry clears managedFields, where an empty list would leave them alone.
	entries := make([]metav1.ManagedFieldsEntry, max(1, len(joined)))
	for i, o := range joined {
		raw, err := o.fields.ToJSON()
		if err != nil {
			return nil, fmt.Errorf("writing the managedFields of %s: %w", o.Manager, err)
		}
		entries[i] = o.ManagedFieldsEntry
		entries[i].APIVersion, entries[i].FieldsV1 = apiVersion, metav1.NewFieldsV1(string(raw))
	}
	return entries, nil
}

// hiddenFields lists the fields that an object may still hold at a version that
// is not served, and that the storage version lacks. Their values cannot be
// read, but managedFields has their names. A later write at another version has
// dropped them already.
func (d *definition) hiddenFields(object *unstructured.Unstructured) []string {
	hidden := d.hidden()
	if d.converts || len(hidden) == 0 {
		return nil
	}
	owners := ownersOf(object)
	var paths []string
	for _, o := range owners {
		version := strings.TrimPrefix(o.APIVersion, d.apiVersion(""))
		overwritten := slices.ContainsFunc(owners, func(later owner) bool {
			return later.APIVersion == d.apiVersion(d.storage) && !later.Time.Before(o.Time)
		})
		if overwritten || !slices.Contains(hidden, version) {
			continue
		}
		for path := range o.fields.All() {
			for _, pruned := range d.prune(skeleton(path, true)) {
				paths = append(paths, pruned+" ("+version+", which is not served)")
			}
		}
	}
	return paths
}

// skeleton is the least object that has a value at a path.
func skeleton(path fieldpath.Path, value any) map[string]any {
	for _, step := range slices.Backward(path) {
		switch {
		case step.FieldName != nil:
			value = map[string]any{*step.FieldName: value}
		case step.Key != nil:
			item, ok := value.(map[string]any)
			if !ok {
				item = map[string]any{}
			}
			for _, key := range *step.Key {
				item[key.Name] = key.Value.Unstructured()
			}
			value = []any{item}
		default:
			value = []any{}
		}
	}
	object, _ := value.(map[string]any)
	return object
}

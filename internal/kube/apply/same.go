// Package apply knows what applying a manifest does: what it would give, whether
// an object is that already, and who owns each field.
//
// Everything is safe for concurrent use, leaves its arguments alone, and does no I/O.
package apply

import (
	"slices"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// Same tells whether a live value, nil if absent, is what a manifest gives.
// Stored is the value at the same path of k.Stored(manifest). The live side may
// also have what the cluster allocates, and tool metadata. With an empty path it
// compares whole objects, as far as field.Diff does.
func Same(k *kind.Kind, path field.Path, live, stored any) bool {
	liveObject, liveIsMap := live.(map[string]any)
	storedObject, storedIsMap := stored.(map[string]any)
	if len(path) == 0 && liveIsMap && storedIsMap {
		live, stored = field.Declared(liveObject), field.Declared(storedObject)
	}
	return same(k, namesOf(path), live, stored)
}

func namesOf(path field.Path) []string {
	names := []string{}
	for _, step := range path {
		if !step.IsItem() {
			names = append(names, step.Key)
		}
	}
	return names
}

func same(k *kind.Kind, names []string, live, stored any) bool {
	if stored == nil {
		return live == nil || isSupplied(k, names, live)
	}
	switch live := live.(type) {
	case map[string]any:
		fields, ok := stored.(map[string]any)
		return ok && sameMaps(k, names, live, fields)
	case []any:
		items, ok := stored.([]any)
		return ok && sameLists(k, names, live, items)
	}
	return field.Equal(live, stored)
}

func sameMaps(k *kind.Kind, names []string, live, stored map[string]any) bool {
	for name, value := range stored {
		if live[name] == nil && value != nil {
			return false
		}
	}
	for name, value := range live {
		if !same(k, append(names, name), value, stored[name]) {
			return false
		}
	}
	return true
}

func sameLists(k *kind.Kind, names []string, live, stored []any) bool {
	for _, item := range live {
		if len(stored) > 0 && same(k, names, item, stored[0]) {
			stored = stored[1:]
		} else if !k.Allocated(names, item) {
			return false
		}
	}
	return len(stored) == 0
}

// isSupplied tells whether all of a live value comes from the cluster or from a tool.
func isSupplied(k *kind.Kind, names []string, live any) bool {
	switch live := live.(type) {
	case map[string]any:
		return k.Allocated(names, live) || len(live) > 0 && sameMaps(k, names, live, nil)
	case []any:
		return len(live) > 0 && !slices.ContainsFunc(live, func(item any) bool { return !k.Allocated(names, item) })
	}
	return k.Allocated(names, live) || kind.IsToolMetadata(field.Keys(names...))
}

package apply

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/policies"
)

// Merge returns the live object as it will be once the manifest is applied:
// the manifest, and the live fields that applying it does not remove. A list
// in the manifest stands for the whole list. Metadata and status are the
// manifest's own.
func Merge(live, manifest *unstructured.Unstructured, options policies.Apply) map[string]any {
	return merge(live, manifest, options, true)
}

// MergeOwned is Merge without the live values that nobody set, such as defaults.
func MergeOwned(live, manifest *unstructured.Unstructured, options policies.Apply) map[string]any {
	return merge(live, manifest, options, false)
}

func merge(live, manifest *unstructured.Unstructured, options policies.Apply, keepUnowned bool) map[string]any {
	result := runtime.DeepCopyJSON(manifest.Object)
	if live == nil || options.Replace || Recreates(options) {
		return result
	}
	rest := map[string]any{}
	for key, value := range live.Object {
		if key != "metadata" && key != "status" {
			rest[key] = value
		}
	}
	o := ownersOf(live, manifest, options)
	o.keepUnowned = keepUnowned
	o.keep(result, rest)
	return result
}

// owners says who set the fields below one point in an object.
type owners struct {
	ours, theirs []map[string]any // in the form of fieldsV1
	// lastApplied is what client-side apply removes, whoever owns it.
	lastApplied map[string]any
	clientSide  bool
	keepUnowned bool
}

// ownersOf takes the manager that owns most of the manifest for the one that
// applies it, because each tool and installation has its own name.
func ownersOf(live, manifest *unstructured.Unstructured, options policies.Apply) owners {
	var o owners
	if err := json.Unmarshal([]byte(annotation(live, LastApplied)), &o.lastApplied); err == nil {
		o.clientSide = !options.ServerSide
	}
	entries, _, _ := unstructured.NestedSlice(live.Object, "metadata", "managedFields")
	fields, shares := map[string][]map[string]any{}, map[string]int{}
	var applier string
	for _, item := range entries {
		entry, _ := item.(map[string]any)
		manager, _ := entry["manager"].(string)
		set, _ := entry["fieldsV1"].(map[string]any)
		delete(set, "f:metadata")
		delete(set, "f:status")
		fields[manager] = append(fields[manager], set)
		share := 2 * overlap(set, manifest.Object)
		if entry["operation"] == "Apply" && share > 0 {
			share++ // wins a tie with whatever created the object
		}
		if shares[manager] += share; shares[manager] > shares[applier] {
			applier = manager
		}
	}
	for manager, sets := range fields {
		if manager == applier || manager == "argocd-controller" || manager == "kubectl-client-side-apply" {
			o.ours = append(o.ours, sets...)
		} else {
			o.theirs = append(o.theirs, sets...)
		}
	}
	return o
}

// Applied returns the fieldsV1 set of the last server-side apply of the
// manifest to live, or nil.
func Applied(live, manifest *unstructured.Unstructured) map[string]any {
	entries, _, _ := unstructured.NestedSlice(live.Object, "metadata", "managedFields")
	var best map[string]any
	for _, item := range entries {
		entry, _ := item.(map[string]any)
		if set, _ := entry["fieldsV1"].(map[string]any); entry["operation"] == "Apply" && overlap(set, manifest.Object) > overlap(best, manifest.Object) {
			best = set
		}
	}
	return best
}

func overlap(set, object map[string]any) int {
	count := 0
	for key, value := range object {
		if below, owned := set["f:"+key].(map[string]any); owned {
			inner, _ := value.(map[string]any)
			count += 1 + overlap(below, inner)
		}
	}
	return count
}

func (o owners) below(key string) owners {
	descend := func(sets []map[string]any) (found []map[string]any) {
		for _, set := range sets {
			if below, ok := set["f:"+key].(map[string]any); ok {
				found = append(found, below)
			}
		}
		return found
	}
	o.ours, o.theirs = descend(o.ours), descend(o.theirs)
	o.lastApplied, _ = o.lastApplied[key].(map[string]any)
	return o
}

// keep copies into result the live fields that outlast the apply.
func (o owners) keep(result, live map[string]any) {
	isLeaf := func(set map[string]any) bool { return len(set) == 0 }
	for key, value := range live {
		below := o.below(key)
		wanted, inManifest := result[key]
		liveMap, isMap := value.(map[string]any)
		_, applied := o.lastApplied[key]
		switch {
		case inManifest:
			// A map that we own as a leaf is atomic, and is replaced whole.
			if wantedMap, ok := wanted.(map[string]any); ok && isMap && (o.clientSide || !slices.ContainsFunc(below.ours, isLeaf)) {
				below.keep(wantedMap, liveMap)
			}
		case applied && o.clientSide:
		case len(below.theirs) == 0:
			if o.keepUnowned && (o.clientSide || len(below.ours) == 0) {
				result[key] = runtime.DeepCopyJSONValue(value)
			}
		case isMap && !slices.ContainsFunc(below.theirs, isLeaf):
			kept := map[string]any{}
			if below.keep(kept, liveMap); len(kept) > 0 {
				result[key] = kept
			}
		default:
			result[key] = runtime.DeepCopyJSONValue(value)
		}
	}
}

package predict

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/policies"
)

// mode is how the options would apply a manifest over a live object.
func mode(live, manifest *unstructured.Unstructured, options policies.Apply) apply.Mode {
	switch {
	case Recreates(options):
		return apply.Mode{Method: apply.Force}
	case options.Replace:
		return apply.Mode{Method: apply.Replace}
	case options.ServerSide:
		return apply.Mode{Method: apply.ServerSide, Manager: applier(live, manifest)}
	}
	return apply.Mode{Method: apply.ClientSide}
}

func applier(live, manifest *unstructured.Unstructured) string {
	return apply.OwnersOf(live.GetManagedFields()).Applier(manifest.Object)
}

// merge gives up the schema where an object does not fit it, as when the cluster
// is newer than the gate, or the sync changes a field's type. If even that
// fails, all that is known is the manifest.
func merge(k *kind.Kind, live, manifest *unstructured.Unstructured, how apply.Mode) map[string]any {
	for _, k := range []*kind.Kind{k, kind.Of(schema.GroupVersionKind{})} {
		if merged, err := apply.Merge(k, live.Object, manifest.Object, how); err == nil {
			return merged
		}
	}
	return manifest.DeepCopy().Object
}

// Changes lists how the update that applies a manifest would change a live
// object of a built-in kind. It takes a recreation for a replacement.
func Changes(live, manifest *unstructured.Unstructured, options policies.Apply) (next map[string]any, changes []apply.Difference) {
	k := kind.Of(manifest.GroupVersionKind())
	options.Hook, options.Force = false, false
	next = k.Updated(live.Object, merge(k, live, manifest, mode(live, manifest, options)))
	return next, apply.Compare(k, next, k.Stored(live.Object))
}

// Unchanged reports whether applying a manifest leaves a live object's content as it is.
func Unchanged(live, manifest *unstructured.Unstructured, options policies.Apply) bool {
	_, changes := Changes(live, manifest, options)
	return !slices.ContainsFunc(changes, func(change apply.Difference) bool { return change.At[0].Key != "metadata" })
}

// Content returns what a CRD or a custom resource will hold once its manifest is
// applied, before it is pruned. Live may be nil. Metadata and status are the manifest's own.
func Content(k *kind.Kind, live, manifest *unstructured.Unstructured, options policies.Apply) map[string]any {
	own := manifest.DeepCopy().Object
	if live == nil {
		return own
	}
	how := mode(live, manifest, options)
	// Without the annotation it was deployed by a tool with a record of its own,
	// such as Helm, which removes what the manifest has dropped.
	if how.Method == apply.ClientSide && apply.LastApplied(live.Object) == nil {
		how = apply.Mode{Method: apply.ServerSide, Manager: applier(live, manifest), Adopts: true}
	}
	merged := merge(k, live, manifest, how)
	maps.DeleteFunc(merged, func(name string, _ any) bool { return isOwn(name) })
	maps.DeleteFunc(own, func(name string, _ any) bool { return !isOwn(name) })
	maps.Copy(merged, own)
	return merged
}

func isOwn(name string) bool { return name == "metadata" || name == "status" }

// Intended is the part of Content that somebody asks for: the manifest, and the
// fields of other managers. It leaves out the rest, such as old defaults.
func Intended(content map[string]any, live, manifest *unstructured.Unstructured) map[string]any {
	ours := applier(live, manifest)
	theirs := slices.DeleteFunc(apply.OwnersOf(live.GetManagedFields()), func(owner apply.Owner) bool {
		return owner.Manager == ours || owner.Manager == "argocd-controller" || owner.Manager == "kubectl-client-side-apply"
	})
	intended := manifest.DeepCopy().Object
	var add func(path field.Path, from map[string]any)
	add = func(path field.Path, from map[string]any) {
		for name, value := range from {
			at := slices.Concat(path, field.Keys(name))
			if len(theirs.Of(live.Object, at)) == 0 {
				continue
			}
			_, declared := field.Get(intended, at)
			if inner, isMap := value.(map[string]any); isMap && len(inner) > 0 {
				add(at, inner)
			} else if !declared {
				_ = field.Set(intended, at, runtime.DeepCopyJSONValue(value), nil) // The manifest wins where the types differ.
			}
		}
	}
	add(nil, content)
	return intended
}

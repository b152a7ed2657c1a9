package predict

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/policies"
)

// mode is how the options would apply a manifest. Live is nil if there is no object, or if it is deleted first.
func mode(live, manifest *unstructured.Unstructured, options policies.Apply) apply.Mode {
	switch {
	case options.Replace:
		return apply.Mode{Method: apply.Replace}
	case options.ServerSide:
		return apply.Mode{Method: apply.ServerSide, Manager: Manager(live, manifest, options)}
	case live != nil && options.Manager == "" && gitops.HelmRelease(live.GetAnnotations()) != "" && apply.LastApplied(live.Object) == nil:
		// Helm keeps a record of its own, and removes what the manifest has dropped.
		return apply.Mode{Method: apply.ServerSide, Manager: Manager(live, manifest, options), Adopts: true}
	}
	return apply.Mode{Method: apply.ClientSide}
}

// Manager is the field manager of the sync. Unless the options name it, it is the
// deployment tool that has applied the live object, or else whoever owns most of the manifest.
func Manager(live, manifest *unstructured.Unstructured, options policies.Apply) string {
	if options.Manager != "" || live == nil {
		return cmp.Or(options.Manager, gitops.ArgoCDManager)
	}
	owners := apply.OwnersOf(live.GetManagedFields())
	tools := slices.DeleteFunc(slices.Clone(owners), func(owner apply.Owner) bool {
		isTool := gitops.IsEngineManager(owner.Manager) || owner.Manager == "kubectl" || owner.Manager == "helm"
		return !isTool || owner.Operation != metav1.ManagedFieldsOperationApply
	})
	return cmp.Or(tools.Applier(manifest.Object), tools.Largest(), owners.Applier(manifest.Object), gitops.ArgoCDManager)
}

// Merge returns what applying a manifest would give, before it is pruned. Live may be nil.
//
// Where an object does not fit the schema, as when the sync changes a field's type, it
// gives the schema up. If even that fails, all that is known is the manifest. A
// server-side apply would be refused then, and misfit says why.
func Merge(k *kind.Kind, live, manifest *unstructured.Unstructured, options policies.Apply) (merged map[string]any, misfit *apply.Misfit) {
	var before map[string]any
	if Recreates(options) {
		live = nil
	} else if live != nil {
		before = live.Object
	}
	how := mode(live, manifest, options)
	merged, err := apply.Merge(k, before, manifest.Object, how)
	if err == nil {
		return merged, nil
	}
	if IsServerSide(options) {
		misfit, _ = errors.AsType[*apply.Misfit](err)
	}
	if merged, err = apply.Merge(kind.Of(schema.GroupVersionKind{}), before, manifest.Object, how); err != nil {
		merged = manifest.DeepCopy().Object
	}
	return merged, misfit
}

// Changes lists how the update that applies a manifest would change a live
// object. It takes a recreation for a replacement.
func Changes(k *kind.Kind, live, manifest *unstructured.Unstructured, options policies.Apply) (next map[string]any, changes []apply.Difference) {
	options.Hook, options.Force = false, false
	merged, _ := Merge(k, live, manifest, options)
	next = k.Updated(live.Object, merged)
	return next, apply.Compare(k, next, k.Stored(live.Object))
}

// Unchanged reports whether applying a manifest leaves the content of a live object as it is.
func Unchanged(k *kind.Kind, live, manifest *unstructured.Unstructured, options policies.Apply) bool {
	_, changes := Changes(k, live, manifest, options)
	return !slices.ContainsFunc(changes, func(change apply.Difference) bool { return change.At[0].Key != "metadata" })
}

// Updates tells that a sync is sure to write a live object, and not by server-side apply.
func Updates(live map[string]any, manifest *unstructured.Unstructured, options policies.Apply) bool {
	last := apply.LastApplied(live)
	switch {
	case IsServerSide(options):
		return false
	case last == nil:
		// A client-side apply adds that annotation. Helm does not, and writes only what differs.
		return options.Manager == gitops.ArgoCDManager
	}
	for name, value := range manifest.Object {
		if !isOwn(name) && !field.Equal(value, last[name]) {
			return true
		}
	}
	return options.Replace
}

// Content is Merge for a CRD or a custom resource, with the manifest's own metadata and status.
func Content(k *kind.Kind, live, manifest *unstructured.Unstructured, options policies.Apply) (map[string]any, *apply.Misfit) {
	merged, misfit := Merge(k, live, manifest, options)
	own := manifest.DeepCopy().Object
	maps.DeleteFunc(merged, func(name string, _ any) bool { return isOwn(name) })
	maps.DeleteFunc(own, func(name string, _ any) bool { return !isOwn(name) })
	field.DropNulls(own)
	maps.Copy(merged, own)
	return merged, misfit
}

func isOwn(name string) bool { return name == "metadata" || name == "status" }

// Intended is the part of Content that somebody asks for: the manifest, and the
// fields of other managers. It leaves out the rest, such as old defaults.
func Intended(content map[string]any, live, manifest *unstructured.Unstructured, options policies.Apply) map[string]any {
	ours := Manager(live, manifest, options)
	theirs := slices.DeleteFunc(apply.OwnersOf(live.GetManagedFields()), func(owner apply.Owner) bool {
		return owner.Manager == ours || owner.Manager == gitops.ArgoCDManager || owner.Manager == "kubectl-client-side-apply"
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

// Package apply predicts what applying a manifest does: with which options, to
// which annotations, and to the fields of the live object.
package apply

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/policies"
)

// LastApplied is where client-side apply keeps its copy of the manifest.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

func annotation(object *unstructured.Unstructured, key string) string {
	value, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", key)
	return value
}

func list(object *unstructured.Unstructured, key string) []string {
	return strings.FieldsFunc(annotation(object, key), func(r rune) bool { return strings.ContainsRune(", \t\n", r) })
}

// hooks follows Argo CD, which ignores Helm's annotation beside its own.
func hooks(object *unstructured.Unstructured) []string {
	if own := list(object, "argocd.argoproj.io/hook"); len(own) > 0 {
		return own
	}
	return slices.DeleteFunc(list(object, "helm.sh/hook"), func(hook string) bool { return hook == "crd-install" })
}

// Skipped reports whether a manifest is rendered but never applied.
func Skipped(object *unstructured.Unstructured) bool {
	all := hooks(object)
	return len(all) > 0 && !slices.ContainsFunc(all, func(hook string) bool {
		return hook != "Skip" && !strings.HasPrefix(hook, "test")
	})
}

// Options lays a manifest's own annotations over the sync's options.
func Options(sync policies.Apply, object *unstructured.Unstructured) policies.Apply {
	own := list(object, "argocd.argoproj.io/sync-options")
	has := func(option string) bool { return slices.Contains(own, option) }
	return policies.Apply{
		ServerSide:       (sync.ServerSide || has("ServerSideApply=true")) && !has("ServerSideApply=false"),
		Replace:          sync.Replace || has("Replace=true"),
		Force:            sync.Force || has("Force=true"),
		Hook:             len(hooks(object)) > 0,
		SkipValidation:   sync.SkipValidation || has("Validate=false"),
		AllowMissingKind: sync.AllowMissingKind || has("SkipDryRunOnMissingResource=true"),
	}
}

// Recreates reports whether the live object is deleted first.
func Recreates(options policies.Apply) bool { return options.Hook || options.Replace && options.Force }

// AnnotationBytes is the size that the API server holds against its limit.
func AnnotationBytes(object *unstructured.Unstructured, options policies.Apply) int {
	metadata, _ := object.Object["metadata"].(map[string]any)
	own, _ := metadata["annotations"].(map[string]any)
	clientSide := !options.ServerSide && !options.Replace
	size, others := 0, map[string]any{}
	for key, value := range own {
		if text, _ := value.(string); key != LastApplied || !clientSide {
			size, others[key] = size+len(key)+len(text), text
		}
	}
	if !clientSide || metadata == nil {
		return size
	}
	copied, metadata := maps.Clone(object.Object), maps.Clone(metadata)
	copied["metadata"], metadata["annotations"] = metadata, others
	encoded, _ := json.Marshal(copied) // it was decoded from JSON
	return size + len(LastApplied) + len(encoded) + len("\n")
}

// Package predict tells the gate what a sync would do with a manifest: which
// options apply, and what becomes of the live object.
package predict

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/policies"
)

// Options lays a manifest's own annotations over the sync's options.
func Options(sync policies.Apply, object *unstructured.Unstructured) policies.Apply {
	own := gitops.SyncOptions(object)
	has := func(option string) bool { return slices.Contains(own, option) }
	return policies.Apply{
		ServerSide:       (sync.ServerSide || has("ServerSideApply=true")) && !has("ServerSideApply=false"),
		Replace:          sync.Replace || has("Replace=true"),
		Force:            sync.Force || has("Force=true"),
		Hook:             gitops.IsHook(object),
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
		if text, _ := value.(string); key != corev1.LastAppliedConfigAnnotation || !clientSide {
			size, others[key] = size+len(key)+len(text), text
		}
	}
	if !clientSide || metadata == nil {
		return size
	}
	copied, metadata := maps.Clone(object.Object), maps.Clone(metadata)
	copied["metadata"], metadata["annotations"] = metadata, others
	encoded, _ := json.Marshal(copied) // it was decoded from JSON
	return size + len(corev1.LastAppliedConfigAnnotation) + len(encoded) + len("\n")
}

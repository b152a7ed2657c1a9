// Package predict tells the gate what a sync would do with a manifest: which
// options apply, and what becomes of the live object.
package predict

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/policies"
)

// Options lays a manifest's own annotations over the sync's options.
func Options(sync policies.Apply, object *unstructured.Unstructured) policies.Apply {
	own := gitops.SyncOptions(object)
	has := func(option string) bool { return slices.Contains(own, option) }
	options := policies.Apply{
		ServerSide:       (sync.ServerSide || has("ServerSideApply=true")) && !has("ServerSideApply=false"),
		Replace:          sync.Replace || has("Replace=true"),
		Force:            sync.Force || has("Force=true"),
		Hook:             gitops.IsHook(object),
		SkipValidation:   sync.SkipValidation || has("Validate=false"),
		AllowMissingKind: sync.AllowMissingKind || has("SkipDryRunOnMissingResource=true"),
		Manager:          sync.Manager,
	}
	// Argo CD replaces these in place, because all that they hold would go with them.
	if kind := object.GroupVersionKind().GroupKind().String(); options.Replace && (kind == "Namespace" || kind == "CustomResourceDefinition.apiextensions.k8s.io") {
		options.Force = false
	}
	return options
}

// Recreates reports whether the live object is deleted first.
func Recreates(options policies.Apply) bool { return options.Hook || options.Replace && options.Force }

// IsServerSide is false where Replace=true takes the place of the apply.
func IsServerSide(options policies.Apply) bool {
	return options.ServerSide && !options.Replace
}

// RecreatesIfRefused reports whether an object whose update is invalid is deleted
// and made anew. Argo CD does that unasked for a binding with a new roleRef.
func RecreatesIfRefused(object *unstructured.Unstructured, options policies.Apply) bool {
	isReconciled := options.Manager == gitops.ArgoCDManager && object.GroupVersionKind().Group == rbacv1.GroupName
	return isReconciled || options.Force && !options.ServerSide && !options.Replace
}

// RefusesUnknownFields reports whether the API server is asked to. kubectl asks, and Argo CD does not.
func RefusesUnknownFields(options policies.Apply) bool {
	return IsServerSide(options) || !options.SkipValidation && options.Manager != gitops.ArgoCDManager
}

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

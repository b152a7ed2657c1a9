package compat

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// withoutSecrets redacts a Secret, or the Secrets that another object embeds.
func withoutSecrets(object map[string]any) map[string]any {
	redacted, _ := redact(object)
	return redacted.(map[string]any)
}

// redact copies only what lies on the way to a Secret.
func redact(value any) (result any, changed bool) {
	switch value := value.(type) {
	case map[string]any:
		if field.IsSecret(value) {
			return redactSecret(value), true
		}
		for key, below := range value {
			if redacted, ok := redact(below); ok {
				if !changed {
					result, changed = maps.Clone(value), true
				}
				result.(map[string]any)[key] = redacted
			}
		}
	case []any:
		for i, below := range value {
			if redacted, ok := redact(below); ok {
				if !changed {
					result, changed = slices.Clone(value), true
				}
				result.([]any)[i] = redacted
			}
		}
	}
	if !changed {
		return value, false
	}
	return result, true
}

// redactSecret spares the waivers, which would be hidden for having several lines.
func redactSecret(secret map[string]any) map[string]any {
	redacted := field.Redact(secret)
	path := []string{"metadata", "annotations", AnnotationWaivers}
	if waivers, found, _ := unstructured.NestedString(secret, path...); found {
		_ = unstructured.SetNestedField(redacted, waivers, path...) // the path exists, in a copy
	}
	return redacted
}

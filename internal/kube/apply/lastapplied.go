package apply

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// LastApplied returns the manifest that client-side apply left in an object's
// annotation, or nil. That of a Secret has its values.
func LastApplied(object map[string]any) map[string]any {
	text, _, _ := unstructured.NestedString(object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	var manifest map[string]any
	if json.Unmarshal([]byte(text), &manifest) != nil {
		return nil
	}
	return manifest
}

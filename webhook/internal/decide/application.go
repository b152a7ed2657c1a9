package decide

import (
	"fmt"
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/text"
)

// meantWhenEmpty are the fields of an Application that say something even with a zero value.
var meantWhenEmpty = []string{"automated", "enabled", "revisionHistoryLimit", "plugin", "valuesObject"}

// onlyRespells tells a change to an Application that makes no difference to Argo CD. To start
// or end a sync, it writes the whole object from its own types, which add and drop zero values:
//
//	automated: {prune: false}     →   automated: {}
//	directory: {recurse: true}    →   directory: {recurse: true, jsonnet: {}}
func (w *Write) onlyRespells(path string) bool {
	if !gitops.IsApplication(w.Object) || !field.Under(path, "spec") {
		return false
	}
	return field.Equal(field.At(withoutZeros(w.Before), path), field.At(withoutZeros(w.After), path))
}

func withoutZeros(fields map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range fields {
		if key != "valuesObject" {
			value = pruned(value)
		}
		if !isZero(value) || value != nil && slices.Contains(meantWhenEmpty, key) {
			kept[key] = value
		}
	}
	return kept
}

func pruned(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return withoutZeros(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = pruned(item)
		}
		return items
	}
	return value
}

func isZero(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil || value == false || value == "" || value == int64(0)
}

// generator is the ApplicationSet that the object comes from, if any.
func (w *Write) generator() (set v1alpha1.ObjectReference, generated bool) {
	owner, owned := w.owner()
	return owner, owned && gitops.IsApplication(owner)
}

// GeneratorWarning is for someone who changes a generated Application. It is empty for any other write.
func (w *Write) GeneratorWarning() string {
	set, generated := w.generator()
	if !generated {
		return ""
	}
	return text.Line(fmt.Sprintf("THIS CHANGE IS NOT HELD. %s undoes it, unless its ignoreApplicationDifferences or its policy leaves it alone.", set))
}

package writeback

import (
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// Decoded JSON is read with these. A value of another type reads as empty.

func mapping(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}

// textOf is a scalar as a template prints it.
func textOf(value any) string {
	switch value := value.(type) {
	case nil, map[string]any, []any:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

func scalar(value any) bool {
	switch value.(type) {
	case nil, map[string]any, []any:
		return false
	}
	return true
}

// hollow tells whether a value has no scalar in it.
func hollow(value any) bool {
	for _, child := range mapping(value) {
		if !hollow(child) {
			return false
		}
	}
	return !scalar(value) && len(list(value)) == 0
}

func clone[T any](value T) T {
	copied, _ := runtime.DeepCopyJSONValue(value).(T)
	return copied
}

func valueAt(object map[string]any, path field.Path) any {
	value, _ := field.Get(object, path)
	return value
}

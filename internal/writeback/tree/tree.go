// Package tree reads decoded JSON. A value of another type than the one asked
// for reads as empty.
package tree

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// Mapping returns the fields of a value.
func Mapping(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}

// Keys returns those of some mappings, in order and each once.
func Keys(values ...any) (keys []string) {
	for _, value := range values {
		keys = slices.AppendSeq(keys, maps.Keys(Mapping(value)))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// List returns the items of a value.
func List(value any) []any {
	items, _ := value.([]any)
	return items
}

// Text is a scalar as a template prints it.
func Text(value any) string {
	switch value := value.(type) {
	case nil, map[string]any, []any:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// IsScalar tells whether a value is a text, a number or a boolean.
func IsScalar(value any) bool {
	switch value.(type) {
	case nil, map[string]any, []any:
		return false
	}
	return true
}

// IsEmpty tells whether a value is nil, an empty list, or a mapping of only such values.
func IsEmpty(value any) bool {
	for _, child := range Mapping(value) {
		if !IsEmpty(child) {
			return false
		}
	}
	return !IsScalar(value) && len(List(value)) == 0
}

// Clone returns a deep copy.
func Clone[T any](value T) T {
	copied, _ := runtime.DeepCopyJSONValue(value).(T)
	return copied
}

// At returns the value at a path, or nil.
func At(object map[string]any, path field.Path) any {
	value, _ := field.Get(object, path)
	return value
}

// SameAmount compares two scalars as text, or else as quantities.
func SameAmount(a, b any) bool {
	if Text(a) == Text(b) {
		return IsScalar(b)
	}
	order, areQuantities := kind.CompareQuantities(Text(a), Text(b))
	return areQuantities && order == 0
}

// Describe shows a value in a sentence.
func Describe(value any) string {
	if value == nil {
		return field.DescribeValue(nil)
	}
	return field.DescribeValue(field.Encode(value))
}

// Settings reads a text that is a YAML or JSON mapping, or returns nil.
func Settings(value any) map[string]any {
	documents, _ := yamledit.Documents([]byte(Text(value)))
	if len(documents) != 1 {
		return nil
	}
	return Mapping(documents[0])
}

// Has tells whether a list has an item.
func Has(items []any, item any) bool {
	return slices.ContainsFunc(items, func(other any) bool { return field.Equal(item, other) })
}

// Name returns a manifest's name.
func Name(manifest map[string]any) string { return Text(Mapping(manifest["metadata"])["name"]) }

// Namespace returns a manifest's namespace.
func Namespace(manifest map[string]any) string {
	return Text(Mapping(manifest["metadata"])["namespace"])
}

package hold

import (
	"maps"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
)

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Patch is the JSON Patch from one object to another. It names only what
// differs, so it also fits the whole object of which these are part, and it keeps
// large integers exact, which libraries that decode to floats do not.
func Patch(from, to map[string]any, more ...map[string]any) []byte {
	more = slices.DeleteFunc(more, func(operation map[string]any) bool { return operation == nil })
	return field.Encode(append(operations("", from, to), more...)).Raw
}

func operations(pointer string, from, to map[string]any) (patch []map[string]any) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		at := pointer + "/" + pointerEscapes.Replace(key)
		was, wasMap := from[key].(map[string]any)
		is, isMap := to[key].(map[string]any)
		switch {
		case wasMap && isMap:
			patch = append(patch, operations(at, was, is)...)
		case field.Equal(from[key], to[key]):
		case to[key] == nil:
			patch = append(patch, map[string]any{"op": "remove", "path": at})
		default:
			patch = append(patch, map[string]any{"op": "add", "path": at, "value": to[key]})
		}
	}
	return patch
}

package gitops

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// IgnoreRule names fields that an Application does not compare with Git.
type IgnoreRule struct {
	// Group and Kind are patterns. An empty Name or Namespace means any.
	Group        string   `json:"group,omitempty"`
	Kind         string   `json:"kind"`
	Name         string   `json:"name,omitempty"`
	Namespace    string   `json:"namespace,omitempty"`
	JSONPointers []string `json:"jsonPointers,omitempty"`
}

// Ignores tells whether a field of an object, given as a JSON pointer, is ignored or is inside one that is.
func (a *Application) Ignores(object v1alpha1.ObjectReference, pointer string) bool {
	covers := func(ignored string) bool { return ignored != "" && strings.HasPrefix(pointer+"/", ignored+"/") }
	return slices.ContainsFunc(a.IgnoredPointers(object), covers)
}

// IgnoredPointers returns the JSON pointers of an object's ignored fields.
func (a *Application) IgnoredPointers(object v1alpha1.ObjectReference) []string {
	var pointers []string
	for _, rule := range a.Ignored {
		if rule.selects(object) {
			pointers = append(pointers, rule.JSONPointers...)
		}
	}
	return pointers
}

func (r IgnoreRule) selects(object v1alpha1.ObjectReference) bool {
	group, _ := path.Match(r.Group, object.APIGroup)
	kind, _ := path.Match(r.Kind, object.Kind)
	return group && kind && cmp.Or(r.Name, object.Name) == object.Name && cmp.Or(r.Namespace, object.Namespace) == object.Namespace
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// Pointer turns a field's path into a JSON pointer. List items are numbered as
// they are in the object, and one that is not there is -1. So
// spec.containers[name=app].image may become /spec/containers/1/image.
func Pointer(fieldPath string, object map[string]any) string {
	steps, _ := field.Parse(fieldPath)
	var pointer strings.Builder
	for i, step := range steps {
		name := pointerEscaper.Replace(step.Key)
		if step.IsItem() {
			list, _ := field.Get(object, steps[:i])
			items, _ := list.([]any)
			name = strconv.Itoa(slices.IndexFunc(items, step.Matches))
		}
		pointer.WriteString("/" + name)
	}
	return pointer.String()
}

package settings

import (
	"errors"
	"fmt"
	"slices"
	"unicode"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// Exemption lets writes pass unrecorded. What it leaves empty matches everything.
type Exemption struct {
	Subjects `json:",inline"`

	// Kinds are written Kind or Kind.group.
	Kinds Patterns `json:"kinds"`
	// Fields are field paths, in whose quoted keys and item keys * stands for any text.
	Fields []string `json:"fields"`

	paths []field.Path
}

func (e *Exemption) compile(where string) error {
	if len(e.Users)+len(e.Groups)+len(e.Kinds)+len(e.Fields) == 0 {
		return fmt.Errorf("%s would exempt everything: give it users, groups, kinds or fields", where)
	}
	for i, kind := range e.Kinds {
		if kind != "" && unicode.IsLower(rune(kind[0])) {
			return fmt.Errorf("%s.kinds[%d]: %q is not a kind, such as ConfigMap or Deployment.apps", where, i, kind)
		}
	}
	for i, f := range e.Fields {
		path, err := field.Parse(f)
		if err != nil {
			return fmt.Errorf("%s.fields[%d]: %w", where, i, err)
		}
		e.paths = append(e.paths, path)
	}
	return errors.Join(e.check(where), e.Kinds.check(where+".kinds"))
}

// Applies tells whether the exemption is for this person and this kind of object.
func (e *Exemption) Applies(person v1alpha1.Person, object v1alpha1.ObjectReference) bool {
	return (len(e.Users)+len(e.Groups) == 0 || e.Match(person)) &&
		(len(e.Kinds) == 0 || e.Kinds.Match(object.Kind, object.Kind+"."+object.APIGroup))
}

// Covers tells whether a field is one of the exemption's, or lies within one.
func (e *Exemption) Covers(f string) bool {
	path, err := field.Parse(f)
	return err == nil && slices.ContainsFunc(e.paths, func(pattern field.Path) bool {
		return len(path) >= len(pattern) && slices.EqualFunc(pattern, path[:len(pattern)], matchStep)
	})
}

func matchStep(pattern, step field.Step) bool {
	if !pattern.IsItem() {
		return !step.IsItem() && match(pattern.Key, step.Key)
	}
	return len(step.Item) >= len(pattern.Item) &&
		slices.EqualFunc(pattern.Item, step.Item[:len(pattern.Item)], func(pattern, key field.ItemKey) bool {
			return pattern.Field == key.Field && match(pattern.Value, key.Value)
		})
}

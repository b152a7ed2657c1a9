package settings

import (
	"errors"
	"fmt"
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// Exemption lets writes pass unrecorded. What it leaves empty matches everything.
type Exemption struct {
	Subjects        `json:",inline"`
	field.Selection `json:",inline"`

	paths []field.Path
}

func (e *Exemption) compile(where string) error {
	if len(e.Users)+len(e.Groups)+len(e.Kinds)+len(e.Fields) == 0 {
		return fmt.Errorf("%s would exempt everything: give it users, groups, kinds or fields", where)
	}
	var err error
	e.paths, err = e.Patterns(where)
	return errors.Join(err, e.check(where))
}

// Applies tells whether the exemption is for this person and this kind of object.
func (e *Exemption) Applies(person v1alpha1.Person, object v1alpha1.ObjectReference) bool {
	return (len(e.Users)+len(e.Groups) == 0 || e.Match(person)) && e.IsAbout(object.APIGroup, object.Kind)
}

// Covers tells whether a field is one of the exemption's, or lies within one.
func (e *Exemption) Covers(f string) bool {
	path, err := field.Parse(f)
	return err == nil && slices.ContainsFunc(e.paths, path.Within)
}

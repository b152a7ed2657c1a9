// Package edit is what write-back and its proposers share: the goal that it
// gives them, the proposals that they return, and edits to plain manifests.
package edit

import (
	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// Goal is one field that a source should render as it is live.
type Goal struct {
	Source render.Source
	// Workspace has the edits so far, and Objects are what the source renders from it.
	Workspace render.Workspace
	Objects   []render.Object
	// Ref names the live object. Target is the rendered one, whose Object is nil if there is none.
	Ref    v1alpha1.ObjectReference
	Target render.Object
	// Stem is what the name of a new file starts with.
	Stem  string
	Field Field
}

// Creates tells whether the source should gain the object.
func (g Goal) Creates() bool { return g.Field.Whole() && g.Field.Value != nil }

// Deletes tells whether the source should lose the object.
func (g Goal) Deletes() bool { return g.Field.Whole() && g.Field.Value == nil }

// Proposal is an edit to try.
type Proposal struct {
	// What completes "… would also change": "Setting image.tag".
	What string
	// Make returns the edited workspace. It is not called until the proposal's turn.
	Make func() (render.Workspace, error)
	// Advice completes "This would do it: …", for a person who has to make the edit.
	Advice string
	// Elsewhere is the same edit in other places, for when this one may not be written.
	Elsewhere []Proposal
	// LongShot is set where it is no news if the edit breaks the render.
	LongShot bool
}

// Field is a value to write.
type Field struct {
	v1alpha1.FieldChange
	// Steps are the parsed path. The whole object has none.
	Steps field.Path
	// Value is what to write, or nil to remove the field.
	Value any
}

// Whole tells whether the field is the whole object.
func (f Field) Whole() bool { return len(f.Steps) == 0 }

// ApplyTo writes the field to a manifest.
func (f Field) ApplyTo(manifest map[string]any) error {
	if f.Value == nil {
		field.Remove(manifest, f.Steps)
		return nil
	}
	return field.Set(manifest, f.Steps, tree.Clone(f.Value), f.Index)
}

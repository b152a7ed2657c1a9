package edit

import (
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// Change edits the mapping at a place, such as a kustomization or Helm values. It makes what is missing.
func Change(w render.Workspace, place render.Place, change func(map[string]any) error) (render.Workspace, error) {
	if !w.Exists(place.File) {
		w = w.With(place.File, []byte{})
	}
	fields, err := place.Read(w)
	if err != nil {
		return w, err
	}
	if fields = tree.Clone(fields); fields == nil {
		fields = map[string]any{}
	}
	if err := change(fields); err != nil {
		return w, err
	}
	whole, index, _ := render.ReadValue(w, place.File) // It was just read.
	var part any = fields
	if place.AsText {
		if part, err = Retext(tree.Text(place.At.In(whole)), fields); err != nil {
			return w, err
		}
	}
	return Document{place.File, index, place.At.With(whole, part)}.Write(w)
}

// Retext returns a text of YAML with as little changed as it takes for it to have some settings.
func Retext(text string, settings map[string]any) (string, error) {
	_, index, err := render.FirstMapping([]byte(text))
	if err != nil {
		return "", err
	}
	edited, err := yamledit.Update([]byte(text), index, settings)
	return string(edited), err
}

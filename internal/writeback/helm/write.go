package helm

import (
	"slices"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// write returns the workspace in which the merged values are the wanted ones. Each
// value that differs goes to where it is declared, if that wins over home, and else to home:
//
//	values/prod.yaml (home)   replicas: 2       a new replicas or memory goes here
//	inline values             image: {tag: 1}   a new tag goes here
//	parameters                logLevel=info     a new logLevel goes here
func (s search) write(want map[string]any, home render.Place) (render.Workspace, error) {
	w, have, err := s.setParameters(want)
	for _, c := range differences(nil, have, want) {
		if err != nil {
			break
		}
		w, err = s.set(w, s.declaration(c.keys, home), c)
	}
	return w, err
}

// difference is a value that changes. Helm merges maps key by key, and takes a list whole.
type difference struct {
	keys []string
	// value is nil for a removal.
	value any
}

func differences(keys []string, have, want any) (found []difference) {
	old, fields := tree.Mapping(have), tree.Mapping(want)
	switch {
	case yamledit.Equal(have, want):
		return nil
	case fields == nil || old == nil && (have != nil || len(fields) == 0):
		return []difference{{keys, want}}
	}
	for _, key := range tree.Keys(old, fields) {
		found = append(found, differences(append(slices.Clone(keys), key), old[key], fields[key])...)
	}
	return found
}

// declaration is the place that has the last word on a value, or home.
func (s search) declaration(keys []string, home render.Place) render.Place {
	for _, place := range slices.Backward(s.Source.Values) {
		if place.File == home.File && slices.Equal(place.At, home.At) {
			break
		}
		values, _ := place.Read(s.Workspace) // A file inside a remote chart has none to edit.
		if _, declared := field.Get(values, field.Keys(keys...)); declared {
			return place
		}
	}
	return home
}

func (s search) set(w render.Workspace, place render.Place, d difference) (render.Workspace, error) {
	path := field.Keys(d.keys...)
	write := func(values map[string]any) error { return field.Set(values, path, tree.Clone(d.value), nil) }
	if d.value != nil {
		return edit.Change(w, place, write)
	}
	removed, err := edit.Change(w, place, func(values map[string]any) error {
		field.Remove(values, path)
		return nil
	})
	if err != nil {
		return w, err
	}
	// A key that was taken out may show through from below. Then it takes a null.
	if now, err := s.chart.Values(removed, s.Source); err != nil || tree.At(now, path) == nil {
		return removed, err
	}
	return edit.Change(w, place, write)
}

// setParameters changes the parameters whose values differ, and returns the merged values after that.
func (s search) setParameters(want map[string]any) (w render.Workspace, have map[string]any, err error) {
	w, have = s.Workspace, s.values
	options := render.Place{File: s.Source.OptionFile(w, tree.Path{"helm", "parameters"}), At: tree.Path{"helm"}}
	for i, p := range slices.Backward(s.Source.Helm.Parameters) {
		path := p.ValuePath()
		value := path.In(want)
		if err != nil || yamledit.Equal(path.In(have), value) || value != nil && !tree.IsScalar(value) {
			continue
		}
		have = tree.Mapping(path.With(have, value))
		w, err = edit.Change(w, options, func(helm map[string]any) error {
			helm["parameters"] = withParameter(tree.List(helm["parameters"]), i, value)
			return nil
		})
	}
	return w, have, err
}

func withParameter(parameters []any, index int, value any) []any {
	if value == nil {
		return slices.Delete(parameters, index, index+1)
	}
	tree.Mapping(parameters[index])["value"] = tree.Text(value)
	return parameters
}

package writeback

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// source is a resolved source, and what it renders with the edits so far.
type source struct {
	render.Source
	err    error
	loaded bool
	view   view
	// random has, for each object, the paths that differ from one render to the next.
	random map[identity][]string
	// unnamed has the templates whose objects get random names.
	unnamed []render.File
}

// view is what a source renders from a workspace.
type view struct {
	workspace render.Workspace
	objects   []render.Object
}

// identity tells the objects of a render apart.
type identity struct{ group, kind, namespace, name string }

func (id identity) String() string {
	return v1alpha1.ObjectReference{APIGroup: id.group, Kind: id.kind, Name: id.name}.String()
}

func identify(o render.Object) identity {
	return identity{o.GroupVersionKind().Group, o.GetKind(), o.GetNamespace(), o.StableName(o.GetName())}
}

// find returns the objects that could be the live one. One that names its
// namespace wins over one that leaves it out.
func (v view) find(ref v1alpha1.ObjectReference) []render.Object {
	var exact, loose []render.Object
	for _, o := range v.objects {
		switch id := identify(o); {
		case id.group != ref.APIGroup || id.kind != ref.Kind || id.name != o.StableName(ref.Name):
		case id.namespace == ref.Namespace || ref.Namespace == "":
			exact = append(exact, o)
		case id.namespace == "":
			loose = append(loose, o)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return loose
}

// object is the one that find returns. Its Object is nil if there is none.
func (v view) object(ref v1alpha1.ObjectReference) render.Object {
	if found := v.find(ref); len(found) == 1 {
		return found[0]
	}
	return render.Object{}
}

func (v view) byIdentity() map[identity][]render.Object {
	index := map[identity][]render.Object{}
	for _, o := range v.objects {
		index[identify(o)] = append(index[identify(o)], o)
	}
	return index
}

func (s *source) render(ctx context.Context, r *render.Renderer, w render.Workspace) (view, error) {
	objects, err := r.Render(ctx, w, s.Source)
	return view{w, objects}, err
}

// load renders the source, once.
func (s *source) load(ctx context.Context, r *render.Renderer, w render.Workspace) error {
	if s.err != nil || s.loaded {
		return s.err
	}
	s.loaded = true
	if s.view, s.err = s.render(ctx, r, w); s.err == nil && s.Kind == render.Helm {
		s.err = s.findRandom(ctx, r)
	}
	return s.err
}

// findRandom renders a chart again. What differs can prove nothing, and is left out of the proof.
func (s *source) findRandom(ctx context.Context, r *render.Renderer) error {
	chart, err := r.Chart(ctx, s.view.workspace, s.Source)
	if err != nil {
		return err
	}
	if chart.UsesClock {
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	}
	again, err := s.render(ctx, r, s.view.workspace)
	if err != nil {
		return err
	}
	s.random = map[identity][]string{}
	index := again.byIdentity()
	for id, objects := range s.view.byIdentity() {
		if len(index[id]) == 0 {
			s.unnamed = append(s.unnamed, objects[0].File)
			continue
		}
		for _, difference := range field.Diff(objects[0].Object, index[id][0].Object) {
			s.random[id] = append(s.random[id], difference.Path)
		}
	}
	return nil
}

// secrets returns each line of the values of the source's Secrets, as they may be written in a file.
func (s *source) secrets() []string {
	var lines []string
	for _, o := range s.view.objects {
		if !field.IsSecret(o.Object) {
			continue
		}
		for _, key := range []string{"data", "stringData"} {
			for _, value := range tree.Mapping(o.Object[key]) {
				decoded, _ := base64.StdEncoding.DecodeString(tree.Text(value))
				lines = slices.AppendSeq(lines, strings.Lines(tree.Text(value)+"\n"+string(decoded)))
			}
		}
	}
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

package writeback

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/appset"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// source is one that is rendered again and again, with different edits.
type source struct {
	given render.Source
	// last is the latest view, or before the first has only the resolved source.
	last     view
	rendered bool
	// loadErr is why the source does not render as it was given.
	loadErr error
	// random has, for each object, the paths that differ from one render to the next.
	random map[identity][]string
	// unnamed has the templates whose objects get random names.
	unnamed []render.File
}

func newSource(given render.Source, w render.Workspace) *source {
	s := &source{given: given}
	s.last.source, _ = given.Resolve(w) // load reports what is wrong with it.
	return s
}

// view is what a source renders from a workspace.
type view struct {
	workspace render.Workspace
	// source is resolved in that workspace.
	source  render.Source
	objects []render.Object
	omitted []string
}

// isPartial tells that the engine may render these objects otherwise. A generator that is omitted only adds others.
func (v view) isPartial() bool { return len(v.omitted) > 0 && v.source.Kind != render.Generator }

// reads tells whether a resolved source can depend on a file.
func reads(w render.Workspace, s render.Source, file render.File) bool {
	if s.Kind == render.Generator {
		return appset.Reads(s, file)
	}
	return s.Reads(w, file)
}

// identity tells the objects of a render apart.
type identity struct{ group, kind, namespace, name string }

func (id identity) String() string { return id.reference().String() }

func (id identity) reference() v1alpha1.ObjectReference {
	return v1alpha1.ObjectReference{APIGroup: id.group, Kind: id.kind, Namespace: id.namespace, Name: id.name}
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

// render returns a view, which even with an error tells what was omitted.
func (s *source) render(ctx context.Context, r *render.Renderer, w render.Workspace) (v view, err error) {
	v.workspace = s.given.WithSpec(w)
	if v.source, err = s.given.Resolve(v.workspace); err != nil {
		return v, err
	}
	var rendering render.Rendering
	if v.source.Kind == render.Generator {
		rendering, err = appset.Render(v.workspace, v.source)
	} else {
		rendering, err = r.Render(ctx, v.workspace, v.source)
	}
	if v.omitted = rendering.Omitted; err == nil {
		v.objects = rendering.Objects
		s.last = v
	}
	return v, err
}

// load is render for the start of a search. It does not render what it has just seen.
func (s *source) load(ctx context.Context, r *render.Renderer, w render.Workspace) (view, error) {
	if s.loadErr != nil || s.rendered && len(changedFiles(s.last.workspace, s.given.WithSpec(w))) == 0 {
		return s.last, s.loadErr
	}
	v, err := s.render(ctx, r, w)
	if s.rendered {
		return v, err
	}
	if err == nil {
		err = s.findRandom(ctx, r, v)
	}
	s.rendered, s.loadErr, s.last.omitted = true, err, v.omitted
	return v, err
}

// findRandom renders charts again. What differs can prove nothing, and is left out of the proof.
func (s *source) findRandom(ctx context.Context, r *render.Renderer, v view) error {
	charts := map[*render.Source]bool{}
	for _, o := range v.objects {
		if o.Chart != nil {
			charts[o.Chart] = true
		}
	}
	if len(charts) == 0 {
		return nil
	}
	for source := range charts {
		// A chart of a remote base is not in the workspace. If it reads the clock, that shows as an effect.
		if chart, err := r.Chart(ctx, v.workspace, *source); err == nil && chart.UsesClock {
			time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
			break
		}
	}
	again, err := s.render(ctx, r, v.workspace)
	s.noteRandom(v, again)
	return err
}

func (s *source) noteRandom(first, again view) {
	s.random = map[identity][]string{}
	index := again.byIdentity()
	for id, objects := range first.byIdentity() {
		if len(index[id]) == 0 {
			s.unnamed = append(s.unnamed, objects[0].File)
			continue
		}
		for _, difference := range field.Diff(objects[0].Object, index[id][0].Object) {
			s.random[id] = append(s.random[id], difference.Path)
		}
	}
}

func (s *source) isRandom(id identity, path string) bool {
	return slices.ContainsFunc(s.random[id], func(random string) bool { return field.Under(path, random) })
}

// secretsIn returns each line of the values of the Secrets among some objects, as they may be written in a file.
func secretsIn(objects []render.Object) []string {
	var lines []string
	for _, o := range objects {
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

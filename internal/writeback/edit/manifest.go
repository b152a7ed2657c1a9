package edit

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// Document is one document of a file, read to be changed.
type Document struct {
	file  render.File
	index int
	Value any
}

// ReadDocuments returns copies that share nothing, even where the file has aliases.
func ReadDocuments(w render.Workspace, file render.File) ([]Document, error) {
	content, err := w.Read(file)
	if err != nil {
		return nil, err
	}
	values, err := yamledit.Documents(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	documents := make([]Document, len(values))
	for i, value := range values {
		documents[i] = Document{file, i, tree.Clone(value)}
	}
	return documents, nil
}

// Write returns the workspace with the document's value in its file.
func (d Document) Write(w render.Workspace) (render.Workspace, error) {
	content, err := w.Read(d.file)
	if err != nil {
		return w, err
	}
	edited, err := yamledit.Update(content, d.index, d.Value)
	if err != nil || string(edited) == string(content) {
		return w, err
	}
	return w.With(d.file, edited), nil
}

// Declaration finds the manifest that a rendered object comes from. Kustomize
// may have given it another namespace, and put something around its name.
func Declaration(w render.Workspace, o render.Object) (d Document, manifest map[string]any, err error) {
	documents, err := ReadDocuments(w, o.File)
	best := -1
	for _, candidate := range documents {
		for _, m := range render.Manifests(candidate.Value) {
			fit := 2 * len(tree.Name(m))
			if tree.Namespace(m) == o.GetNamespace() {
				fit++
			}
			if m["kind"] == o.GetKind() && strings.Contains(o.GetName(), tree.Name(m)) && fit > best {
				d, manifest, best = candidate, m, fit
			}
		}
	}
	if manifest == nil && err == nil {
		err = fmt.Errorf("%s does not declare %s", o.File.Path, v1alpha1.ObjectReference{APIGroup: o.GroupVersionKind().Group, Kind: o.GetKind(), Name: o.StableName(o.GetName())})
	}
	return d, manifest, err
}

// Plain proposes edits to a folder of plain manifests.
func Plain(g Goal) ([]Proposal, error) {
	if !g.Creates() {
		return []Proposal{g.EditDeclaration()}, nil
	}
	w, manifest := g.Workspace, g.NewManifest()
	proposals := []Proposal{{What: "Adding a file", Make: func() (render.Workspace, error) {
		return AddFile(w, g.FreeFile(g.newFolder(), ""), manifest)
	}}}
	// The Application's include pattern may admit no new file.
	if i := slices.IndexFunc(g.Objects, func(o render.Object) bool { return path.Ext(o.File.Path) != ".json" }); i >= 0 {
		file := g.Objects[i].File
		proposals = append(proposals, Proposal{What: "Adding to " + file.Path, Make: func() (render.Workspace, error) {
			content, err := w.Read(file)
			if err == nil {
				content, err = yamledit.Append(content, manifest)
			}
			return w.With(file, content), err
		}})
	}
	return proposals, nil
}

// EditDeclaration changes a field where the object is declared, or removes the object there.
func (g Goal) EditDeclaration() Proposal {
	w, object := g.Workspace, g.Target
	return Proposal{What: "Editing " + object.File.Path, Make: func() (render.Workspace, error) {
		d, manifest, err := Declaration(w, object)
		if err != nil {
			return w, err
		}
		if g.Field.Whole() {
			return d.remove(w, manifest)
		}
		if err := g.Field.ApplyTo(manifest); err != nil {
			return w, err
		}
		return d.Write(w)
	}}
}

// remove takes a manifest out of the document, and the document out of the file if that is all of it.
func (d Document) remove(w render.Workspace, manifest map[string]any) (render.Workspace, error) {
	isIt := func(item any) bool { return field.Equal(item, manifest) }
	if !isIt(d.Value) {
		if fields := tree.Mapping(d.Value); fields != nil {
			fields["items"] = slices.DeleteFunc(tree.List(fields["items"]), isIt)
		} else {
			d.Value = slices.DeleteFunc(tree.List(d.Value), isIt)
		}
		return d.Write(w)
	}
	content, err := w.Read(d.file)
	if err == nil {
		content, err = yamledit.Remove(content, d.index)
	}
	return w.With(d.file, content), err
}

// NewManifest is a created object. It leaves out the namespace if its neighbours do.
func (g Goal) NewManifest() map[string]any {
	manifest, namespace := tree.Clone(tree.Mapping(g.Field.Value)), g.Ref.Namespace
	named := slices.ContainsFunc(g.Objects, func(o render.Object) bool { return o.GetNamespace() == namespace })
	if !named && namespace == g.Source.Namespace && len(g.Objects) > 0 {
		delete(tree.Mapping(manifest["metadata"]), "namespace")
	}
	return manifest
}

// newFolder is the source's own, unless all of its manifests lie deeper.
func (g Goal) newFolder() render.File {
	beside := func(o render.Object) bool { return o.File.Join("..") == g.Source.Folder }
	if len(g.Objects) == 0 || slices.ContainsFunc(g.Objects, beside) || !g.Objects[0].File.Within(g.Source.Folder) {
		return g.Source.Folder
	}
	return g.Objects[0].File.Join("..")
}

// FreeFile names a new file after the object.
func (g Goal) FreeFile(folder render.File, suffix string) render.File {
	stem := g.Stem + suffix
	file := folder.Join(stem + ".yaml")
	for n := 2; g.Workspace.Exists(file); n++ {
		file = folder.Join(fmt.Sprintf("%s-%d.yaml", stem, n))
	}
	return file
}

// AddFile returns the workspace with a new file that holds a value.
func AddFile(w render.Workspace, file render.File, value any) (render.Workspace, error) {
	content, err := yamledit.Append(nil, value)
	return w.With(file, content), err
}

package writeback

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// document is one document of a file, read to be changed.
type document struct {
	file  render.File
	index int
	value any
}

// readDocuments returns copies that share nothing, even where the file has aliases.
func readDocuments(w render.Workspace, file render.File) ([]document, error) {
	content, err := w.Read(file)
	if err != nil {
		return nil, err
	}
	values, err := yamledit.Documents(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	documents := make([]document, len(values))
	for i, value := range values {
		documents[i] = document{file, i, tree.Clone(value)}
	}
	return documents, nil
}

// write returns the workspace with the document's value in its file.
func (d document) write(w render.Workspace) (render.Workspace, error) {
	content, err := w.Read(d.file)
	if err != nil {
		return w, err
	}
	edited, err := yamledit.Update(content, d.index, d.value)
	if err != nil || string(edited) == string(content) {
		return w, err
	}
	return w.With(d.file, edited), nil
}

// editMapping changes a file that holds one mapping, such as a kustomization or Helm values.
func editMapping(w render.Workspace, file render.File, change func(map[string]any) error) (render.Workspace, error) {
	fields, index, err := render.ReadMapping(w, file)
	if err != nil {
		return w, err
	}
	fields = tree.Clone(fields)
	if err := change(fields); err != nil {
		return w, err
	}
	return document{file, index, fields}.write(w)
}

// declaration finds the manifest that a rendered object comes from. Kustomize
// may have given it another namespace, and put something around its name.
func declaration(w render.Workspace, o render.Object) (d document, manifest map[string]any, err error) {
	documents, err := readDocuments(w, o.File)
	best := -1
	for _, candidate := range documents {
		for _, m := range render.Manifests(candidate.value) {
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
		err = fmt.Errorf("%s does not declare %s", o.File.Path, identify(o))
	}
	return d, manifest, err
}

func (a *attempt) proposePlain(f owedField) ([]proposal, error) {
	if !a.change.creates() {
		return []proposal{a.editDeclaration(f)}, nil
	}
	w, manifest := a.at.workspace, a.newManifest(f)
	proposals := []proposal{{"Adding a file", func() (render.Workspace, error) {
		return addFile(w, a.freeFile(a.newFolder(), ""), manifest)
	}}}
	// The Application's include pattern may admit no new file.
	if i := slices.IndexFunc(a.at.objects, func(o render.Object) bool { return path.Ext(o.File.Path) != ".json" }); i >= 0 {
		file := a.at.objects[i].File
		proposals = append(proposals, proposal{"Adding to " + file.Path, func() (render.Workspace, error) {
			content, err := w.Read(file)
			if err == nil {
				content, err = yamledit.Append(content, manifest)
			}
			return w.With(file, content), err
		}})
	}
	return proposals, nil
}

// editDeclaration changes a field where the object is declared, or removes the object there.
func (a *attempt) editDeclaration(f owedField) proposal {
	w, object := a.at.workspace, a.object()
	return proposal{"Editing " + object.File.Path, func() (render.Workspace, error) {
		d, manifest, err := declaration(w, object)
		if err != nil {
			return w, err
		}
		if f.whole() {
			return d.remove(w, manifest)
		}
		if err := f.applyTo(manifest); err != nil {
			return w, err
		}
		return d.write(w)
	}}
}

// remove takes a manifest out of the document, and the document out of the file if that is all of it.
func (d document) remove(w render.Workspace, manifest map[string]any) (render.Workspace, error) {
	isIt := func(item any) bool { return field.Equal(item, manifest) }
	if !isIt(d.value) {
		if fields := tree.Mapping(d.value); fields != nil {
			fields["items"] = slices.DeleteFunc(tree.List(fields["items"]), isIt)
		} else {
			d.value = slices.DeleteFunc(tree.List(d.value), isIt)
		}
		return d.write(w)
	}
	content, err := w.Read(d.file)
	if err == nil {
		content, err = yamledit.Remove(content, d.index)
	}
	return w.With(d.file, content), err
}

// newManifest is a created object. It leaves out the namespace if its neighbours do.
func (a *attempt) newManifest(f owedField) map[string]any {
	manifest, namespace := tree.Clone(tree.Mapping(f.value)), a.change.Object.Namespace
	named := slices.ContainsFunc(a.at.objects, func(o render.Object) bool { return o.GetNamespace() == namespace })
	if !named && namespace == a.source.Namespace && len(a.at.objects) > 0 {
		delete(tree.Mapping(manifest["metadata"]), "namespace")
	}
	return manifest
}

// newFolder is the source's own, unless all of its manifests lie deeper.
func (a *attempt) newFolder() render.File {
	beside := func(o render.Object) bool { return o.File.Join("..") == a.source.Folder }
	if len(a.at.objects) == 0 || slices.ContainsFunc(a.at.objects, beside) || !a.at.objects[0].File.Within(a.source.Folder) {
		return a.source.Folder
	}
	return a.at.objects[0].File.Join("..")
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Slug cuts text down to what is safe in the name of any file or branch.
func Slug(text string, limit int) string {
	slug := strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return strings.TrimRight(slug[:min(len(slug), limit)], "-")
}

// freeFile names a new file after the object.
func (a *attempt) freeFile(folder render.File, suffix string) render.File {
	stem := Slug(a.change.Object.Kind+"-"+hashSuffix.ReplaceAllString(a.change.Object.Name, ""), 100) + suffix
	file := folder.Join(stem + ".yaml")
	for n := 2; a.at.workspace.Exists(file); n++ {
		file = folder.Join(fmt.Sprintf("%s-%d.yaml", stem, n))
	}
	return file
}

func addFile(w render.Workspace, file render.File, value any) (render.Workspace, error) {
	content, err := yamledit.Append(nil, value)
	return w.With(file, content), err
}

package writeback

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// overlay proposes edits to one kustomization and the files in its folder.
// Nothing outside that folder is ever edited.
type overlay struct {
	*attempt
	w    render.Workspace
	file render.File
	// k is the kustomization. It is only read.
	k      map[string]any
	target render.Object
	f      owedField
}

func (a *attempt) proposeKustomize(f owedField) ([]proposal, error) {
	o := overlay{attempt: a, w: a.at.workspace, target: a.object(), f: f}
	o.file, _ = render.Kustomization(o.w, a.source.Folder)
	var err error
	if o.k, _, err = render.ReadMapping(o.w, o.file); err != nil {
		return nil, err
	}
	switch {
	case a.change.creates():
		return o.addResource(), nil
	case a.change.deletes():
		return slices.Concat(o.removeResource(), o.removeGenerator(), o.newMergePatch()), nil
	}
	// images and replicas win over patches, and a patch over a manifest.
	setting, others := o.existingPatches()
	return slices.Concat(
		o.existingImages(), o.existingReplicas(), o.existingGenerator(), setting, o.ownManifest(),
		o.newImages(), others, o.newReplicas(), o.newGenerator(), o.newMergePatch(), o.newJSONPatch(),
	), nil
}

// edit proposes a change to the kustomization.
func (o overlay) edit(what string, change func(k map[string]any)) proposal {
	return proposal{what + " in " + o.file.Path, func() (render.Workspace, error) { return o.editIn(o.w, change) }}
}

func (o overlay) editIn(w render.Workspace, change func(k map[string]any)) (render.Workspace, error) {
	return editMapping(w, o.file, func(k map[string]any) error {
		change(k)
		return nil
	})
}

func appendTo(key string, entry any) func(map[string]any) {
	return func(k map[string]any) { k[key] = append(tree.List(k[key]), entry) }
}

func (o overlay) owns(file render.File) bool {
	file, err := o.w.Resolve(file)
	return err == nil && file.Within(o.source.Folder) && !o.w.IsFolder(file) && o.w.Exists(file)
}

func (o overlay) ownManifest() []proposal {
	if o.target.Generated || !o.owns(o.target.File) {
		return nil
	}
	return []proposal{o.editDeclaration(o.f)}
}

// declared returns the names by which a patch can know the object: the one in
// its manifest, and the one that it has before this overlay's prefix and suffix.
func (o overlay) declared() (names []string, namespace string) {
	if _, manifest, err := declaration(o.w, o.target); err == nil && !o.target.Generated {
		names, namespace = []string{tree.Name(manifest)}, tree.Namespace(manifest)
	}
	return slices.Compact(append(names, o.bareName(identify(o.target).name))), namespace
}

func (o overlay) bareName(name string) string {
	prefix, suffix := tree.Text(o.k["namePrefix"]), tree.Text(o.k["nameSuffix"])
	if options := o.source.Kustomize; options != nil && options.NamePrefix != "" {
		prefix = options.NamePrefix
	}
	if options := o.source.Kustomize; options != nil && options.NameSuffix != "" {
		suffix = options.NameSuffix
	}
	return strings.TrimSuffix(strings.TrimPrefix(name, prefix), suffix)
}

// names tells whether a name in the kustomization can mean the object.
func (o overlay) names(name any) bool {
	return tree.Text(name) != "" && strings.Contains(o.target.GetName(), tree.Text(name))
}

func (o overlay) addResource() []proposal {
	manifest := o.newManifest(o.f)
	metadata := tree.Mapping(manifest["metadata"])
	metadata["name"] = o.bareName(tree.Name(manifest))
	if o.k["namespace"] != nil {
		delete(metadata, "namespace")
	}
	file := o.freeFile(o.source.Folder, "")
	return []proposal{{"Adding " + file.Path, func() (render.Workspace, error) {
		w, err := addFile(o.w, file, manifest)
		if err != nil {
			return w, err
		}
		return o.editIn(w, appendTo("resources", path.Base(file.Path)))
	}}}
}

func (o overlay) removeResource() []proposal {
	if o.ownManifest() == nil {
		return nil
	}
	removal := o.editDeclaration(o.f)
	return []proposal{{removal.what, func() (render.Workspace, error) {
		w, err := removal.make()
		if err != nil || w.Exists(o.target.File) {
			return w, err
		}
		return o.editIn(w, func(k map[string]any) {
			k["resources"] = slices.DeleteFunc(tree.List(k["resources"]), func(entry any) bool {
				return o.source.Folder.Join(tree.Text(entry)) == o.target.File
			})
		})
	}}}
}

// images returns the image in Git and the live one, if the field is an image.
func (o overlay) images() (was, is string, ok bool) {
	was, _ = tree.At(o.target.Object, o.f.path).(string)
	is, _ = o.f.value.(string)
	return was, is, o.f.path[len(o.f.path)-1].Key == "image" && was != "" && is != ""
}

func setImage(entry map[string]any, was, is string) {
	oldName, oldTag, oldDigest := render.SplitImage(was)
	name, tag, digest := render.SplitImage(is)
	if name != oldName {
		entry["newName"] = name
	}
	if tag == oldTag && digest == oldDigest {
		return
	}
	// Kustomize drops the tag when given only a digest, and the other way round.
	for key, value := range map[string]string{"newTag": tag, "digest": digest} {
		if entry[key] = value; value == "" {
			delete(entry, key)
		}
	}
}

func (o overlay) existingImages() (proposals []proposal) {
	was, is, ok := o.images()
	name, _, _ := render.SplitImage(was)
	for i, entry := range slices.Backward(tree.List(o.k["images"])) {
		if ok && (tree.Mapping(entry)["name"] == name || tree.Mapping(entry)["newName"] == name) {
			proposals = append(proposals, o.edit("Editing images", func(k map[string]any) { setImage(tree.Mapping(tree.List(k["images"])[i]), was, is) }))
		}
	}
	return proposals
}

func (o overlay) newImages() []proposal {
	was, is, ok := o.images()
	if !ok || o.existingImages() != nil {
		return nil
	}
	name, _, _ := render.SplitImage(was)
	entry := map[string]any{"name": name}
	setImage(entry, was, is)
	return []proposal{o.edit("Adding to images", appendTo("images", entry))}
}

func (o overlay) setsReplicas() bool { return o.f.Path == "spec.replicas" && o.f.value != nil }

func (o overlay) existingReplicas() (proposals []proposal) {
	for i, entry := range slices.Backward(tree.List(o.k["replicas"])) {
		if o.setsReplicas() && o.names(tree.Mapping(entry)["name"]) {
			proposals = append(proposals, o.edit("Editing replicas", func(k map[string]any) { tree.Mapping(tree.List(k["replicas"])[i])["count"] = o.f.value }))
		}
	}
	return proposals
}

func (o overlay) newReplicas() []proposal {
	if !o.setsReplicas() {
		return nil
	}
	names, _ := o.declared()
	return []proposal{o.edit("Adding to replicas", appendTo("replicas", map[string]any{"name": names[0], "count": o.f.value}))}
}

// overriddenByApplication tells whether Argo CD's own options set a field, so that no edit can.
func (a *attempt) overriddenByApplication(f owedField) *Stall {
	options, object := a.source.Kustomize, a.object()
	if options == nil || f.whole() {
		return nil
	}
	var option string
	image, _, _ := render.SplitImage(tree.Text(tree.At(object.Object, f.path)))
	if f.path[len(f.path)-1].Key == "image" && slices.ContainsFunc(options.Images, func(s string) bool { return strings.Contains(s, image) }) {
		option = "images"
	}
	for _, replicas := range options.Replicas {
		if f.Path == "spec.replicas" && strings.Contains(object.GetName(), replicas.Name) {
			option = "replicas"
		}
	}
	if option == "" && a.nearest == nil && len(options.Patches) > 0 {
		option = "patches"
	}
	if option == "" {
		return nil
	}
	return stall(SetInApplication, "The Application's kustomize.%s wins over the repository. Make %s %s there, or in its .argocd-source file.",
		option, f.Path, field.DescribeNew(f.FieldChange))
}

var errNotThere = errors.New("the field is not set there")

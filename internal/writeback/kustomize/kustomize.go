// Package kustomize proposes edits to a kustomization, narrowest first. It
// proves nothing: its caller renders each proposal.
package kustomize

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// overlay proposes edits to one kustomization and the files in its folder.
// Nothing outside that folder is ever edited.
type overlay struct {
	edit.Goal
	// place is the kustomization, or the Application's options that add to it, and k is what it holds.
	place render.Place
	k     map[string]any
	// prefix and suffix are what the build puts around names.
	prefix, suffix string
}

// Propose returns the edits that might reach a goal: first those to what sets
// the field already, which wins over a chart's values too, and then all others.
func Propose(goal edit.Goal) (setting, others []edit.Proposal, err error) {
	o := overlay{Goal: goal}
	var hasFile bool
	if o.place.File, hasFile = render.Kustomization(o.Workspace, o.Source.Folder); hasFile {
		if o.k, err = o.place.Read(o.Workspace); err != nil {
			return nil, nil, err
		}
	}
	options := cmp.Or(o.Source.Kustomize, &render.KustomizeOptions{})
	o.prefix, o.suffix = cmp.Or(options.NamePrefix, tree.Text(o.k["namePrefix"])), cmp.Or(options.NameSuffix, tree.Text(o.k["nameSuffix"]))
	if o.Source.Flux != nil {
		return o.forFlux(hasFile)
	}
	switch {
	case o.Creates():
		return o.addResource(), nil, nil
	case o.Deletes():
		return slices.Concat(o.removeResource(), o.removeGenerator()), o.newMergePatch(), nil
	}
	setting, others = o.forField()
	return slices.Concat(o.existingOptions(), setting), slices.Concat(others, o.newOptions()), nil
}

// forField has the edits to the kustomization and its files. images and replicas win over patches, and a patch over a manifest.
func (o overlay) forField() (setting, others []edit.Proposal) {
	settingPatches, otherPatches := o.existingPatches()
	setting = slices.Concat(o.existingImages(), o.existingReplicas(), o.existingGenerator(), settingPatches, o.ownManifest())
	others = slices.Concat(o.newImages(), otherPatches, o.newReplicas(), o.newGenerator(), o.newMergePatch(), o.newJSONPatch())
	return setting, others
}

// edit proposes a change to the kustomization.
func (o overlay) edit(what string, change func(k map[string]any)) edit.Proposal {
	return edit.Proposal{What: what + " in " + o.where(), Make: func() (render.Workspace, error) { return o.editIn(o.Workspace, change) }}
}

func (o overlay) where() string {
	if o.place.File.IsSpec() {
		return "the Application"
	}
	return o.place.File.Path
}

func (o overlay) editIn(w render.Workspace, change func(k map[string]any)) (render.Workspace, error) {
	return edit.Change(w, o.place, func(k map[string]any) error {
		change(k)
		return nil
	})
}

func appendTo(key string, entry any) func(map[string]any) {
	return func(k map[string]any) { k[key] = append(tree.List(k[key]), entry) }
}

func (o overlay) owns(file render.File) bool {
	file, err := o.Workspace.Resolve(file)
	return err == nil && file.Within(o.Source.Folder) && !o.Workspace.IsFolder(file) && o.Workspace.Exists(file)
}

func (o overlay) ownManifest() []edit.Proposal {
	if o.Target.Generated || o.Target.Chart != nil || !o.owns(o.Target.File) {
		return nil
	}
	return []edit.Proposal{o.EditDeclaration()}
}

// declared returns the names by which a patch can know the object: the one in
// its manifest, and the one that it has before this overlay's prefix and suffix.
func (o overlay) declared() (names []string, namespace string) {
	if _, manifest, err := edit.Declaration(o.Workspace, o.Target); err == nil && !o.Target.Generated {
		names, namespace = []string{tree.Name(manifest)}, tree.Namespace(manifest)
	}
	return slices.Compact(append(names, o.bareName(o.Target.StableName(o.Target.GetName())))), namespace
}

func (o overlay) bareName(name string) string {
	return strings.TrimSuffix(strings.TrimPrefix(name, o.prefix), o.suffix)
}

// names tells whether a name in the kustomization can mean the object.
func (o overlay) names(name any) bool {
	return tree.Text(name) != "" && strings.Contains(o.Target.GetName(), tree.Text(name))
}

func (o overlay) addResource() []edit.Proposal {
	manifest := o.NewManifest()
	metadata := tree.Mapping(manifest["metadata"])
	metadata["name"] = o.bareName(tree.Name(manifest))
	if o.k["namespace"] != nil {
		delete(metadata, "namespace")
	}
	file := o.FreeFile(o.Source.Folder, "")
	return []edit.Proposal{{What: "Adding " + file.Path, Make: func() (render.Workspace, error) {
		w, err := edit.AddFile(o.Workspace, file, manifest)
		if err != nil {
			return w, err
		}
		return o.editIn(w, appendTo("resources", path.Base(file.Path)))
	}}}
}

func (o overlay) removeResource() []edit.Proposal {
	if o.ownManifest() == nil {
		return nil
	}
	removal := o.EditDeclaration()
	return []edit.Proposal{{What: removal.What, Make: func() (render.Workspace, error) {
		w, err := removal.Make()
		if err != nil || w.Exists(o.Target.File) {
			return w, err
		}
		return o.editIn(w, func(k map[string]any) {
			k["resources"] = slices.DeleteFunc(tree.List(k["resources"]), func(entry any) bool {
				return o.Source.Folder.Join(tree.Text(entry)) == o.Target.File
			})
		})
	}}}
}

// images returns the image in Git and the live one, if the field is an image.
func (o overlay) images() (was, is string, ok bool) {
	was, _ = tree.At(o.Target.Object, o.Field.Steps).(string)
	is, _ = o.Field.Value.(string)
	return was, is, o.Field.Steps[len(o.Field.Steps)-1].Key == "image" && was != "" && is != ""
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

func (o overlay) existingImages() (proposals []edit.Proposal) {
	was, is, ok := o.images()
	name, _, _ := render.SplitImage(was)
	for i, entry := range slices.Backward(tree.List(o.k["images"])) {
		if ok && (tree.Mapping(entry)["name"] == name || tree.Mapping(entry)["newName"] == name) {
			proposals = append(proposals, o.edit("Editing images", func(k map[string]any) { setImage(tree.Mapping(tree.List(k["images"])[i]), was, is) }))
		}
	}
	return proposals
}

func (o overlay) newImages() []edit.Proposal {
	was, is, ok := o.images()
	if !ok || o.existingImages() != nil {
		return nil
	}
	name, _, _ := render.SplitImage(was)
	entry := map[string]any{"name": name}
	setImage(entry, was, is)
	return []edit.Proposal{o.edit("Adding to images", appendTo("images", entry))}
}

func (o overlay) setsReplicas() bool { return o.Field.Path == "spec.replicas" && o.Field.Value != nil }

func (o overlay) existingReplicas() (proposals []edit.Proposal) {
	for i, entry := range slices.Backward(tree.List(o.k["replicas"])) {
		if o.setsReplicas() && o.names(tree.Mapping(entry)["name"]) {
			proposals = append(proposals, o.edit("Editing replicas", func(k map[string]any) { tree.Mapping(tree.List(k["replicas"])[i])["count"] = o.Field.Value }))
		}
	}
	return proposals
}

func (o overlay) newReplicas() []edit.Proposal {
	if !o.setsReplicas() {
		return nil
	}
	names, _ := o.declared()
	return []edit.Proposal{o.edit("Adding to replicas", appendTo("replicas", map[string]any{"name": names[0], "count": o.Field.Value}))}
}

var errNotThere = errors.New("the field is not set there")

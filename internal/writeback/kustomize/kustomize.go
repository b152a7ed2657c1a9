// Package kustomize proposes edits to a kustomization, narrowest first. It
// proves nothing: its caller renders each proposal.
package kustomize

import (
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
	file render.File
	// k is the kustomization. It is only read.
	k map[string]any
}

// Propose returns the edits that might reach a goal.
func Propose(goal edit.Goal) ([]edit.Proposal, error) {
	o := overlay{Goal: goal}
	o.file, _ = render.Kustomization(o.Workspace, o.Source.Folder)
	var err error
	if o.k, _, err = render.ReadMapping(o.Workspace, o.file); err != nil {
		return nil, err
	}
	switch {
	case o.Creates():
		return o.addResource(), nil
	case o.Deletes():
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
func (o overlay) edit(what string, change func(k map[string]any)) edit.Proposal {
	return edit.Proposal{What: what + " in " + o.file.Path, Make: func() (render.Workspace, error) { return o.editIn(o.Workspace, change) }}
}

func (o overlay) editIn(w render.Workspace, change func(k map[string]any)) (render.Workspace, error) {
	return edit.Mapping(w, o.file, func(k map[string]any) error {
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
	if o.Target.Generated || !o.owns(o.Target.File) {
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
	prefix, suffix := tree.Text(o.k["namePrefix"]), tree.Text(o.k["nameSuffix"])
	if options := o.Source.Kustomize; options != nil && options.NamePrefix != "" {
		prefix = options.NamePrefix
	}
	if options := o.Source.Kustomize; options != nil && options.NameSuffix != "" {
		suffix = options.NameSuffix
	}
	return strings.TrimSuffix(strings.TrimPrefix(name, prefix), suffix)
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

// Override names the Application's own option that sets the field, so that no
// edit can, or returns "". Patches are blamed only if no edit had any effect.
func Override(goal edit.Goal, noEffect bool) string {
	options, object, f := goal.Source.Kustomize, goal.Target, goal.Field
	if options == nil || f.Whole() {
		return ""
	}
	var option string
	image, _, _ := render.SplitImage(tree.Text(tree.At(object.Object, f.Steps)))
	if f.Steps[len(f.Steps)-1].Key == "image" && slices.ContainsFunc(options.Images, func(s string) bool { return strings.Contains(s, image) }) {
		option = "images"
	}
	for _, replicas := range options.Replicas {
		if f.Path == "spec.replicas" && strings.Contains(object.GetName(), replicas.Name) {
			option = "replicas"
		}
	}
	if option == "" && noEffect && len(options.Patches) > 0 {
		option = "patches"
	}
	return option
}

var errNotThere = errors.New("the field is not set there")

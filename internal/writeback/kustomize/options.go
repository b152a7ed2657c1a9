package kustomize

import (
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// option returns an overlay that edits one of the Application's Kustomize options.
// Its replicas and patches are written as a kustomization's are.
func (o overlay) option(name string) overlay {
	at := tree.Path{"kustomize"}
	o.place = render.Place{File: o.Source.OptionFile(o.Workspace, at.Child(name)), At: at}
	o.k, _ = o.place.Read(o.Workspace) // The source was resolved from it.
	return o
}

// existingOptions edits the options that set the field. They win over the kustomization.
func (o overlay) existingOptions() []edit.Proposal {
	patches, _ := o.option("patches").existingPatches()
	return slices.Concat(o.option("images").existingImageOptions(), o.option("replicas").existingReplicas(), patches)
}

// newOptions is the last resort, for a kustomization that others use too, or that is not the team's own.
func (o overlay) newOptions() []edit.Proposal {
	patches := o.option("patches")
	_, others := patches.existingPatches()
	return slices.Concat(o.option("images").newImageOption(), o.option("replicas").newReplicas(), others, patches.newMergePatch(), patches.newJSONPatch())
}

func (o overlay) existingImageOptions() (proposals []edit.Proposal) {
	was, is, ok := o.images()
	repository, _, _ := render.SplitImage(was)
	for i, option := range slices.Backward(tree.List(o.k["images"])) {
		if entry := render.ImageEntry(tree.Text(option)); ok && (entry["name"] == repository || entry["newName"] == repository || entry["newName"] == "*") {
			text := imageOption(tree.Text(entry["name"]), is, entry["newName"] != nil)
			proposals = append(proposals, o.edit("Editing images", func(k map[string]any) { tree.List(k["images"])[i] = text }))
		}
	}
	return proposals
}

func (o overlay) newImageOption() []edit.Proposal {
	was, is, ok := o.images()
	if !ok {
		return nil
	}
	name, _, _ := render.SplitImage(was)
	return []edit.Proposal{o.edit("Adding to images", appendTo("images", imageOption(name, is, false)))}
}

// imageOption writes [NAME=]IMAGE.
func imageOption(name, image string, named bool) string {
	if named || !strings.HasPrefix(image, name+":") && !strings.HasPrefix(image, name+"@") {
		return name + "=" + image
	}
	return image
}

func (o overlay) newInlinePatch(body any, target map[string]any) edit.Proposal {
	text, _ := yamledit.Append(nil, body) // It came from JSON.
	entry := map[string]any{"patch": string(text)}
	if target != nil {
		entry["target"] = target
	}
	return o.edit("Adding to patches", appendTo("patches", entry))
}

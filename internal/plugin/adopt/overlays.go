package adopt

import (
	"regexp"
	"slices"

	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// overlays is what a repository's kustomizations do to its Applications. Once one has
// sources, Argo CD ignores its source, so a patch of that would stop working in silence.
type overlays struct {
	// isPatch has the files that are patches, and no objects of their own.
	isPatch map[render.File]bool
	// patchedBy has, for each file, a kustomization that builds on it and patches a source.
	patchedBy map[render.File]string
}

func readOverlays(w render.Workspace, files []render.File) overlays {
	o := overlays{isPatch: map[render.File]bool{}, patchedBy: map[render.File]string{}}
	for _, file := range files {
		if !render.IsKustomization(file) || !o.patchesSource(w, file, 0) {
			continue
		}
		source := render.Source{Folder: file.Join(".."), Kind: render.Kustomize}
		for _, input := range source.Inputs(w) {
			o.patchedBy[input] = file.Path
		}
	}
	return o
}

// maxComponentDepth ends a cycle of components.
const maxComponentDepth = 8

// patchesSource looks at a kustomization's own patches and replacements, and at its components'. It notes the patch files.
func (o overlays) patchesSource(w render.Workspace, file render.File, depth int) (patches bool) {
	k, _ := render.ReadMapping(w, file) // What Kustomize cannot read patches nothing.
	for _, key := range []string{"patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "transformers"} {
		for _, entry := range tree.List(k[key]) {
			name, isName := entry.(string)
			if !isName {
				name = tree.Text(tree.Mapping(entry)["path"])
			}
			patch, _ := w.Resolve(file.Join("..").Join(name))
			content, err := w.Read(patch)
			o.isPatch[patch] = err == nil
			patches = patches || namesSource(entry) || namesSource(string(content))
		}
	}
	for _, name := range tree.List(k["components"]) {
		component, found := render.Kustomization(w, file.Join("..").Join(tree.Text(name)))
		patches = patches || found && depth < maxComponentDepth && o.patchesSource(w, component, depth+1)
	}
	return patches
}

// sourcePath is a JSON pointer or a field path into the one source, or to the whole list. An item of the list stays where it is.
var sourcePath = regexp.MustCompile(`^\S*spec[./](source([./]\S*)?|sources)$`)

// namesSource looks into text too, which is how a patch is written inline.
func namesSource(value any) bool {
	switch value := value.(type) {
	case string:
		documents, _ := yamledit.Documents([]byte(value))
		return sourcePath.MatchString(value) || slices.ContainsFunc(documents, func(inner any) bool { return !tree.IsScalar(inner) && namesSource(inner) })
	case []any:
		return slices.ContainsFunc(value, namesSource)
	case map[string]any:
		for key, inner := range value {
			if key == "spec" && hasSource(tree.Mapping(inner)) || namesSource(inner) {
				return true
			}
		}
	}
	return false
}

func hasSource(spec map[string]any) bool {
	return !tree.IsEmpty(spec["source"]) || !tree.IsEmpty(spec["sources"])
}

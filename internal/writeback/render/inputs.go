package render

import (
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// Reads tells whether a source can depend on a file, which need not exist yet.
// It renders nothing, and when in doubt it says yes. The source can be one
// that Resolve refused.
func (s *Source) Reads(w Workspace, file File) bool {
	if s.Kind != Plain || s.Plugin != nil {
		return slices.ContainsFunc(s.Inputs(w), file.Within)
	}
	if s.selects(file) {
		// A value file can lie among manifests, and is passed over there.
		objects, err := readManifests(w, file)
		return len(objects) > 0 || err != nil || slices.Contains(s.overrides, file)
	}
	linked, _ := w.Walk(s.Folder, func(_ File, link bool) bool { return !link && s.Directory != nil && s.Directory.Recurse })
	return slices.ContainsFunc(linked, func(link File) bool {
		target, _ := w.Resolve(link)
		return target == file && s.selects(link)
	})
}

// Inputs returns the files and the whole folders that a source names.
func (s *Source) Inputs(w Workspace) []File {
	found := &inputs{w: w}
	if s.Helm != nil {
		for _, name := range s.Helm.ValueFiles {
			if local, isLocal := withoutScheme(name); isLocal {
				found.add(s.locate(local))
			}
		}
	}
	for _, place := range s.Values {
		found.add(place.File)
	}
	for _, file := range s.overrides {
		found.add(file)
	}
	if s.Plugin != nil {
		found.add(s.Folder)
	}
	switch {
	case s.RemoteChart != nil:
	case s.Kind == Helm:
		found.chart(s.Folder)
	case s.Kind == Kustomize && s.Flux != nil:
		found.flux(s.Folder, s.Flux)
	case s.Kind == Kustomize:
		found.follow(s.Folder)
		if s.Kustomize != nil {
			for _, component := range s.Kustomize.Components {
				found.follow(s.Folder.Join(component))
			}
		}
	default:
		found.add(s.Folder)
	}
	return found.files
}

type inputs struct {
	w     Workspace
	files []File
}

// add tells whether the file is new.
func (in *inputs) add(file File) bool {
	file, _ = in.w.Resolve(file)
	if slices.Contains(in.files, file) {
		return false
	}
	in.files = append(in.files, file)
	return true
}

// chart adds what Helm reads of a chart. Value files for other environments
// often lie beside Chart.yaml, and are not among it.
func (in *inputs) chart(folder File) {
	if !in.add(folder.Join("Chart.yaml")) {
		return
	}
	for _, name := range []string{"values.yaml", "templates", "charts"} {
		in.add(folder.Join(name))
	}
	metadata, _ := in.w.Read(folder.Join("Chart.yaml"))
	for _, d := range (chartFiles{"Chart.yaml": metadata}).metadata().Dependencies {
		if relative, local := strings.CutPrefix(d.Repository, "file://"); local {
			in.chart(folder.Join(relative))
		}
	}
}

// flux adds what a Kustomization builds. Without a kustomization, that is all of its folder.
func (in *inputs) flux(folder File, f *Flux) {
	if _, found := Kustomization(in.w, folder); !found {
		k, _ := generateKustomization(in.w, folder) // What cannot be read is no input.
		in.named(folder, k)
		in.add(folder)
	}
	in.follow(folder)
	in.named(folder, f.Spec["components"])
}

// follow adds a file, or a folder's kustomization and all that it names.
func (in *inputs) follow(file File) {
	if !in.w.IsFolder(file) {
		if in.w.Exists(file) {
			in.add(file)
		}
		return
	}
	if kustomization, found := Kustomization(in.w, file); found && in.add(kustomization) {
		content, _ := in.w.Read(kustomization)
		documents, _ := yamledit.Documents(content)
		in.named(file, documents)
		k, _, _ := FirstMapping(content)
		for i := range tree.List(k["helmCharts"]) {
			if chart, err := inflatedSource(in.w, kustomization, k, i); err == nil && chart.RemoteChart == nil {
				in.chart(chart.Folder)
			}
		}
	}
}

// named tries every string of a kustomization as a path, so it needs no list of the fields that hold one.
func (in *inputs) named(folder File, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			in.named(folder, item)
		}
	case map[string]any:
		for _, item := range value {
			in.named(folder, item)
		}
	case string:
		if !strings.Contains(value, "\n") {
			in.follow(folder.Join(value[strings.IndexByte(value, '=')+1:]))
		}
	}
}

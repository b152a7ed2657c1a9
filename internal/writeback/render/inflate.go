package render

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// inflate renders a kustomization's helmCharts, and lists the results among its resources.
func (a *assembly) inflate(ctx context.Context, file File, k map[string]any) error {
	for i := range tree.List(k["helmCharts"]) {
		chart, err := inflatedSource(a.plain, file, k, i)
		if err != nil {
			return err
		}
		chart.Cluster = a.source.Cluster
		objects, err := a.renderer.helm(ctx, a.plain, chart)
		if err != nil {
			return err
		}
		a.addObjects(file.Join(".."), k, objects)
	}
	delete(k, "helmCharts")
	delete(k, "helmGlobals")
	return nil
}

// addObjects lists what Helm has rendered among a kustomization's resources.
func (a *assembly) addObjects(folder File, k map[string]any, objects []Object) {
	for _, o := range objects {
		made := a.makeFile(folder, field.Encode(o.Object).Raw, Object{File: o.File, Chart: o.Chart})
		k["resources"] = append(tree.List(k["resources"]), path.Base(made.Path))
	}
}

// inflatedSource describes one of a kustomization's helmCharts as a source of its own.
func inflatedSource(w Workspace, file File, k map[string]any, index int) (Source, error) {
	var entry types.HelmChart
	if err := yaml.Unmarshal(field.Encode(tree.List(k["helmCharts"])[index]).Raw, &entry); err != nil {
		return Source{}, fmt.Errorf("%s: helmCharts[%d]: %w", file.Path, index, err)
	}
	folder := file.Join("..")
	home := folder.Join(cmp.Or(tree.Text(tree.Mapping(k["helmGlobals"])["chartHome"]), types.HelmDefaultHome))
	if entry.Repo != "" && entry.Version != "" {
		home = home.Join(entry.Name + "-" + entry.Version)
	}
	s := Source{Kind: Helm, Folder: home.Join(entry.Name), Namespace: cmp.Or(entry.Namespace, tree.Text(k["namespace"]))}
	if !w.IsFolder(s.Folder) {
		s.RemoteChart = &RemoteChart{Repository: entry.Repo, Name: entry.Name, Version: entry.Version}
	}
	s.Helm = &HelmOptions{
		ReleaseName: entry.ReleaseName, KubeVersion: entry.KubeVersion, APIVersions: entry.ApiVersions,
		SkipCRDs: !entry.IncludeCRDs, skipHooks: entry.SkipHooks,
	}
	var files []Place
	if entry.ValuesFile != "" {
		files = []Place{{File: folder.Join(entry.ValuesFile)}}
	}
	inline := Place{File: file, At: tree.Path{"helmCharts", index, "valuesInline"}}
	switch {
	case entry.ValuesMerge == "replace" && len(entry.ValuesInline) > 0:
		s.Values = []Place{inline}
	case entry.ValuesMerge == "merge":
		s.Values = append([]Place{inline}, files...)
	default:
		s.Values = slices.Concat(files, []Place{inline})
	}
	for _, name := range entry.AdditionalValuesFiles {
		s.Values = append(s.Values, Place{File: folder.Join(name)})
	}
	return s, nil
}

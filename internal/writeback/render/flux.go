package render

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// Flux is a Kustomization or a HelmRelease. Its spec is the source's Spec.
type Flux struct {
	gitops.FluxSource
	// ConfigMaps has the data of those that the spec takes values from.
	ConfigMaps map[string]map[string]string
}

// references lists the ConfigMaps and Secrets that the spec takes values from. A later one wins.
func (f *Flux) references() (references []map[string]any) {
	for _, item := range slices.Concat(tree.List(f.Spec["valuesFrom"]), tree.List(tree.Path{"postBuild", "substituteFrom"}.In(f.Spec))) {
		references = append(references, tree.Mapping(item))
	}
	return references
}

// ReadConfigMaps fills in ConfigMaps. One that does not exist has no data.
func (f *Flux) ReadConfigMaps(ctx context.Context, read func(ctx context.Context, namespace, name string) (map[string]string, error)) (err error) {
	f.ConfigMaps = map[string]map[string]string{}
	for _, reference := range f.references() {
		if name := tree.Text(reference["name"]); reference["kind"] == "ConfigMap" && err == nil {
			f.ConfigMaps[name], err = read(ctx, f.Namespace, name)
		}
	}
	return err
}

// Secrets names those that the source takes values from, and that glassgate does not read.
func (s Source) Secrets() (names []string) {
	if s.Flux == nil {
		return nil
	}
	for _, reference := range s.Flux.references() {
		if reference["kind"] == "Secret" {
			names = append(names, tree.Text(reference["name"]))
		}
	}
	return names
}

func (s *Source) resolveFlux(w Workspace) (err error) {
	flux := *s.Flux
	if s.Flux = &flux; w.Exists(s.Spec()) {
		if flux.Spec, err = ReadMapping(w, s.Spec()); err != nil {
			return err
		}
	}
	if s.Kind = Kustomize; flux.Kind == gitops.KindHelmRelease {
		s.Kind = Helm
		s.resolveRelease()
	}
	if s.RemoteChart != nil {
		return nil
	}
	if s.Folder, err = w.Resolve(s.Folder); err == nil && !w.IsFolder(s.Folder) {
		err = fmt.Errorf("%s is not a folder", s.Folder.Path)
	}
	return err
}

func (s *Source) resolveRelease() {
	spec, target := s.Flux.Spec, tree.Text(s.Flux.Spec["targetNamespace"])
	s.Helm = &HelmOptions{
		ReleaseName: cmp.Or(tree.Text(spec["releaseName"]), strings.TrimPrefix(target+"-"+s.Application, "-")),
		Namespace:   cmp.Or(target, s.Flux.Namespace), SkipCRDs: true,
		IgnoreMissingValueFiles: tree.Path{"chart", "spec", "ignoreMissingValuesFiles"}.In(spec) == true,
	}
	for _, name := range tree.List(tree.Path{"chart", "spec", "valuesFiles"}.In(spec)) {
		file := File{s.Folder.Repo, path.Clean(tree.Text(name))}
		if s.RemoteChart != nil {
			file.Repo = inChart
		}
		s.Values = append(s.Values, Place{File: file})
	}
	s.Values = append(s.Values, Place{File: s.valuesFrom()}, Place{File: s.Spec(), At: tree.Path{"values"}})
}

// valuesFrom is the file of a workspace that has what a release's ConfigMaps come to.
func (s Source) valuesFrom() File { return SpecFile(s.ID + " valuesFrom") }

func (f *Flux) valuesFrom() []byte {
	values := map[string]any{}
	for _, reference := range f.references() {
		text, found := f.ConfigMaps[tree.Text(reference["name"])][cmp.Or(tree.Text(reference["valuesKey"]), "values.yaml")]
		if !found || reference["kind"] != "ConfigMap" {
			continue
		}
		if one := (HelmParameter{Name: tree.Text(reference["targetPath"]), Value: text}); one.Name != "" {
			values = tree.Mapping(one.ValuePath().With(values, one.typed()))
		} else {
			values = Merged(values, tree.Settings(text))
		}
	}
	content, _ := yaml.Marshal(values) // They came from YAML.
	return content
}

// postRender runs a release's postRenderers.
func (r *Renderer) postRender(ctx context.Context, s Source, objects []Object) ([]Object, error) {
	for _, renderer := range tree.List(s.Flux.Spec["postRenderers"]) {
		root, err := r.folder()
		if err != nil {
			return nil, err
		}
		folder := File{Path: "."}
		a := newAssembly(r, Workspace{Roots: map[string]string{"": root}}, Source{Folder: folder})
		k := Merged(nil, tree.Clone(tree.Mapping(tree.Path{"kustomize"}.In(renderer))))
		a.addObjects(folder, k, objects)
		built, err := a.build(ctx, folder.Join("kustomization.yaml"), k)
		if err != nil {
			return nil, fmt.Errorf("postRenderers: %w", err)
		}
		objects = built.Objects
	}
	return objects, nil
}

// generateKustomization lists what Flux takes from a folder that has none.
func generateKustomization(w Workspace, folder File) (map[string]any, error) {
	var resources []any
	relative := func(file File) string { return strings.TrimPrefix(file.Path, folder.Path+"/") }
	files, err := w.Walk(folder, func(inner File, link bool) bool {
		_, isBase := Kustomization(w, inner)
		if isBase {
			resources = append(resources, relative(inner))
		}
		return !isBase && !link && path.Base(inner.Path) != ".github"
	})
	for _, file := range files {
		if extension := path.Ext(file.Path); extension != ".yaml" && extension != ".yml" {
			continue
		}
		if objects, err := readManifests(w, file); len(objects) > 0 || err != nil {
			resources = append(resources, relative(file))
		}
	}
	return map[string]any{"resources": resources}, err
}

// addTo does to a kustomization what kustomize-controller does.
func (f *Flux) addTo(k map[string]any) {
	spec := tree.Clone(f.Spec)
	for key, own := range map[string]string{"namespace": "targetNamespace", "namePrefix": "namePrefix", "nameSuffix": "nameSuffix"} {
		if spec[own] != nil {
			k[key] = spec[own]
		}
	}
	for _, key := range []string{"patches", "components"} {
		k[key] = append(tree.List(k[key]), tree.List(spec[key])...)
	}
	for _, image := range tree.List(spec["images"]) {
		isSame := func(other any) bool { return tree.Mapping(other)["name"] == tree.Mapping(image)["name"] }
		if i := slices.IndexFunc(tree.List(k["images"]), isSame); i >= 0 {
			tree.List(k["images"])[i] = overImage(tree.Mapping(tree.List(k["images"])[i]), tree.Mapping(image))
		} else {
			k["images"] = append(tree.List(k["images"]), image)
		}
	}
}

// overImage lays one entry of images over another. A tag and a digest count as one.
func overImage(own, over map[string]any) map[string]any {
	if over["newTag"] != nil || over["digest"] != nil {
		delete(own, "newTag")
		delete(own, "digest")
	}
	return Merged(own, over)
}

// finish does what Flux does after the build.
func (s Source) finish(objects []Object) (finished []Object, err error) {
	for _, o := range objects {
		if o, err = s.substitute(o); err != nil {
			return nil, err
		}
		if common := tree.Mapping(s.Flux.Spec["commonMetadata"]); common != nil {
			o.Object = Merged(o.Object, map[string]any{"metadata": common})
		}
		finished = append(finished, o)
	}
	return finished, nil
}

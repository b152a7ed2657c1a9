package render

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/internal/writeback/tree"
)

const originAnnotation = "config.kubernetes.io/origin"

// Kustomization returns the kustomization file of a folder.
func Kustomization(w Workspace, folder File) (File, bool) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if file := folder.Join(name); w.Exists(file) {
			return file, true
		}
	}
	return File{}, false
}

// IsKustomization tells whether a file has a kustomization's name.
func IsKustomization(file File) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(file.Path))
}

func (r *Renderer) kustomize(ctx context.Context, w Workspace, s Source) (Rendering, error) {
	var k map[string]any
	var err error
	file, found := Kustomization(w, s.Folder)
	switch {
	case found:
		k, err = ReadMapping(w, file)
	case s.Flux != nil:
		file = s.Folder.Join(konfig.DefaultKustomizationFileName())
		k, err = generateKustomization(w, s.Folder)
	default:
		err = fmt.Errorf("%s has no kustomization.yaml", s.Folder.Path)
	}
	switch {
	case err != nil:
		return Rendering{}, err
	case s.Flux != nil:
		s.Flux.addTo(k)
	case s.Kustomize != nil:
		s.addOptions(w, k)
	}
	return newAssembly(r, w, s).build(ctx, file, k)
}

// build runs Kustomize on the source's kustomization, which it changes.
func (a *assembly) build(ctx context.Context, file File, k map[string]any) (Rendering, error) {
	wantsOrigins := slices.Contains(tree.List(k["buildMetadata"]), any("originAnnotations"))
	if !wantsOrigins {
		k["buildMetadata"] = append(tree.List(k["buildMetadata"]), "originAnnotations")
	}
	if err := a.add(ctx, file, k); err != nil {
		return Rendering{}, err
	}
	built, err := a.renderer.build(ctx, a.request())
	if err != nil {
		return Rendering{Omitted: a.omitted}, err
	}
	objects := objectsIn(built, File{})
	for i := range objects {
		a.takeOrigin(&objects[i], wantsOrigins)
	}
	return Rendering{objects, a.omitted}, nil
}

func (r *Renderer) build(ctx context.Context, request buildRequest) ([]any, error) {
	input, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	output, err := r.run(ctx, self, nil, []string{buildVariable + "=1"}, input)
	if err != nil {
		return nil, explainBuild(err)
	}
	var built []any
	err = kjson.Unmarshal(output, &built)
	return built, err
}

func explainBuild(err error) error {
	for _, known := range [][2]string{
		{"no 'git' program", "the kustomization has a remote base at an address that is neither HTTP nor SSH"},
		{errNoNetwork.Error(), "the kustomization has a remote file outside its resources, and glassgate fetches only those"},
		{"--enable-helm", "the kustomization inflates a Helm chart other than by helmCharts"},
		{"external plugins disabled", "the kustomization uses a plugin, and glassgate runs none"},
		{"leads out of the repository", "the kustomization uses a file outside the repository"},
	} {
		if strings.Contains(err.Error(), known[0]) {
			return unsupported("%s", known[1])
		}
	}
	return fmt.Errorf("kustomize: %s", strings.ReplaceAll(err.Error(), mountOf(0)+"/", ""))
}

func (a *assembly) takeOrigin(o *Object, keep bool) {
	annotations, _, _ := unstructured.NestedMap(o.Object, "metadata", "annotations")
	text, _ := annotations[originAnnotation].(string)
	var origin struct{ Path, ConfiguredIn string }
	_ = yaml.Unmarshal([]byte(text), &origin) // Without an origin, only patches can reach the object.
	o.File, _ = mounts(a.repos).file(a.w, path.Join(a.mounted(a.source.Folder), origin.Path+origin.ConfiguredIn))
	o.Generated = origin.ConfiguredIn != ""
	if made, isMade := a.made[o.File]; isMade {
		o.File, o.Chart = made.File, made.Chart
	}
	if keep {
		return
	}
	unstructured.RemoveNestedField(o.Object, "metadata", "annotations", originAnnotation)
	if len(annotations) == 1 && text != "" {
		unstructured.RemoveNestedField(o.Object, "metadata", "annotations")
	}
}

// addOptions does to a kustomization what Argo CD does with kustomize edit.
func (s *Source) addOptions(w Workspace, k map[string]any) {
	o := s.Kustomize
	for key, value := range map[string]string{"namePrefix": o.NamePrefix, "nameSuffix": o.NameSuffix, "namespace": o.Namespace} {
		if value != "" {
			k[key] = value
		}
	}
	for _, image := range o.Images {
		k["images"] = withEntry(k["images"], ImageEntry(s.expand(image)))
	}
	for _, replicas := range o.Replicas {
		k["replicas"] = withEntry(k["replicas"], map[string]any{"name": replicas.Name, "count": replicas.Count.IntValue()})
	}
	if labels := withPairs(nil, o.CommonLabels, s.expand); o.LabelWithoutSelector {
		k["labels"] = append(tree.List(k["labels"]), map[string]any{"pairs": labels, "includeTemplates": o.LabelIncludeTemplates})
	} else if len(labels) > 0 {
		k["commonLabels"] = withPairs(k["commonLabels"], o.CommonLabels, s.expand)
	}
	expand := strings.Clone
	if o.CommonAnnotationsEnvsubst {
		expand = s.expand
	}
	k["commonAnnotations"] = withPairs(k["commonAnnotations"], o.CommonAnnotations, expand)
	k["patches"] = append(tree.List(k["patches"]), o.Patches...)
	for _, component := range o.Components {
		wanted := !o.IgnoreMissingComponents || w.Exists(s.Folder.Join(component))
		if wanted && !slices.Contains(tree.List(k["components"]), any(component)) {
			k["components"] = append(tree.List(k["components"]), component)
		}
	}
}

// ImageEntry turns [NAME=]IMAGE[:TAG][@DIGEST] into an entry of a kustomization's images.
func ImageEntry(text string) map[string]any {
	name, image, renamed := strings.Cut(text, "=")
	if !renamed {
		image = text
	}
	repository, tag, digest := SplitImage(image)
	if renamed {
		return map[string]any{"name": name, "newName": repository, "newTag": tag, "digest": digest}
	}
	return map[string]any{"name": repository, "newTag": tag, "digest": digest}
}

// SplitImage returns the parts of an image's address. The tag and the digest can be empty.
func SplitImage(image string) (repository, tag, digest string) {
	repository, digest, _ = strings.Cut(image, "@")
	if i := strings.LastIndexByte(repository, ':'); i > strings.LastIndexByte(repository, '/') {
		repository, tag = repository[:i], repository[i+1:]
	}
	return repository, tag, digest
}

// withEntry puts an entry in the place of the one of its name. A * keeps what that had.
func withEntry(entries any, entry map[string]any) []any {
	var old map[string]any
	others := slices.DeleteFunc(tree.List(entries), func(item any) bool {
		fields, _ := item.(map[string]any)
		if fields["name"] == entry["name"] {
			old = fields
		}
		return fields["name"] == entry["name"]
	})
	for key, value := range entry {
		if value == "*" {
			entry[key] = old[key]
		}
	}
	return append(others, entry)
}

func withPairs(existing any, pairs map[string]string, expand func(string) string) map[string]any {
	result, _ := existing.(map[string]any)
	if result == nil {
		result = map[string]any{}
	}
	for key, value := range pairs {
		result[key] = expand(value)
	}
	return result
}

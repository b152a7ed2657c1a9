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

	"github.com/glassgate/glassgate/internal/writeback/yamledit"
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

// ReadMapping returns the first document of a file that is a mapping, and its
// index. A file without one gives an empty mapping.
func ReadMapping(w Workspace, file File) (map[string]any, int, error) {
	content, err := w.Read(file)
	if err != nil {
		return nil, 0, err
	}
	fields, index, err := firstMapping(content)
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", file.Path, err)
	}
	return fields, index, nil
}

func firstMapping(content []byte) (map[string]any, int, error) {
	documents, err := yamledit.Documents(content)
	for i, document := range documents {
		if fields, ok := document.(map[string]any); ok {
			return fields, i, nil
		}
	}
	return map[string]any{}, len(documents) - 1, err
}

func (r *Renderer) kustomize(ctx context.Context, w Workspace, s Source) ([]Object, error) {
	file, found := Kustomization(w, s.Folder)
	if !found {
		return nil, fmt.Errorf("%s has no kustomization.yaml", s.Folder.Path)
	}
	k, _, err := ReadMapping(w, file)
	if err != nil {
		return nil, err
	}
	wantsOrigins := slices.Contains(list(k["buildMetadata"]), any("originAnnotations"))
	if !wantsOrigins {
		k["buildMetadata"] = append(list(k["buildMetadata"]), "originAnnotations")
	}
	if s.Kustomize != nil {
		s.addOptions(w, k)
	}
	content, err := yaml.Marshal(k)
	if err != nil {
		return nil, err
	}
	built, err := r.build(ctx, w.With(file, content), s.Folder)
	if err != nil {
		return nil, err
	}
	objects := objectsIn(built, File{})
	for i := range objects {
		objects[i].takeOrigin(w, s.Folder, wantsOrigins)
	}
	return objects, nil
}

func (r *Renderer) build(ctx context.Context, w Workspace, folder File) ([]any, error) {
	request := buildRequest{Root: w.Roots[folder.Repo], Folder: folder.Path, Edits: map[string][]byte{}}
	for file, content := range w.Edits {
		if file.Repo == folder.Repo {
			request.Edits[file.Path] = content
		}
	}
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
		{"no 'git' program", "the kustomization has a remote base, and glassgate fetches none"},
		{errNoNetwork.Error(), "the kustomization has a remote file, and glassgate fetches none"},
		{"--enable-helm", "the kustomization inflates a Helm chart"},
		{"external plugins disabled", "the kustomization uses a plugin, and glassgate runs none"},
		{"leads out of the repository", "the kustomization uses a file outside the repository"},
	} {
		if strings.Contains(err.Error(), known[0]) {
			return unsupported("%s", known[1])
		}
	}
	return fmt.Errorf("kustomize: %s", strings.ReplaceAll(err.Error(), mountPoint+"/", ""))
}

func (o *Object) takeOrigin(w Workspace, folder File, keep bool) {
	annotations, _, _ := unstructured.NestedMap(o.Object, "metadata", "annotations")
	text, _ := annotations[originAnnotation].(string)
	var origin struct{ Path, ConfiguredIn string }
	_ = yaml.Unmarshal([]byte(text), &origin) // Without an origin, only patches can reach the object.
	o.File, _ = w.Resolve(folder.Join(origin.Path + origin.ConfiguredIn))
	o.Generated = origin.ConfiguredIn != ""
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
		k["images"] = withEntry(k["images"], imageEntry(s.expand(image)))
	}
	for _, replicas := range o.Replicas {
		k["replicas"] = withEntry(k["replicas"], map[string]any{"name": replicas.Name, "count": replicas.Count.IntValue()})
	}
	if labels := withPairs(nil, o.CommonLabels, s.expand); o.LabelWithoutSelector {
		k["labels"] = append(list(k["labels"]), map[string]any{"pairs": labels, "includeTemplates": o.LabelIncludeTemplates})
	} else if len(labels) > 0 {
		k["commonLabels"] = withPairs(k["commonLabels"], o.CommonLabels, s.expand)
	}
	expand := strings.Clone
	if o.CommonAnnotationsEnvsubst {
		expand = s.expand
	}
	k["commonAnnotations"] = withPairs(k["commonAnnotations"], o.CommonAnnotations, expand)
	k["patches"] = append(list(k["patches"]), o.Patches...)
	for _, component := range o.Components {
		wanted := !o.IgnoreMissingComponents || w.Exists(s.Folder.Join(component))
		if wanted && !slices.Contains(list(k["components"]), any(component)) {
			k["components"] = append(list(k["components"]), component)
		}
	}
}

// imageEntry reads [NAME=]IMAGE[:TAG][@DIGEST].
func imageEntry(text string) map[string]any {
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
	others := slices.DeleteFunc(list(entries), func(item any) bool {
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

func list(value any) []any {
	items, _ := value.([]any)
	return items
}

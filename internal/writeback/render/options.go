package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// Options are the rendering options of an Argo CD source, in Argo CD's format.
type Options struct {
	Helm      *HelmOptions      `json:"helm,omitempty"`
	Kustomize *KustomizeOptions `json:"kustomize,omitempty"`
	Directory *DirectoryOptions `json:"directory,omitempty"`
	Plugin    *struct{}         `json:"plugin,omitempty"`
}

// HelmOptions are those of a chart.
type HelmOptions struct {
	ReleaseName             string          `json:"releaseName,omitempty"`
	Namespace               string          `json:"namespace,omitempty"`
	ValueFiles              []string        `json:"valueFiles,omitempty"`
	IgnoreMissingValueFiles bool            `json:"ignoreMissingValueFiles,omitempty"`
	Values                  string          `json:"values,omitempty"`
	ValuesObject            map[string]any  `json:"valuesObject,omitempty"`
	Parameters              []HelmParameter `json:"parameters,omitempty"`
	FileParameters          []HelmParameter `json:"fileParameters,omitempty"`
	SkipSchemaValidation    bool            `json:"skipSchemaValidation,omitempty"`
	KubeVersion             string          `json:"kubeVersion,omitempty"`
	APIVersions             []string        `json:"apiVersions,omitempty"`
	SkipCRDs                bool            `json:"skipCrds,omitempty"`

	skipHooks bool
}

// HelmParameter is one --set, or with a Path one --set-file.
type HelmParameter struct {
	Name        string `json:"name"`
	Value       string `json:"value,omitempty"`
	Path        string `json:"path,omitempty"`
	ForceString bool   `json:"forceString,omitempty"`
}

// KustomizeOptions are what Argo CD adds to a kustomization before it builds.
type KustomizeOptions struct {
	NamePrefix string   `json:"namePrefix,omitempty"`
	NameSuffix string   `json:"nameSuffix,omitempty"`
	Namespace  string   `json:"namespace,omitempty"`
	Images     []string `json:"images,omitempty"`
	Replicas   []struct {
		Name  string             `json:"name"`
		Count intstr.IntOrString `json:"count"`
	} `json:"replicas,omitempty"`
	CommonLabels              map[string]string `json:"commonLabels,omitempty"`
	LabelWithoutSelector      bool              `json:"labelWithoutSelector,omitempty"`
	LabelIncludeTemplates     bool              `json:"labelIncludeTemplates,omitempty"`
	CommonAnnotations         map[string]string `json:"commonAnnotations,omitempty"`
	CommonAnnotationsEnvsubst bool              `json:"commonAnnotationsEnvsubst,omitempty"`
	Patches                   []any             `json:"patches,omitempty"`
	Components                []string          `json:"components,omitempty"`
	IgnoreMissingComponents   bool              `json:"ignoreMissingComponents,omitempty"`
}

// DirectoryOptions say which files of a plain folder are manifests.
type DirectoryOptions struct {
	Recurse bool   `json:"recurse,omitempty"`
	Include string `json:"include,omitempty"`
	Exclude string `json:"exclude,omitempty"`
	// PlainOnly keeps Recurse out of hidden folders, charts and kustomizations.
	PlainOnly bool `json:"plainOnly,omitempty"`
}

// inCluster stands for the repository of a spec.
const inCluster = "the cluster"

// SpecFile names a file of a workspace that stands for a part of a live object.
// An edit to it is worth nothing until it is carried to where Git declares that object.
func SpecFile(name string) File { return File{inCluster, name} }

// IsSpec tells whether a file is a SpecFile.
func (f File) IsSpec() bool { return f.Repo == inCluster }

// Spec is the file that has the options as the Application gives them.
func (s Source) Spec() File { return SpecFile(s.ID) }

// WithSpec returns a workspace that has the source's Spec.
func (s Source) WithSpec(w Workspace) Workspace {
	if w.Exists(s.Spec()) {
		return w
	}
	var spec any = s.Options
	if s.Generator != nil {
		spec = s.Generator
	}
	if s.Flux != nil {
		spec, w = s.Flux.Spec, w.With(s.valuesFrom(), s.Flux.valuesFrom())
	}
	content, _ := yaml.Marshal(spec) // It came from JSON.
	return w.With(s.Spec(), content)
}

// OptionFile is the file that has the last word on an option: the Spec, unless an .argocd-source file sets it.
func (s Source) OptionFile(w Workspace, option tree.Path) File {
	for _, file := range slices.Backward(s.overrides) {
		if fields, _ := ReadMapping(w, file); option.In(fields) != nil {
			return file
		}
	}
	return s.Spec()
}

func (s *Source) readSpec(w Workspace) error {
	if !w.Exists(s.Spec()) {
		return nil
	}
	content, err := w.Read(s.Spec())
	if err != nil {
		return err
	}
	s.Options = Options{}
	return yaml.Unmarshal(content, &s.Options)
}

// readOverrides lays the .argocd-source files over the options.
func (s *Source) readOverrides(w Workspace) error {
	// Outside Argo CD's namespace, that name is NAMESPACE_NAME.
	instance := cmp.Or(s.Env["ARGOCD_APP_NAME"], s.Application)
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + instance + ".yaml"} {
		patch, err := w.Read(s.Folder.Join(name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			s.Options, err = s.patched(patch)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		s.overrides = append(s.overrides, s.Folder.Join(name))
	}
	return nil
}

func (o Options) patched(patch []byte) (Options, error) {
	patch, err := yaml.YAMLToJSON(patch)
	if err != nil || string(patch) == "null" {
		return o, err
	}
	merged, err := json.Marshal(o)
	if err != nil {
		return o, err
	}
	if merged, err = jsonpatch.MergePatch(merged, patch); err != nil {
		return o, err
	}
	var result Options
	err = json.Unmarshal(merged, &result)
	return result, err
}

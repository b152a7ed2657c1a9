package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"
)

// Kind is the tool that a source is rendered with.
type Kind string

// The kinds.
const (
	Plain     Kind = "plain YAML"
	Kustomize Kind = "Kustomize"
	Helm      Kind = "Helm"
)

// Source is a folder or a chart, and how to render it.
type Source struct {
	// Folder is where the source is, unless it is a RemoteChart.
	Folder      File
	RemoteChart *RemoteChart
	Options
	// Application is the name of the Argo CD Application, if there is one.
	Application string
	// Namespace is where objects go that name none.
	Namespace string
	// Refs has the repository of each $name that a value file can start with.
	Refs map[string]string
	// Env has the ARGOCD_APP_ variables that options can use.
	Env     map[string]string
	Cluster Cluster

	// The rest is filled in by Resolve.

	Kind Kind
	// ValueFiles are the Helm value files, of which the last wins.
	ValueFiles []File
	// InlineValues are the Helm values in the Application, which win over files.
	InlineValues []byte
}

// RemoteChart is a chart in a chart repository or a registry.
type RemoteChart struct {
	Repository string `json:"repository"`
	Name       string `json:"name"`
	Version    string `json:"version"`
}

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
	PlainOnly bool `json:"-"`
}

// Resolve returns the source with its kind and its value files worked out, and
// with the options of any .argocd-source files. The other functions need that.
func (s Source) Resolve(w Workspace) (Source, error) {
	if s.RemoteChart == nil {
		var err error
		if s.Folder, err = w.Resolve(s.Folder); err != nil {
			return s, err
		}
		if !w.IsFolder(s.Folder) {
			return s, fmt.Errorf("%s is not a folder", s.Folder.Path)
		}
		if err := s.override(w); err != nil {
			return s, err
		}
	}
	_, kustomized := Kustomization(w, s.Folder)
	switch {
	case s.Plugin != nil:
		return s, unsupported("it is rendered by an Argo CD plugin, and glassgate runs none")
	case s.RemoteChart != nil || s.Helm != nil:
		s.Kind = Helm
	case s.Directory != nil:
		s.Kind = Plain
	case kustomized || s.Kustomize != nil:
		s.Kind = Kustomize
	case IsChart(w, s.Folder):
		s.Kind = Helm
	default:
		s.Kind = Plain
	}
	if s.Kind != Helm {
		return s, nil
	}
	s.Helm = cmp.Or(s.Helm, &HelmOptions{})
	err := s.resolveValues(w)
	return s, err
}

func (s *Source) override(w Workspace) error {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + s.Application + ".yaml"} {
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

func (s *Source) resolveValues(w Workspace) error {
	s.ValueFiles, s.InlineValues = nil, []byte(s.Helm.Values)
	for _, name := range s.Helm.ValueFiles {
		file, err := s.locate(name)
		if err == nil && file.Repo != inChart {
			if file, err = w.Resolve(file); err == nil && !w.Exists(file) {
				if s.Helm.IgnoreMissingValueFiles {
					continue
				}
				err = fmt.Errorf("the value file %s does not exist", name)
			}
		}
		if err != nil {
			return err
		}
		s.ValueFiles = append(s.ValueFiles, file)
	}
	var err error
	if s.Helm.ValuesObject != nil {
		s.InlineValues, err = yaml.Marshal(s.Helm.ValuesObject)
	}
	return err
}

// inChart stands for the repository of a file that comes with a remote chart.
const inChart = "the chart"

// locate finds a value file by Argo CD's rules.
func (s *Source) locate(name string) (File, error) {
	first, rest, _ := strings.Cut(name, "/")
	if repo, found := s.Refs[strings.TrimPrefix(first, "$")]; found && strings.HasPrefix(first, "$") {
		return File{repo, path.Clean(strings.TrimLeft(s.expand(rest), "/"))}, nil
	}
	switch name = s.expand(name); {
	case strings.Contains(name, "://"):
		scheme, _, _ := strings.Cut(name, "://")
		return File{}, unsupported("a value file is at a %s address, not in a repository", scheme)
	case s.RemoteChart != nil:
		return File{inChart, path.Clean(strings.TrimLeft(name, "/"))}, nil
	case strings.HasPrefix(name, "/"):
		return File{s.Folder.Repo, path.Clean(strings.TrimLeft(name, "/"))}, nil
	}
	return s.Folder.Join(name), nil
}

// expand fills in Argo CD's variables. Without Argo CD, a $ is only a $.
func (s *Source) expand(text string) string {
	if s.Env == nil {
		return text
	}
	return os.Expand(text, func(name string) string {
		if name == "$" {
			return name
		}
		return s.Env[name]
	})
}

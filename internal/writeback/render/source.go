package render

import (
	"cmp"
	"fmt"
	"os"

	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// Kind is the tool that a source is rendered with.
type Kind string

// The kinds.
const (
	Plain     Kind = "plain YAML"
	Kustomize Kind = "Kustomize"
	Helm      Kind = "Helm"
	// Generator is an ApplicationSet, whose spec is the source's Spec. The package appset renders it.
	Generator Kind = "ApplicationSet"
)

// Source is a folder or a chart, and how to render it.
type Source struct {
	// ID tells it from the other sources that have their Spec in one workspace.
	ID string
	// At is where its Spec lies in the Application's manifest.
	At tree.Path
	// Folder is where the source is, unless it is a RemoteChart.
	Folder      File
	RemoteChart *RemoteChart
	Options
	// Flux is set for a source of Flux's, which has no other options.
	Flux *Flux
	// Generator is the spec of an ApplicationSet, which has neither a folder nor options.
	Generator map[string]any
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
	// Values are the places of a chart's values, of which the last wins.
	Values []Place

	overrides []File
	omitted   []string
}

// RemoteChart is a chart in a chart repository or a registry.
type RemoteChart struct {
	Repository string `json:"repository"`
	Name       string `json:"name"`
	Version    string `json:"version"`
}

// Resolve returns the source with its options as the workspace has them, and with
// its kind and its values worked out. The other functions need that.
func (s Source) Resolve(w Workspace) (Source, error) {
	if s.Generator != nil {
		s.Kind = Generator
		return s, nil
	}
	s.Values, s.overrides, s.omitted = nil, nil, nil
	if s.Flux != nil {
		err := s.resolveFlux(w)
		return s, err
	}
	err := s.readSpec(w)
	if err == nil && s.RemoteChart == nil {
		err = s.resolveFolder(w)
	}
	if err != nil {
		return s, err
	}
	if s.Plugin != nil {
		// Most plugins wrap the tool that the folder is written for.
		s.omitted = []string{"its Argo CD plugin"}
	}
	_, kustomized := Kustomization(w, s.Folder)
	switch {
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
	err = s.resolveValues(w)
	return s, err
}

func (s *Source) resolveFolder(w Workspace) (err error) {
	if s.Folder, err = w.Resolve(s.Folder); err != nil {
		return err
	}
	if !w.IsFolder(s.Folder) {
		return fmt.Errorf("%s is not a folder", s.Folder.Path)
	}
	return s.readOverrides(w)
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

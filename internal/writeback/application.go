package writeback

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

// SourceOf describes one source of an Application for rendering. repo is the name of its revision in the workspace.
func SourceOf(app *gitops.Application, s gitops.Source, repo string) render.Source {
	source := render.Source{
		ID: fmt.Sprint(app.UID, s.At), At: s.At,
		Folder:      render.File{Repo: repo, Path: path.Clean(strings.TrimLeft(s.Path, "/"))},
		Application: app.Ref.Name, Namespace: app.Namespace, Refs: map[string]string{},
	}
	if s.Chart != "" {
		source.RemoteChart = &render.RemoteChart{Repository: s.RepoURL, Name: s.Chart, Version: s.TargetRevision}
	}
	if s.Flux != nil {
		source.Flux = &render.Flux{FluxSource: *s.Flux}
	} else if err := json.Unmarshal(s.Options, &source.Options); err != nil || s.Plugin {
		source.Plugin = &struct{}{} // Options that cannot be read are as unknown as a plugin's.
	}
	return source
}

// Deployers are the Applications whose Git declares an object.
func Deployers(applications []gitops.Application, object v1alpha1.ObjectReference) (found []*gitops.Application) {
	declares := func(m gitops.Member) bool { return !m.Dropped && gitops.SameObject(m.Object, object) }
	for i := range applications {
		if slices.ContainsFunc(applications[i].Inventory, declares) {
			found = append(found, &applications[i])
		}
	}
	return found
}

// DeployerOf returns the one Application that deploys an object, or a Stall.
func DeployerOf(applications []gitops.Application, object v1alpha1.ObjectReference) (*gitops.Application, error) {
	switch found := Deployers(applications, object); len(found) {
	case 0:
		return nil, stall(SetInApplication, "No Application that glassgate may read deploys that, so make the edit where it is declared.")
	case 1:
		return found[0], nil
	default:
		return nil, stall(Ambiguous, "The Applications %s and %s both deploy that.", found[0].Ref, found[1].Ref)
	}
}

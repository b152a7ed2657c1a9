package propose

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/git"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

func stall(reason writeback.Reason, format string, args ...any) *writeback.Stall {
	return writeback.NewStall(reason, fmt.Sprintf(format, args...))
}

// request checks out the Application's sources.
func (r *run) request(ctx context.Context) (*writeback.Request, error) {
	request := &writeback.Request{Workspace: render.Workspace{Roots: map[string]string{}}, Locked: map[string]*writeback.Stall{}}
	if r.Application == nil {
		request.Unseen = stall(writeback.NoApplication, "Argo CD has no Application %s that glassgate may read.", r.Name)
		return request, nil
	}
	sources := r.Application.Spec.AllSources()
	if len(sources) == 0 {
		request.Unseen = stall(writeback.UnsupportedSource, "The Application %s has neither source nor sources.", r.Name)
	}
	usable := make([]bool, len(sources))
	for i, s := range sources {
		unseen, err := r.checkOut(ctx, request, s)
		if err != nil {
			return nil, err
		}
		usable[i], request.Unseen = unseen == nil, cmp.Or(request.Unseen, unseen)
	}
	for i, s := range sources {
		// A chart is of no use without its value files.
		if renders(s) && usable[i] && !slices.ContainsFunc(usedRefs(s, sources), func(i int) bool { return !usable[i] }) {
			request.Sources = append(request.Sources, r.source(r.Application, i))
		}
	}
	for i := range r.Applications {
		other := &r.Applications[i]
		for j, s := range other.Spec.AllSources() {
			if source := r.source(other, j); other.UID != r.Application.UID && renders(s) && touches(source, request.Workspace) {
				request.Others = append(request.Others, writeback.Other{Name: "the Application " + other.Name, Source: source})
			}
		}
	}
	return request, nil
}

// renders is false for a source that only lends its files to others.
func renders(s argocd.Source) bool { return s.Ref == "" || s.Path != "" || s.Chart != "" }

// usedRefs returns the positions of the sources that a source takes files from.
func usedRefs(s argocd.Source, all []argocd.Source) (positions []int) {
	options, _ := json.Marshal(s.Helm) // It came from JSON.
	for i, other := range all {
		if other.Ref != "" && strings.Contains(string(options), `"$`+other.Ref+"/") {
			positions = append(positions, i)
		}
	}
	return positions
}

func touches(s render.Source, w render.Workspace) bool {
	for _, repo := range s.Refs {
		if w.Roots[repo] != "" {
			return true
		}
	}
	return w.Roots[s.Folder.Repo] != ""
}

// checkOut adds a source's revision to the workspace, or tells why it cannot.
func (r *run) checkOut(ctx context.Context, request *writeback.Request, s argocd.Source) (*writeback.Stall, error) {
	if s.Chart != "" {
		return nil, nil
	}
	a, ok := parseAddress(s.RepoURL)
	if !ok {
		return stall(writeback.UnsupportedSource, "A source of the Application is not a Git repository that HTTPS or SSH reaches."), nil
	}
	name := a.host + "/" + a.project
	unconfigured := stall(writeback.RepositoryNotConfigured, "The repository %s is not among glassgate's writeBack.repositories.", name)
	repo := r.repositoryAt(a)
	if repo == nil {
		// A public chart can have its values in a configured repository. Otherwise there is nothing to read it for.
		if a.scheme == "ssh" || !slices.ContainsFunc(r.repositories, func(repo *repository) bool { return repo.forge != nil }) {
			return unconfigured, nil
		}
		repo = &repository{address: a, remote: git.Remote{URL: a.site() + "/" + a.project + ".git"}}
		if r.repositories = append(r.repositories, repo); repo.readRefs(ctx) != nil {
			return unconfigured, ctx.Err()
		}
	}
	c, err := repo.checkOut(ctx, s.TargetRevision)
	pinned := stall(writeback.PinnedRevision, "The Application follows %s of %s, which is not a branch, so no pull request can move it.", s.TargetRevision, name)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case repo.forge == nil && c == nil:
		return unconfigured, nil
	case c == nil:
		return pinned, nil
	case repo.forge == nil:
		request.Locked[c.key] = unconfigured
	case c.branch == "":
		request.Locked[c.key] = pinned
	}
	request.Workspace.Roots[c.key] = c.Folder
	return nil, nil
}

// workspaceKey is the name that a source's revision has in the workspace, if it is there.
func (r *run) workspaceKey(s argocd.Source) string {
	a, _ := parseAddress(s.RepoURL)
	if repo := r.repositoryAt(a); repo != nil && s.Chart == "" {
		return repo.key(s.TargetRevision)
	}
	return "elsewhere"
}

// source describes one source of an Application for rendering.
func (r *run) source(app *argocd.Application, position int) render.Source {
	all := app.Spec.AllSources()
	s := all[position]
	source := render.Source{
		Folder:      render.File{Repo: r.workspaceKey(s), Path: path.Clean(strings.TrimLeft(s.Path, "/"))},
		Application: app.Name, Namespace: app.Spec.Destination.Namespace, Cluster: r.Cluster, Refs: map[string]string{},
	}
	if s.Chart != "" {
		source.RemoteChart = &render.RemoteChart{Repository: s.RepoURL, Name: s.Chart, Version: s.TargetRevision}
	}
	for _, other := range all {
		if other.Ref != "" {
			source.Refs[other.Ref] = r.workspaceKey(other)
		}
	}
	options, err := json.Marshal(s)
	types := append(slices.Clone(app.Status.SourceTypes), app.Status.SourceType)
	// Argo CD can also pick a plugin unasked. Options that cannot be read are as unknown as a plugin's.
	if err != nil || json.Unmarshal(options, &source.Options) != nil || s.Plugin != nil || position < len(types) && types[position] == "Plugin" {
		source.Plugin = &struct{}{}
	}
	source.Env = r.environment(app, s)
	return source
}

func (r *run) environment(app *argocd.Application, s argocd.Source) map[string]string {
	name := app.Name
	if own := app.Status.ControllerNamespace; own != "" && own != app.Namespace {
		name = app.Namespace + "_" + name
	}
	revision := s.TargetRevision
	for _, repo := range r.repositories {
		for _, c := range repo.checkouts {
			if c.key == r.workspaceKey(s) {
				revision = c.commit
			}
		}
	}
	return map[string]string{
		"ARGOCD_APP_NAME":                   name,
		"ARGOCD_APP_NAMESPACE":              app.Spec.Destination.Namespace,
		"ARGOCD_APP_PROJECT_NAME":           app.Spec.Project,
		"ARGOCD_APP_REVISION":               revision,
		"ARGOCD_APP_REVISION_SHORT":         revision[:min(len(revision), 7)],
		"ARGOCD_APP_REVISION_SHORT_8":       revision[:min(len(revision), 8)],
		"ARGOCD_APP_SOURCE_PATH":            s.Path,
		"ARGOCD_APP_SOURCE_REPO_URL":        s.RepoURL,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": s.TargetRevision,
	}
}

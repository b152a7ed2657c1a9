package propose

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/git"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

func stall(reason writeback.Reason, format string, args ...any) *writeback.Stall {
	return writeback.NewStall(reason, fmt.Sprintf(format, args...))
}

// request checks out an Application's sources.
func (r *run) request(ctx context.Context, app *gitops.Application) (writeback.Request, error) {
	request := writeback.Request{Workspace: r.workspace, Locked: r.locked}
	if app == nil {
		request.Unseen = stall(writeback.NoApplication, "There is no %s that glassgate may read.", gitops.Title(r.Name))
		return request, nil
	}
	request.Owner, request.Deployer = app.Object, r.deployerOf(app)
	sources := app.Sources
	if len(sources) == 0 {
		request.Unseen = stall(writeback.UnsupportedSource, "The Application %s has neither source nor sources.", app.Ref)
	}
	usable := make([]bool, len(sources))
	for i, s := range sources {
		unseen, err := r.checkOut(ctx, s)
		if err != nil {
			return request, err
		}
		usable[i], request.Unseen = unseen == nil, cmp.Or(request.Unseen, unseen)
	}
	for i, s := range sources {
		// A chart is of no use without its value files. The gate's own has only hooks, which owe nothing.
		if s.Renders && s.Chart != gitops.HookChart && usable[i] && !slices.ContainsFunc(s.Borrows, func(i int) bool { return !usable[i] }) {
			request.Sources = append(request.Sources, r.source(app, s))
		}
	}
	for _, source := range request.Sources {
		if source.Flux == nil {
			continue
		}
		if err := source.Flux.ReadConfigMaps(ctx, r.ReadConfigMap); err != nil {
			return request, err
		}
	}
	request.Others = r.others(app.Object)
	return request, nil
}

// others are the sources in the workspace of all Applications but one.
func (r *run) others(own v1alpha1.ObjectReference) (others []writeback.Other) {
	for i := range r.Applications {
		other := &r.Applications[i]
		for _, s := range other.Sources {
			if source := r.source(other, s); other.Object != own && s.Renders && touches(source, r.workspace) {
				others = append(others, writeback.Other{Name: "the " + other.Object.Kind + " " + other.Ref.Name, Source: source})
			}
		}
	}
	return others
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
func (r *run) checkOut(ctx context.Context, s gitops.Source) (*writeback.Stall, error) {
	if s.Flux != nil && s.Flux.Unsupported != "" {
		return stall(writeback.UnsupportedSource, "The %s cannot be rendered: %s. Make the change where that is built from.", s.Flux.Kind, s.Flux.Unsupported), nil
	}
	if s.Chart != "" {
		return nil, nil
	}
	a, ok := gitops.ParseAddress(s.RepoURL)
	if !ok {
		return stall(writeback.UnsupportedSource, "A source of the Application is neither a chart nor a Git repository that HTTPS or SSH reaches. Make the change where it is built from."), nil
	}
	if err := r.connectTo(ctx, a); err != nil {
		return nil, err
	}
	name := a.Host + "/" + a.Project
	unconfigured := stall(writeback.RepositoryNotConfigured, "The repository %s is not among glassgate's writeBack.repositories.", name)
	repo := r.repositoryAt(a)
	if repo == nil {
		// A public source can have its values in a configured repository. Otherwise there is nothing to read it for.
		isDeployed := r.Application.Generator != nil || len(writeback.Deployers(r.Applications, r.Application.Object)) > 0
		if !isDeployed && !slices.ContainsFunc(r.repositories, func(repo *repository) bool { return repo.forge != nil }) {
			return unconfigured, nil
		}
		repo = &repository{address: a, remote: git.Remote{URL: a.PublicURL()}}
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
		r.locked[c.key] = unconfigured
	case c.branch == "":
		r.locked[c.key] = pinned
	}
	r.workspace.Roots[c.key] = c.Folder
	return nil, nil
}

// workspaceKey is the name that a source's revision has in the workspace, if it is there.
func (r *run) workspaceKey(s gitops.Source) string {
	a, _ := gitops.ParseAddress(s.RepoURL)
	if repo := r.repositoryAt(a); repo != nil && s.Chart == "" {
		return repo.key(s.TargetRevision)
	}
	return "elsewhere"
}

// source describes one source of an Application for rendering.
func (r *run) source(app *gitops.Application, s gitops.Source) render.Source {
	source := writeback.SourceOf(app, s, r.workspaceKey(s))
	source.Cluster = r.Cluster
	for _, other := range app.Sources {
		if other.Ref != "" {
			source.Refs[other.Ref] = r.workspaceKey(other)
		}
	}
	source.Env = s.Env(r.commitOf(s))
	return source
}

// checkoutOf is nil for a source that is not in the workspace.
func (r *run) checkoutOf(s gitops.Source) *checkout {
	for _, repo := range r.repositories {
		for _, c := range repo.checkouts {
			if c.key == r.workspaceKey(s) {
				return c
			}
		}
	}
	return nil
}

// commitOf is the commit that a source is checked out at, or else the revision that it tracks.
func (r *run) commitOf(s gitops.Source) string {
	if c := r.checkoutOf(s); c != nil {
		return c.commit
	}
	return cmp.Or(s.TargetRevision, "HEAD")
}

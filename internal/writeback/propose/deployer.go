package propose

import (
	"context"
	"errors"
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/appset"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// deployerOf is the next link of the chain: the Application's ApplicationSet, or the Application that deploys it.
func (r *run) deployerOf(app *gitops.Application) func(context.Context) (writeback.Request, error) {
	return func(ctx context.Context) (writeback.Request, error) {
		if app.Generator != nil {
			return r.generatorRequest(ctx, *app.Generator)
		}
		return r.deployerRequest(ctx, app.Object)
	}
}

func (r *run) deployerRequest(ctx context.Context, object v1alpha1.ObjectReference) (writeback.Request, error) {
	deployer, err := writeback.DeployerOf(r.Applications, object)
	if err != nil {
		return writeback.Request{}, err
	}
	return r.request(ctx, deployer)
}

// generatorRequest checks out what an ApplicationSet's Git generators read.
func (r *run) generatorRequest(ctx context.Context, set v1alpha1.ObjectReference) (writeback.Request, error) {
	request := writeback.Request{Workspace: r.workspace, Locked: r.locked, Owner: set}
	request.Deployer = func(ctx context.Context) (writeback.Request, error) { return r.deployerRequest(ctx, set) }
	spec, err := r.generatorSpec(ctx, set)
	if err != nil {
		return request, err
	}
	repositories := appset.Repositories(spec)
	for _, repo := range repositories {
		// The generator says so itself if its repository is not there.
		if _, err := r.checkOut(ctx, gitops.Source{RepoURL: repo.URL, TargetRevision: repo.Revision}); err != nil {
			return request, err
		}
	}
	request.Sources, request.Others = []render.Source{r.generatorSource(set, spec)}, r.others(set)
	if len(repositories) == 0 {
		return request, nil
	}
	seen := []v1alpha1.ObjectReference{set}
	for _, app := range r.Applications {
		if app.Generator == nil || slices.Contains(seen, *app.Generator) {
			continue
		}
		seen = append(seen, *app.Generator)
		spec, err := r.generatorSpec(ctx, *app.Generator)
		if err != nil {
			return request, err
		}
		request.Others = append(request.Others, writeback.Other{Name: "the ApplicationSet " + app.Generator.Name, Source: r.generatorSource(*app.Generator, spec)})
	}
	return request, nil
}

func (r *run) generatorSpec(ctx context.Context, set v1alpha1.ObjectReference) (map[string]any, error) {
	spec, err := r.Engine.Generator(ctx, set)
	if errors.Is(err, gitops.ErrForbidden) {
		return nil, stall(writeback.SetInApplication, "glassgate may not read the ApplicationSet %s: allow its Argo CD account `applicationsets, get`.", set.Name)
	}
	return spec, err
}

func (r *run) generatorSource(set v1alpha1.ObjectReference, spec map[string]any) render.Source {
	source := render.Source{ID: set.ID(), At: tree.Path{"spec"}, Generator: spec, Refs: map[string]string{}}
	for _, repo := range appset.Repositories(spec) {
		if c := r.checkoutOf(gitops.Source{RepoURL: repo.URL, TargetRevision: repo.Revision}); c != nil {
			source.Refs[repo.Key()] = c.key
		}
	}
	return source
}

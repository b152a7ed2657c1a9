package writeback

import (
	"context"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

// FluxCheckout is a checkout, with what the cluster knows of Flux's Applications.
type FluxCheckout struct {
	*Checkout
	Applications []gitops.Application
	Cluster      render.Cluster
	// ReadConfigMap returns nothing for one that does not exist.
	ReadConfigMap func(ctx context.Context, namespace, name string) (map[string]string, error)
	// Others are those of the checkout's own folder.
	Others []Other
}

// Request renders as an Application does. The checkout's folder takes the place of the path of
// the first Kustomization in the chain, and the others are looked for in the same repository.
func (c FluxCheckout) Request(ctx context.Context, app *gitops.Application) (Request, error) {
	return c.request(ctx, app, "")
}

// request takes the repository of the Kustomization that the folder stands for, once there has been one.
func (c FluxCheckout) request(ctx context.Context, app *gitops.Application, repository string) (Request, error) {
	s := app.Sources[0]
	source := SourceOf(app, s, c.Source.Folder.Repo)
	request := Request{Workspace: c.Workspace, Owner: app.Object}
	switch {
	case s.Flux.Kind == gitops.KindKustomization && repository == "":
		source.Folder, request.Others, repository = c.Source.Folder, c.Others, "/"+gitops.RepositoryKey(s.RepoURL)
	case s.Flux.Unsupported != "":
		request.Unseen = stall(UnsupportedSource, "The %s cannot be rendered: %s.", gitops.Title(app.Ref), s.Flux.Unsupported)
	case repository != "" && repository != "/"+gitops.RepositoryKey(s.RepoURL):
		request.Unseen = stall(SetInApplication, "The %s is in another repository.", gitops.Title(app.Ref))
	}
	if source.Cluster = c.Cluster; request.Unseen == nil {
		request.Sources = []render.Source{source}
	}
	request.Deployer = func(ctx context.Context) (Request, error) {
		deployer, err := DeployerOf(c.Applications, app.Object)
		if err != nil {
			return Request{}, err
		}
		return c.request(ctx, deployer, repository)
	}
	return request, source.Flux.ReadConfigMaps(ctx, c.ReadConfigMap)
}

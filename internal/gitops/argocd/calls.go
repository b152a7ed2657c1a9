package argocd

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// Get reads an Application.
func (c *Client) Get(ctx context.Context, ref v1alpha1.ApplicationReference) (*Application, error) {
	return c.get(ctx, ref, inNamespace(ref))
}

// Refresh has Argo CD look at Git again, and returns the Application once it has.
func (c *Client) Refresh(ctx context.Context, ref v1alpha1.ApplicationReference) (*Application, error) {
	query := inNamespace(ref)
	query.Set("refresh", "normal")
	return c.get(ctx, ref, query)
}

func (c *Client) get(ctx context.Context, ref v1alpha1.ApplicationReference, query url.Values) (*Application, error) {
	var application Application
	if err := c.call(ctx, http.MethodGet, []string{"applications", ref.Name}, query, nil, &application); err != nil {
		return nil, fmt.Errorf("reading the Application %s: %w", ref, err)
	}
	return &application, nil
}

// List reads every Application that the token may.
func (c *Client) List(ctx context.Context) ([]Application, error) {
	var list struct{ Items []Application }
	if err := c.call(ctx, http.MethodGet, []string{"applications"}, nil, nil, &list); err != nil {
		return nil, fmt.Errorf("listing Applications: %w", err)
	}
	return list.Items, nil
}

// Manifests renders an Application's current spec at the given revisions, one
// for each source, or with none at those that it tracks. Hooks are included,
// Secret values are masked, and namespaces are not filled in.
func (c *Client) Manifests(ctx context.Context, application *Application, revisions []string) ([]*unstructured.Unstructured, error) {
	revisions, err := application.toRender(revisions)
	if err != nil {
		return nil, fmt.Errorf("rendering the Application %s: %w", application.Reference(), err)
	}
	return c.render(ctx, application, revisions, false)
}

// render takes the revisions of the rendered sources. If fresh, Argo CD asks Git where each branch is now.
func (c *Client) render(ctx context.Context, application *Application, revisions []string, fresh bool) ([]*unstructured.Unstructured, error) {
	ref := application.Reference()
	if sources := len(application.rendered()); len(revisions) > 0 && len(revisions) != sources {
		return nil, fmt.Errorf("rendering the Application %s: it has %d sources, but there are %d revisions", ref, sources, len(revisions))
	}
	query := inNamespace(ref)
	if fresh {
		query.Set("noCache", "true")
	}
	for i, revision := range revisions {
		// With a list of sources, even of one, Argo CD ignores `revision` without a word.
		if len(application.Spec.Sources) == 0 {
			query.Set("revision", revision)
		} else {
			query.Add("revisions", revision)
			query.Add("sourcePositions", strconv.Itoa(i+1))
		}
	}
	var reply struct{ Manifests []string }
	if err := c.call(ctx, http.MethodGet, []string{"applications", ref.Name, "manifests"}, query, nil, &reply); err != nil {
		return nil, fmt.Errorf("rendering the Application %s: %w", ref, err)
	}
	objects := make([]*unstructured.Unstructured, len(reply.Manifests))
	for i, manifest := range reply.Manifests {
		objects[i] = &unstructured.Unstructured{}
		if objects[i].UnmarshalJSON([]byte(manifest)) != nil {
			// The decoder's error would quote the manifest.
			return nil, fmt.Errorf("rendering the Application %s: manifest %d is not a Kubernetes object", ref, i+1)
		}
	}
	return objects, nil
}

// SeesAll tells whether the token may get the Applications of every project.
func (c *Client) SeesAll(ctx context.Context) (bool, error) {
	var reply struct{ Value string }
	err := c.call(ctx, http.MethodGet, []string{"account", "can-i", "applications", "get", "*", "*"}, nil, nil, &reply)
	return reply.Value == "yes", err
}

// Sync starts a sync at the tracked revisions. The token needs `applications, sync`.
func (c *Client) Sync(ctx context.Context, ref v1alpha1.ApplicationReference, prune bool) error {
	return c.sync(ctx, ref, syncRequest{Prune: prune})
}

// syncRequest is the body of a request to sync.
type syncRequest struct {
	AppNamespace string `json:"appNamespace"`
	Prune        bool   `json:"prune"`
	// Resources limit the sync to some objects.
	Resources []Resource `json:"resources,omitempty"`
	// RetryStrategy takes the place of the Application's own.
	RetryStrategy *retryStrategy `json:"retryStrategy,omitempty"`
}

type retryStrategy struct {
	Limit int `json:"limit"`
}

func (c *Client) sync(ctx context.Context, ref v1alpha1.ApplicationReference, request syncRequest) error {
	request.AppNamespace = ref.Namespace
	if err := c.call(ctx, http.MethodPost, []string{"applications", ref.Name, "sync"}, nil, request, &struct{}{}); err != nil {
		return fmt.Errorf("syncing the Application %s: %w", ref, err)
	}
	return nil
}

// terminate ends the sync that is under way. The token needs `applications, sync`.
func (c *Client) terminate(ctx context.Context, ref v1alpha1.ApplicationReference) error {
	if err := c.call(ctx, http.MethodDelete, []string{"applications", ref.Name, "operation"}, inNamespace(ref), nil, &struct{}{}); err != nil {
		return fmt.Errorf("ending the sync of the Application %s: %w", ref, err)
	}
	return nil
}

func inNamespace(ref v1alpha1.ApplicationReference) url.Values {
	if ref.Namespace == "" {
		return url.Values{}
	}
	return url.Values{"appNamespace": {ref.Namespace}}
}

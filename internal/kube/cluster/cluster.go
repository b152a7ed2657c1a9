// Package cluster reads a cluster for the gate: what it serves, single objects,
// and long lists. It can make dry runs, but nothing in it writes.
package cluster

import (
	"context"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// requestTimeout applies when the configuration has none. It outlasts the API
// server's own limit, so that its more telling error comes first.
const requestTimeout = 70 * time.Second

// CRDs is the resource of CustomResourceDefinitions.
var CRDs = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// Client reads one cluster.
type Client struct {
	API

	rest rest.Interface
}

// Connect finds out which release the cluster runs, and what it serves.
func Connect(ctx context.Context, config *rest.Config) (*Client, error) {
	c, err := New(config)
	if err != nil {
		return nil, err
	}
	if err := c.discover(ctx); err != nil {
		return nil, fmt.Errorf("cannot reach the cluster at %s: %w", config.Host, err)
	}
	return c, nil
}

// New makes no call. Its client can read resources, and knows no kinds.
func New(config *rest.Config) (*Client, error) {
	config = dynamic.ConfigFor(config)
	config.QPS = -1 // the callers bound how many requests run at once
	config.WarningHandlerWithContext = rest.NoWarnings{}
	if config.Timeout == 0 {
		config.Timeout = requestTimeout
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return retryThrottled{next} })
	config.GroupVersion = nil
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster at %s: %w", config.Host, err)
	}
	return &Client{rest: client}, nil
}

// retryThrottled has client-go retry a 429 that, unlike the API server's own,
// came without advice on when.
type retryThrottled struct{ next http.RoundTripper }

func (t retryThrottled) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusTooManyRequests && response.Header.Get("Retry-After") == "" {
		response.Header.Set("Retry-After", "1")
	}
	return response, err
}

func at(request *rest.Request, resource schema.GroupVersionResource, namespace string) *rest.Request {
	if resource.Group == "" {
		request = request.AbsPath("api", resource.Version)
	} else {
		request = request.AbsPath("apis", resource.Group, resource.Version)
	}
	return request.NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource).SetHeader("Accept", "application/json")
}

// Get returns an object, or nil if there is none.
func (c *Client) Get(ctx context.Context, resource schema.GroupVersionResource, namespace, name string) (*unstructured.Unstructured, error) {
	if name == "" || len(rest.IsValidPathSegmentName(name))+len(rest.IsValidPathSegmentName(namespace)) > 0 {
		return nil, nil
	}
	result := at(c.rest.Get(), resource, namespace).Name(name).Do(ctx)
	if err := result.Error(); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, explain(err, "get", resource)
	}
	raw, _ := result.Raw()
	object := &unstructured.Unstructured{}
	return object, object.UnmarshalJSON(raw)
}

// explain adds the RBAC rule that a refused request lacks.
func explain(err error, verb string, resource schema.GroupVersionResource) error {
	if !apierrors.IsForbidden(err) {
		return fmt.Errorf("cannot %s %s: %w", verb, resource.GroupResource(), err)
	}
	verbs := `"get", "list"`
	if verb == "get" {
		verbs = `"get"`
	}
	return fmt.Errorf("%w\nGrant this rule in a ClusterRole:\n- apiGroups: [%q]\n  resources: [%q]\n  verbs: [%s]",
		err, resource.Group, resource.Resource, verbs)
}

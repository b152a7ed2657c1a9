package kind

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

const (
	catalogSize = 32
	// A schema is kept for keepSchema. A failure is kept only for keepFailure,
	// because a new CRD reaches OpenAPI a moment after it is served.
	keepSchema   = time.Minute
	keepFailure  = time.Second
	fetchTimeout = 30 * time.Second
)

// ErrNoSchema means that the cluster publishes no schema for a kind, or one that no CRD could have.
var ErrNoSchema = errors.New("the cluster publishes no usable schema")

// Catalog finds kinds in a cluster. It reads custom resources' schemas from
// OpenAPI v3, which everyone may read, unlike the CRDs.
type Catalog struct {
	client  rest.Interface
	answers *cache.LRUExpireCache
	fetches singleflight.Group
}

type answer struct {
	kind *Kind
	err  error
}

// NewCatalog makes no call to the cluster.
func NewCatalog(config *rest.Config) (*Catalog, error) {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making a client for OpenAPI: %w", err)
	}
	return &Catalog{client: client.RESTClient(), answers: cache.NewLRUExpireCache(catalogSize)}, nil
}

// Kind never returns nil. With an error it returns Of(gvk), so that a caller can go on.
func (c *Catalog) Kind(ctx context.Context, gvk schema.GroupVersionKind) (*Kind, error) {
	if IsBuiltIn(gvk.Group) {
		return Of(gvk), nil
	}
	if known, found := c.answers.Get(gvk); found {
		return known.(answer).kind, known.(answer).err
	}
	// The fetch outlives a caller that gives up, so that the next one gets its result.
	fetched := c.fetches.DoChan(gvk.String(), func() (any, error) { return c.refresh(context.WithoutCancel(ctx), gvk) })
	select {
	case result := <-fetched:
		return result.Val.(*Kind), result.Err
	case <-ctx.Done():
		return Of(gvk), fmt.Errorf("reading the schema of %s: %w", gvk.GroupKind(), ctx.Err())
	}
}

func (c *Catalog) refresh(ctx context.Context, gvk schema.GroupVersionKind) (*Kind, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	k, err := c.fetch(ctx, gvk)
	keep := keepSchema
	if err != nil {
		k, err, keep = Of(gvk), fmt.Errorf("reading the schema of %s: %w", gvk.GroupKind(), err), keepFailure
	}
	c.answers.Add(gvk, answer{k, err}, keep)
	return k, err
}

func (c *Catalog) fetch(ctx context.Context, gvk schema.GroupVersionKind) (*Kind, error) {
	request := c.client.Get().AbsPath("openapi/v3/apis", gvk.Group, gvk.Version)
	document, err := request.SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return nil, ErrNoSchema
	} else if err != nil {
		return nil, err
	}
	return fromOpenAPI(document, gvk)
}

// fromOpenAPI decodes only the schema of one kind, out of those of its whole group.
func fromOpenAPI(raw []byte, gvk schema.GroupVersionKind) (*Kind, error) {
	var document struct {
		Components struct {
			Schemas map[string]json.RawMessage `json:"schemas"`
		} `json:"components"`
	}
	if err := json.Unmarshal(raw, &document); err != nil {
		return nil, err
	}
	for _, published := range document.Components.Schemas {
		var header struct {
			Kinds []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
		}
		if err := json.Unmarshal(published, &header); err != nil {
			return nil, err
		}
		if slices.Contains(header.Kinds, metav1.GroupVersionKind(gvk)) {
			return fromPublished(published, gvk)
		}
	}
	return nil, ErrNoSchema
}

func fromPublished(published []byte, gvk schema.GroupVersionKind) (*Kind, error) {
	root := &apiextensionsv1.JSONSchemaProps{}
	if err := json.Unmarshal(published, root); err != nil {
		return nil, err
	}
	// A CRD that has no structural schema is published as an object with no fields.
	if len(root.Properties) == 0 {
		root.XPreserveUnknownFields = new(true)
	}
	unpublish(root, true)
	k, err := FromCRD(&apiextensionsv1.CustomResourceDefinition{Spec: apiextensionsv1.CustomResourceDefinitionSpec{
		Group: gvk.Group, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: gvk.Kind},
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{
			{Name: gvk.Version, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: root}},
		},
	}}, gvk.Version)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoSchema, err)
	}
	return k, nil
}

// unpublish takes out the references to ObjectMeta that publishing puts into a
// CRD's schema. It drops the descriptions too, which are most of its size.
func unpublish(node *apiextensionsv1.JSONSchemaProps, isResource bool) {
	node.Description = ""
	for name, property := range node.Properties {
		if name == "metadata" && (isResource || node.XEmbeddedResource) {
			property = apiextensionsv1.JSONSchemaProps{Type: "object"}
		}
		unpublish(&property, false)
		node.Properties[name] = property
	}
	if node.Items != nil && node.Items.Schema != nil {
		unpublish(node.Items.Schema, false)
	}
	if node.AdditionalProperties != nil && node.AdditionalProperties.Schema != nil {
		unpublish(node.AdditionalProperties.Schema, false)
	}
}

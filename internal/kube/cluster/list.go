package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

const (
	pageSize = 500
	// maxSetbacks is how often in a row a list may fail without getting further.
	maxSetbacks = 5
)

// List hands each object of a resource to visit as JSON, once, in the order of
// storage. It holds one object at a time, and goes on where it was after
// throttling, a broken connection or an expired continue token.
func (c *Client) List(ctx context.Context, resource schema.GroupVersionResource, visit func(object []byte)) error {
	return c.list(ctx, resource, runtime.ContentTypeJSON, visit)
}

// ListMetadata is List for the objects' metadata alone.
func (c *Client) ListMetadata(ctx context.Context, resource schema.GroupVersionResource, visit func(object []byte)) error {
	return c.list(ctx, resource, "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1", visit)
}

func (c *Client) list(ctx context.Context, resource schema.GroupVersionResource, accept string, visit func(object []byte)) error {
	cursor := &cursor{visit: visit}
	for token, setbacks := "", 0; ; {
		before := cursor.visited
		list, err := stream(ctx, c.page(resource, token, pageSize).SetHeader("Accept", accept), resource, cursor.offer)
		if cursor.visited > before {
			setbacks = 0
		}
		if err == nil {
			if token = list.Continue; token == "" {
				return nil
			}
			continue
		}
		expired := apierrors.IsResourceExpired(err) || apierrors.IsGone(err)
		if setbacks++; setbacks > maxSetbacks || !expired && !transient(err) {
			return explain(err, "list", resource)
		}
		cursor.rewind()
		if status := new(apierrors.StatusError); expired && errors.As(err, &status) {
			// The server offers a token for the rest of a newer list. Without
			// one, the list starts again and the cursor skips ahead.
			token = status.ErrStatus.Continue
			continue
		}
		select {
		case <-ctx.Done():
			return explain(ctx.Err(), "list", resource)
		case <-time.After(100 * time.Millisecond << setbacks):
		}
	}
}

// Select is List for the objects with some labels, no older than a version. It asks
// for no pages, so the API server answers from its cache. It is not tried again.
func (c *Client) Select(ctx context.Context, resource schema.GroupVersionResource, selector, version string, visit func(object []byte)) error {
	request := at(c.rest.Get(), resource, "").Param("labelSelector", selector).Param("resourceVersion", version)
	_, err := stream(ctx, request, resource, visit)
	return err
}

// Probe reads the first object of a resource, to see whether that can be done.
func (c *Client) Probe(ctx context.Context, resource schema.GroupVersionResource) error {
	if _, err := stream(ctx, c.page(resource, "", 1), resource, func([]byte) {}); err != nil {
		return explain(err, "list", resource)
	}
	return nil
}

// ProbeConversion is Probe, but has the object converted anew. A list can come
// from the API server's cache, which was filled while the webhook still worked.
func (c *Client) ProbeConversion(ctx context.Context, resource schema.GroupVersionResource) error {
	var namespace, name string
	note := func(object []byte) { namespace, name, _ = strings.Cut(storageKey(object), "/") }
	if _, err := stream(ctx, c.page(resource, "", 1), resource, note); err != nil {
		return explain(err, "list", resource)
	}
	_, err := c.Get(ctx, resource, namespace, name)
	return err
}

func transient(err error) bool {
	return apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) || errors.Is(err, io.ErrUnexpectedEOF) ||
		utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
}

func (c *Client) page(resource schema.GroupVersionResource, token string, limit int) *rest.Request {
	request := at(c.rest.Get(), resource, "").Param("limit", strconv.Itoa(limit))
	if token != "" {
		request = request.Param("continue", token)
	}
	return request
}

func stream(ctx context.Context, request *rest.Request, resource schema.GroupVersionResource, visit func([]byte)) (metav1.ListMeta, error) {
	body, err := request.Stream(ctx)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer func() { _ = body.Close() }()
	envelope, err := splitItems(body, visit)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	var list struct {
		Kind     string          `json:"kind"`
		Metadata metav1.ListMeta `json:"metadata"`
	}
	if err := json.Unmarshal(envelope, &list); err != nil || list.Kind == "" || list.Kind == "Status" {
		return metav1.ListMeta{}, errors.Join(fmt.Errorf("the reply is not a list of %s", resource.Resource), err)
	}
	return list.Metadata, nil
}

// cursor keeps objects from being visited twice when a list is repeated.
type cursor struct {
	visit   func([]byte)
	visited int
	last    []byte
	skipTo  string
}

func (c *cursor) offer(object []byte) {
	if c.skipTo != "" && storageKey(object) <= c.skipTo {
		return
	}
	c.skipTo, c.last = "", object
	c.visited++
	c.visit(object)
}

func (c *cursor) rewind() {
	if c.last != nil {
		c.skipTo = storageKey(c.last)
	}
}

func storageKey(object []byte) string {
	var named struct {
		Metadata struct {
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
		} `json:"metadata"`
	}
	_ = json.Unmarshal(object, &named) // whoever visits the object reports bad JSON
	return named.Metadata.Namespace + "/" + named.Metadata.Name
}

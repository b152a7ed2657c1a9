package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/glassgate/glassgate/internal/kube/cluster"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// whole returns a resource whose objects are all there, or the error that the cluster gave.
func (f *File) whole(resource schema.GroupVersionResource) (*contents, error) {
	c := f.resources[nameOf(resource)]
	switch {
	case c == nil || !c.end.Complete || c.end.OwnersOnly:
		return nil, fmt.Errorf("%w %s", ErrLacking, resource.GroupResource())
	case c.end.ListError != "":
		return nil, errors.New(c.end.ListError)
	}
	return c, nil
}

// List hands each object of a resource to visit, as cluster.Client does.
func (f *File) List(ctx context.Context, resource schema.GroupVersionResource, visit func(object []byte)) error {
	c, err := f.whole(resource)
	if err != nil {
		return err
	}
	return f.each(ctx, c.spans, func(object []byte) { visit(bytes.Clone(object)) })
}

// ListMetadata has at least the name and the owners of each object that a custom resource owns.
func (f *File) ListMetadata(ctx context.Context, resource schema.GroupVersionResource, visit func(object []byte)) error {
	if c := f.resources[nameOf(resource)]; c != nil && c.end.Complete && c.end.OwnersOnly {
		return f.each(ctx, c.spans, visit)
	}
	return f.List(ctx, resource, visit)
}

// ProbeConversion returns the error that a conversion webhook gave when the snapshot was taken.
func (f *File) ProbeConversion(_ context.Context, resource schema.GroupVersionResource) error {
	c, err := f.whole(resource)
	if err == nil && c.end.ConversionError != "" {
		return errors.New(c.end.ConversionError)
	}
	return err
}

// Get returns an object, or nil if there was none.
func (f *File) Get(ctx context.Context, resource schema.GroupVersionResource, namespace, name string) (*unstructured.Unstructured, error) {
	c, err := f.whole(resource)
	if err != nil {
		return nil, err
	}
	var spans []span
	for _, s := range c.spans {
		if key := namespace + "/" + name; s.first <= key && key <= s.last {
			spans = append(spans, s)
		}
	}
	var found *unstructured.Unstructured
	var hides bool
	quoted := field.Encode(name).Raw
	err = f.each(ctx, spans, func(raw []byte) {
		if found != nil || !bytes.Contains(raw, quoted) {
			return
		}
		object := &unstructured.Unstructured{}
		if json.Unmarshal(raw, &object.Object) == nil && object.GetNamespace() == namespace && object.GetName() == name {
			found, hides = object, bytes.Contains(raw, []byte(field.Redacted))
		}
	})
	switch {
	case found == nil || err != nil:
		return nil, err
	case resource == cluster.CRDs:
		found.SetGroupVersionKind(resource.GroupVersion().WithKind("CustomResourceDefinition"))
		return found, nil
	case found.GetKind() == stubKind:
		return nil, fmt.Errorf("%w the %s that a controller owns", ErrLacking, resource.GroupResource())
	case hides && !field.IsSecret(found.Object):
		return nil, fmt.Errorf("%w its sensitive values", ErrLacking)
	}
	if err := f.ProbeConversion(ctx, resource); err != nil {
		return nil, err
	}
	return found, nil
}

// each lends each object to visit.
func (f *File) each(ctx context.Context, spans []span, visit func(object []byte)) error {
	members := readers.Get().(*memberReader)
	defer readers.Put(members)
	for _, s := range spans {
		_, objects, err := members.next(io.NewSectionReader(f.file, s.offset, s.size))
		if err != nil {
			err = fmt.Errorf("the snapshot %s has changed while it was read: %w", f.file.Name(), err)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for object := range bytes.Lines(objects) {
			visit(object)
		}
	}
	return nil
}

var readers = sync.Pool{New: func() any { return &memberReader{} }}

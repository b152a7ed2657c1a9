package snapshot

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/valyala/fastjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/compat/internal/builtin"
	"github.com/glassgate/glassgate/compat/internal/survey"
	"github.com/glassgate/glassgate/internal/kube/cluster"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// Options say how to take a snapshot.
type Options struct {
	Redactor field.Redactor
	Now      time.Time
	// IsFact tells the API server's errors that are facts about a CRD, and so are kept.
	IsFact func(error) bool
	// Progress is told how many objects of a resource have been read so far.
	Progress func(resource string, objects int)
}

type taker struct {
	Options
	client *cluster.Client
	out    *writer
	parser fastjson.Parser
	// converts has each CRD's name, and whether a webhook converts its objects.
	converts map[string]bool
	lacks    []string
}

// Take writes a snapshot, with one object in memory at a time. It returns the
// resources that the gate would read, and that the caller may not list.
func Take(ctx context.Context, client *cluster.Client, out io.Writer, options Options) (lacks []string, err error) {
	buffered := bufio.NewWriter(out)
	t := &taker{Options: options, client: client, out: newWriter(buffered), converts: map[string]bool{}}
	t.out.end(part{Format: format, Taken: options.Now.UTC(), Release: client.Version.String(), Resources: client.Resources, Failures: client.Failures})
	if err := t.copy(ctx, cluster.CRDs, client.List, t.noteCRD); err != nil {
		return nil, err
	}
	t.out.end(part{Resource: nameOf(cluster.CRDs), Complete: true})
	for _, resource := range client.Listable() {
		if err := cmp.Or(t.takeKind(ctx, resource), t.out.err); err != nil {
			return nil, err
		}
	}
	t.out.end(part{Parts: t.out.parts})
	return slices.Compact(t.lacks), cmp.Or(t.out.err, buffered.Flush())
}

func (t *taker) noteCRD(raw []byte, parsed *fastjson.Value) ([]byte, error) {
	t.converts[string(parsed.GetStringBytes("metadata", "name"))] = string(parsed.GetStringBytes("spec", "conversion", "strategy")) == "Webhook"
	return raw, nil
}

// takeKind keeps a custom resource whole, at each served version. Of a built-in kind it
// keeps what the check of immutable fields needs, and of any other only the owners.
func (t *taker) takeKind(ctx context.Context, preferred metav1.APIResource) error {
	kind := schema.GroupKind{Group: preferred.Group, Kind: preferred.Kind}
	converts, isCustom := t.converts[preferred.Name+"."+preferred.Group]
	if !isCustom && !builtin.HasImmutableFields(kind) {
		return t.takeOwners(ctx, preferred)
	}
	for _, served := range t.client.Kind(kind) {
		resource, keep := cluster.ResourceOf(served), t.keepCustom
		if !isCustom {
			keep = func(raw []byte, parsed *fastjson.Value) ([]byte, error) {
				return t.keepBuiltIn(kind.WithVersion(served.Version), raw, parsed)
			}
		}
		end := part{Resource: nameOf(resource), Complete: true}
		switch err := t.copy(ctx, resource, t.client.List, keep); {
		case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
			t.lacks, end.Complete = append(t.lacks, resource.GroupResource().String()), false
		case err != nil && t.IsFact(err):
			end.ListError = err.Error()
		case err != nil:
			return err
		case converts:
			if err := t.client.ProbeConversion(ctx, resource); err != nil && t.IsFact(err) {
				end.ConversionError = err.Error()
			}
		}
		t.out.end(end)
	}
	return nil
}

// takeOwners does not fail the snapshot: a report says where the search for dependants was not whole.
func (t *taker) takeOwners(ctx context.Context, served metav1.APIResource) error {
	resource := cluster.ResourceOf(served)
	if resource == cluster.CRDs || !survey.MayHaveOwners(served) {
		return nil
	}
	err := t.copy(ctx, resource, t.client.ListMetadata, func(_ []byte, parsed *fastjson.Value) ([]byte, error) {
		if !hasCustomOwner(parsed) {
			return nil, nil
		}
		return stubOf(parsed), nil
	})
	t.out.end(part{Resource: nameOf(resource), Complete: err == nil, OwnersOnly: true})
	return ctx.Err()
}

type lister func(context.Context, schema.GroupVersionResource, func([]byte)) error

// copy writes what keep makes of each object, unless that is nil.
func (t *taker) copy(ctx context.Context, resource schema.GroupVersionResource, list lister, keep func([]byte, *fastjson.Value) ([]byte, error)) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	name, count := nameOf(resource), 0
	err := list(ctx, resource, func(raw []byte) {
		parsed, err := t.parser.ParseBytes(raw)
		if err == nil {
			raw, err = keep(raw, parsed)
		}
		if err != nil {
			// The library's error quotes the object.
			stop(fmt.Errorf("an object of %s is not JSON, or is nested too deeply", resource.GroupResource()))
			return
		}
		if raw != nil {
			t.out.add(name, keyOf(parsed), raw)
		}
		if t.out.err != nil {
			stop(t.out.err)
		}
		count++
		t.Progress(resource.GroupResource().String(), count)
	})
	return cmp.Or(context.Cause(ctx), err)
}

func keyOf(parsed *fastjson.Value) string {
	return string(parsed.GetStringBytes("metadata", "namespace")) + "/" + string(parsed.GetStringBytes("metadata", "name"))
}

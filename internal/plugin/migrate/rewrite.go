package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// mostWrites is how often one object is tried against concurrent writers.
const mostWrites = 50

// patience rides out about 15 seconds of throttling or of a restarting API server.
var patience = wait.Backoff{Steps: 8, Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.3}

func passing(err error) bool {
	return apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsServerTimeout(err) ||
		utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
}

// rewrite has one object stored anew, with its managedFields at the storage
// version. It returns the fields whose owner it could not keep.
func (m *Migration) rewrite(ctx context.Context, object *unstructured.Unstructured) (untraced []string, err error) {
	for attempt := range mostWrites {
		if err := m.limiter.Wait(ctx); err != nil {
			return nil, err
		}
		done, fields, err := m.attempt(ctx, object, attempt > 0)
		untraced = append(untraced, fields...)
		switch {
		case done:
			return untraced, nil
		case apierrors.IsNotFound(err):
			return untraced, m.confirmGone(ctx, object, err)
		case err != nil && !apierrors.IsConflict(err):
			return nil, err
		}
	}
	return nil, fmt.Errorf("other writers came between the read and the write %d times", mostWrites)
}

// confirmGone returns nil if an object was deleted. A write also gets a 404 if the
// object has outlived its namespace, and that object stays at its old version.
func (m *Migration) confirmGone(ctx context.Context, object *unstructured.Unstructured, notFound error) error {
	found, err := m.get(ctx, object, m.storage)
	switch {
	case apierrors.IsNotFound(err), err == nil && found.GetUID() != object.GetUID():
		return nil
	case err != nil:
		return err
	}
	return fmt.Errorf("it exists, but cannot be written: %w. If its namespace is gone, create that again", notFound)
}

// attempt makes one write, which changes nothing but managedFields.
//
// An object may lack defaults of the storage version. A write there would add
// them, which admission takes for a person's edit: it is denied in a managed
// namespace, and a debt in an emergency. A write at the version that the object
// is stored at adds none, and nor does one to status. Once stored anew, it is
// read with the defaults.
func (m *Migration) attempt(ctx context.Context, object *unstructured.Unstructured, stale bool) (done bool, untraced []string, err error) {
	if stale {
		if object, err = m.get(ctx, object, m.storage); err != nil {
			return false, nil, err
		}
	}
	if !m.lacksDefaults(object.Object, m.storage) {
		return m.write(ctx, object, object)
	}
	for _, version := range m.served {
		view, err := m.get(ctx, object, version)
		if err != nil || view.GetResourceVersion() != object.GetResourceVersion() {
			return false, nil, err
		}
		if m.holdsAll(view, version, object) && !m.lacksDefaults(view.Object, version) {
			return m.write(ctx, object, view)
		}
	}
	if m.statusKeepsOwners(ctx, object) {
		_, err := m.patch(ctx, object, nil, metav1.PatchOptions{}, "status")
		return false, nil, err
	}
	return m.write(ctx, object, object)
}

// statusKeepsOwners tries a write to status as a dry run. Such a write cannot set
// managedFields, and some API servers clear them if a default is a field that a
// manager's version lacks.
func (m *Migration) statusKeepsOwners(ctx context.Context, object *unstructured.Unstructured) bool {
	if !m.hasStatus || m.limiter.Wait(ctx) != nil {
		return false
	}
	after, err := m.patch(ctx, object, nil, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}, "status")
	return err == nil && len(after.GetManagedFields()) >= len(object.GetManagedFields())
}

// write moves the object's managedFields, in a write at the version of one of its views.
func (m *Migration) write(ctx context.Context, object, view *unstructured.Unstructured) (done bool, untraced []string, err error) {
	var entries []metav1.ManagedFieldsEntry
	if !m.clean(object) {
		owners := ownersOf(object)
		if m.converts {
			untraced = m.translate(ctx, object, owners)
		}
		if entries, err = moved(owners, m.apiVersion(m.storage)); err != nil {
			return false, nil, err
		}
	}
	after, err := m.patch(ctx, view, entries, metav1.PatchOptions{})
	if err != nil {
		return false, nil, err
	}
	if lost := missing(view.Object, after.Object); len(lost) > 0 {
		return false, nil, Refusal(fmt.Sprintf("stopped, because something in admission removed %s from %s when it was written. Any write to these objects would do the same",
			strings.Join(lost, ", "), nameOf(object)))
	}
	if len(entries) > 0 && entries[0].Manager != "" && len(after.GetManagedFields()) == 0 {
		untraced = []string{"every field, because the object does not fit its schema's types"}
	}
	return m.clean(after), untraced, nil
}

// holdsAll tells whether an object's view at a version has all that is stored.
// The object is known not to be stored at the storage version.
func (d *definition) holdsAll(view *unstructured.Unstructured, version string, object *unstructured.Unstructured) bool {
	if d.converts {
		return slices.Equal(d.oldStored(), []string{version})
	}
	content := maps.Clone(view.Object)
	content["apiVersion"] = object.GetAPIVersion()
	return field.Equal(content, object.Object)
}

func (m *Migration) objects(version string, like *unstructured.Unstructured) dynamic.ResourceInterface {
	client := m.quiet
	if version == m.storage {
		client = m.client
	}
	return client.Resource(m.resource(version)).Namespace(like.GetNamespace())
}

func (m *Migration) get(ctx context.Context, object *unstructured.Unstructured, version string) (read *unstructured.Unstructured, err error) {
	err = retry.OnError(patience, passing, func() error {
		read, err = m.objects(version, object).Get(ctx, object.GetName(), metav1.GetOptions{})
		return err
	})
	return read, err
}

func (m *Migration) patch(ctx context.Context, object *unstructured.Unstructured, entries []metav1.ManagedFieldsEntry, options metav1.PatchOptions, subresource ...string) (after *unstructured.Unstructured, err error) {
	options.FieldManager = fieldManager
	err = retry.OnError(patience, passing, func() error {
		after, err = m.objects(object.GroupVersionKind().Version, object).Patch(ctx, object.GetName(), types.MergePatchType, patchFor(object, entries), options, subresource...)
		return err
	})
	return after, err
}

// patchFor is a merge patch that sets managedFields, if any are given, and
// fails if the object has been written since it was read.
func patchFor(object *unstructured.Unstructured, entries []metav1.ManagedFieldsEntry) []byte {
	metadata := map[string]any{"resourceVersion": object.GetResourceVersion()}
	if entries != nil {
		metadata["managedFields"] = entries
	}
	return field.Encode(map[string]any{"metadata": metadata}).Raw
}

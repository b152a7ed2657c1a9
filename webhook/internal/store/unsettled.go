package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/cluster"
)

// Unsettled finds the changes that are still open. To select them the API server
// would go through the whole log, so a mirror knows which there are.
type Unsettled struct {
	*mirror

	client  client.WithWatch
	queue   *Queue
	head    *Head
	open    *openChanges
	records *records
}

// NewUnsettled returns an Unsettled that also sees what waits in the queue.
func NewUnsettled(c client.WithWatch, streams *cluster.Client, queue *Queue, head *Head, now func() time.Time) *Unsettled {
	open := &openChanges{client: c}
	u := &Unsettled{mirror: newMirror(open, now), client: c, queue: queue, head: head, open: open}
	u.records = newRecords(c, streams, u.mirror, open)
	return u
}

// Seen tells whether an object seems to have an open change. It makes no call, so it is a hint.
func (u *Unsettled) Seen(object v1alpha1.ObjectReference) bool {
	return len(u.about(object)) > 0 || len(u.queue.changesWith(labelsAbout(object))) > 0
}

// Any tells, with no call to the API server, whether some object has an open change.
func (u *Unsettled) Any() bool {
	u.mu.RLock()
	defer u.mu.RUnlock()
	return len(u.open.objects) > 0
}

func (u *Unsettled) about(object v1alpha1.ObjectReference) []string {
	u.mu.RLock()
	defer u.mu.RUnlock()
	return u.open.about(object)
}

// Of returns an object's open changes, thinned. It misses nothing that any replica
// stored before the call. For a generated object, it may have others' changes
// too. Callers must not change them.
func (u *Unsettled) Of(ctx context.Context, object v1alpha1.ObjectReference) ([]v1alpha1.EmergencyChange, error) {
	queued := u.queue.changesWith(labelsAbout(object))
	stored, err := u.stored(ctx, object)
	isStored := func(change v1alpha1.EmergencyChange) bool {
		return slices.ContainsFunc(stored, func(other v1alpha1.EmergencyChange) bool {
			return other.Name == change.Name && other.Spec.Time.Equal(&change.Spec.Time)
		})
	}
	return append(slices.Clip(stored), slices.DeleteFunc(queued, isStored)...), err
}

func (u *Unsettled) stored(ctx context.Context, object v1alpha1.ObjectReference) (changes []v1alpha1.EmergencyChange, err error) {
	if marks, isRecent := u.head.lately(); isRecent && len(u.about(object)) == 0 {
		if !u.await(ctx, marks.Changes) {
			return u.list(ctx, object)
		}
		if len(u.about(object)) == 0 {
			return nil, nil
		}
	}
	if marks, err := u.head.read(ctx); err != nil || !u.await(ctx, marks.Changes) {
		return u.list(ctx, object)
	}
	for _, id := range u.about(object) {
		thinned, current, err := u.current(ctx, id)
		if err != nil {
			return nil, err
		}
		if !current {
			return u.list(ctx, object)
		}
		changes = append(changes, thinned...)
	}
	return changes, nil
}

// introduce returns once no replica takes an object for one with no open change. From then on they read the head for each call about it.
func (u *Unsettled) introduce(ctx context.Context, id string) {
	u.mu.RLock()
	object := u.open.objects[id]
	isKnown := object != nil && object.introduced
	u.mu.RUnlock()
	if isKnown || !u.head.outwait(ctx) {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if object := u.open.objects[id]; object != nil {
		object.introduced = true
	}
}

// current checks the newest of an object's records against the API server. The
// controller raises no mark, and it is that record which it releases first.
func (u *Unsettled) current(ctx context.Context, id string) (thinned []v1alpha1.EmergencyChange, current bool, err error) {
	if thinned, err = u.records.of(ctx, id); err != nil || len(thinned) == 0 {
		return nil, true, err
	}
	newest, stored := &thinned[len(thinned)-1], &metav1.PartialObjectMetadata{}
	stored.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("EmergencyChange"))
	switch err := u.client.Get(ctx, client.ObjectKey{Name: newest.Name}, stored); {
	case apierrors.IsNotFound(err):
		u.distrust()
		return nil, false, nil
	case err != nil:
		return nil, false, fmt.Errorf("reading the change %s: %w", newest.Name, err)
	case stored.ResourceVersion == newest.ResourceVersion:
		return thinned, true, nil
	case !u.await(ctx, stored.ResourceVersion):
		return nil, false, nil
	}
	thinned, err = u.records.of(ctx, id)
	return thinned, true, err
}

// list is the slow way, which needs neither the head nor the mirror.
func (u *Unsettled) list(ctx context.Context, object v1alpha1.ObjectReference) (thinned []v1alpha1.EmergencyChange, err error) {
	slowLookups.Inc()
	changes, err := listChanges(ctx, u.client, unsettledWith(labelsAbout(object)))
	byObject := map[string][]*v1alpha1.EmergencyChange{}
	for _, change := range changes {
		id := change.Labels[v1alpha1.LabelObject]
		byObject[id] = append(byObject[id], &change)
	}
	for _, changes := range byObject {
		thinned = append(thinned, debt.Thin(changes)...)
	}
	return thinned, err
}

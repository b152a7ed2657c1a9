package store

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

const surveyInterval = 10 * time.Second

// Unsettled finds the changes that are still open. To select them the API
// server goes through the whole log, so a survey of which objects have any
// spares it that for most writes.
type Unsettled struct {
	client client.Client
	queue  *Queue
	now    func() time.Time

	mu sync.Mutex
	// known tells when each object, and each namespace, was last known to have an open change.
	known    map[string]time.Time
	surveyed time.Time
}

// NewUnsettled returns an Unsettled that also sees what waits in the queue.
func NewUnsettled(c client.Client, queue *Queue, now func() time.Time) *Unsettled {
	return &Unsettled{client: c, queue: queue, now: now, known: map[string]time.Time{}}
}

func unsettledWith(set labels.Set) client.ListOption {
	open, _ := labels.NewRequirement(v1alpha1.LabelSettled, selection.DoesNotExist, nil)
	return client.MatchingLabelsSelector{Selector: labels.SelectorFromSet(set).Add(*open)}
}

// Run repeats Survey until the context ends.
func (u *Unsettled) Run(ctx context.Context, failed func(error)) {
	for pause(ctx, surveyInterval) {
		if err := u.Survey(ctx); err != nil && ctx.Err() == nil {
			failed(err)
		}
	}
}

// Survey learns which objects have open changes. It reads the API server's cache,
// which may be behind: a change that it misses has an emergency that is open or
// has just ended, and the hold looks for those too.
func (u *Unsettled) Survey(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	started := u.now()
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("EmergencyChangeList"))
	if err := u.client.List(ctx, &list, unsettledWith(nil), &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}); err != nil {
		return fmt.Errorf("listing the open changes: %w", err)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	for id, when := range u.known {
		if when.Before(started) {
			delete(u.known, id)
		}
	}
	for _, change := range list.Items {
		u.known[change.Labels[v1alpha1.LabelObject]] = started
		u.known[namespaceKey(change.Labels[v1alpha1.LabelNamespace])] = started
	}
	u.surveyed = started
	return nil
}

func namespaceKey(namespace string) string { return "namespace " + namespace }

// selectionOf says which records may be about an object. Those of a generated one
// can have any of its earlier names, so all of its namespace's are looked at.
func selectionOf(object v1alpha1.ObjectReference) (key string, set labels.Set) {
	if _, generated := gitops.Unhashed(object); generated {
		return namespaceKey(object.Namespace), labels.Set{v1alpha1.LabelNamespace: object.Namespace}
	}
	return object.ID(), labels.Set{v1alpha1.LabelObject: object.ID()}
}

// Known tells whether an object was seen with an open change. One that was not
// may have got its first since the time returned.
func (u *Unsettled) Known(object v1alpha1.ObjectReference) (known bool, asOf time.Time) {
	key, set := selectionOf(object)
	queued := len(u.queue.changesWith(set)) > 0
	u.mu.Lock()
	defer u.mu.Unlock()
	_, known = u.known[key]
	return known || queued, u.surveyed
}

// Of returns an object's open changes as they are now, oldest first. For a
// generated object, they are those of its whole namespace.
func (u *Unsettled) Of(ctx context.Context, object v1alpha1.ObjectReference) ([]v1alpha1.EmergencyChange, error) {
	key, set := selectionOf(object)
	queued := u.queue.changesWith(set)
	changes, err := listChanges(ctx, u.client, unsettledWith(set))
	if err != nil {
		return nil, err
	}
	if len(changes) > 0 {
		u.mu.Lock()
		u.known[key] = u.now()
		u.mu.Unlock()
	}
	return oldestFirst(slices.Concat(changes, queued)), nil
}

// Note stores what the webhook has seen of a change, where that is news. Only
// the webhook writes that, and an engine's writes to one object come one by one.
func (u *Unsettled) Note(ctx context.Context, stored, seen *v1alpha1.EmergencyChange) error {
	before := &v1alpha1.EmergencyChange{ObjectMeta: metav1.ObjectMeta{Name: stored.Name}}
	after := before.DeepCopy()
	before.Status.Seen, after.Status.Seen = stored.Status.Seen, seen.Status.Seen
	before.Status.Missed, after.Status.Missed = stored.Status.Missed, seen.Status.Missed
	if equality.Semantic.DeepEqual(before.Status, after.Status) {
		return nil
	}
	// A record that waits in the queue is not found, and is noted at a later write.
	return client.IgnoreNotFound(u.client.Status().Patch(ctx, after, client.MergeFrom(before)))
}

// CountHold adds one to the holds of a change.
func (u *Unsettled) CountHold(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var change v1alpha1.EmergencyChange
		if err := u.client.Get(ctx, client.ObjectKey{Name: name}, &change); err != nil {
			return err
		}
		patch := client.MergeFromWithOptions(change.DeepCopy(), client.MergeFromWithOptimisticLock{})
		if change.Status.Hold == nil {
			change.Status.Hold = &v1alpha1.Hold{}
		}
		change.Status.Hold.Count++
		change.Status.Hold.LastTime = metav1.NewTime(u.now())
		return u.client.Status().Patch(ctx, &change, patch)
	}))
}

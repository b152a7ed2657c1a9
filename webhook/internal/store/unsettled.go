package store

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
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
	// known tells when each object was last known to have an open change.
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
	}
	u.surveyed = started
	return nil
}

// Known tells whether an object was seen with an open change. One that was not
// may have got its first since the time returned.
func (u *Unsettled) Known(object v1alpha1.ObjectReference) (known bool, asOf time.Time) {
	queued := len(u.queue.changes(object)) > 0
	u.mu.Lock()
	defer u.mu.Unlock()
	_, known = u.known[object.ID()]
	return known || queued, u.surveyed
}

// Of returns an object's open changes as they are now, oldest first.
func (u *Unsettled) Of(ctx context.Context, object v1alpha1.ObjectReference) ([]v1alpha1.EmergencyChange, error) {
	queued := u.queue.changes(object)
	changes, err := listChanges(ctx, u.client, unsettledWith(labels.Set{v1alpha1.LabelObject: object.ID()}))
	if err != nil {
		return nil, err
	}
	if len(changes) > 0 {
		u.mu.Lock()
		u.known[object.ID()] = u.now()
		u.mu.Unlock()
	}
	return oldestFirst(slices.Concat(changes, queued)), nil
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

package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

const (
	queueBytes   = 32 << 20
	retryPause   = 500 * time.Millisecond
	retryTimeout = 15 * time.Second
)

var errQueueFull = errors.New("the queue is full")

// Queue holds, in memory, the records that could not be stored in time, and retries them.
type Queue struct {
	dropped func(client.Object, error)

	mu      sync.Mutex
	waiting []*queued
	bytes   int
}

type queued struct {
	record client.Object
	store  func(context.Context) error
	bytes  int
}

// NewQueue returns a queue that tells dropped of each record that it gives up.
func NewQueue(dropped func(record client.Object, why error)) *Queue {
	return &Queue{dropped: dropped}
}

// Len is the number of records that wait.
func (q *Queue) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting)
}

func (q *Queue) add(record client.Object, store func(context.Context) error) {
	entry := &queued{record: record, store: store, bytes: len(field.Encode(record).Raw)}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.bytes+entry.bytes > queueBytes {
		q.dropped(record, errQueueFull)
		return
	}
	q.waiting, q.bytes = append(q.waiting, entry), q.bytes+entry.bytes
}

// Run retries until the context ends.
func (q *Queue) Run(ctx context.Context) {
	for pause(ctx, retryPause) {
		q.retry(ctx)
	}
}

// Drain retries until the queue is empty or the context ends, and then gives up
// what is left. Run must have returned.
func (q *Queue) Drain(ctx context.Context) {
	for !q.retry(ctx) {
		if !pause(ctx, retryPause) {
			break
		}
	}
	for entry := q.first(); entry != nil; entry = q.first() {
		q.pop(false)
		q.dropped(entry.record, errors.New("the webhook is stopping"))
	}
}

// retry stores records until one fails, and tells whether the queue is empty.
// That one goes to the back, so that it cannot keep the others out.
func (q *Queue) retry(ctx context.Context) bool {
	for entry := q.first(); entry != nil; entry = q.first() {
		attempt, cancel := context.WithTimeout(ctx, retryTimeout)
		err := entry.store(attempt)
		cancel()
		again := err != nil && !hopeless(entry.record, err)
		if q.pop(again); again {
			return false
		}
		if err != nil {
			q.dropped(entry.record, err)
		}
	}
	return true
}

func hopeless(record client.Object, err error) bool {
	namespaceGone := apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) || record.GetNamespace() != "" && apierrors.IsNotFound(err)
	return namespaceGone || apierrors.IsRequestEntityTooLargeError(err)
}

func (q *Queue) first() *queued {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return nil
	}
	return q.waiting[0]
}

func (q *Queue) pop(toBack bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	entry := q.waiting[0]
	q.waiting = slices.Delete(q.waiting, 0, 1)
	if toBack {
		q.waiting = append(q.waiting, entry)
	} else {
		q.bytes -= entry.bytes
	}
}

func (q *Queue) emergencies(namespace string) []v1alpha1.Emergency {
	return waiting(q, func(emergency *v1alpha1.Emergency) bool { return emergency.Namespace == namespace })
}

func (q *Queue) changes(object v1alpha1.ObjectReference) []v1alpha1.EmergencyChange {
	return q.changesWith(labels.Set{v1alpha1.LabelObject: object.ID()})
}

func (q *Queue) changesWith(set labels.Set) []v1alpha1.EmergencyChange {
	selector := labels.SelectorFromValidatedSet(set)
	return waiting(q, func(change *v1alpha1.EmergencyChange) bool { return selector.Matches(labels.Set(change.Labels)) })
}

func waiting[T any](q *Queue, wanted func(*T) bool) (records []T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, entry := range q.waiting {
		if record, ok := any(entry.record).(*T); ok && wanted(record) {
			records = append(records, *record)
		}
	}
	return records
}

// pause tells whether the context is still live after a while.
func pause(ctx context.Context, while time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(while):
		return true
	}
}

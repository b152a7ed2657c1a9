package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/reads"
)

// Leases reads and opens emergencies.
type Leases struct {
	*mirror

	client client.WithWatch
	queue  *Queue
	head   *Head
	recent *recentEmergencies
	lists  *reads.Shared[[]v1alpha1.Emergency]
}

// NewLeases returns Leases that retry through the queue.
func NewLeases(c client.WithWatch, queue *Queue, head *Head, now func() time.Time) *Leases {
	recent := &recentEmergencies{client: c, now: now}
	l := &Leases{mirror: newMirror(recent, now), client: c, queue: queue, head: head, recent: recent}
	l.lists, head.arrived = reads.NewShared(LookupTimeout, l.list), l.arrived
	return l
}

// Recent returns a namespace's emergencies that are open or have lately ended. It
// misses none that was opened before the call, on any replica. One may have
// been closed a moment ago, so Reread it before it permits anything.
func (l *Leases) Recent(ctx context.Context, namespace string) ([]v1alpha1.Emergency, error) {
	queued := l.queue.emergencies(namespace)
	var err error
	marks, isRecent := l.head.lately()
	if !isRecent {
		marks, err = l.head.read(ctx)
	}
	if err != nil || !l.await(ctx, marks.Emergencies) {
		slowLookups.Inc()
		stored, err := l.lists.Get(ctx, namespace)
		return slices.Concat(stored, queued), err
	}
	emergencies := append(l.mirrored(namespace), queued...)
	for _, e := range marks.Expected {
		isIt := func(emergency v1alpha1.Emergency) bool { return emergency.Name == e.Name }
		if e.Namespace != namespace || l.now().After(e.Until) || slices.ContainsFunc(emergencies, isIt) {
			continue
		}
		if emergencies, err = l.Reread(ctx, emergencies, e.ObjectKey); err != nil {
			return nil, err
		}
	}
	return emergencies, nil
}

func (l *Leases) list(ctx context.Context, namespace string) ([]v1alpha1.Emergency, error) {
	var list v1alpha1.EmergencyList
	if err := l.client.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("listing emergencies: %w", err)
	}
	return list.Items, nil
}

// Seen is Recent with no call to the API server. It is a hint, not grounds for a decision.
func (l *Leases) Seen(namespace string) []v1alpha1.Emergency {
	return append(l.mirrored(namespace), l.queue.emergencies(namespace)...)
}

func (l *Leases) mirrored(namespace string) []v1alpha1.Emergency {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Clone(l.recent.byNamespace[namespace])
}

func (l *Leases) arrived(key client.ObjectKey) (version string, ok bool) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	i := l.recent.index(key)
	if i < 0 {
		return "", false
	}
	return l.recent.byNamespace[key.Namespace][i].ResourceVersion, true
}

// WasSeen tells whether an emergency of some name exists, however long ago it ended. It is a hint too.
func (l *Leases) WasSeen(key client.ObjectKey) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.recent.names[hashOf(key)]
}

// Reread returns some emergencies with one of them as it is stored now, or without it if it is not.
func (l *Leases) Reread(ctx context.Context, emergencies []v1alpha1.Emergency, key client.ObjectKey) ([]v1alpha1.Emergency, error) {
	isIt := func(emergency v1alpha1.Emergency) bool { return emergency.Name == key.Name }
	if slices.ContainsFunc(l.queue.emergencies(key.Namespace), isIt) {
		return emergencies, nil
	}
	others := slices.DeleteFunc(slices.Clone(emergencies), isIt)
	var current v1alpha1.Emergency
	switch err := l.client.Get(ctx, key, &current); {
	case apierrors.IsNotFound(err):
		return others, nil
	case err != nil:
		return nil, fmt.Errorf("reading the emergency %s: %w", key.Name, err)
	}
	return append(others, current), nil
}

// Open stores an emergency. That it already exists means that its reason is used.
func (l *Leases) Open(ctx context.Context, emergency *v1alpha1.Emergency) error {
	stored := emergency.DeepCopy()
	if err := l.client.Create(ctx, stored); err != nil {
		return fmt.Errorf("storing the emergency: %w", err)
	}
	l.head.announce(ctx, marks{Emergencies: stored.ResourceVersion})
	l.head.outwait(ctx)
	return nil
}

// OpenLater leaves an emergency to the queue.
func (l *Leases) OpenLater(emergency *v1alpha1.Emergency) {
	l.queue.add(emergency, func(ctx context.Context) error { return client.IgnoreAlreadyExists(l.Open(ctx, emergency)) })
}

// Expect makes every replica look for an emergency that someone else is about to store.
func (l *Leases) Expect(ctx context.Context, emergency *v1alpha1.Emergency) {
	if now := l.now(); emergency.IsOpen(now) {
		l.head.announce(ctx, marks{Expected: []expected{{client.ObjectKeyFromObject(emergency), now.Add(expectFor).Truncate(time.Second)}}})
		l.head.outwait(ctx)
	}
}

package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

const rememberedNamespaces = 256

// Leases reads and opens emergencies.
type Leases struct {
	client client.Client
	queue  *Queue
	now    func() time.Time
	reads  sharedReads[[]v1alpha1.Emergency]
	seen   *lru.Cache
}

// Seen is a namespace's open emergencies, as this replica last knew them.
type Seen struct {
	Emergencies []v1alpha1.Emergency
	// Listed is when they were read. It is zero if one has been opened since.
	Listed time.Time
}

// NewLeases returns Leases that retry through the queue.
func NewLeases(c client.Client, queue *Queue, now func() time.Time) *Leases {
	leases := &Leases{client: c, queue: queue, now: now, seen: lru.New(rememberedNamespaces)}
	leases.reads.read = leases.list
	return leases
}

// List returns every emergency that was in a namespace at the time of the call,
// and those that this replica has yet to store. Callers must not change them.
func (l *Leases) List(ctx context.Context, namespace string) ([]v1alpha1.Emergency, error) {
	queued := l.queue.emergencies(namespace)
	stored, err := l.reads.get(ctx, namespace)
	if err != nil {
		return nil, fmt.Errorf("listing emergencies: %w", err)
	}
	return append(slices.Clip(stored), queued...), nil
}

func (l *Leases) list(ctx context.Context, namespace string) ([]v1alpha1.Emergency, error) {
	var list v1alpha1.EmergencyList
	seen := Seen{Listed: l.now()}
	if err := l.client.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, err
	}
	for _, emergency := range list.Items {
		if emergency.IsOpen(seen.Listed) {
			seen.Emergencies = append(seen.Emergencies, emergency)
		}
	}
	if len(seen.Emergencies) == 0 {
		l.seen.Remove(namespace)
	} else {
		l.seen.Add(namespace, seen)
	}
	return list.Items, nil
}

// Seen asks the API server nothing, so it is a hint, not grounds for a decision.
func (l *Leases) Seen(namespace string) Seen {
	value, _ := l.seen.Get(namespace)
	seen, _ := value.(Seen)
	return seen
}

// Reread returns an emergency as it is stored now.
func (l *Leases) Reread(ctx context.Context, emergency *v1alpha1.Emergency) (current v1alpha1.Emergency, err error) {
	err = l.client.Get(ctx, client.ObjectKeyFromObject(emergency), &current)
	return current, err
}

// Open stores an emergency. That it already exists means that its reason is used.
func (l *Leases) Open(ctx context.Context, emergency *v1alpha1.Emergency) error {
	if err := l.client.Create(ctx, emergency.DeepCopy()); err != nil {
		return fmt.Errorf("storing the emergency: %w", err)
	}
	l.remember(emergency)
	return nil
}

// OpenLater leaves an emergency to the queue.
func (l *Leases) OpenLater(emergency *v1alpha1.Emergency) {
	l.remember(emergency)
	l.queue.add(emergency, func(ctx context.Context) error {
		return client.IgnoreAlreadyExists(l.client.Create(ctx, emergency.DeepCopy()))
	})
}

func (l *Leases) remember(emergency *v1alpha1.Emergency) {
	known := l.Seen(emergency.Namespace).Emergencies
	l.seen.Add(emergency.Namespace, Seen{Emergencies: append(slices.Clip(known), *emergency)})
}

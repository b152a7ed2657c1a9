package store

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/field"
)

const (
	// ValueBudget is how many bytes of values the records of one object may have in one emergency.
	ValueBudget = 1 << 20
	// unreadShare is how much of that a replica spends before it looks at what the others have.
	unreadShare = ValueBudget / 4
	talliesKept = 1000
)

// Budget keeps a loop of writes to a large object from filling etcd.
type Budget struct {
	history func(context.Context, v1alpha1.ObjectReference) ([]v1alpha1.EmergencyChange, error)

	mu      sync.Mutex
	tallies *cache.LRUExpireCache
}

// NewBudget reads what has been spent from the log.
func NewBudget(changes *Changes) *Budget {
	return &Budget{history: changes.History, tallies: cache.NewLRUExpireCache(talliesKept)}
}

// tally is what one object has spent in one emergency.
type tally struct {
	sync.Mutex

	// read is what the log had when it was last read, and unread what this replica has added since.
	read, unread int
	spent        bool
	// paths are the fields that have had a value which a digest would shrink.
	paths map[string]bool
}

func (b *Budget) tallyOf(spec *v1alpha1.EmergencyChangeSpec) *tally {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := [2]string{spec.Emergency, debt.Subject(spec).ID()}
	if known, found := b.tallies.Get(key); found {
		return known.(*tally)
	}
	t := &tally{paths: map[string]bool{}}
	b.tallies.Add(key, t, v1alpha1.MaxEmergencyDuration)
	return t
}

// Fit counts a record's values. Past the budget it puts digests in their place, and tells whether that has dropped any.
func (b *Budget) Fit(ctx context.Context, spec *v1alpha1.EmergencyChangeSpec) (shrunk bool) {
	t, size := b.tallyOf(spec), sizeOf(spec)
	t.Lock()
	defer t.Unlock()
	if !t.spent && t.unread+size > unreadShare {
		// If the log cannot be read, this replica's own count has to do.
		if history, err := b.history(ctx, debt.Subject(spec)); err == nil {
			t.recount(spec.Emergency, history)
		}
	}
	t.spent = t.spent || t.read+t.unread+size > ValueBudget
	// Nothing else has a deleted object.
	if t.spent && spec.Operation != v1alpha1.OperationDelete {
		t.shrink(spec)
	}
	t.unread += t.count(spec)
	return sizeOf(spec) < size
}

func (t *tally) recount(emergency string, history []v1alpha1.EmergencyChange) {
	t.read, t.unread = 0, 0
	for i := range history {
		if spec := &history[i].Spec; spec.Emergency == emergency {
			t.read += t.count(spec)
		}
	}
}

func (t *tally) count(spec *v1alpha1.EmergencyChangeSpec) int {
	for _, f := range spec.Fields {
		field.Shrink(&f.Old, &f.OldDigest)
		field.Shrink(&f.New, &f.NewDigest)
		if f.OldDigest+f.NewDigest != "" {
			t.paths[f.Path] = true
		}
	}
	return sizeOf(spec)
}

// shrink keeps what a field was, and what Git had, before the emergency first changed it.
func (t *tally) shrink(spec *v1alpha1.EmergencyChangeSpec) {
	for i := range spec.Fields {
		f := &spec.Fields[i]
		field.Shrink(&f.New, &f.NewDigest)
		if t.paths[f.Path] {
			field.Shrink(&f.Old, &f.OldDigest)
		}
	}
	for i := range spec.Baselines {
		if baseline := &spec.Baselines[i]; t.paths[baseline.Path] {
			field.Shrink(&baseline.JSON, &baseline.Digest)
		}
	}
}

func sizeOf(spec *v1alpha1.EmergencyChangeSpec) int {
	size := field.Size(spec.Fields)
	for _, baseline := range spec.Baselines {
		if baseline.JSON != nil {
			size += len(baseline.JSON.Raw)
		}
	}
	return size
}

package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/reads"
	"github.com/glassgate/glassgate/internal/kube/field"
)

const (
	headName  = "glassgate-head"
	headEntry = "marks"
	// expectFor outlasts the time for which a mirror is trusted without news.
	expectFor    = 2 * trustFor
	mostExpected = 100
	// readingLasts is how long one read of the head serves a burst of calls.
	readingLasts = 50 * time.Millisecond
)

var errNoMarks = errors.New("it has no marks yet")

// marks say how far a mirror must have come to miss nothing that a replica has stored.
type marks struct {
	// UID is the ConfigMap's own. A copy that was restored to another cluster says nothing there.
	UID types.UID `json:"uid"`
	// Changes and Emergencies are the resourceVersions of the latest such writes.
	Changes     string `json:"changes"`
	Emergencies string `json:"emergencies"`
	// Expected are emergencies that someone else was about to store.
	Expected []expected `json:"expected,omitempty"`
}

type expected struct {
	client.ObjectKey

	Until time.Time
}

// reading is the marks as they were at some time, or later.
type reading struct {
	marks marks
	time  time.Time
}

// Head is one small ConfigMap through which the replicas keep each other's mirrors true.
// Reading it costs the same however long the log is, and waits for no cache:
//
//	replica A stores a change, which gets version 1007
//	replica A raises the mark to 1007, and only then allows the write
//	replica B reads the mark, and answers once its mirror has reached 1007
//
// Most lookups find nothing, and those may go by a reading that is up to 50 ms
// old. That stays true because the rare write pays for it: a replica that stores an
// emergency, or an object's first open change, outwaits all such readings.
//
// It holds nothing that cannot be rebuilt. While it is missing, every lookup lists the records.
type Head struct {
	client client.Client
	key    client.ObjectKey
	now    func() time.Time
	// arrived gives the version of an emergency that this replica's mirror has.
	arrived func(client.ObjectKey) (version string, ok bool)

	reads, writes *reads.Shared[marks]
	last          atomic.Pointer[corev1.ConfigMap]
	reading       atomic.Pointer[reading]
	// owing is set after a write has failed.
	owing atomic.Bool

	mu     sync.Mutex
	wanted marks
}

// NewHead makes no call. The namespace is glassgate's own.
func NewHead(c client.Client, namespace string, now func() time.Time) *Head {
	h := &Head{client: c, key: client.ObjectKey{Namespace: namespace, Name: headName}, now: now}
	h.reads, h.writes = reads.NewShared(LookupTimeout, h.get), reads.NewShared(LookupTimeout, h.put)
	return h
}

// Load gives the head its first marks, if it has none.
func (h *Head) Load(ctx context.Context) error { return h.raise(ctx, marks{}) }

// Run repeats a write that has failed, until the context ends.
func (h *Head) Run(ctx context.Context, failed func(error)) {
	for pause(ctx, retryInterval) {
		if !h.owing.Load() {
			continue
		}
		if err := h.Load(ctx); err != nil && ctx.Err() == nil {
			failed(err)
		}
	}
}

// read returns marks that are no older than the call.
func (h *Head) read(ctx context.Context) (marks, error) { return h.reads.Get(ctx, "") }

// lately returns marks that miss nothing whose author has outwaited the readings. It makes no call.
func (h *Head) lately() (m marks, ok bool) {
	last := h.reading.Load()
	if last == nil || h.now().Sub(last.time) >= readingLasts {
		return marks{}, false
	}
	return last.marks, true
}

// outwait returns once no replica goes by a reading from before the call.
func (h *Head) outwait(ctx context.Context) bool { return pause(ctx, readingLasts) }

func (h *Head) get(ctx context.Context, _ string) (marks, error) {
	started, stored := h.now(), &corev1.ConfigMap{}
	if err := h.client.Get(ctx, h.key, stored); err != nil {
		return marks{}, err
	}
	h.last.Store(stored)
	current, err := marksIn(stored)
	if err != nil {
		h.owing.Store(true)
		return marks{}, err
	}
	h.reading.Store(&reading{current, started})
	return current, nil
}

func marksIn(stored *corev1.ConfigMap) (m marks, err error) {
	if json.Unmarshal([]byte(stored.Data[headEntry]), &m) != nil || m.UID != stored.UID {
		return marks{}, errNoMarks
	}
	return m, nil
}

// raise returns once every replica must catch up with some marks.
func (h *Head) raise(ctx context.Context, to marks) error {
	h.mu.Lock()
	h.wanted = h.merge(h.wanted, to)
	h.mu.Unlock()
	if _, err := h.writes.Get(ctx, ""); err != nil {
		h.owing.Store(true)
		return fmt.Errorf("updating the ConfigMap %s: %w", headName, err)
	}
	return nil
}

// announce is raise for a record that is stored already, and so must not be
// refused. After an error Run tries again, and the watches bring it meanwhile.
func (h *Head) announce(ctx context.Context, to marks) { _ = h.raise(ctx, to) }

func (h *Head) put(ctx context.Context, _ string) (marks, error) {
	h.owing.Store(false)
	h.mu.Lock()
	wanted := h.wanted
	h.mu.Unlock()
	stored := h.last.Load()
	contended := retry.DefaultRetry
	contended.Steps, contended.Duration = 20, 2*time.Millisecond
	return wanted, retry.RetryOnConflict(contended, func() error {
		next := stored.DeepCopy()
		if stored = nil; next == nil {
			next = &corev1.ConfigMap{}
			if err := h.client.Get(ctx, h.key, next); err != nil {
				return err
			}
		}
		return h.update(ctx, next, wanted)
	})
}

func (h *Head) update(ctx context.Context, stored *corev1.ConfigMap, wanted marks) error {
	current, err := marksIn(stored)
	if err != nil {
		if current, err = h.firstMarks(ctx, stored.UID); err != nil {
			return err
		}
	}
	entry := string(field.Encode(h.merge(current, wanted)).Raw)
	if entry == stored.Data[headEntry] {
		return nil
	}
	stored.Data = map[string]string{headEntry: entry}
	if err := h.client.Update(ctx, stored); err != nil {
		h.last.Store(nil)
		return err
	}
	h.last.Store(stored)
	return nil
}

// firstMarks are past all that is stored.
func (h *Head) firstMarks(ctx context.Context, uid types.UID) (marks, error) {
	changes, emergencies := metadataList("EmergencyChangeList"), metadataList("EmergencyList")
	err := errors.Join(h.client.List(ctx, changes, client.Limit(1)), h.client.List(ctx, emergencies, client.Limit(1)))
	return marks{UID: uid, Changes: changes.ResourceVersion, Emergencies: emergencies.ResourceVersion}, err
}

// merge takes the later of each mark. An expected emergency that has arrived becomes a mark.
func (h *Head) merge(a, b marks) marks {
	sum := marks{UID: a.UID, Changes: later(a.Changes, b.Changes), Emergencies: later(a.Emergencies, b.Emergencies)}
	for _, e := range slices.Concat(a.Expected, b.Expected) {
		isListed := slices.ContainsFunc(sum.Expected, func(other expected) bool { return other.ObjectKey == e.ObjectKey && !other.Until.Before(e.Until) })
		if version, arrived := h.arrived(e.ObjectKey); arrived {
			sum.Emergencies = later(sum.Emergencies, version)
		} else if !isListed && h.now().Before(e.Until) {
			sum.Expected = append(sum.Expected, e)
		}
	}
	sum.Expected = sum.Expected[max(0, len(sum.Expected)-mostExpected):]
	return sum
}

// later is the later of two resourceVersions. An empty one is before all others.
func later(a, b string) string {
	if reaches(a, b) {
		return a
	}
	return b
}

func reaches(version, mark string) bool {
	order, err := resourceversion.CompareResourceVersion(version, mark)
	return mark == "" || err == nil && order >= 0
}

func metadataList(kind string) *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
	return list
}

package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/reads"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/cluster"
	"github.com/glassgate/glassgate/internal/kube/field"
)

const (
	// recordsKept is how many bytes of records are kept, beside those of the latest object.
	recordsKept = 8 << 20
	// recordOverhead is about what a record takes in memory without its values.
	recordOverhead = 1500
	// mostGets is the number of records past which one list is quicker.
	mostGets = 25
	// loadTimeout outlasts a call, so that the engine's next try finds the records there.
	loadTimeout = 30 * time.Second
)

// records keeps the open changes of the objects that were held last, and reads only those that have changed since.
type records struct {
	client client.Reader
	// streams reads many records, without holding the reply in memory.
	streams *cluster.Client
	mirror  *mirror
	open    *openChanges
	loads   *reads.Shared[*loaded]

	mu    sync.Mutex
	kept  *lru.Cache
	bytes int
}

// loaded is one object's open changes at one version of the mirror. It never changes.
type loaded struct {
	version string
	all     []*v1alpha1.EmergencyChange
	thinned []v1alpha1.EmergencyChange
	bytes   int
}

func newRecords(c client.Reader, streams *cluster.Client, m *mirror, open *openChanges) *records {
	r := &records{client: c, streams: streams, mirror: m, open: open}
	r.kept = lru.NewWithEvictionFunc(0, func(_ lru.Key, evicted any) { r.bytes -= evicted.(*loaded).bytes })
	r.loads = reads.NewShared(loadTimeout, r.load)
	return r
}

// of returns an object's changes, thinned and in order, and no older than the mirror.
func (r *records) of(ctx context.Context, id string) ([]v1alpha1.EmergencyChange, error) {
	last := r.last(id)
	r.mirror.mu.RLock()
	object := r.open.objects[id]
	isCurrent := object != nil && object.version == last.version
	r.mirror.mu.RUnlock()
	if isCurrent {
		return last.thinned, nil
	}
	next, err := r.loads.Get(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("reading the open changes: %w", err)
	}
	return next.thinned, nil
}

func (r *records) last(id string) *loaded {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last, found := r.kept.Get(id); found {
		return last.(*loaded)
	}
	return &loaded{}
}

func (r *records) load(ctx context.Context, id string) (*loaded, error) {
	last := r.last(id)
	version, wanted := r.wanted(id)
	next := &loaded{version: version, all: make([]*v1alpha1.EmergencyChange, 0, len(wanted))}
	var outdated []*v1alpha1.EmergencyChange
	for _, change := range last.all {
		if version, isOpen := wanted[change.Name]; isOpen && reaches(change.ResourceVersion, version) {
			next.all = append(next.all, change)
			delete(wanted, change.Name)
		} else {
			outdated = append(outdated, change)
		}
	}
	unchanged := len(next.all)
	fetch := r.get
	if len(wanted) > mostGets {
		fetch, unchanged = r.list, 0
	}
	if err := fetch(ctx, id, wanted, next); err != nil {
		return nil, err
	}
	if fetched := next.all[unchanged:]; len(outdated) == 1 && len(fetched) == 1 && isRecount(outdated[0], fetched[0]) {
		next.thinned, next.bytes = withVersionOf(fetched[0], last.thinned), last.bytes
	} else {
		next.thin()
	}
	r.keep(id, next)
	return next, nil
}

// isRecount tells that only the count of a change's holds has moved, as it does with each held write.
func isRecount(before, after *v1alpha1.EmergencyChange) bool {
	status := after.Status
	status.Hold = before.Status.Hold
	return before.UID == after.UID && before.Generation == after.Generation && equality.Semantic.DeepEqual(before.Status, status)
}

func withVersionOf(change *v1alpha1.EmergencyChange, thinned []v1alpha1.EmergencyChange) []v1alpha1.EmergencyChange {
	thinned = slices.Clone(thinned)
	for i := range thinned {
		if thinned[i].Name == change.Name {
			thinned[i].ObjectMeta, thinned[i].Status = change.ObjectMeta, change.Status
		}
	}
	return thinned
}

func (l *loaded) thin() {
	for _, change := range l.all {
		l.bytes += recordOverhead + field.Size(change.Spec.Fields)
	}
	l.thinned = debt.Thin(l.all)
}

// wanted returns the mirror's version of an object's open changes, and that of each by its name.
func (r *records) wanted(id string) (version string, versions map[string]string) {
	r.mirror.mu.RLock()
	defer r.mirror.mu.RUnlock()
	if object := r.open.objects[id]; object != nil {
		return object.version, maps.Clone(object.versions)
	}
	return "", nil
}

func (l *loaded) add(change *v1alpha1.EmergencyChange) {
	if change.Labels[v1alpha1.LabelSettled] != "" {
		return
	}
	change.ManagedFields = nil
	if len(l.all) > 0 {
		shareRepeats(change, l.all[len(l.all)-1])
	}
	l.all = append(l.all, change)
}

// shareRepeats halves the memory of an object's records, most of which say the same of who, why and what.
func shareRepeats(change, other *v1alpha1.EmergencyChange) {
	share(&change.TypeMeta, &other.TypeMeta)
	share(&change.Labels, &other.Labels)
	share(&change.Spec.Person, &other.Spec.Person)
	share(&change.Spec.Reason, &other.Spec.Reason)
	share(&change.Spec.Emergency, &other.Spec.Emergency)
	share(&change.Spec.Object, &other.Spec.Object)
	share(&change.Spec.UID, &other.Spec.UID)
}

func share[T any](own, other *T) {
	if reflect.DeepEqual(own, other) {
		*own = *other
	}
}

func (r *records) get(ctx context.Context, _ string, missing map[string]string, into *loaded) error {
	for name := range missing {
		var change v1alpha1.EmergencyChange
		if err := r.client.Get(ctx, client.ObjectKey{Name: name}, &change); err == nil {
			into.add(&change)
		} else if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (r *records) list(ctx context.Context, id string, _ map[string]string, into *loaded) error {
	into.all = into.all[:0]
	var unreadable error
	selector := unsettledWith(labels.Set{v1alpha1.LabelObject: id}).String()
	err := r.streams.Select(ctx, v1alpha1.GroupVersion.WithResource("emergencychanges"), selector, into.version, func(object []byte) {
		var change v1alpha1.EmergencyChange
		unreadable = cmp.Or(unreadable, json.Unmarshal(object, &change))
		into.add(&change)
	})
	return cmp.Or(err, unreadable)
}

func (r *records) keep(id string, next *loaded) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept.Remove(id)
	for r.bytes+next.bytes > recordsKept && r.kept.Len() > 0 {
		r.kept.RemoveOldest()
	}
	r.kept.Add(id, next)
	r.bytes += next.bytes
}

package store

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

const (
	notesAtOnce = 8
	// newestConfirmed is how many of an object's changes are noted only for having been live.
	newestConfirmed = 25
	countEvery      = time.Second
)

// Notes writes the webhook's part of the changes' status.
type Notes struct {
	client client.Client
	head   *Head
	now    func() time.Time
	held   chan struct{}

	mu sync.Mutex
	// holds has how often each change was held since that was last stored.
	holds map[string]int64
}

// NewNotes makes no call.
func NewNotes(c client.Client, head *Head, now func() time.Time) *Notes {
	return &Notes{client: c, head: head, now: now, held: make(chan struct{}, 1), holds: map[string]int64{}}
}

// Store writes what is news in some changes, which are in order, so that the next
// write finds it on any replica. Only the webhook writes that, and an engine's
// writes to one object come one by one.
func (n *Notes) Store(ctx context.Context, stored []v1alpha1.EmergencyChange, seen []*v1alpha1.EmergencyChange) error {
	byName := make(map[string]*v1alpha1.EmergencyChange, len(stored))
	for i := range stored {
		byName[stored[i].Name] = &stored[i]
	}
	var group errgroup.Group
	group.SetLimit(notesAtOnce)
	versions := make([]string, len(seen))
	for i, change := range slices.Backward(seen) {
		before, after := notesOf(byName[change.Name]), notesOf(change)
		if len(seen)-i > newestConfirmed {
			after.Seen.Live = before.Seen.Live
		}
		if change.Labels[v1alpha1.LabelSettled] != "" || isSameNote(before, after) {
			continue
		}
		group.Go(func() error {
			patch, err := notePatch(before, after)
			if err != nil {
				return err
			}
			// A record that waits in the queue is not found, and is noted at a later write.
			noted := &v1alpha1.EmergencyChange{ObjectMeta: metav1.ObjectMeta{Name: change.Name}}
			err = n.client.Status().Patch(ctx, noted, client.RawPatch(types.MergePatchType, patch))
			if noted.Labels[v1alpha1.LabelSettled] == "" {
				versions[i] = noted.ResourceVersion
			}
			return client.IgnoreNotFound(err)
		})
	}
	err := group.Wait()
	var latest string
	for _, version := range versions {
		latest = later(latest, version)
	}
	if latest != "" {
		n.head.announce(ctx, marks{Changes: latest})
	}
	return err
}

func notesOf(change *v1alpha1.EmergencyChange) v1alpha1.EmergencyChangeStatus {
	return v1alpha1.EmergencyChangeStatus{Seen: *change.Status.Seen.DeepCopy(), Missed: change.Status.Missed}
}

// notePatch compares the notes alone. Between whole records, taking back the
// last note would remove the status, with the controller's part of it.
func notePatch(before, after v1alpha1.EmergencyChangeStatus) ([]byte, error) {
	patch, err := jsonpatch.CreateMergePatch(field.Encode(before).Raw, field.Encode(after).Raw)
	return fmt.Appendf(nil, `{"status":%s}`, patch), err
}

func isSameNote(a, b v1alpha1.EmergencyChangeStatus) bool {
	return a.Missed == b.Missed && equality.Semantic.DeepEqual(a.Seen, b.Seen)
}

// CountHold adds one to the holds of a change, in the background.
func (n *Notes) CountHold(name string) {
	n.mu.Lock()
	n.holds[name]++
	n.mu.Unlock()
	select {
	case n.held <- struct{}{}:
	default:
	}
}

// Run stores the counts, at most once a second, until the context ends.
func (n *Notes) Run(ctx context.Context, failed func(error)) {
	for running := true; running; running = ctx.Err() == nil || len(n.held) > 0 {
		select {
		case <-ctx.Done():
		case <-n.held:
		}
		n.mu.Lock()
		holds := n.holds
		n.holds = map[string]int64{}
		n.mu.Unlock()
		if err := n.count(context.WithoutCancel(ctx), holds); err != nil {
			failed(err)
		}
		pause(ctx, countEvery)
	}
}

func (n *Notes) count(ctx context.Context, holds map[string]int64) error {
	ctx, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(notesAtOnce)
	for name, count := range holds {
		group.Go(func() error {
			return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error { return n.add(ctx, name, count) }))
		})
	}
	return group.Wait()
}

func (n *Notes) add(ctx context.Context, name string, count int64) error {
	var change v1alpha1.EmergencyChange
	if err := n.client.Get(ctx, client.ObjectKey{Name: name}, &change); err != nil {
		return err
	}
	patch := client.MergeFromWithOptions(change.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if change.Status.Hold == nil {
		change.Status.Hold = &v1alpha1.Hold{}
	}
	change.Status.Hold.Count += count
	change.Status.Hold.LastTime = metav1.NewTime(n.now())
	return n.client.Status().Patch(ctx, &change, patch)
}

package store

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/internal/admission/woulddeny"
)

// tallyRate is the most bytes a second that a replica writes to etcd for the tally. The larger it is, the less often it is stored.
const tallyRate = 10 << 10

// Tally counts what warn mode would deny, and adds that to the ConfigMap in the background.
type Tally struct {
	client client.Client
	key    client.ObjectKey
	now    func() time.Time

	mu      sync.Mutex
	pending woulddeny.Tally
}

// NewTally returns one for glassgate's namespace.
func NewTally(c client.Client, namespace string, now func() time.Time) *Tally {
	return &Tally{client: c, key: client.ObjectKey{Namespace: namespace, Name: woulddeny.ConfigMap}, now: now}
}

// Count adds one write.
func (t *Tally) Count(entry woulddeny.Entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pending.Add(entry)
}

// Run stores the counts until the context ends, and once more then.
func (t *Tally) Run(ctx context.Context, report func(error)) {
	for wait, isLast := time.Second, false; !isLast; {
		isLast = !pause(ctx, wait)
		size, err := t.flush(context.WithoutCancel(ctx))
		wait = max(time.Second, time.Duration(size/tallyRate)*time.Second)
		if report(err); err != nil {
			wait = time.Minute
		}
	}
}

// flush keeps what it could not store for the next time.
func (t *Tally) flush(ctx context.Context) (size int, err error) {
	t.mu.Lock()
	counted := t.pending
	t.pending = woulddeny.Tally{}
	t.mu.Unlock()
	if len(counted.Entries) == 0 {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(ctx, RecordTimeout)
	defer cancel()
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var stored corev1.ConfigMap
		if err := t.client.Get(ctx, t.key, &stored); err != nil {
			return err
		}
		// What cannot be read is replaced, or nothing would ever be counted again.
		all, _ := woulddeny.Decode(stored.Data)
		all.Merge(counted)
		stored.Data, size = all.Encode(t.now())
		return t.client.Update(ctx, &stored)
	})
	if err == nil {
		return size, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pending.Merge(counted)
	return 0, fmt.Errorf("updating the ConfigMap %s: %w", t.key, err)
}

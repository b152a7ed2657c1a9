package debts

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	awakeTick = 200 * time.Millisecond
	// longestNap is the gap between two ticks after which a write may have come and gone unseen.
	longestNap = 1500 * time.Millisecond
)

// awake knows since when this replica has been leading without a pause.
type awake struct {
	now func() time.Time

	mu          sync.Mutex
	start, last time.Time
}

// Start ticks until the context ends.
func (a *awake) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(context.Context) { a.since() }, awakeTick)
	return nil
}

func (a *awake) since() time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	if now.Sub(a.last) > longestNap {
		a.start = a.now()
	}
	a.last = now
	return a.start
}

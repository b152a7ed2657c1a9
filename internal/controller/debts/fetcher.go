package debts

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"
)

const (
	// fetchGap spaces the fetches of one key, however often it is asked for.
	fetchGap = time.Second
	// fetchIdle is how long an answer that nobody asks for is kept.
	fetchIdle = 5 * time.Minute
)

// errPending means that an answer is on its way.
var errPending = errors.New("no answer yet")

// fetcher keeps answers of the engine's, and gets them in the background. So the
// debts of one Application share its requests, and an engine that hangs never
// keeps a change from being folded.
type fetcher[K comparable, V any] struct {
	fetch func(ctx context.Context, key K, previous V) (V, error)
	// wake has an object reconciled again.
	wake   func(objectKey)
	maxAge time.Duration
	now    func() time.Time

	mu      sync.Mutex
	answers map[K]*answer[V]
}

func newFetcher[K comparable, V any](fetch func(context.Context, K, V) (V, error), maxAge time.Duration, wake func(objectKey), now func() time.Time) *fetcher[K, V] {
	return &fetcher[K, V]{fetch: fetch, wake: wake, maxAge: maxAge, now: now, answers: map[K]*answer[V]{}}
}

type answer[V any] struct {
	value V
	err   error
	// asOf is when the fetch of value began, and started when the latest one did.
	asOf, started, asked time.Time
	// waiting is not nil while a fetch runs.
	waiting map[objectKey]bool
}

// get returns the latest answer, or errPending if there is none from notBefore
// or later. Where it starts or finds a fetch, the asker is woken when that ends.
func (f *fetcher[K, V]) get(ctx context.Context, key K, asker objectKey, notBefore time.Time) (V, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := f.now()
	if f.answers[key] == nil {
		f.makeRoom(key, now)
	}
	a := f.answers[key]
	a.asked = now
	usable := !a.asOf.IsZero() && !a.asOf.Before(notBefore)
	stale := !usable || now.Sub(a.asOf) >= f.maxAge
	if stale && a.waiting == nil && now.Sub(a.started) >= fetchGap && !now.Before(notBefore) {
		a.started, a.waiting = now, map[objectKey]bool{}
		go f.run(context.WithoutCancel(ctx), key, a, a.value)
	}
	if a.waiting != nil {
		a.waiting[asker] = true
	}
	if !usable {
		var none V
		return none, errPending
	}
	return a.value, a.err
}

func (f *fetcher[K, V]) makeRoom(key K, now time.Time) {
	maps.DeleteFunc(f.answers, func(_ K, a *answer[V]) bool { return now.Sub(a.asked) > fetchIdle })
	f.answers[key] = &answer[V]{}
}

func (f *fetcher[K, V]) run(ctx context.Context, key K, a *answer[V], previous V) {
	value, err := f.fetch(ctx, key, previous)
	f.mu.Lock()
	waiting := a.waiting
	a.value, a.err, a.asOf, a.waiting = value, err, a.started, nil
	f.mu.Unlock()
	for asker := range waiting {
		f.wake(asker)
	}
}

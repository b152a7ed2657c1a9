package debts

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/glassgate/glassgate/internal/controller/settle"
)

const (
	// fetchGap spaces the fetches of one key, however often it is asked for.
	fetchGap = time.Second
	// fetchesAtOnce keeps a restart with many debts from flooding the engine.
	fetchesAtOnce = 32
)

// errPending means that an answer is on its way.
var errPending = errors.New("no answer yet")

// fetcher keeps answers of the engine's up to date, in the background. So the
// debts of one Application share its requests, a debt is not looked at while the
// answer stays the same, and an engine that hangs never keeps a change from being folded.
type fetcher[K comparable, V any] struct {
	fetch func(ctx context.Context, key K, previous V) (V, error)
	// wake has an object reconciled again.
	wake  func(objectKey)
	now   func() time.Time
	turns chan struct{}

	mu      sync.Mutex
	answers map[K]*answer[V]
}

func newFetcher[K comparable, V any](fetch func(context.Context, K, V) (V, error), wake func(objectKey), now func() time.Time) *fetcher[K, V] {
	return &fetcher[K, V]{fetch: fetch, wake: wake, now: now, turns: make(chan struct{}, fetchesAtOnce), answers: map[K]*answer[V]{}}
}

type answer[V any] struct {
	value V
	err   error
	// asOf is when the fetch of value began, and started when the latest one did.
	asOf, started time.Time
	// wanted is the latest time from which an answer was asked for, and changed when it last differed.
	wanted, changed   time.Time
	fetching, hurried bool
	// askers are woken by a new answer, and waiting ones by any.
	askers  map[objectKey]time.Time
	waiting map[objectKey]bool
}

// get returns the latest answer, or errPending if there is none from notBefore or later.
func (f *fetcher[K, V]) get(ctx context.Context, key K, asker objectKey, notBefore time.Time) (V, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.answers[key] == nil {
		f.answers[key] = &answer[V]{askers: map[objectKey]time.Time{}, waiting: map[objectKey]bool{}}
	}
	a := f.answers[key]
	a.askers[asker] = f.now()
	if !a.asOf.IsZero() && !a.asOf.Before(notBefore) {
		return a.value, a.err
	}
	a.waiting[asker] = true
	if notBefore.After(a.wanted) {
		a.wanted = notBefore
	}
	f.startIfDue(ctx, key, a)
	var none V
	return none, errPending
}

// hurry has an object's answers fetched as soon as they would be if there were few.
func (f *fetcher[K, V]) hurry(asker objectKey) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, a := range f.answers {
		if _, asks := a.askers[asker]; asks {
			a.hurried = true
		}
	}
}

// forget is for an object that owes nothing any more.
func (f *fetcher[K, V]) forget(asker objectKey) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, a := range f.answers {
		delete(a.askers, asker)
	}
}

// poll starts the fetches that are due, and drops the answers that nobody asks for.
func (f *fetcher[K, V]) poll(ctx context.Context) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for key, a := range f.answers {
		for asker, asked := range a.askers {
			if f.now().Sub(asked) > 2*debtPace.longest {
				delete(a.askers, asker)
			}
		}
		if len(a.askers) == 0 && !a.fetching {
			delete(f.answers, key)
		} else {
			f.startIfDue(ctx, key, a)
		}
	}
}

func (f *fetcher[K, V]) startIfDue(ctx context.Context, key K, a *answer[V]) {
	now := f.now()
	gap := applicationPace.gap(len(f.answers), min(now.Sub(a.changed), now.Sub(a.wanted)))
	if a.hurried {
		gap = settle.LookEvery
	}
	if len(a.waiting) > 0 {
		gap = fetchGap
	}
	if a.fetching || now.Sub(a.started) < gap || now.Before(a.wanted) {
		return
	}
	a.fetching, a.hurried = true, false
	go f.run(context.WithoutCancel(ctx), key, a, a.value)
}

func (f *fetcher[K, V]) run(ctx context.Context, key K, a *answer[V], previous V) {
	f.turns <- struct{}{}
	started := f.now()
	value, err := f.fetch(ctx, key, previous)
	<-f.turns
	isSame := reflect.DeepEqual(value, previous)

	f.mu.Lock()
	woken := a.waiting
	if !isSame || fmt.Sprint(err) != fmt.Sprint(a.err) {
		a.changed = started
		for asker := range a.askers {
			woken[asker] = true
		}
	}
	a.value, a.err, a.asOf, a.started = value, err, started, started
	a.fetching, a.waiting = false, map[objectKey]bool{}
	f.mu.Unlock()
	for asker := range woken {
		f.wake(asker)
	}
}

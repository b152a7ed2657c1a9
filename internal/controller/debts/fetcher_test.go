package debts

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFetchIsSharedAndNeverWaitedFor(t *testing.T) {
	now, answers, woken := time.Now(), make(chan int), make(chan objectKey, 2)
	fetch := func(context.Context, string, int) (int, error) { return <-answers, nil }
	f := newFetcher(fetch, func(key objectKey) { woken <- key }, func() time.Time { return now })
	for _, name := range []string{"a", "b"} {
		if _, err := f.get(t.Context(), "app", objectKey{Name: name}, now); !errors.Is(err, errPending) {
			t.Fatalf("got %v before any answer", err)
		}
	}
	answers <- 1
	if first, second := <-woken, <-woken; first == second {
		t.Errorf("only %v was woken", first)
	}
	if got, err := f.get(t.Context(), "app", objectKey{}, now); got != 1 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
	now = now.Add(fetchGap)
	if _, err := f.get(t.Context(), "app", objectKey{}, now); !errors.Is(err, errPending) {
		t.Errorf("an answer from before a change gave %v", err)
	}
	answers <- 2
}

func TestOnlyANewAnswerWakesADebt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var head, fetches, wakes atomic.Int64
		fetch := func(context.Context, string, int64) (int64, error) {
			fetches.Add(1)
			return head.Load(), nil
		}
		f := newFetcher(fetch, func(objectKey) { wakes.Add(1) }, time.Now)
		run := func(minutes int) {
			for range minutes * 60 {
				time.Sleep(time.Second)
				f.poll(t.Context())
				synctest.Wait()
			}
		}
		_, _ = f.get(t.Context(), "app", objectKey{}, time.Now())
		if run(15); wakes.Load() != 1 || fetches.Load() > 45 {
			t.Errorf("in a quiet quarter of an hour it fetched %d times, and woke the debt %d times", fetches.Load(), wakes.Load())
		}
		head.Add(1)
		if run(2); wakes.Load() != 2 {
			t.Error("a new commit did not wake the debt")
		}
		f.forget(objectKey{})
		if run(1); len(f.answers) > 0 {
			t.Error("an Application with no debt is still followed")
		}
	})
}

package debts

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestAFetchIsSharedAndNeverWaitedFor(t *testing.T) {
	now, answers, woken := time.Now(), make(chan int), make(chan objectKey, 2)
	fetch := func(context.Context, string, int) (int, error) { return <-answers, nil }
	f := newFetcher(fetch, time.Minute, func(key objectKey) { woken <- key }, func() time.Time { return now })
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

package reads

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestCallersShareOnlyAReadThatStartedAfterThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started, finish := 0, make(chan struct{})
		reads := NewShared(time.Minute, func(context.Context, string) (int, error) {
			started++
			<-finish
			return started, nil
		})
		var callers sync.WaitGroup
		for _, want := range []int{1, 2, 2, 2} {
			callers.Go(func() {
				if got, _ := reads.Get(t.Context(), "shop"); got != want {
					t.Errorf("got read %d, want read %d", got, want)
				}
			})
			synctest.Wait()
		}
		close(finish)
		callers.Wait()
		synctest.Wait()
		if len(reads.next) > 0 {
			t.Error("the key is still remembered")
		}
	})
}

package harness

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"
)

// patience is how long a condition may take. It is long, because a busy machine is no failure.
const patience = 3 * time.Minute

// Poll calls check until it returns nil. If it never does, the error has its last answer.
func Poll(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("gave up after %s", patience))
	defer cancel()
	var last error
	for pause := 20 * time.Millisecond; ; pause = min(pause*3/2, 500*time.Millisecond) {
		err := check(ctx)
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), last)
		case <-time.After(pause):
		}
	}
}

// Eventually waits until check returns nil, and fails the test if it never does.
func Eventually(tb testing.TB, check func() error) {
	tb.Helper()
	if err := Poll(tb.Context(), func(context.Context) error { return check() }); err != nil {
		tb.Fatal(err)
	}
}

// Must fails the test on an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// answersOK is a check that passes once a GET of url does.
func answersOK(client *http.Client, url string) func(context.Context) error {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("GET %s: %s", url, response.Status)
		}
		return nil
	}
}

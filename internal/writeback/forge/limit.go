package forge

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// RateLimitError means that the forge wants no requests for a while.
type RateLimitError struct{ Wait time.Duration }

func (e *RateLimitError) Error() string { return "the forge's rate limit is used up" }

// writeGap is what GitHub asks for between two requests that change something.
const writeGap = time.Second

// Limit is what one credential may still ask of its forge. The zero value has not been limited.
type Limit struct {
	mutex            sync.Mutex
	until, nextWrite time.Time
}

// admit returns how long a request has to wait for its turn, or an error while the forge wants none.
func (l *Limit) admit(now time.Time, isPaced bool) (time.Duration, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.until.After(now) {
		return 0, &RateLimitError{Wait: l.until.Sub(now)}
	}
	if !isPaced {
		return 0, nil
	}
	wait := max(l.nextWrite.Sub(now), 0)
	l.nextWrite = now.Add(wait + writeGap)
	return wait, nil
}

func (l *Limit) pause(until time.Time) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.until = until
}

// limitedTransport keeps a Limit, and gives each forge's way to say that it is used up one error.
type limitedTransport struct {
	http.RoundTripper
	limit   *Limit
	isPaced bool
}

func (t limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	turn, err := t.limit.admit(time.Now(), t.isPaced && request.Method != http.MethodGet)
	if err != nil {
		return nil, err
	}
	time.Sleep(turn)
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil || !isLimited(response) {
		return response, err
	}
	_ = response.Body.Close()
	wait := min(max(waitFor(response.Header), time.Second), time.Hour)
	t.limit.pause(time.Now().Add(wait))
	return nil, &RateLimitError{Wait: wait}
}

func isLimited(response *http.Response) bool {
	if response.StatusCode != http.StatusForbidden {
		return response.StatusCode == http.StatusTooManyRequests
	}
	// GitHub's secondary limit may show only in its message.
	message, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // The caller meets a broken reply too.
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(message))
	h := response.Header
	return h.Get("Retry-After") != "" || h.Get("X-RateLimit-Remaining") == "0" || bytes.Contains(message, []byte("secondary rate limit"))
}

func waitFor(h http.Header) time.Duration {
	if seconds, err := strconv.Atoi(h.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second
	}
	// With requests left, the reset is that of the primary limit, which is not the one that was hit.
	isSpent := cmp.Or(h.Get("X-RateLimit-Remaining"), "0") == "0"
	if reset, err := strconv.ParseInt(cmp.Or(h.Get("X-RateLimit-Reset"), h.Get("RateLimit-Reset")), 10, 64); err == nil && isSpent {
		return time.Until(time.Unix(reset, 0))
	}
	return time.Minute
}

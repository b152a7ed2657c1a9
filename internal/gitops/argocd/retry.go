package argocd

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

// The pauses between attempts come to 3.5 s for a person, and to 15.5 s for a hook, whose failure fails a sync.
const (
	usualAttempts, hookAttempts = 4, 6
	firstPause                  = 500 * time.Millisecond
)

// retry keeps a restart of one of Argo CD's parts from failing a sync.
func retry[T any](ctx context.Context, c *Client, request func() (T, error)) (T, error) {
	for attempt := 1; ; attempt++ {
		result, err := request()
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return result, fmt.Errorf("%w\nGive its certificate or CA with --argocd-ca-file, and its name with --argocd-server-name. "+
				"For a hook, those are the values argocd.ca and argocd.serverName of the setup chart", err)
		}
		if attempt >= c.attempts || !transient(err) {
			return result, err
		}
		if interrupted := pause(ctx, firstPause<<(attempt-1)); interrupted != nil {
			return result, err
		}
	}
}

// transient counts a 403, which Argo CD gives for any failure to read an Application, and
// a 500, which it gives for a while after its Redis has restarted.
func transient(err error) bool {
	if answer, ok := errors.AsType[*Error](err); ok {
		isServers := answer.Code >= http.StatusInternalServerError && answer.Code != http.StatusNotImplemented
		return answer.Code == http.StatusTooManyRequests || answer.Code == http.StatusForbidden || isServers && !lacksRevision(err)
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}

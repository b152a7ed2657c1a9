package argocd

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"
)

const (
	// attempts is how often a request is made to an Argo CD that may be restarting.
	attempts   = 4
	firstPause = 500 * time.Millisecond
)

// retry keeps a restart of Argo CD's server from failing a sync.
func retry[T any](ctx context.Context, request func() (T, error)) (T, error) {
	for attempt := 1; ; attempt++ {
		result, err := request()
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return result, fmt.Errorf("%w\nGive its CA with --argocd-ca-file. For a hook, that is the value argocd.ca of the setup chart", err)
		}
		if attempt == attempts || !transient(err) {
			return result, err
		}
		if interrupted := pause(ctx, firstPause<<(attempt-1)); interrupted != nil {
			return result, err
		}
	}
}

func transient(err error) bool {
	if answer, ok := errors.AsType[*Error](err); ok {
		return answer.Code == http.StatusTooManyRequests || answer.Code > http.StatusNotImplemented
	}
	_, network := errors.AsType[*net.OpError](err)
	return network
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}

package forge

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// RateLimitError means that the forge wants no requests for a while.
type RateLimitError struct{ Wait time.Duration }

func (e *RateLimitError) Error() string { return "the forge's rate limit is used up" }

// ErrNotFound means that a repository or a pull request is not there, or is hidden from the token.
var ErrNotFound = errors.New("404: it does not exist, or the credentials cannot see it")

func httpClient(ca []byte) (*http.Client, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 30 * time.Second}
	if len(ca) > 0 {
		pool := x509.NewCertPool()
		if !pool.AppendCertsFromPEM(ca) {
			return nil, errors.New("ca.crt holds no PEM certificate")
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: pool, MinVersion: tls.VersionTLS12}
	}
	return &http.Client{Transport: statusErrors{transport}, Timeout: time.Minute, CheckRedirect: sameSite}, nil
}

// sameSite keeps a token from following a redirect to another host.
func sameSite(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(via) > 5 {
		return fmt.Errorf("the forge redirects to %s://%s: check apiURL", next.URL.Scheme, next.URL.Host)
	}
	return nil
}

// statusErrors gives the replies that a caller acts on one type for all forges.
type statusErrors struct{ http.RoundTripper }

func (t statusErrors) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	h := response.Header
	spent := h.Get("Retry-After") != "" || h.Get("X-RateLimit-Remaining") == "0"
	switch code := response.StatusCode; {
	case code == http.StatusNotFound:
		err = ErrNotFound
	case code == http.StatusTooManyRequests, code == http.StatusForbidden && spent:
		err = &RateLimitError{Wait: min(max(wait(h), time.Second), time.Hour)}
	default:
		return response, nil
	}
	_ = response.Body.Close()
	return nil, err
}

func wait(h http.Header) time.Duration {
	if seconds, err := strconv.Atoi(h.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if reset, err := strconv.ParseInt(cmp.Or(h.Get("X-RateLimit-Reset"), h.Get("RateLimit-Reset")), 10, 64); err == nil {
		return time.Until(time.Unix(reset, 0))
	}
	return time.Minute
}

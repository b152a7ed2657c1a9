package forge

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// ErrNotFound means that a repository or a pull request is not there, or is hidden from the token.
var ErrNotFound = errors.New("404: it does not exist, or the credentials cannot see it")

func httpClient(c Config) (*http.Client, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 30 * time.Second}
	if len(c.CA) > 0 {
		pool := x509.NewCertPool()
		if !pool.AppendCertsFromPEM(c.CA) {
			return nil, errors.New("ca.crt holds no PEM certificate")
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: pool, MinVersion: tls.VersionTLS12}
	}
	limited := limitedTransport{RoundTripper: transport, limit: cmp.Or(c.Limit, &Limit{}), isPaced: c.Kind == "github" && c.Limit != nil}
	return &http.Client{Transport: notFound{limited}, Timeout: time.Minute, CheckRedirect: sameSite}, nil
}

// sameSite keeps a token from following a redirect to another host.
func sameSite(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(via) > 5 {
		return fmt.Errorf("the forge redirects to %s://%s: check apiURL", next.URL.Scheme, next.URL.Host)
	}
	return nil
}

// notFound gives that reply one error for all forges.
type notFound struct{ http.RoundTripper }

func (t notFound) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusNotFound {
		return response, err
	}
	_ = response.Body.Close()
	return nil, ErrNotFound
}

package gate

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/test/harness"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func status(code int, fields string) *http.Response {
	body := fmt.Sprintf(`{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": %d, %s}`, code, fields)
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body))}
}

// TestLongLists puts faults between the gate and the real API server, which it
// asks for pages of ten.
func TestLongLists(t *testing.T) {
	s := newSandbox(t)
	s.do(true, widgets(version("v1*", both)))
	var objects strings.Builder
	for i := range 35 {
		objects.WriteString(widget("v1", fmt.Sprint("w", i), `timeout: "}\\\"]{"`))
	}
	s.do(true, objects.String())

	type fault func(r *http.Request, server http.RoundTripper) (*http.Response, error)
	run := func(ctx context.Context, manifests string, onThirdPage fault) (compat.Report, int64) {
		var lists atomic.Int64
		config := rest.CopyConfig(env.Config)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(r *http.Request) (*http.Response, error) {
				if !strings.HasSuffix(r.URL.Path, "/widgets") {
					return next.RoundTrip(r)
				}
				r = r.Clone(r.Context())
				if r.URL.RawQuery = swap(r.URL.RawQuery, "limit=500", "limit=10"); lists.Add(1) == 3 {
					return onThirdPage(r, next)
				}
				return next.RoundTrip(r)
			})
		})
		decoded, err := harness.Decode(s.fill(manifests))
		harness.Must(t, err)
		report, _ := compat.Check(ctx, config, compat.Request{Manifests: manifestsOf(decoded), Namespace: s.namespace}, compat.Policy{})
		return *report, lists.Load()
	}

	for name, f := range map[string]fault{
		"throttled": func(*http.Request, http.RoundTripper) (*http.Response, error) {
			return status(http.StatusTooManyRequests, `"reason": "TooManyRequests"`), nil
		},
		"expired": func(*http.Request, http.RoundTripper) (*http.Response, error) {
			return status(http.StatusGone, `"reason": "Expired"`), nil
		},
		"expired, with a new token": func(r *http.Request, _ http.RoundTripper) (*http.Response, error) {
			return status(http.StatusGone, fmt.Sprintf(`"reason": "Expired", "metadata": {"continue": %q}`, r.URL.Query().Get("continue"))), nil
		},
		"cut short": func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
			response, err := server.RoundTrip(r)
			if err == nil {
				response.Body = struct {
					io.Reader
					io.Closer
				}{io.LimitReader(response.Body, 2000), response.Body}
			}
			return response, err
		},
	} {
		t.Log(name)
		report, _ := run(t.Context(), widgets(version("v1*", size)), f)
		s.expect(report, "data-loss", "", "35 of 35 live objects", "and 15 more")
	}

	if _, lists := run(t.Context(), widgets(version("v1*", both))+widget("v1", "w1", "size: 2"), nil); lists != 0 {
		t.Errorf("a sync that changes no CRD made %d lists", lists)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	report, _ := run(ctx, widgets(version("v1*", size)), func(*http.Request, http.RoundTripper) (*http.Response, error) {
		cancel()
		return nil, ctx.Err()
	})
	if report.Verdict != compat.Error {
		t.Errorf("an interrupted list gave %+v", report)
	}
}

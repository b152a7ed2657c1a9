package argocd

import (
	"net/http"
	"strings"
)

// ThroughKubernetes returns a client that calls Argo CD through an API server's
// proxy, whose address the client must have been made with. transport signs in to Kubernetes.
func (c *Client) ThroughKubernetes(transport http.RoundTripper) *Client {
	proxied := *c
	proxied.http = new(*c.http)
	proxied.http.Transport = tokenAsCookie{transport}
	return &proxied
}

// tokenAsCookie gets the token past the API server, which keeps the Authorization header for itself.
type tokenAsCookie struct{ next http.RoundTripper }

func (t tokenAsCookie) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Cookie", "argocd.token="+strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "))
	request.Header.Del("Authorization")
	return t.next.RoundTrip(request)
}

// Package argocd is a client of Argo CD's REST API. The API, unlike the
// Application objects, can be reached from a cluster that Argo CD deploys to
// from afar, and it renders manifests.
package argocd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/glassgate/glassgate/internal/gitops"
)

const (
	// requestTimeout is above the minute that Argo CD gives a render.
	requestTimeout = 90 * time.Second
	// maxReply is above the 200 MB that Argo CD's own gRPC calls carry.
	maxReply = 256 << 20
)

// Config says how to reach Argo CD.
type Config struct {
	// URL is the address of the API server, with any root path.
	URL string
	// Token is an API token. TokenFile, if set, holds it instead, and is read
	// for each request so that it can be rotated.
	Token, TokenFile string
	// CAFile holds certificates to trust beside the system's. One that the server itself shows is trusted as it is.
	CAFile string
	// ServerName is the name to expect in the server's certificate, if that is not the URL's.
	ServerName string
}

// Client calls one Argo CD.
type Client struct {
	config Config
	base   *url.URL
	http   *http.Client
	// attempts is how often a request is made to an Argo CD that may be restarting.
	attempts int
}

// New checks the configuration. It makes no call.
func New(config Config) (*Client, error) {
	base, err := url.Parse(config.URL)
	if err != nil || base.Host == "" || base.User != nil || (base.Scheme != "https" && base.Scheme != "http") {
		return nil, errors.New("the address of Argo CD must look like https://argocd-server.argocd.svc, with no credentials in it")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if transport.TLSClientConfig, err = trusting(config.CAFile, config.ServerName, base.Hostname()); err != nil {
		return nil, err
	}
	client := &Client{config: config, base: base, attempts: usualAttempts, http: &http.Client{
		Transport: transport,
		Timeout:   requestTimeout,
		// A redirect means a wrong address or a login page, and is no place to send a token.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if _, err := client.token(); err != nil {
		return nil, err
	}
	return client, nil
}

func (c *Client) token() (string, error) {
	token := c.config.Token
	if c.config.TokenFile != "" {
		content, err := os.ReadFile(c.config.TokenFile)
		if err != nil {
			return "", fmt.Errorf("reading the token for Argo CD: %w", err)
		}
		token = string(content)
	}
	if token = strings.TrimSpace(strings.TrimPrefix(token, "\ufeff")); token == "" {
		return "", errors.New("the token for Argo CD is empty")
	}
	return token, nil
}

// Error is an answer of Argo CD's that is not a success.
type Error struct {
	// Code is the HTTP status code.
	Code    int
	Message string
}

func (e *Error) Error() string {
	hint := map[int]string{
		http.StatusUnauthorized: " (the token is wrong, revoked or expired)",
		// Argo CD does not tell these two apart.
		http.StatusForbidden: " (the Application does not exist, or the token has no right to it)",
	}[e.Code]
	return fmt.Sprintf("Argo CD answered %d: %s%s", e.Code, e.Message, hint)
}

// Is makes a refusal match gitops.ErrForbidden.
func (e *Error) Is(target error) bool {
	return target == gitops.ErrForbidden && e.Code == http.StatusForbidden
}

// call makes one request below /api/v1, and decodes the reply into result.
func (c *Client) call(ctx context.Context, method string, path []string, query url.Values, body, result any) error {
	request, err := c.newRequest(ctx, method, path, query, body)
	if err != nil {
		return err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach Argo CD at %s: %w", c.base, cmp.Or(errors.Unwrap(err), err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return failure(response)
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxReply)).Decode(result); err != nil {
		return fmt.Errorf("%s does not answer like the API of Argo CD: %w", c.base, err)
	}
	return nil
}

func (c *Client) newRequest(ctx context.Context, method string, path []string, query url.Values, body any) (*http.Request, error) {
	token, err := c.token()
	if err != nil {
		return nil, err
	}
	address := c.base.JoinPath("api", "v1")
	for _, element := range path {
		// Names come from annotations, which anyone can write.
		if element == "" || element == "." || element == ".." {
			return nil, fmt.Errorf("%q is not a name", element)
		}
		address = address.JoinPath(url.PathEscape(element))
	}
	address.RawQuery = query.Encode()
	var content []byte
	if body != nil {
		if content, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	return request, nil
}

func failure(response *http.Response) error {
	reply := struct{ Message string }{Message: http.StatusText(response.StatusCode)}
	if location := response.Header.Get("Location"); location != "" {
		reply.Message = "a redirect to " + location
	}
	// What is not Argo CD's JSON, such as a proxy's page, is left out.
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&reply)
	return &Error{Code: response.StatusCode, Message: reply.Message}
}

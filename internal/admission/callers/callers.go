// Package callers tells the API server's calls from those of any Pod that can
// reach the port. It needs no flag of the API server's, which a managed cluster
// does not offer: it keeps a random secret in the paths of the webhook
// configuration, which the view, edit and admin roles cannot read.
package callers

import (
	"context"
	"crypto/subtle"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/internal/admission/reads"
)

// The resources of the two sorts of configuration.
const (
	Validating = "validatingwebhookconfigurations"
	Mutating   = "mutatingwebhookconfigurations"
)

const (
	// SinceAnnotation has the time from which a configuration has carried its secret. Removing it makes a new one.
	SinceAnnotation = "glassgate.dev/checked-since"
	// loadedWithin is how long every API server is given to load a configuration.
	loadedWithin = 3 * time.Second
	// secretLength is that of crypto/rand's Text.
	secretLength = 26
	readTimeout  = time.Second
)

// A dry run with the field manager ProbeManager gets one of these warnings.
const (
	ProbeManager  = "glassgate-doctor"
	SaysChecked   = "glassgate checks its callers."
	SaysUnchecked = "glassgate does not check its callers yet."
)

// Options name a webhook configuration, and the Deployment that it calls.
type Options struct {
	Resource, Name        string
	Namespace, Deployment string
}

// Check checks the calls that one configuration causes.
type Check struct {
	Options

	log            *zap.Logger
	now            func() time.Time
	configurations dynamic.ResourceInterface
	deployments    dynamic.ResourceInterface
	reads          *reads.Shared[*unstructured.Unstructured]
	state          atomic.Pointer[State]
	// rollingAt is when Pods of an earlier release were last seen.
	rollingAt time.Time
}

// State is what a configuration carries.
type State struct {
	secret string
	// from is when no API server calls without the secret any more. It is zero while they still may.
	from time.Time
}

// StateOf reads a configuration.
func StateOf(configuration *unstructured.Unstructured) State {
	all := entriesOf(configuration.Object)
	state := State{secret: all.secret()}
	since, err := time.Parse(time.RFC3339, configuration.GetAnnotations()[SinceAnnotation])
	if err == nil && all.carry(state.secret) {
		state.from = since.Add(loadedWithin)
	}
	return state
}

// IsCarried tells that the configuration has the secret in every entry that can have it.
func (s State) IsCarried() bool { return !s.from.IsZero() }

// IsOn tells that a call without the secret is not trusted.
func (s State) IsOn(now time.Time) bool { return s.IsCarried() && now.After(s.from) }

func (s State) trusts(secret string, now time.Time) bool {
	return !s.IsOn(now) || subtle.ConstantTimeCompare([]byte(secret), []byte(s.secret)) == 1
}

// New reads the configuration, if it can. The check is off until it carries the secret.
func New(ctx context.Context, cluster *rest.Config, options Options, log *zap.Logger) (*Check, error) {
	client, err := dynamic.NewForConfig(cluster)
	if err != nil {
		return nil, fmt.Errorf("making a client for the webhook configurations: %w", err)
	}
	c := &Check{
		Options: options, log: log, now: time.Now,
		configurations: client.Resource(schema.GroupVersionResource{Group: "admissionregistration.k8s.io", Version: "v1", Resource: options.Resource}),
		deployments:    client.Resource(schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}).Namespace(options.Namespace),
	}
	c.reads = reads.NewShared(readTimeout, c.read)
	c.state.Store(&State{})
	_, _ = c.reads.Get(ctx, "") // Run tries again, and reports a failure.
	return c, nil
}

func (c *Check) read(ctx context.Context, _ string) (*unstructured.Unstructured, error) {
	configuration, err := c.configurations.Get(ctx, c.Name, metav1.GetOptions{})
	if err == nil {
		c.state.Store(new(StateOf(configuration)))
	}
	return configuration, err
}

// IsOn tells that a call without the secret is not trusted.
func (c *Check) IsOn() bool { return c.state.Load().IsOn(c.now()) }

// Handle serves a path, with and without the secret.
func (c *Check) Handle(mux *http.ServeMux, path string, trusted, unchecked http.Handler) {
	choose := func(w http.ResponseWriter, r *http.Request) {
		if c.trusts(r.Context(), r.PathValue("secret")) {
			trusted.ServeHTTP(w, r)
		} else {
			unchecked.ServeHTTP(w, r)
		}
	}
	mux.HandleFunc("POST "+path, choose)
	mux.HandleFunc("POST "+path+"/{secret}", choose)
}

// trusts looks again before it says no: the API server may be ahead of this
// replica, with a new secret or with entries that a sync has replaced.
func (c *Check) trusts(ctx context.Context, secret string) bool {
	if c.state.Load().trusts(secret, c.now()) {
		return true
	}
	_, _ = c.reads.Get(ctx, "") // After an error, what was read last counts.
	return c.state.Load().trusts(secret, c.now())
}

package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// session is one run of the plugin: its streams, and the cluster that kubectl's flags name.
type session struct {
	genericiooptions.IOStreams

	// flags are kubectl's connection flags.
	flags *genericclioptions.ConfigFlags
	// home is the namespace that glassgate is installed in.
	home string
	// client connects on first use. Its scheme has the built-in kinds and glassgate's.
	client func() (client.Client, error)
	// skew is how far the API server's clock is ahead of this machine's.
	skew atomic.Int64
}

func newSession(streams genericiooptions.IOStreams) *session {
	s := &session{IOStreams: streams, flags: genericclioptions.NewConfigFlags(true).WithWarningPrinter(streams)}
	s.client = sync.OnceValues(s.connect)
	return s
}

func (s *session) addFlags(flags *pflag.FlagSet) {
	s.flags.AddFlags(flags)
	flags.StringVar(&s.home, "glassgate-namespace", "glassgate-system", "The namespace that glassgate is installed in")
}

// restConfig is the connection that the flags and the kubeconfig describe.
func (s *session) restConfig() (*rest.Config, error) {
	// Without this, client-go falls back on localhost:8080.
	raw, err := s.flags.ToRawKubeConfigLoader().RawConfig()
	if err == nil && len(raw.Clusters) == 0 && *s.flags.APIServer == "" {
		if _, err := rest.InClusterConfig(); err != nil {
			return nil, errors.New("no cluster is configured: set KUBECONFIG, or pass --kubeconfig")
		}
	}
	config, err := s.flags.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS = -1
	config.WarningHandler = rest.NewWarningWriter(s.ErrOut, rest.WarningWriterOptions{Deduplicate: true})
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return clockReader{next, &s.skew} })
	return config, nil
}

func (s *session) connect() (client.Client, error) {
	config, err := s.restConfig()
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, fmt.Errorf("registering kinds: %w", err)
	}
	c, err := client.New(config, client.Options{Scheme: scheme, FieldOwner: "kubectl-glassgate"})
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	return c, nil
}

// namespace is that of -n, or else the kubeconfig's.
func (s *session) namespace() (string, error) {
	namespace, _, err := s.flags.ToRawKubeConfigLoader().Namespace()
	if clientcmd.IsEmptyConfig(err) {
		return "default", nil
	}
	if err != nil {
		return "", fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return namespace, nil
}

// whoami is the person, as the API server knows them.
func (s *session) whoami(ctx context.Context) (v1alpha1.Person, error) {
	c, err := s.client()
	if err != nil {
		return v1alpha1.Person{}, err
	}
	var review authenticationv1.SelfSubjectReview
	if err := c.Create(ctx, &review); err != nil {
		return v1alpha1.Person{}, fmt.Errorf("asking the cluster who you are: %w", err)
	}
	user := review.Status.UserInfo
	person := v1alpha1.Person{Name: user.Username, UID: user.UID, Groups: user.Groups}
	for key, values := range user.Extra {
		if person.Extra == nil {
			person.Extra = map[string][]string{}
		}
		person.Extra[key] = values
	}
	return person, nil
}

// now is the time by the API server's clock, once it has answered a request.
// A laptop whose clock is off would otherwise open an emergency that is over.
func (s *session) now() time.Time {
	return time.Now().Add(time.Duration(s.skew.Load()))
}

// printf writes to standard output. Pass people's text through printable.
func (s *session) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(s.Out, format, args...)
}

// warnf writes one line to standard error.
func (s *session) warnf(format string, args ...any) {
	_, _ = fmt.Fprintln(s.ErrOut, "Warning:", printable(fmt.Sprintf(format, args...)))
}

// printJSON writes one value to standard output.
func (s *session) printJSON(value any) error {
	encoder := json.NewEncoder(s.Out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// clockReader learns the server's time from its responses.
type clockReader struct {
	next http.RoundTripper
	skew *atomic.Int64
}

func (c clockReader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err == nil {
		if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
			c.skew.Store(int64(time.Until(date)))
		}
	}
	return response, err
}

// explain wraps an error from a request for glassgate's resources with what was being done.
func explain(doing string, err error) error {
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("%s: glassgate is not installed in this cluster", doing)
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// Package guard runs the gate at admission, on every update and deletion of a
// CRD. It covers what no hook sees: rollbacks, self-heal, Flux, Helm and people.
package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/admission/callers"
	"github.com/glassgate/glassgate/internal/admission/serve"
	"github.com/glassgate/glassgate/internal/admission/settings"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/policies"
)

// name is that of the guard's Deployment and of its webhook configuration.
const name = "glassgate-guard"

// checksAtOnce bounds memory when a sync applies many large CRDs together.
const checksAtOnce = 4

// Options are the guard's flags.
type Options struct {
	Serve serve.Options
	// Namespace is glassgate's own, which has the receipts and the emergencies on CRDs.
	Namespace string
	// SettingsFile is the webhook's, which says who is a person.
	SettingsFile string
	// Policies and ConfigFile are the gate's --policy and --config.
	Policies   []string
	ConfigFile string
	// Mode is enforce or warn.
	Mode string
	// FailClosed denies what could not be checked.
	FailClosed bool
	// Timeout is how long the API server waits for an answer.
	Timeout time.Duration
}

type guard struct {
	Options

	log        *zap.Logger
	cluster    *rest.Config
	client     client.Client
	identities settings.Identities
	// length is that of an emergency.
	length    time.Duration
	redactor  field.Redactor
	sensitive []field.Selection
	policy    compat.Policy
	checks    chan struct{}
	requests  *prometheus.CounterVec
}

// Run serves until the context ends.
func Run(ctx context.Context, options Options, log *zap.Logger) error {
	g := &guard{Options: options, log: log, checks: make(chan struct{}, checksAtOnce)}
	if err := g.load(); err != nil {
		return err
	}
	if err := g.connect(); err != nil {
		return fmt.Errorf("connecting to the cluster: %w", err)
	}
	server, err := serve.New("guard", options.Serve, log)
	if err != nil {
		return err
	}
	g.requests = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "glassgate_guard_requests_total", Help: "Changes to CRDs that the guard answered, by its decision. Dry runs are not counted.",
	}, []string{"decision"})
	for _, decision := range decisions {
		g.requests.WithLabelValues(string(decision))
	}
	if err := metrics.Registry.Register(g.requests); err != nil {
		return err
	}
	check, err := callers.New(ctx, g.cluster, callers.Options{Resource: callers.Validating, Name: name, Namespace: g.Namespace, Deployment: name}, log)
	if err != nil {
		return err
	}
	go check.Run(ctx)
	refused := func(err error) { log.Warn("refused a call", zap.Error(err)) }
	mux := http.NewServeMux()
	check.Handle(mux, "/crds",
		serve.Webhook[change]{Decode: decode, Answer: g.answer, Refused: refused},
		serve.Webhook[change]{Decode: decode, Answer: g.answerUnchecked, Refused: refused})
	return server.Run(ctx, mux)
}

func (g *guard) load() (err error) {
	if g.Mode != v1alpha1.ModeEnforce && g.Mode != v1alpha1.ModeWarn {
		return fmt.Errorf("mode %q is neither enforce nor warn", g.Mode)
	}
	if g.Timeout <= 0 {
		return errors.New("the timeout must be more than 0")
	}
	loaded, err := settings.Load(g.SettingsFile)
	if err != nil {
		return err
	}
	g.identities, g.redactor, g.sensitive = loaded.Identities, loaded.Redactor, loaded.SensitiveFields
	g.length = loaded.EmergencyDuration.Duration
	if g.policy.Rules, err = policies.Load(policies.Options{Paths: g.Policies}); err != nil {
		return err
	}
	_, err = g.currentPolicy()
	return err
}

// currentPolicy reads the waivers for each check, so that a new one needs no restart.
func (g *guard) currentPolicy() (policy compat.Policy, err error) {
	policy = g.policy
	if g.ConfigFile != "" {
		if policy.Config, err = compat.ReadConfig(g.ConfigFile); err == nil {
			err = policy.Validate(policy.Rules)
		}
		if err != nil {
			policy = g.policy
		}
	}
	policy.SensitiveFields = slices.Concat(policy.SensitiveFields, g.sensitive)
	if g.Mode == v1alpha1.ModeWarn {
		policy.Mode = g.Mode
	}
	return policy, err
}

func (g *guard) connect() (err error) {
	if g.cluster, err = config.GetConfig(); err != nil {
		return err
	}
	g.cluster.QPS, g.cluster.WarningHandlerWithContext = -1, rest.NoWarnings{}
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	// A fixed mapper, because discovery would not keep to a request's deadline.
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	mapper.Add(v1alpha1.GroupVersion.WithKind("Emergency"), meta.RESTScopeNamespace)
	mapper.Add(v1alpha1.GroupVersion.WithKind("EmergencyChange"), meta.RESTScopeRoot)
	g.client, err = client.New(g.cluster, client.Options{Scheme: scheme, Mapper: mapper})
	return err
}

func decode(body []byte) (*change, error) {
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(body, &review); err != nil {
		return nil, fmt.Errorf("not an admission review: %w", err)
	}
	if review.Request == nil {
		return nil, errors.New("the review has no request")
	}
	return changeOf(review.Request)
}

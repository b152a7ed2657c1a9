// Package webhook is glassgate's admission webhook. It denies people's writes to
// what Git manages, allows and records those made in an emergency, and keeps
// GitOps controllers from undoing them.
//
// This package does the I/O. The decisions are in internal/decide and internal/hold.
package webhook

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/glassgate/glassgate/internal/admission/serve"
	"github.com/glassgate/glassgate/internal/admission/settings"
	"github.com/glassgate/glassgate/webhook/internal/review"
	"github.com/glassgate/glassgate/webhook/internal/store"
)

// With the shutdown delay and the calls under way, this fits the Pod's grace period.
const drainTimeout = 20 * time.Second

// Options are the flags of `glassgate webhook`.
type Options struct {
	Serve serve.Options
	// Namespace is glassgate's own.
	Namespace    string
	SettingsFile string
	// PolicyDir may be empty.
	PolicyDir string
}

// Run serves until the context ends. It finds the cluster through KUBECONFIG, or from inside a Pod.
func Run(ctx context.Context, options Options, log *zap.Logger) error {
	w := &webhook{namespace: options.Namespace, log: log, now: time.Now}
	var err error
	if w.settings, err = settings.Load(options.SettingsFile); err != nil {
		return err
	}
	if w.policy, err = loadPolicy(options.PolicyDir); err != nil {
		return err
	}
	server, err := serve.New("webhook", options.Serve, log)
	if err != nil {
		return err
	}
	cluster, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	if err := w.connect(cluster); err != nil {
		return err
	}
	if err := w.awaitAccess(ctx); err != nil {
		return err
	}
	w.keyFailed(w.key.Load(ctx))
	defer w.startBackground(context.WithoutCancel(ctx))()
	return server.Run(ctx, w.routes())
}

// webhook has what the handlers share.
type webhook struct {
	namespace string
	settings  *settings.Settings
	policy    *policy
	log       *zap.Logger
	now       func() time.Time

	queue     *store.Queue
	leases    *store.Leases
	changes   *store.Changes
	unsettled *store.Unsettled
	key       *store.Key
	kinds     *kinds
	scales    *scales
	events    *events
}

func (w *webhook) connect(cluster *rest.Config) error {
	// A client-side limit would turn a burst of writes into timeouts.
	cluster.QPS = -1
	c, err := store.NewClient(cluster)
	if err != nil {
		return err
	}
	w.queue = store.NewQueue(w.dropped)
	w.leases = store.NewLeases(c, w.queue, w.now)
	w.changes = store.NewChanges(c, w.queue)
	w.unsettled = store.NewUnsettled(c, w.queue, w.now)
	w.key = store.NewKey(c, w.namespace)
	w.kinds = newKinds(c)
	if w.scales, err = newScales(cluster, c); err != nil {
		return err
	}
	w.events, err = newEvents(cluster)
	return err
}

// awaitAccess keeps a replica that cannot read from becoming ready: it would fail
// open on every call. In a new installation the role and the CRDs may take a moment.
func (w *webhook) awaitAccess(ctx context.Context) error {
	tooSoon := func(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsNotFound(err) }
	return retry.OnError(wait.Backoff{Duration: 250 * time.Millisecond, Steps: 40}, tooSoon, func() error { return w.unsettled.Survey(ctx) })
}

// startBackground starts the work between calls. Stopping it empties the queue.
func (w *webhook) startBackground(ctx context.Context) (stop func()) {
	watchQueue(w.queue)
	running, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	work.Go(func() { w.queue.Run(running) })
	work.Go(func() { w.key.Run(running, w.keyFailed) })
	work.Go(func() {
		w.unsettled.Run(running, func(err error) { w.log.Warn("the survey of open changes failed", zap.Error(err)) })
	})
	return func() {
		cancel()
		work.Wait()
		draining, cancel := context.WithTimeout(ctx, drainTimeout)
		defer cancel()
		w.queue.Drain(draining)
	}
}

func (w *webhook) keyFailed(err error) {
	if err != nil {
		w.log.Warn("without its digest key, the hold keeps a Secret's fix against new values in Git too", zap.Error(err))
	}
}

// routes has a path for each entry of the webhook configurations. The API server
// has matched the namespace's label to choose one, so the webhook need not know it.
func (w *webhook) routes() http.Handler {
	mux := http.NewServeMux()
	for name, answer := range map[string]func(context.Context, *review.Request) admissionv1.AdmissionResponse{
		"enforce":   w.guardIn(enforce),
		"warn":      w.guardIn(warn),
		"labelled":  w.guardLabelled,
		"emergency": w.limitEmergency,
		"hold":      w.hold,
		"git-wins":  w.announceGitWins,
	} {
		duration := requestDuration.WithLabelValues(name)
		mux.Handle("POST /"+name, serve.Webhook[review.Request]{
			Decode: review.Decode,
			Answer: func(ctx context.Context, request *review.Request) admissionv1.AdmissionResponse {
				start := time.Now()
				response := answer(ctx, request)
				response.UID = request.UID
				duration.Observe(time.Since(start).Seconds())
				return response
			},
			Refused: func(err error) {
				badReviews.Inc()
				w.log.Warn("refused a call", zap.Error(err))
			},
		})
	}
	return mux
}

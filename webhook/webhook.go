// Package webhook is glassgate's admission webhook. It denies people's writes to
// what Git manages, allows and records those made in an emergency, and keeps
// GitOps controllers from undoing them.
//
// This package does the I/O. The decisions are in internal/decide and internal/hold.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/glassgate/glassgate/internal/admission/callers"
	"github.com/glassgate/glassgate/internal/admission/serve"
	"github.com/glassgate/glassgate/internal/admission/settings"
	kubecluster "github.com/glassgate/glassgate/internal/kube/cluster"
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
	if err := w.connect(ctx, cluster); err != nil {
		return err
	}
	if err := w.load(ctx); err != nil {
		return err
	}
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

	// validating and mutating check the callers of the two configurations.
	validating, mutating *callers.Check

	queue     *store.Queue
	head      *store.Head
	leases    *store.Leases
	changes   *store.Changes
	unsettled *store.Unsettled
	notes     *store.Notes
	budget    *store.Budget
	tally     *store.Tally
	key       *store.Key
	kinds     *kinds
	scales    *scales
	events    *events
	// objects reads Flux's, and the debts.
	objects dynamic.Interface
	overdue overdue
}

func (w *webhook) connect(ctx context.Context, cluster *rest.Config) error {
	// A client-side limit would turn a burst of writes into timeouts.
	cluster.QPS = -1
	c, err := store.NewClient(cluster)
	if err != nil {
		return err
	}
	streams, err := kubecluster.New(cluster)
	if err != nil {
		return err
	}
	w.queue = store.NewQueue(w.dropped)
	w.head = store.NewHead(c, w.namespace, w.now)
	w.leases = store.NewLeases(c, w.queue, w.head, w.now)
	w.unsettled = store.NewUnsettled(c, streams, w.queue, w.head, w.now)
	w.changes = store.NewChanges(w.unsettled)
	w.notes = store.NewNotes(c, w.head, w.now)
	w.budget = store.NewBudget(w.changes)
	w.tally = store.NewTally(c, w.namespace, w.now)
	w.key = store.NewKey(c, w.namespace)
	w.kinds = newKinds(c)
	if w.objects, err = dynamic.NewForConfig(cluster); err != nil {
		return err
	}
	if w.scales, err = newScales(cluster, c); err != nil {
		return err
	}
	if w.validating, err = w.checkCallers(ctx, cluster, callers.Validating); err != nil {
		return err
	}
	if w.mutating, err = w.checkCallers(ctx, cluster, callers.Mutating); err != nil {
		return err
	}
	w.events, err = newEvents(cluster)
	return err
}

func (w *webhook) checkCallers(ctx context.Context, cluster *rest.Config, resource string) (*callers.Check, error) {
	return callers.New(ctx, cluster, callers.Options{Resource: resource, Name: "glassgate", Namespace: w.namespace, Deployment: "glassgate-webhook"}, w.log)
}

// load keeps a replica that cannot read from becoming ready: it would fail open
// on every call. In a new installation the role and the CRDs may take a moment.
func (w *webhook) load(ctx context.Context) error {
	tooSoon := func(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsNotFound(err) }
	var headErr error
	err := retry.OnError(wait.Backoff{Duration: 250 * time.Millisecond, Steps: 40}, tooSoon, func() error {
		// The mirrors are read after it, so that they start past its marks.
		headErr = w.head.Load(ctx)
		return errors.Join(w.unsettled.Load(ctx), w.leases.Load(ctx))
	})
	w.warner(withoutHead)(headErr)
	w.warner(withoutKey)(w.key.Load(ctx))
	return err
}

const (
	withoutHead = "without the head, every lookup lists the records"
	withoutKey  = "without its digest key, the hold keeps a Secret's fix against new values in Git too"
)

// warner logs an error, if there is one, with what follows from it.
func (w *webhook) warner(message string) func(error) {
	return func(err error) {
		if err != nil {
			w.log.Warn(message, zap.Error(err))
		}
	}
}

// startBackground starts the work between calls. Stopping it empties the queue.
func (w *webhook) startBackground(ctx context.Context) (stop func()) {
	w.addGauges()
	running, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	work.Go(func() { w.queue.Run(running) })
	work.Go(func() { w.validating.Run(running) })
	work.Go(func() { w.mutating.Run(running) })
	work.Go(func() { w.key.Run(running, w.warner(withoutKey)) })
	work.Go(func() { w.head.Run(running, w.warner(withoutHead)) })
	work.Go(func() { w.leases.Run(running, w.warner("could not follow the emergencies")) })
	work.Go(func() { w.unsettled.Run(running, w.warner("could not follow the open changes")) })
	work.Go(func() { w.notes.Run(running, w.warner("could not count a hold")) })
	work.Go(func() { w.tally.Run(running, w.warner("could not count what warn mode would deny")) })
	return func() {
		cancel()
		work.Wait()
		draining, cancel := context.WithTimeout(ctx, drainTimeout)
		defer cancel()
		w.queue.Drain(draining)
	}
}

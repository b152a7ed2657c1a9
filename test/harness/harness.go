// Package harness runs a real control plane on loopback, and optionally
// glassgate, Gitea and Argo CD with it. The tests, the demo and the playground
// all start from here. Whatever it starts ends when its own process does.
package harness

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/glassgate/glassgate/hack/toolset"
)

// Options say what to run beside etcd and the API server.
type Options struct {
	// Glassgate installs the chart, and runs its Deployments.
	Glassgate bool
	// Values are the chart's values, over those that the harness needs.
	Values map[string]any
	// GitOps runs Gitea and Argo CD, and runs the Pods of Argo CD's hooks.
	GitOps bool
	// Flux runs Gitea, and Flux's source-controller, kustomize-controller and helm-controller.
	Flux bool
	// GitPolling is how often Argo CD looks at Git unasked. The default is its own, two minutes.
	GitPolling time.Duration
	// NoControllerManager saves time where workloads, namespace deletion and
	// aggregated roles such as edit play no part.
	NoControllerManager bool
	// APIServerArgs are more flags for the API server.
	APIServerArgs []string
	// Progress, if set, is told of each step.
	Progress io.Writer
}

// Env is a running environment.
type Env struct {
	// Identity is the harness's own: a cluster admin that counts as a machine.
	*Identity

	// Dir is a temporary folder, with every process's log under logs/.
	Dir string
	// EtcdURL is the address of etcd, which needs no credentials.
	EtcdURL string
	// CA signed the API server's certificate, and can sign a test's own.
	CA *CA
	// Tools finds the programs.
	Tools *toolset.Set
	// Glassgate is set with Options.Glassgate, or by Install.
	Glassgate *Installation
	// Gitea is set with either engine.
	Gitea  *Gitea
	ArgoCD *ArgoCD
	Flux   *Flux

	options Options
	server  string
	// life ends with Stop.
	life context.Context

	mu       sync.Mutex
	stopped  bool
	cleanups []func()
	stopOnce sync.Once
	built    sync.Map
}

// Start starts an environment. ctx bounds only the start.
func Start(ctx context.Context, options Options) (*Env, error) {
	tools, err := toolset.New()
	if err != nil {
		return nil, err
	}
	log.SetLogger(logr.Discard())
	if options.Progress == nil {
		options.Progress = io.Discard
	}
	dir, err := os.MkdirTemp("", "glassgate-")
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	env := &Env{Dir: dir, Tools: tools, options: options, life: life}
	env.onStop(func() { _ = os.RemoveAll(dir) })
	env.onStop(end)
	if err := env.start(ctx); err != nil {
		env.Stop()
		return nil, err
	}
	return env, nil
}

func (e *Env) start(ctx context.Context) error {
	steps := []struct {
		wanted bool
		what   string
		run    func(context.Context) error
	}{
		{true, "Finding tools", e.findTools},
		{true, "Starting etcd and kube-apiserver", e.startControlPlane},
		{!e.options.NoControllerManager, "Starting kube-controller-manager", e.startControllerManager},
		{e.options.GitOps || e.options.Flux, "Starting Gitea", e.startGitea},
		{e.options.GitOps, "Starting Redis and Argo CD", e.startArgoCD},
		{e.options.Flux, "Starting Flux", e.startFlux},
		{e.options.Glassgate, "Building and installing glassgate", func(ctx context.Context) error {
			return e.Install(ctx, e.options.Values)
		}},
	}
	for _, step := range steps {
		if !step.wanted {
			continue
		}
		fmt.Fprintln(e.options.Progress, step.what+"...")
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", step.what, err)
		}
	}
	return nil
}

// Stop ends every process and removes Dir. With GLASSGATE_LOGS set to a
// folder, the logs are kept there.
func (e *Env) Stop() {
	e.stopOnce.Do(func() {
		e.mu.Lock()
		e.stopped = true
		cleanups := e.cleanups
		e.mu.Unlock()
		if keep := os.Getenv("GLASSGATE_LOGS"); keep != "" {
			_ = os.CopyFS(filepath.Join(keep, filepath.Base(e.Dir)), os.DirFS(filepath.Join(e.Dir, "logs")))
		}
		for _, cleanup := range slices.Backward(cleanups) {
			cleanup()
		}
	})
}

// onStop runs cleanup when the environment stops, or at once if it has.
func (e *Env) onStop(cleanup func()) {
	e.mu.Lock()
	stopped := e.stopped
	e.cleanups = append(e.cleanups, cleanup)
	e.mu.Unlock()
	if stopped {
		cleanup()
	}
}

// Main runs a package's tests against one environment, which it stores in env.
func Main(m interface{ Run() int }, options Options, env **Env) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	started, err := Start(ctx, options)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer started.Stop()
	*env = started
	code := make(chan int, 1)
	go func() { code <- m.Run() }()
	select {
	case c := <-code:
		return c
	case <-ctx.Done():
		return 130
	}
}

// New starts an environment for one test.
func New(tb testing.TB, options Options) *Env {
	tb.Helper()
	env, err := Start(tb.Context(), options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(env.Stop)
	return env
}

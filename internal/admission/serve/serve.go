// Package serve runs an admission server: TLS with a certificate that reloads,
// probes, metrics, and a shutdown that drops no call.
package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// The API server waits for no webhook longer than this.
const longestCall = 30 * time.Second

// Options say where and how to serve.
type Options struct {
	Listen, HealthListen, MetricsListen string
	CertDir                             string
	ShutdownDelay                       time.Duration
	// With a ClientCAFile, callers need a certificate, which must be for ClientName if that is set.
	ClientCAFile, ClientName string
}

// AddFlags binds the options to flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Listen, "listen", "127.0.0.1:10250", "The address that the API server calls")
	flags.StringVar(&o.HealthListen, "health-listen", "127.0.0.1:8081", "The address of /healthz and /readyz")
	flags.StringVar(&o.MetricsListen, "metrics-listen", "127.0.0.1:8080", "The address of /metrics")
	flags.StringVar(&o.CertDir, "cert-dir", "/etc/glassgate/tls", "The folder with tls.crt and tls.key, which are reloaded when they change")
	flags.StringVar(&o.ClientCAFile, "client-ca-file", "", "A file with the CA of the client certificate that every caller must have")
	flags.StringVar(&o.ClientName, "client-name", "", "The common name or DNS name that the client certificate must have")
	flags.DurationVar(&o.ShutdownDelay, "shutdown-delay", 5*time.Second, "How long to go on serving after SIGTERM, while the Service stops sending calls")
}

// Server serves admission webhooks, and controller-runtime's registry of metrics.
type Server struct {
	options     Options
	log         *zap.Logger
	certificate *certwatcher.CertWatcher
	stopping    atomic.Bool
}

// New reads the certificate. Its expiry becomes the metric
// glassgate_COMPONENT_certificate_expiry_timestamp_seconds.
func New(component string, options Options, log *zap.Logger) (*Server, error) {
	certificate, err := certwatcher.New(filepath.Join(options.CertDir, "tls.crt"), filepath.Join(options.CertDir, "tls.key"))
	if err != nil {
		return nil, fmt.Errorf("reading the certificate in %s: %w", options.CertDir, err)
	}
	expiry := prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "glassgate_" + component + "_certificate_expiry_timestamp_seconds",
		Help: "When the certificate that is being served expires.",
	}, func() float64 {
		current, _ := certificate.GetCertificate(nil)
		return float64(current.Leaf.NotAfter.Unix())
	})
	server := &Server{options: options, log: log, certificate: certificate}
	if _, err := server.tlsConfig(nil); err != nil {
		return nil, err
	}
	return server, metrics.Registry.Register(expiry)
}

// Run serves until the context ends, then for the shutdown delay, and then until
// the calls under way are answered. It is ready as soon as it listens.
func (s *Server) Run(ctx context.Context, webhooks http.Handler) error {
	servers := []*http.Server{
		s.newServer(s.options.Listen, s.draining(webhooks)),
		s.newServer(s.options.MetricsListen, promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{})),
		s.newServer(s.options.HealthListen, s.probes()),
	}
	var listeners []net.Listener
	for _, server := range servers {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", server.Addr)
		if err != nil {
			return err
		}
		defer func() { _ = listener.Close() }()
		listeners = append(listeners, listener)
	}
	// The API server speaks HTTP/1.1 to a Service, so that its calls spread over the replicas.
	listeners[0] = tls.NewListener(listeners[0], &tls.Config{GetConfigForClient: s.tlsConfig})

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.certificate.Start(ctx) })
	for i, server := range servers {
		group.Go(func() error {
			if err := server.Serve(listeners[i]); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
	}
	group.Go(func() error { return s.stopAfter(ctx, servers) })
	s.log.Info("serving", zap.Stringer("address", listeners[0].Addr()))
	return group.Wait()
}

func (s *Server) newServer(address string, handler http.Handler) *http.Server {
	return &http.Server{
		Addr: address, Handler: handler, ErrorLog: zap.NewStdLog(s.log),
		ReadHeaderTimeout: longestCall, ReadTimeout: longestCall, WriteTimeout: longestCall,
		// Longer than the API server's own, so that it never writes to a connection that is being closed.
		IdleTimeout: 5 * time.Minute,
	}
}

func (s *Server) stopAfter(ctx context.Context, servers []*http.Server) error {
	<-ctx.Done()
	s.stopping.Store(true)
	s.log.Info("stopping", zap.Stringer("delay", s.options.ShutdownDelay))
	time.Sleep(s.options.ShutdownDelay)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), longestCall/2)
	defer cancel()
	var errs []error
	for _, server := range servers {
		errs = append(errs, server.Shutdown(ctx))
	}
	return errors.Join(errs...)
}

// draining has the caller close each connection that it uses during the
// shutdown delay. Closing one from this side would race with its next call.
func (s *Server) draining(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.stopping.Load() {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Server) probes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if s.stopping.Load() {
			http.Error(w, "stopping", http.StatusServiceUnavailable)
		}
	})
	return mux
}

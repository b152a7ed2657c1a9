package harness

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Cluster is an environment into which Helm, kustomize or Argo CD can install
// the chart with nothing changed. Stand-ins do the work of the network, the
// kubelet and cert-manager, for glassgate's namespace only.
type Cluster struct {
	*Env

	mu sync.Mutex
	// routes has what answers for the name of a Service in glassgate's namespace, or for a Pod's IP.
	routes map[string]*service
	pods   map[types.UID]*Replica
}

// egress sends the API server's calls to Services and Pods through a proxy, as konnectivity does.
const egress = `
apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: cluster
    connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}
`

// NewCluster starts a Cluster for one test. glassgate is not installed.
func NewCluster(tb testing.TB, options Options) *Cluster {
	tb.Helper()
	// A test's own folder can have too long a name for a socket.
	dir, err := os.MkdirTemp("", "glassgate-network-")
	Must(tb, err)
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "socket")
	Must(tb, WriteFiles(dir, map[string]string{"egress.yaml": fmt.Sprintf(egress, socket)}))
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "unix", socket)
	Must(tb, err)
	tb.Cleanup(func() { _ = listener.Close() })

	options.APIServerArgs = append(options.APIServerArgs, "--egress-selector-config-file="+filepath.Join(dir, "egress.yaml"))
	c := &Cluster{Env: New(tb, options), routes: map[string]*service{}, pods: map[types.UID]*Replica{}}
	go func() { _ = http.Serve(listener, http.HandlerFunc(c.connect)) }()
	c.installCertManager(tb)
	_, err = c.Build(tb.Context(), "glassgate")
	Must(tb, err)

	var loops sync.WaitGroup
	tb.Cleanup(loops.Wait)
	for _, reconcile := range []func(context.Context) error{c.runPods, c.issueCertificates} {
		loops.Go(func() {
			last := ""
			wait.UntilWithContext(tb.Context(), func(ctx context.Context) {
				if err := reconcile(ctx); err != nil && ctx.Err() == nil && err.Error() != last {
					last = err.Error()
					tb.Logf("a stand-in will try again: %v", err)
				}
			}, 250*time.Millisecond)
		})
	}
	return c
}

// Route makes a loopback address answer for a Pod's IP.
func (c *Cluster) Route(ip, address string) { c.route(ip).setEndpoint(address, true) }

func (c *Cluster) route(name string) *service {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.routes[name] == nil {
		c.routes[name] = &service{connections: map[net.Conn]bool{}}
	}
	return c.routes[name]
}

// connect serves one of the API server's connections. What has no endpoint is hung up on.
func (c *Cluster) connect(w http.ResponseWriter, r *http.Request) {
	target, _, _ := net.SplitHostPort(r.Host)
	var services corev1.ServiceList
	if err := c.Client.List(r.Context(), &services, client.InNamespace(SystemNamespace)); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	for _, service := range services.Items {
		if service.Spec.ClusterIP == target {
			target = service.Name
		}
	}
	connection, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	fmt.Fprint(connection, "HTTP/1.1 200 OK\r\n\r\n")
	c.route(target).forward(c.life, connection)
}

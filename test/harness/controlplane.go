package harness

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (e *Env) startControlPlane(ctx context.Context) error {
	if err := e.startEtcd(ctx); err != nil {
		return err
	}
	e.CA = NewCA()
	serving := e.CA.Serving()
	file := func(name string) string { return filepath.Join(e.Dir, name) }
	for name, content := range map[string][]byte{
		"ca.crt": e.CA.PEM, "apiserver.crt": serving.Cert, "apiserver.key": serving.Key, "tokens.key": e.CA.Serving().Key,
	} {
		if err := os.WriteFile(file(name), content, 0o600); err != nil {
			return err
		}
	}
	address := e.FreeAddress()
	e.server = "https://" + address
	args := append([]string{
		"--bind-address=" + loopback, "--advertise-address=" + loopback, "--secure-port=" + portOf(address),
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=127.100.0.0/16",
		"--etcd-servers=" + e.EtcdURL,
		"--authorization-mode=RBAC",
		"--client-ca-file=" + file("ca.crt"),
		"--tls-cert-file=" + file("apiserver.crt"), "--tls-private-key-file=" + file("apiserver.key"),
		"--service-account-issuer=" + e.server,
		"--service-account-key-file=" + file("tokens.key"), "--service-account-signing-key-file=" + file("tokens.key"),
	}, e.options.APIServerArgs...)
	process, err := e.StartProcess("kube-apiserver", e.daemon("kube-apiserver", args...))
	if err != nil {
		return err
	}
	if e.Identity, err = e.NewUser("system:harness", "system:masters"); err != nil {
		return err
	}
	httpClient, err := rest.HTTPClientFor(e.Config)
	if err != nil {
		return err
	}
	return process.waitReady(ctx, answersOK(httpClient, e.server+"/readyz"))
}

func (e *Env) startEtcd(ctx context.Context) error {
	e.EtcdURL = "http://" + e.FreeAddress()
	peer := "http://" + e.FreeAddress()
	process, err := e.StartProcess("etcd", e.daemon("etcd",
		"--data-dir="+filepath.Join(e.Dir, "etcd"), "--unsafe-no-fsync", "--quota-backend-bytes=8000000000",
		"--listen-client-urls="+e.EtcdURL, "--advertise-client-urls="+e.EtcdURL,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer,
	))
	if err != nil {
		return err
	}
	return process.waitReady(ctx, answersOK(http.DefaultClient, e.EtcdURL+"/health"))
}

func (e *Env) startControllerManager(ctx context.Context) error {
	identity, err := e.NewUser("system:kube-controller-manager")
	if err != nil {
		return err
	}
	process, err := e.StartProcess("kube-controller-manager", e.daemon("kube-controller-manager",
		"--kubeconfig="+identity.Kubeconfig, "--secure-port=0", "--bind-address="+loopback, "--leader-elect=false",
		"--use-service-account-credentials", "--kube-api-qps=500", "--kube-api-burst=1000",
		"--root-ca-file="+filepath.Join(e.Dir, "ca.crt"),
		"--service-account-private-key-file="+filepath.Join(e.Dir, "tokens.key"),
		"--flex-volume-plugin-dir="+filepath.Join(e.Dir, "tmp"),
		// With no kubelet every Node would soon be tainted as unreachable.
		"--controllers=*,-node-lifecycle-controller",
	))
	if err != nil {
		return err
	}
	return process.waitReady(ctx, e.rolesAggregated)
}

// daemon is a command that StartProcess will run. It takes no context: Stop ends it, in order.
func (e *Env) daemon(name string, args ...string) *exec.Cmd {
	return exec.CommandContext(context.WithoutCancel(e.life), e.program(name), args...)
}

// rolesAggregated passes once every aggregated role has the rules of the roles that it selects.
func (e *Env) rolesAggregated(ctx context.Context) error {
	if e.options.NoControllerManager {
		return nil // Nothing would aggregate them.
	}
	var roles rbacv1.ClusterRoleList
	if err := e.Client.List(ctx, &roles); err != nil {
		return err
	}
	for _, role := range roles.Items {
		if role.AggregationRule == nil {
			continue
		}
		has := map[string]bool{}
		for _, rule := range role.Rules {
			has[rule.String()] = true
		}
		for _, selector := range role.AggregationRule.ClusterRoleSelectors {
			var parts rbacv1.ClusterRoleList
			if err := e.Client.List(ctx, &parts, client.MatchingLabels(selector.MatchLabels)); err != nil {
				return err
			}
			for _, part := range parts.Items {
				for _, rule := range part.Rules {
					if !has[rule.String()] {
						return fmt.Errorf("the role %s lacks the rules of %s", role.Name, part.Name)
					}
				}
			}
		}
	}
	return nil
}

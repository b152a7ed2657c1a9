package install

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/test/harness"
)

const (
	installPage    = "install.md"
	otherWaysPage  = "reference/install.md"
	operationsPage = "reference/operations.md"
	home           = harness.SystemNamespace
)

// site is a cluster with the namespace shop, and an admin who reads the manual.
type site struct {
	*harness.Cluster
	*harness.Reader

	t     *testing.T
	admin *harness.Identity
}

func newSite(t *testing.T) *site {
	cluster := harness.NewCluster(t, harness.Options{})
	cluster.Kubectl(t, "create", "namespace", "shop").OK()
	cluster.Kubectl(t, "-n", "shop", "create", "configmap", "prices", "--from-literal=tea=1").OK()
	admin := cluster.User(t, "admin", "cluster-admin")
	return &site{Cluster: cluster, Reader: admin.NewReader(t), t: t, admin: admin}
}

func (s *site) upgrade(values string) {
	s.t.Helper()
	s.Shell("helm upgrade glassgate manifests/chart -n glassgate-system --reset-then-reuse-values --wait --set " + values).OK()
}

func (s *site) edit() harness.Result {
	return s.Shell(`kubectl -n shop label --overwrite configmap prices edited=$RANDOM$RANDOM`)
}

// awaitOutput repeats a script until it prints a text.
func (s *site) awaitOutput(script, text string) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		if output := s.Shell(script).Output(); !strings.Contains(output, text) {
			return fmt.Errorf("%s does not print %q:\n%s", script, text, output)
		}
		return nil
	})
}

func (s *site) owe() {
	s.t.Helper()
	s.Shell(`kubectl -n shop annotate configmap prices glassgate.dev/emergency="INC-1 tea" && kubectl -n shop patch configmap prices -p '{"data":{"tea":"2"}}'`).OK()
	s.awaitOutput("kubectl -n shop get debts", "Open")
}

// expectGone checks that nothing of the chart's is left but its CRDs.
func (s *site) expectGone() {
	s.t.Helper()
	const kinds = "validatingwebhookconfigurations,mutatingwebhookconfigurations,validatingadmissionpolicies,validatingadmissionpolicybindings," +
		"clusterroles,clusterrolebindings,roles,rolebindings,serviceaccounts,deployments,services,poddisruptionbudgets,configmaps,certificates,issuers,flowschemas,prioritylevelconfigurations"
	for line := range strings.Lines(s.Shell("kubectl get -A -o name " + kinds).OK().Stdout) {
		if strings.Contains(line, "glassgate") {
			s.t.Errorf("left behind: %s", line)
		}
	}
}

func TestFromNothingToEnforceAndOutAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Follow(installPage, "Start in warn mode").OK()
	s.Play(installPage)
	s.Shell("kubectl get deployments,serviceaccounts -A").OK("glassgate-webhook", "glassgate-controller", "glassgate-guard", "glassgate-compat")
	s.edit().OK("In enforce mode this would be denied")
	if warnings := s.Shell("kubectl label namespace glassgate-system pod-security.kubernetes.io/enforce=restricted").OK().Stderr; warnings != "" {
		t.Errorf("the Pods are not restricted: %s", warnings)
	}

	s.Play("enforce.md")
	s.Follow("enforce.md", "Enforce a namespace").OK("is denied")
	s.Follow("enforce.md", "Close the way through Argo CD").OK()
	s.edit().Exits(1, "is managed by Git")
	s.owe()

	// An older release's CRD lacks a field, and has another owner.
	s.Shell(`kubectl patch crd debts.glassgate.dev --type=json -p '[
		{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/writeBackRequested"},
		{"op": "replace", "path": "/spec/versions/0/schema/openAPIV3Schema/description", "value": "older"}]'`).OK()
	s.Follow(installPage, "Upgrade").OK("is denied")
	s.Shell("kubectl get crd debts.glassgate.dev -o yaml").OK("writeBackRequested")

	// The hardest case for leaving: people are refused while the webhook is down.
	s.upgrade("failClosed=true,guard.enabled=true,guard.failClosed=true,guard.replicas=0")
	s.Shell("kubectl -n glassgate-system scale deployment glassgate-webhook --replicas=0").OK()
	s.awaitOutput(`kubectl -n shop label --overwrite configmap prices edited=$RANDOM`, "failed calling webhook")

	s.Follow(installPage, "Uninstall").OK("prices")
	s.expectGone()
	s.awaitOutput(`kubectl -n shop label --overwrite configmap prices edited=out`, "labeled")
	s.Shell("kubectl glassgate report").OK("INC-1 tea")

	s.Shell("kubectl -n shop delete debts --all && helm install glassgate manifests/chart -n glassgate-system --wait").OK()
	s.awaitOutput("kubectl -n shop get debts", "INC-1 tea")

	s.Follow(installPage, "Uninstall").OK()
	s.Follow(otherWaysPage, "Delete the records").OK()
	s.Shell("cat emergency-changes.yaml").OK("INC-1 tea")
	s.Shell("kubectl delete namespace shop --timeout=3m").OK()
	s.Shell("kubectl glassgate doctor").Exits(1, "not installed")
}

func TestKustomize(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Follow(otherWaysPage, "With kustomize").OK()
	s.Shell("kubectl -n glassgate-system get deployments -o wide").OK("registry.test/team/glassgate-webhook:", "registry.test/team/glassgate-controller:")
	s.Shell("kubectl label namespace shop glassgate.dev/mode=enforce && kubectl glassgate doctor").OK("is denied")
	s.Shell("kubectl diff --server-side -k overlay").OK()
	s.owe()

	s.Follow("operations.md", "Switch it off").OK()
	s.Shell("kubectl delete --ignore-not-found -f manifests/default/glassgate.yaml").OK()
	s.expectGone()
	s.Shell("kubectl glassgate report").OK("INC-1 tea")
}

func TestOwnCertificateAndItsRenewal(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Follow(otherWaysPage, "Your own certificate").OK()
	s.Shell("kubectl label namespace shop glassgate.dev/mode=enforce && kubectl glassgate doctor").OK("is denied")
	s.Shell("kubectl get certificates,issuers -A").OK("No resources found")

	replicas := s.Running("webhook")
	issue, _, _ := strings.Cut(s.Blocks(otherWaysPage, "Your own certificate", "sh")[0], "kubectl")
	s.Shell("mv tls.crt old-ca.crt\n" + issue + "cp tls.crt new-ca.crt").OK()
	s.Follow(operationsPage, "Certificates").OK()
	s.edit().Exits(1, "is managed by Git")

	renewed, err := os.ReadFile(filepath.Join(s.Dir, "tls.crt"))
	harness.Must(t, err)
	trust := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "glassgate-webhook." + home + ".svc"}
	trust.RootCAs.AppendCertsFromPEM(renewed)
	for _, replica := range replicas {
		harness.Must(t, replica.Remount(t.Context()))
		harness.Eventually(t, func() error {
			connection, err := (&tls.Dialer{Config: trust}).DialContext(t.Context(), "tcp", replica.Address)
			if err != nil {
				return errors.Join(errors.New("a replica of before the renewal does not serve the new certificate"), err)
			}
			return connection.Close()
		})
	}
	s.Shell("kubectl glassgate doctor").OK("is denied")
}

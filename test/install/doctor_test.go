package install

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/glassgate/glassgate/test/harness"
)

var brokenLine = regexp.MustCompile(`(?m)^BROKEN +(\w+)`)

// fault is one way to break an installation. The scripts run as a machine, whom nothing denies.
type fault struct {
	name, cause string
	// checks are all that must be broken, and says is some of what doctor must print.
	checks []string
	says   string
	// cure, if empty, is the command that doctor suggests.
	cure string
}

const (
	// sync puts back what the chart makes.
	sync           = "helm get manifest glassgate -n glassgate-system | kubectl apply --server-side --force-conflicts --field-manager=helm -f -"
	setCertificate = "kubectl -n glassgate-system patch certificate glassgate-webhook --subresource=status --type=merge -p "
	// reissue has the stand-in for cert-manager start over.
	reissue = setCertificate + `'{"status":null}'`
)

func faults() []fault {
	return []fault{{
		name: "no hold", cause: "kubectl delete mutatingwebhookconfiguration glassgate",
		checks: []string{"installation"}, says: "no fix is held", cure: sync,
	}, {
		name: "no policy", cause: "kubectl delete validatingadmissionpolicybinding glassgate-changes",
		checks: []string{"installation"}, says: "people can alter records", cure: sync,
	}, {
		name:   "certificate not ready",
		cause:  setCertificate + `'{"status":{"conditions":[{"type":"Ready","status":"False","message":"no issuer\u001b[2J"}]}}'`,
		checks: []string{"certificate"}, says: `is not ready: no issuer\x1b[2J`, cure: reissue,
	}, {
		name:   "certificate not renewed",
		cause:  setCertificate + `'{"status":{"notAfter":"` + time.Now().AddDate(0, 0, 3).UTC().Format(time.RFC3339) + `"}}'`,
		checks: []string{"certificate"}, says: "cert-manager has not renewed it", cure: reissue,
	}, {
		name: "no Secret", cause: "kubectl -n glassgate-system delete secret glassgate-webhook-tls",
		checks: []string{"certificate"}, says: "The Secret glassgate-webhook-tls does not exist", cure: reissue,
	}, {
		name: "misspelt mode", cause: "kubectl label namespace default glassgate.dev/mode=Enforce",
		checks: []string{"namespaces"}, says: `"Enforce", which guards nothing`,
	}, {
		name:   "no way to the Pods",
		cause:  `kubectl patch validatingwebhookconfiguration glassgate -p '{"webhooks":[{"name":"enforce.plain.glassgate.dev","clientConfig":{"service":{"name":"other"}}}]}'`,
		checks: []string{"webhook"}, says: "cannot reach them on port 10250", cure: sync,
	}, {
		name: "no secret",
		cause: `kubectl patch clusterrole glassgate-webhook --type=json -p '[{"op": "test", "path": "/rules/7/resourceNames", "value": ["glassgate"]}, {"op": "replace", "path": "/rules/7/verbs", "value": ["get", "watch"]}]' &&
			kubectl annotate mutatingwebhookconfiguration glassgate glassgate.dev/checked-since-`,
		checks: []string{"callers"}, says: "carries no secret", cure: sync,
	}, {
		name: "no webhook", cause: "kubectl -n glassgate-system scale deployment glassgate-webhook --replicas=0",
		checks: []string{"webhook"}, says: "No Pod is ready", cure: sync,
	}, {
		name:   "no controller",
		cause:  "kubectl -n glassgate-system scale deployment glassgate-controller --replicas=0",
		checks: []string{"controller"}, says: "No controller leads", cure: sync,
	}, {
		name: "too few rights", cause: "kubectl delete clusterrolebinding glassgate-controller-view",
		checks: []string{"rbac"}, says: "glassgate-controller may not: get deployments.apps", cure: sync,
	}, {
		name: "too many rights", cause: "kubectl create clusterrolebinding wide --clusterrole=edit --group=system:serviceaccounts",
		checks: []string{"rbac"}, says: "glassgate-webhook may list every Secret", cure: "kubectl delete clusterrolebinding wide",
	}, {
		name: "no rights for people", cause: "kubectl delete clusterrole glassgate-edit",
		checks: []string{"rbac"}, says: "may not open an emergency", cure: sync,
	}, {
		name: "Argo CD as a person", cause: "kubectl create clusterrolebinding hub --clusterrole=view --user=argocd@hub.iam.gserviceaccount.com",
		checks: []string{"identities"}, says: "argocd@hub.iam.gserviceaccount.com would be taken for a person",
		cure: "helm upgrade glassgate manifests/chart -n glassgate-system --wait --set 'identities.gitOps.users={*@hub.iam.gserviceaccount.com}'",
	}, {
		name: "Argo CD as a plain machine", cause: "kubectl create clusterrolebinding cd --clusterrole=view --serviceaccount=argo:cd-application-controller",
		checks: []string{"identities"}, says: "would undo emergency fixes", cure: "kubectl delete clusterrolebinding cd",
	}}
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Shell("helm install glassgate manifests/chart -n glassgate-system --create-namespace --wait").OK()
	s.Follow(operationsPage, "Doctor").OK("None is managed yet", "It answers a dry run", "trusts no call without it", "Not connected")
	s.Shell("kubectl label namespace shop glassgate.dev/mode=enforce && kubectl glassgate doctor").OK("is denied")

	for _, f := range faults() {
		// The cluster is broken for the others if one fails.
		if !t.Run(f.name, func(t *testing.T) { diagnose(t, s, f) }) {
			return
		}
	}

	s.Kubectl(t, "glassgate", "doctor").Exits(2, "system:harness is not a person")
	s.Kubectl(t, "glassgate", "doctor", "--as=admin").OK("is denied")
	s.User(t, "oncall", "edit").Kubectl(t, "glassgate", "doctor").Exits(2, "Run doctor as a cluster admin", "is denied")
	s.admin.Kubectl(t, "glassgate", "doctor", "--gitops-user=deployer").Exits(1, "deployer would be taken for a person")
	s.admin.Kubectl(t, "glassgate", "doctor", "--glassgate-namespace=shop").Exits(1, "not installed in the namespace shop")
	s.Shell("kubectl get emergencies,emergencychanges,debts -A").OK("No resources found")
	if left := s.Shell("kubectl get configmaps,namespaces -A").OK().Stdout; strings.Contains(left, "doctor") {
		t.Errorf("doctor stored something:\n%s", left)
	}

	for _, heading := range alertNames(t) {
		if heading != "GlassgateFailingClosed" && heading != "GlassgateNotificationsFailing" {
			s.Follow("runbooks.md", heading).OK()
		}
	}
}

func diagnose(t *testing.T, s *site, f fault) {
	machine := s.NewReader(t)
	// Causes and cures take a moment to have effect.
	await := func(checks []string, says string) (result harness.Result) {
		harness.Eventually(t, func() error {
			result = s.admin.Kubectl(t, "glassgate", "doctor")
			var broken []string
			for _, match := range brokenLine.FindAllStringSubmatch(result.Stdout, -1) {
				broken = append(broken, match[1])
			}
			if !slices.Equal(slices.Compact(broken), checks) || !strings.Contains(result.Stdout, says) {
				return fmt.Errorf("want %v broken, and %q:\n%s", checks, says, result.Output())
			}
			return nil
		})
		return result
	}
	machine.Shell(f.cause).OK()
	output := await(f.checks, f.says).Exits(1, "Fix: ").Stdout
	if f.cure == "" {
		f.cure = regexp.MustCompile(`Fix: (kubectl .*)`).FindStringSubmatch(output)[1]
	}
	machine.Shell(f.cure).OK()
	await(nil, "is denied").OK()
}

package doctor

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/settings"
	"github.com/glassgate/glassgate/test/harness"
)

func TestJudgesTheServingCertificate(t *testing.T) {
	const host = "glassgate-webhook.glassgate-system.svc"
	ca, other := harness.NewCA(), harness.NewCA()
	good, now := ca.Serving(host).Cert, time.Now()
	for _, c := range []struct {
		certificate []byte
		bundles     [][]byte
		now         time.Time
		status      Status
		says        string
	}{
		{good, [][]byte{ca.PEM, append(other.PEM, ca.PEM...)}, now, OK, "Trusted"},
		{good, [][]byte{ca.PEM}, now.AddDate(0, 3, -5), Note, "expires soon"},
		{good, [][]byte{ca.PEM}, now.AddDate(0, 4, 0), Broken, "expired"},
		{good, [][]byte{ca.PEM, other.PEM}, now, Broken, "unknown authority"},
		{good, [][]byte{nil}, now, Broken, "no CA"},
		{ca.Serving("glassgate-webhook").Cert, [][]byte{ca.PEM}, now, Broken, "not " + host},
		{[]byte("tls.crt"), [][]byte{ca.PEM}, now, Broken, "holds no certificate"},
	} {
		if got := judgeServing(c.certificate, c.bundles, host, c.now); got.Status != c.status || !strings.Contains(got.Message, c.says) {
			t.Errorf("got %+v, want %s and %q", got, c.status, c.says)
		}
	}
}

func TestFindsWhoDeploys(t *testing.T) {
	for subject, want := range map[rbacv1.Subject]bool{
		{Kind: "ServiceAccount", Namespace: "argocd", Name: "argocd-application-controller"}:    true,
		{Kind: "ServiceAccount", Namespace: "kube-system", Name: "argocd-manager"}:              true,
		{Kind: "ServiceAccount", Namespace: "flux-system", Name: "helm-controller"}:             true,
		{Kind: "ServiceAccount", Namespace: "argocd", Name: "argocd-applicationset-controller"}: false,
		{Kind: "ServiceAccount", Namespace: "argocd", Name: "argocd-server"}:                    false,
		{Kind: "ServiceAccount", Namespace: "kubevela", Name: "application-controller"}:         false,
		{Kind: "User", Name: "arn:aws:sts::1:assumed-role/ArgoCD-hub/session"}:                  true,
		{Kind: "User", Name: "flux@hub.iam.gserviceaccount.com"}:                                true,
		{Kind: "User", Name: "ana@flux.example"}:                                                false,
		{Kind: "User", Name: "influxdb"}:                                                        false,
		{Kind: "User", Name: "argocd-admin"}:                                                    false,
		{Kind: "Group", Name: "argocd"}:                                                         false,
	} {
		if _, got := deployer(subject); got != want {
			t.Errorf("%+v: got %t", subject, got)
		}
	}
}

func TestAUserWhoseGroupsAreUnknownMayBeGitOps(t *testing.T) {
	identities := settings.Identities{GitOps: settings.Subjects{Groups: settings.Patterns{"deployers", "system:serviceaccounts:cd"}}}
	if problem, _ := judgeIdentity(identities, userNamed("hub")); problem.Status != Note {
		t.Errorf("a user: got %+v", problem)
	}
	if problem, is := judgeIdentity(identities, userNamed("system:serviceaccount:cd:sync")); is {
		t.Errorf("a service account in the group: got %+v", problem)
	}
	if problem, _ := judgeIdentity(identities, userNamed("system:serviceaccount:other:sync")); problem.Status != Broken {
		t.Errorf("a service account outside it: got %+v", problem)
	}
}

func TestTellsTheGate(t *testing.T) {
	const gate = `containers: [{image: mirror/gate, command: [glassgate-compat, presync]}]`
	for manifest, want := range map[string]bool{
		`annotations: {argocd.argoproj.io/hook: PreSync}}, spec: {` + gate + `}`:                            true,
		`annotations: {argocd.argoproj.io/hook: "Sync,PreSync"}}, spec: {template: {spec: {` + gate + `}}}`: true,
		`annotations: {helm.sh/hook: pre-upgrade}}, spec: {` + gate + `}`:                                   true,
		`annotations: {helm.sh/hook: pre-delete}}, spec: {` + gate + `}`:                                    false,
		`annotations: {argocd.argoproj.io/hook: Skip, helm.sh/hook: pre-upgrade}}, spec: {` + gate + `}`:    false,
		`annotations: {argocd.argoproj.io/hook: PreSync}}, spec: {containers: [{command: [migrate]}, 1]}`:   false,
		`name: plain}, spec: {` + gate + `}`:                                                                false,
	} {
		objects, err := harness.Decode("---\n{apiVersion: v1, kind: Pod, metadata: {" + manifest + "}")
		harness.Must(t, err)
		if got := isGate(objects[0]); got != want {
			t.Errorf("%s: got %t", manifest, got)
		}
	}
}

func TestProxiesOnlyServices(t *testing.T) {
	for address, want := range map[string]string{
		"https://argocd-server.argocd.svc":               "/api/v1/namespaces/argocd/services/https:argocd-server:443/proxy",
		"http://server.cd.svc.cluster.local:8080/argocd": "/api/v1/namespaces/cd/services/http:server:8080/proxy/argocd",
		"https://argocd.example.com":                     "",
	} {
		if got, _ := proxyPath(address); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestReadsATokensExpiry(t *testing.T) {
	token := func(claims string) string { return "h." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".s" }
	for text, want := range map[string]time.Time{token(`{"exp": 1800000000}`): time.Unix(1800000000, 0), token(`{}`): {}, token(`[`): {}, "opaque": {}} {
		if got := expiry(text); !got.Equal(want) {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestWhatDoctorSaysOfASessionOnEKS(t *testing.T) {
	for session, want := range map[string]string{
		"aws-go-sdk-1700000000": "for each command", "botocore-session-1700000000": "for each set of credentials",
		"EKSGetTokenAuth": "--role-arn", "ann": "", "ann-2": "",
	} {
		finding, is := sessionFinding(v1alpha1.Person{Name: "arn:aws:sts::1:assumed-role/sre/" + session})
		if is != (want != "") || !strings.Contains(finding.Message, want) {
			t.Errorf("%s: got %+v", session, finding)
		}
	}
}

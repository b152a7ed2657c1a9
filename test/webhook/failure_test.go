package webhook

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

func takeWebhookDown(t *testing.T) {
	env.Glassgate.RouteTo()
	t.Cleanup(func() { env.Glassgate.RouteTo(env.Glassgate.Webhooks...) })
}

func TestWhileTheWebhookIsDownWritesGoThrough(t *testing.T) {
	s := newScene(t, v1alpha1.ModeEnforce)
	takeWebhookDown(t)
	s.oncall = s.person("audited", "edit")
	s.scale(5).OK()
	s.auditedByAPIServer("failed-open.validating.webhook.admission.k8s.io", "enforce.glassgate.dev")
	s.sync(s.gitOps("kustomize-controller"), shop).OK()
	t.Run("people write only their own name", testPeopleWriteOnlyTheirOwnName)

	// An annotation that the webhook did not see being added opens nothing.
	s.annotate("deployment/checkout", "INC-1").OK()
	env.Glassgate.RouteTo(env.Glassgate.Webhooks...)
	s.annotate("deployment/checkout", "INC-1").OK("The reason is unchanged, so this opens no emergency", wayOut)
	s.kubectl("label", "deployment/checkout", "a=b").Exits(1, "already on it permits nothing")
}

// forbidLookups takes the webhook's right to read emergencies away, until it is given back.
func (s *scene) forbidLookups() (giveBack func()) {
	role := &rbacv1.ClusterRole{}
	harness.Must(s.t, env.Client.Get(s.t.Context(), client.ObjectKey{Name: "glassgate-webhook"}, role))
	setVerbs := func(verbs []string, canList string) {
		role.Rules[0].Verbs = verbs
		harness.Must(s.t, env.Client.Update(context.WithoutCancel(s.t.Context()), role))
		harness.Eventually(s.t, func() error {
			if answer := env.Kubectl(s.t, "auth", "can-i", "list", "emergencies", "--as=system:serviceaccount:glassgate-system:glassgate-webhook"); answer.Stdout != canList {
				return fmt.Errorf("can it list: %s", answer.Output())
			}
			return nil
		})
	}
	// With its head, a replica would go by its mirror.
	head := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: harness.SystemNamespace, Name: "glassgate-head"}}
	harness.Must(s.t, env.Client.Delete(s.t.Context(), head))
	verbs := role.Rules[0].Verbs
	setVerbs([]string{"create"}, "no\n")
	return func() {
		setVerbs(verbs, "yes\n")
		harness.Must(s.t, env.Client.Create(context.WithoutCancel(s.t.Context()), head))
	}
}

func TestAFailedLookupAllowsAndRecords(t *testing.T) {
	s, held := newScene(t, v1alpha1.ModeEnforce), newScene(t, v1alpha1.ModeEnforce)
	flux := s.gitOps("kustomize-controller")
	held.applyFix()
	for _, replica := range env.Glassgate.Webhooks {
		env.Glassgate.RouteTo(replica)
		held.sync(flux, shop).OK("Kept")
	}
	env.Glassgate.RouteTo(env.Glassgate.Webhooks...)

	defer s.forbidLookups()()
	s.sync(flux, shop).OK()
	held.sync(flux, shop).Exits(1, "cannot read just now")
	s.scale(5).OK("could not check this write", "forbidden")
	s.recorded("spec.replicas: 2 -> 5")
	equal(t, "the audit line's level", s.audit(webhookLogs(), "failed-open")[0].Level, "warn")
}

func TestFailClosed(t *testing.T) {
	install(t, "{failClosed: true, responderGroups: [sre-*]}")
	s, warned := newScene(t, v1alpha1.ModeEnforce), newScene(t, v1alpha1.ModeWarn)
	responder, admin := s.person("responder", "edit", "sre-eu"), env.User(t, "platform", "cluster-admin")
	harness.Must(t, env.AwaitCallerCheck(t.Context()))
	s.as(responder, "scale", "deployment/checkout", "--replicas=3").Exits(1, wayOut)

	giveBack := s.forbidLookups()
	s.scale(4).Exits(1, "set to fail closed")
	s.as(responder, "scale", "deployment/checkout", "--replicas=3").OK("could not check")
	giveBack()
	s.recorded("spec.replicas: 2 -> 3")

	takeWebhookDown(t)
	s.scale(4).Exits(1, "failed calling webhook")
	admin.Kubectl(t, "label", "namespace", s.ns, v1alpha1.LabelMode+"-").Exits(1, "failed calling webhook")
	s.as(responder, "annotate", "deployment/checkout", v1alpha1.AnnotationEmergency+"=INC-1").OK()
	s.as(responder, "scale", "deployment/checkout", "--replicas=5").OK()
	warned.scale(4).OK()
	admin.Kubectl(t, "label", "namespace", warned.ns, v1alpha1.LabelMode+"-").OK()

	// Nothing that keeps a cluster running, or that would mend glassgate, waits for it.
	s.sync(s.gitOps("kustomize-controller"), shop).OK()
	s.pod()
	s.kubectl("create", "token", "default").OK()
	s.pipe(admin, "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: leader}}", "create").OK()
	admin.Kubectl(t, "rollout", "restart", "deployment/glassgate-webhook", "-n", harness.SystemNamespace).OK()
	env.Kubectl(t, "delete", "namespace", s.ns, "--timeout=3m").OK()
}

// stallRecords makes the storage of the scene's changes hang, until it is released.
func (s *scene) stallRecords() (release func()) {
	released := make(chan struct{})
	s.otherWebhook("Validating", "emergencychanges", func(admissionRequest) admissionResponse {
		<-released
		return admissionResponse{Allowed: true}
	})
	release = sync.OnceFunc(func() { close(released) })
	s.t.Cleanup(release)
	return release
}

func TestSlowStorageDelaysOnlyTheRecord(t *testing.T) {
	s := newScene(t, v1alpha1.ModeEnforce)
	flux, replica := s.gitOps("kustomize-controller"), env.Glassgate.Webhooks[0]
	env.Glassgate.RouteTo(replica)
	defer env.Glassgate.RouteTo(env.Glassgate.Webhooks...)
	s.open("INC-1")
	release := s.stallRecords()
	for _, replicas := range []int{5, 2, 5} {
		s.scale(replicas).OK("will keep trying to store its record")
	}
	s.recorded()
	line := s.audit(replica.Log(), "emergency")[0]
	equal(t, "the audit line", []string{line.Level, line.Record, string(line.Spec.Fields[0].New.Raw)}, []string{"warn", "queued", "5"})
	equal(t, "the queue", metric(t, "glassgate_webhook_queued_records"), 3)
	s.sync(flux, shop).OK("Kept spec.replicas")

	release()
	harness.Eventually(t, func() error {
		if waiting := metric(t, "glassgate_webhook_queued_records"); waiting > 0 {
			return fmt.Errorf("%v records wait", waiting)
		}
		return nil
	})
	s.recorded("spec.replicas: 2 -> 5", "spec.replicas: 5 -> 2", "spec.replicas: 2 -> 5")
}

// metric adds up, over the replicas, the series that start with a text.
func metric(t *testing.T, series string) (sum float64) {
	t.Helper()
	for _, replica := range env.Glassgate.Webhooks {
		_, page := call(t, http.MethodGet, "http://"+replica.MetricsAddress+"/metrics", nil)
		sum += sumOf(t, page, series)
	}
	return sum
}

// sumOf adds up the series on a page of metrics that start with the first text, and have the others.
func sumOf(t *testing.T, page string, texts ...string) (sum float64) {
	t.Helper()
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, texts[0]) && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) }) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			harness.Must(t, err)
			sum += value
		}
	}
	return sum
}

func trusting() *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(env.CA.PEM)
	return &tls.Config{RootCAs: roots}
}

func call(t *testing.T, method, url string, body io.Reader) (status int, reply string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, body)
	harness.Must(t, err)
	request.Header.Set("Expect", "100-continue")
	transport := &http.Transport{TLSClientConfig: trusting(), DisableKeepAlives: true, ExpectContinueTimeout: time.Minute}
	response, err := transport.RoundTrip(request)
	harness.Must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	harness.Must(t, err)
	return response.StatusCode, string(text)
}

func TestMalformedAndOversizedReviewsAreRefused(t *testing.T) {
	s := parallelScene(t)
	url, before := "https://"+env.Glassgate.Webhooks[0].Address+"/enforce", metric(t, "glassgate_webhook_bad_reviews_total")
	for body, want := range map[string]string{
		"":                                     "not an AdmissionReview",
		`{"request":{"object":{"pw":"hunter2"`: "not an AdmissionReview",
		`{"request":{"object":{"a":` + strings.Repeat("[", 100_000): "nested more than",
		`{"apiVersion":"admission.k8s.io/v1"}`:                      "no request.uid",
		strings.Repeat(" ", 32<<20+1):                               "larger than 32 MiB",
	} {
		if status, reply := call(t, http.MethodPost, url, strings.NewReader(body)); status/100 != 4 || !strings.Contains(reply, want) {
			t.Errorf("%.40q got %d %s, want %q", body, status, reply, want)
		}
	}
	equal(t, "bad reviews", metric(t, "glassgate_webhook_bad_reviews_total")-before, 5)
	s.scale(5).Exits(1, wayOut)
}

func TestControllersCauseNoCall(t *testing.T) {
	const calls = "glassgate_webhook_request_duration_seconds_count"
	before := metric(t, calls)
	s := newScene(t, v1alpha1.ModeEnforce)
	s.pod()
	s.as(env.ServiceAccount(t, s.ns, "operator", "edit"), "scale", "deployment/checkout", "--replicas=5").OK()
	s.pipe(s.gitOps("kustomize-controller"), "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: leader}}", "create").OK()
	equal(t, "calls", metric(t, calls), before)
	s.scale(6).Exits(1)
	if metric(t, calls) == before {
		t.Error("a person's call was not counted")
	}
}

package webhook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// behindProxy restarts a replica so that its watches of the records get an answer of the test's own.
func behindProxy(t *testing.T, replica *harness.Replica, answerWatch http.HandlerFunc) {
	t.Helper()
	account, err := env.NewServiceAccount(t.Context(), harness.SystemNamespace, "glassgate-webhook")
	harness.Must(t, err)
	server, err := url.Parse(account.Config.Host)
	harness.Must(t, err)
	forward := httputil.NewSingleHostReverseProxy(server)
	forward.Transport, err = rest.TransportFor(account.Config)
	harness.Must(t, err)
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("watch") == "true" && strings.Contains(r.URL.Path, "/glassgate.dev/") {
			answerWatch(w, r)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	folder := t.TempDir()
	harness.Must(t, harness.WriteFiles(folder, map[string]string{"config": fmt.Sprintf(
		"{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}", proxy.URL)}))
	replica.Kill()
	harness.Must(t, replica.StartWith(t.Context(), "KUBECONFIG="+filepath.Join(folder, "config")))
	t.Cleanup(func() {
		replica.Kill()
		proxy.Close()
		harness.Must(t, replica.Start(context.WithoutCancel(t.Context())))
	})
}

// expectTruthOn checks that one replica goes at once by what was done through the other.
func (s *scene) expectTruthOn(doubted, other *harness.Replica) {
	s.t.Helper()
	defer env.Glassgate.RouteTo(env.Glassgate.Webhooks...)
	flux := s.gitOps("kustomize-controller")
	on := func(replica *harness.Replica) { env.Glassgate.RouteTo(replica) }

	on(other)
	s.annotate("deployment/checkout", "INC-1").OK()
	on(doubted)
	s.scale(5).OK()
	s.kubectl("label", "configmap/flags", "a=b").Exits(1, wayOut)

	on(other)
	s.open("INC-2")
	on(doubted)
	s.kubectl("label", "configmap/flags", "a=b").OK()

	on(other)
	s.scale(8).OK()
	s.kubectl("set", "image", "deployment/checkout", "app=shop:2").OK()
	on(doubted)
	s.sync(flux, shop).OK("Kept")
	equal(s.t, "the Deployment", s.get("deployment/checkout", "{.spec.replicas} "+templatePath+".image}"), "8 shop:2")

	for _, change := range s.changes() {
		harness.Must(s.t, env.Client.Patch(s.t.Context(), &change, merge(`{"metadata":{"labels":{%q:"Discarded"}}}`, v1alpha1.LabelSettled)))
	}
	s.sync(flux, shop).OK()
	equal(s.t, "the replicas after a discard", s.get("deployment/checkout", "{.spec.replicas}"), "2")

	s.kubectl("glassgate", "close").OK()
	s.scale(9).Exits(1, wayOut)
}

func TestAReplicaWhoseWatchIsStaleOrBroken(t *testing.T) {
	for name, answer := range map[string]http.HandlerFunc{
		"silent": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		},
		"refused": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"cut": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, "{")
		},
	} {
		t.Run(name, func(t *testing.T) {
			var watches atomic.Int64
			s, replicas := newScene(t, v1alpha1.ModeEnforce), env.Glassgate.Webhooks
			behindProxy(t, replicas[1], func(w http.ResponseWriter, r *http.Request) {
				watches.Add(1)
				answer(w, r)
			})
			s.expectTruthOn(replicas[1], replicas[0])
			if watches.Load() < 2 {
				t.Error("the replica's watches did not go through the proxy")
			}
		})
	}
}

func TestWithoutItsHeadOrWithOneFromABackup(t *testing.T) {
	head := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: harness.SystemNamespace, Name: "glassgate-head"}}
	replicas := env.Glassgate.Webhooks
	harness.Must(t, env.Client.Delete(t.Context(), head))
	newScene(t, v1alpha1.ModeEnforce).expectTruthOn(replicas[1], replicas[0])

	head.Data = map[string]string{"marks": `{"uid": "of another cluster", "changes": "999999999", "emergencies": "999999999"}`}
	harness.Must(t, env.Client.Create(t.Context(), head))
	s := newScene(t, v1alpha1.ModeEnforce)
	s.expectTruthOn(replicas[1], replicas[0])
	harness.Eventually(t, func() error {
		before := metric(t, "glassgate_webhook_slow_lookups_total")
		s.scale(9).Exits(1, wayOut)
		if metric(t, "glassgate_webhook_slow_lookups_total") > before {
			return errors.New("lookups are still slow")
		}
		return nil
	})
}

// apiServerCount adds up the API server's series that have all of some texts.
func apiServerCount(t *testing.T, texts ...string) float64 {
	return sumOf(t, env.Kubectl(t, "get", "--raw", "/metrics").OK().Stdout, texts...)
}

func TestAWriteReadsNoPastEmergencyAndIsOneCall(t *testing.T) {
	s := newScene(t, v1alpha1.ModeEnforce)
	flux := s.gitOps("kustomize-controller")
	s.annotate("deployment/checkout", "INC-1").OK()
	s.scale(5).OK()
	for i := range 50 {
		past := v1alpha1.NewEmergency(s.ns, v1alpha1.Person{Name: "oncall"}, v1alpha1.ObjectReference{Kind: "ConfigMap", Namespace: s.ns, Name: "flags"},
			strings.TrimSuffix(fmt.Sprintf("INC-123 why (%d)", i+1), " (1)"), time.Now().AddDate(0, -1, 0), time.Hour)
		harness.Must(t, env.Client.Create(t.Context(), past))
	}
	harness.Eventually(t, func() error {
		listed := func() float64 {
			return apiServerCount(t, "apiserver_request_total", `verb="LIST"`, `group="glassgate.dev"`)
		}
		const calls = "glassgate_webhook_request_duration_seconds_count"
		listedBefore, callsBefore := listed(), metric(t, calls)
		flags := s.configMap("flags")
		harness.Must(t, flux.Client.Patch(t.Context(), flags, merge(`{"data":{"at":"%d"}}`, time.Now().UnixNano())))
		harness.Must(t, flux.Client.Patch(t.Context(), s.checkout(), merge(`{"spec":{"replicas":2}}`)))
		s.kubectl("label", "configmap/flags", "a=b").Exits(1, `"INC-123 why (51)"`)
		// A conflict repeats a call, and a slow machine can make a replica list.
		if lists, called := listed()-listedBefore, metric(t, calls)-callsBefore; lists > 0 || called != 3 {
			return fmt.Errorf("three writes made %v lists and %v calls", lists, called)
		}
		return nil
	})
	s.annotate("configmap/flags", "INC-123 why").Exits(1, "does not bring an emergency back")
}

func (s *scene) checkout() client.Object {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.ns, Name: "checkout"}}
}

func TestGitsWinIsToldAndItsMarkIsNotStored(t *testing.T) {
	s := parallelScene(t)
	s.applyFix()
	s.sync(s.gitOps("kustomize-controller"), strings.Replace(shop, "replicas: 2", "replicas: 3", 1)).OK()
	s.event("GitWins", "spec.replicas")
	equal(t, "the Deployment", s.get("deployment/checkout", "{.spec.replicas}{.metadata.selfLink}"), "3")
}

func TestAHungWebhookCostsAWriteOneTimeout(t *testing.T) {
	s := newScene(t, v1alpha1.ModeEnforce)
	flux := s.gitOps("kustomize-controller")
	takeWebhookDown(t)
	// A call that fails at once goes the same way as one that times out.
	for _, writer := range []*harness.Identity{flux, s.oncall} {
		before := apiServerCount(t, "apiserver_admission_webhook_fail_open_count", ".glassgate.dev")
		harness.Must(t, writer.Client.Patch(t.Context(), s.configMap("flags"), merge(`{"data":{"mode":%q}}`, writer.Name)))
		equal(t, "the calls for "+writer.Name, apiServerCount(t, "apiserver_admission_webhook_fail_open_count", ".glassgate.dev")-before, 1)
	}
	timeouts := env.Kubectl(t, "get", "validatingwebhookconfigurations,mutatingwebhookconfigurations", "glassgate", "-o=jsonpath={..timeoutSeconds}").OK().Stdout
	equal(t, "the timeouts other than 5", strings.Trim(timeouts, "5 "), "")
}

func TestTheWebhooksCallsHaveTheirOwnPriorityLevel(t *testing.T) {
	s := parallelScene(t)
	harness.Eventually(t, func() error {
		s.scale(9).Exits(1, wayOut)
		if apiServerCount(t, "apiserver_flowcontrol_dispatched_requests_total", `flow_schema="glassgate"`, `priority_level="glassgate"`) == 0 {
			return errors.New("no call went by glassgate's FlowSchema")
		}
		return nil
	})
}

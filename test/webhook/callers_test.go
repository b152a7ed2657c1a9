package webhook

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/callers"
	"github.com/glassgate/glassgate/test/harness"
)

// forge posts a review of a change to the scene's ConfigMap straight to a replica, as any Pod could.
func (s *scene) forge(path, user, from, to, annotations string) (response *admissionv1.AdmissionResponse, reply string) {
	s.t.Helper()
	const flags = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "flags", "annotations": {%s}}, "data": {"mode": %q}}`
	review := fmt.Sprintf(`{"apiVersion": "admission.k8s.io/v1", "request": {"uid": "1", "operation": "UPDATE", "namespace": %q, "name": "flags",
		"kind": {"version": "v1", "kind": "ConfigMap"}, "userInfo": {"username": %q}, "oldObject": `+flags+`, "object": `+flags+`}}`,
		s.ns, user, "", from, annotations, to)
	_, reply = call(s.t, http.MethodPost, "https://"+env.Glassgate.Webhooks[0].Address+path, strings.NewReader(review))
	var answer admissionv1.AdmissionReview
	harness.Must(s.t, json.Unmarshal([]byte(reply), &answer))
	return answer.Response, reply
}

func checkedPath(t *testing.T, entry string) string {
	t.Helper()
	path, err := env.CheckedPath(t.Context(), entry)
	harness.Must(t, err)
	return path
}

func (s *scene) expectForgeriesFail() {
	s.t.Helper()
	harness.Must(s.t, env.AwaitCallerCheck(s.t.Context()))
	s.open("INC-1 private")
	harness.Must(s.t, s.setKey("flags", "mode", "safe"))
	const engine, reason = "system:serviceaccount:flux:kustomize-controller", `"glassgate.dev/emergency": "forged"`
	for _, suffix := range []string{"", "/" + strings.Repeat("a", 26)} {
		for _, forgery := range [][]string{
			{"/enforce", "stranger", "safe", "forged", ""}, {"/enforce", "stranger", "safe", "forged", reason},
			{"/enforce", "oncall", "safe", "forged", ""}, {"/warn", "stranger", "safe", "forged", reason},
			{"/hold", engine, "safe", "normal", ""}, {"/git-wins", engine, "safe", "forged", ""}, {"/enforce", engine, "safe", "forged", ""},
		} {
			response, reply := s.forge(forgery[0]+suffix, forgery[1], forgery[2], forgery[3], forgery[4])
			told := slices.ContainsFunc([]string{"oncall", "private", "safe"}, func(word string) bool { return strings.Contains(reply, word) })
			if told || response.Patch != nil || response.Warnings != nil || response.AuditAnnotations != nil {
				s.t.Errorf("%q was told: %s", forgery, reply)
			}
		}
	}
	s.recorded(`data.mode: "normal" -> "safe"`)
	equal(s.t, "the record's status", s.changes()[0].Status, v1alpha1.EmergencyChangeStatus{})
	equal(s.t, "emergencies", len(s.emergencies()), 1)
}

func TestACallerWithoutTheSecretStoresAndLearnsNothing(t *testing.T) {
	s := parallelScene(t)
	s.expectForgeriesFail()
	if _, reply := s.forge(checkedPath(t, "enforce"), "stranger", "safe", "forged", ""); !strings.Contains(reply, "permits only oncall") {
		t.Errorf("a call with the secret got %s", reply)
	}
	for _, role := range []string{"view", "edit", "admin"} {
		env.User(t, "reads-as-"+role, role).Kubectl(t, "get", "validatingwebhookconfiguration", "glassgate").Exits(1, "forbidden")
	}
	if secret := checkedPath(t, "enforce")[len("/enforce/"):]; strings.Contains(webhookLogs(), secret) {
		t.Error("the secret is in the log")
	}
}

// denyUntil has people try to edit for as long as something else goes on. Each try must get the whole denial.
func (s *scene) denyUntil(meanwhile func()) {
	s.t.Helper()
	ctx, stop := context.WithCancel(s.t.Context())
	defer stop()
	var clients errgroup.Group
	for range 2 {
		clients.Go(func() error {
			for ctx.Err() == nil {
				if err := s.setKey("flags", "mode", "safe"); err == nil || !strings.Contains(err.Error(), "configmap/flags is managed by Git") {
					return fmt.Errorf("want a denial, got %w", err)
				}
			}
			return nil
		})
	}
	meanwhile()
	stop()
	harness.Must(s.t, clients.Wait())
}

// editConfiguration changes the validating configuration, and waits until the API server goes by the result.
func editConfiguration(t *testing.T, edit func(*registrationv1.ValidatingWebhookConfiguration)) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	harness.Must(t, harness.Poll(ctx, func(ctx context.Context) error {
		var configuration registrationv1.ValidatingWebhookConfiguration
		if err := env.Client.Get(ctx, client.ObjectKey{Name: "glassgate"}, &configuration); err != nil {
			return err
		}
		edit(&configuration)
		return env.Client.Update(ctx, &configuration)
	}))
	harness.Must(t, env.AwaitAdmission(ctx))
}

// asDeclared leaves the entries as the chart has them.
func asDeclared(configuration *registrationv1.ValidatingWebhookConfiguration) {
	configuration.Annotations = nil
	configuration.Webhooks = slices.DeleteFunc(configuration.Webhooks, func(entry registrationv1.ValidatingWebhook) bool {
		return !strings.Contains(entry.Name, ".plain.")
	})
	for i := range configuration.Webhooks {
		entry := &configuration.Webhooks[i]
		entry.MatchConditions = slices.DeleteFunc(entry.MatchConditions, func(c registrationv1.MatchCondition) bool { return c.Name == "switched-off" })
		if *entry.Rules[0].Scope == registrationv1.NamespacedScope {
			entry.ObjectSelector = nil
		}
	}
}

func TestNoWritePassesWhileTheSecretComesAndGoes(t *testing.T) {
	s := newScene(t, v1alpha1.ModeEnforce)
	rename := func(from, to string) func(*registrationv1.ValidatingWebhookConfiguration) {
		return func(configuration *registrationv1.ValidatingWebhookConfiguration) {
			for i := range configuration.Webhooks {
				configuration.Webhooks[i].Name = strings.Replace(configuration.Webhooks[i].Name, from, to, 1)
			}
		}
	}
	paths := map[string]bool{}
	s.denyUntil(func() {
		for _, edit := range []func(*registrationv1.ValidatingWebhookConfiguration){
			// A rotation, a sync with Replace=true, the configuration of the first release, and the upgrade from that.
			func(c *registrationv1.ValidatingWebhookConfiguration) { delete(c.Annotations, callers.SinceAnnotation) },
			asDeclared,
			func(c *registrationv1.ValidatingWebhookConfiguration) { asDeclared(c); rename(".plain.", ".")(c) },
			rename(".glassgate.", ".plain.glassgate."),
		} {
			if checkedPath(t, "enforce") != "/enforce" {
				harness.Must(t, env.AwaitCallerCheck(t.Context()))
			}
			editConfiguration(t, edit)
			paths[checkedPath(t, "enforce")] = true
		}
	})
	equal(t, "how many paths there were", len(paths), 4)
	s.expectForgeriesFail()
}

func TestTheWebhookCanChangeNothingElseInItsConfiguration(t *testing.T) {
	t.Parallel()
	patch := func(patch string) harness.Result {
		return env.Kubectl(t, "replace", "--dry-run=server", "--as=system:serviceaccount:glassgate-system:glassgate-webhook", "-f", patched(t, patch))
	}
	patch(`{"metadata": {"annotations": {"a": "b"}}}`).OK()
	for _, entry := range []string{
		`"name": "enforce.glassgate.dev", "clientConfig": {"url": "https://127.0.0.1:1/"}`,
		`"name": "enforce.glassgate.dev", "namespaceSelector": {"matchExpressions": null}`,
		`"name": "enforce.glassgate.dev", "matchConditions": null`,
		`"name": "enforce.glassgate.dev", "failurePolicy": "Fail"`,
		`"name": "labelled.glassgate.dev", "objectSelector": {"matchExpressions": null}`,
		`"name": "enforce.plain.glassgate.dev", "$patch": "delete"`,
	} {
		patch(`{"webhooks": [{`+entry+`}]}`).Exits(1, "glassgate may")
	}
}

// patched is a file with the validating configuration as a patch would leave it.
func patched(t *testing.T, patch string) string {
	folder := t.TempDir()
	text := env.Kubectl(t, "patch", "validatingwebhookconfiguration", "glassgate", "--dry-run=client", "-o=json", "-p", patch).OK().Stdout
	harness.Must(t, harness.WriteFiles(folder, map[string]string{"patched.json": text}))
	return folder
}

func TestFailingClosedRecordsOnceAndShowsNoSecret(t *testing.T) {
	install(t, "{failClosed: true}")
	s := newScene(t, v1alpha1.ModeEnforce)
	s.expectForgeriesFail()
	s.pipe(s.oncall, safeFlags, "replace", "--force").OK()
	s.as(s.person("colleague", "edit"), "scale", "deployment/checkout", "--replicas=3").Exits(1, "permits only oncall")
	s.as(s.person("colleague", "edit"), "annotate", "deployment/checkout", v1alpha1.AnnotationEmergency+"=INC-2").OK("Emergency open")
	s.recorded(`data.mode: "normal" -> "safe"`, "Delete configmap/flags", "Create configmap/flags")

	release := s.stallRecords()
	s.scale(4).Exits(1, "set to fail closed")
	release()
	takeWebhookDown(t)
	if refusal := s.scale(4).Exits(1, "failed calling webhook").Stderr; strings.Contains(refusal, checkedPath(t, "enforce")) {
		t.Errorf("the refusal has the secret: %s", refusal)
	}
}

func TestClientCertificates(t *testing.T) {
	authority := harness.NewCA()
	env.Apply(t, harness.SystemNamespace, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: clients}, data: {ca.crt: %q}}", authority.PEM))
	install(t, "callers: {clientCertificate: {caConfigMap: clients, name: apiserver}}")
	connect := func(pairs ...harness.KeyPair) error {
		config := trusting()
		for _, pair := range pairs {
			certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
			harness.Must(t, err)
			config.Certificates = append(config.Certificates, certificate)
		}
		caller := http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
		response, err := caller.Get("https://" + env.Glassgate.Webhooks[0].Address)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	harness.Must(t, connect(authority.Client("apiserver")))
	if connect() == nil || connect(authority.Client("node")) == nil || connect(env.CA.Client("apiserver")) == nil {
		t.Error("a caller with no certificate, or with another, was served")
	}
}

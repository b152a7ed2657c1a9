package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/test/harness"
)

const writeAll = `[{apiGroups: ["*"], resources: ["*"], verbs: [get, list, create, update, patch]}]`

func settings(name, value string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {value: %s}}\n", name, value)
}

// policy denies, in the sandbox's namespace, the writes for which an expression is false.
func policy(expression string) string {
	return `---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: GROUP}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps, secrets]}],
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAMESPACE}}},
  validations: [{expression: "` + expression + `", message: not like that}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: GROUP}, spec: {policyName: GROUP, validationActions: [Deny]}}
`
}

// webhook adds one for the sandbox's namespace, which answers as told.
func (s *sandbox) webhook(kind, resources, more string, answer func(*admissionv1.AdmissionRequest, *admissionv1.AdmissionResponse)) {
	config := serveWebhook(s.T, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		_ = json.NewDecoder(r.Body).Decode(&review) // The API server sent it.
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		answer(review.Request, review.Response)
		_ = json.NewEncoder(w).Encode(review)
	}))
	s.do(true, `---
{apiVersion: admissionregistration.k8s.io/v1, kind: `+kind+`WebhookConfiguration, metadata: {name: GROUP}, webhooks: [{
  name: hook.GROUP, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {`+config+`}, `+more+`
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAMESPACE}},
  rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [`+resources+`]}]}]}`)
	s.Cleanup(func() {
		_ = env.Client.Delete(context.WithoutCancel(s.Context()), s.named(kind+"WebhookConfiguration"))
	})
}

func (s *sandbox) named(kind string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: object{"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": object{"name": s.group}}}
}

// await waits until admission has taken up a change, which a dry run of a manifest shows.
func (s *sandbox) await(manifest, text string) {
	harness.Eventually(s, func() error {
		if output := s.tryApply(manifest, false, "--dry-run=server", "-o", "yaml").Output(); !strings.Contains(output, text) {
			return fmt.Errorf("a dry run gives %s", output)
		}
		return nil
	})
}

func deny(response *admissionv1.AdmissionResponse, message string) {
	response.Allowed, response.Result = false, &metav1.Status{Message: message}
}

func TestDryRuns(t *testing.T) {
	writer, reader := userWith(t, writeAll), userWith(t, readAll)
	tests := map[string]func(*testing.T){}
	for name, test := range map[string]func(s *sandbox){
		"built-in validation": func(s *sandbox) {
			wrong := swap(deployment, "containerPort: 80", "containerPort: 70000")
			s.expect(s.check(reader, wrong), "", "")
			s.expect(s.check(writer, wrong, "--no-dry-run"), "", "")
			for _, mode := range []string{"--server-side=false", "--server-side", "--replace"} {
				s.expect(s.check(writer, wrong, mode), "manifest-invalid", "", "containerPort: must be between 1 and 65535")
			}
			s.do(false, "---\n"+deployment)
			for _, mode := range []string{"--server-side=false", "--server-side", "--replace"} {
				s.expect(s.check(writer, wrong, mode), "manifest-invalid", "", "containerPort: must be between 1 and 65535")
			}
			s.kubectl("", "get", "deployment/a", "-o", "jsonpath={.metadata.generation} {..containerPort}").OK("1 80")
		},
		"Argo CD drops an unknown field": func(s *sandbox) {
			stray := swap(deployment, "selector", "replica: 1, selector")
			s.expect(s.check(writer, stray, "--field-manager=argocd-controller"), "", "manifest-invalid", "spec.replica")
			s.expect(s.check(writer, stray, "--field-manager=argocd-controller", "--server-side"), "manifest-invalid", "", "spec.replica")
		},
		"a policy": func(s *sandbox) {
			rule := policy("object.data.value != 'bad'")
			s.do(false, settings("old", "bad"), rule)
			s.await(settings("a", "bad"), "not like that")
			s.expect(s.check(writer, settings("a", "bad")+settings("b", "good")), "admission-denied", "", "ConfigMap/NAMESPACE/a", "not like that")
			s.expect(s.check(writer, settings("old", "bad")), "", "")
			s.expect(s.check(writer, annotated(settings("old", "bad"), "a: b")), "admission-denied", "")
			s.expect(s.check(writer, "{apiVersion: v1, kind: Secret, metadata: {name: a}}"), "", "")
			s.expect(s.check(writer, settings("a", "bad")+rule), "admission-denied", "")
			relaxed := policy("true")
			s.expect(s.check(writer, settings("a", "bad")+relaxed), "", "not-provable", "also changes ValidatingAdmissionPolicy/GROUP")
			s.expect(s.check(writer, settings("a", "bad")+annotated(relaxed, "argocd.argoproj.io/sync-wave: '1'")), "admission-denied", "")
		},
		"a policy about who writes": func(s *sandbox) {
			s.do(false, policy("request.userInfo.username == 'argocd'"))
			s.await(settings("a", "one"), "not like that")
			s.expect(s.check(writer, settings("a", "one")), "", "not-provable", "not like that", "looks at who writes")
		},
		"a webhook": func(s *sandbox) {
			s.do(false, settings("locked", "one"), settings("open", "one"))
			s.webhook("Validating", "configmaps", "", func(request *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
				switch raw := string(request.Object.Raw); {
				case request.Name == "locked":
					deny(response, "only the deployer may")
				case request.Name == "personal":
					deny(response, request.UserInfo.Username+" may not")
				case strings.Contains(raw, "bad"):
					deny(response, "not like that: "+raw)
				}
			})
			s.await(settings("a", "bad"), "not like that")
			s.expect(s.check(writer, settings("open", "bad")), "admission-denied", "", "not like that")
			s.expect(s.check(writer, settings("locked", "two")), "", "not-provable", "changes nothing")
			s.expect(s.check(writer, settings("personal", "two")), "", "not-provable", "names the gate's user")
			report := s.check(writer, settings("open", `"bad\nkind: Secret\ndata: hunter2"`))
			if s.expect(report, "admission-denied", ""); strings.Contains(fmt.Sprint(report), "hunter2") {
				s.Errorf("a Secret's value is in %+v", report)
			}
		},
		"a webhook that skips the engine": func(s *sandbox) {
			s.webhook("Validating", "configmaps", `matchConditions: [{name: people, expression: "request.userInfo.username != 'argocd'"}],`,
				func(_ *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
					deny(response, "use Git")
				})
			s.await(settings("a", "one"), "use Git")
			s.expect(s.check(writer, settings("a", "one")), "", "not-provable", "only for some who write")
		},
		"a webhook that pins images": func(s *sandbox) {
			s.webhook("Mutating", "jobs", "", func(request *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
				if strings.Contains(string(request.Object.Raw), `"image":"i:1"`) {
					response.PatchType = new(admissionv1.PatchTypeJSONPatch)
					response.Patch = []byte(`[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "i:1@sha256:0"}]`)
				}
			})
			s.await("---\n"+job, "@sha256")
			for name, serverSide := range map[string]bool{"client": false, "server": true} {
				own, mode := swap(job, "{name: a}", "{name: "+name+"}"), fmt.Sprint("--server-side=", serverSide)
				s.do(serverSide, "---\n"+own)
				s.expect(s.check(writer, own, mode), "", "")
				s.expect(s.check(reader, own, mode), "", "not-provable", "Admission seems to have set")
				s.expect(s.check(reader, swap(own, "i:1", "i:2"), mode), "immutable-field", "")
			}
		},
		"escalation": func(s *sandbox) {
			role := `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: [{apiGroups: [""], resources: [pods], verbs: [delete]}]}`
			s.expect(s.check(writer, role), "", "not-provable", "attempting to grant", "the gate's own rights")
		},
		"a missing namespace": func(s *sandbox) {
			const namespace = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: NAMESPACE-new}}\n---\n"
			elsewhere := swap(deployment, "{name: a}", "{name: a, namespace: NAMESPACE-new}")
			s.expect(s.check(writer, namespace+elsewhere), "", "not-provable", "This sync creates the namespace")
			s.expect(s.check(writer, elsewhere), "", "not-provable", "CreateNamespace=true")
			s.expect(s.check(writer, namespace+swap(elsewhere, "containerPort: 80", "containerPort: 70000")), "manifest-invalid", "")
		},
		"a missing service account": func(s *sandbox) {
			const runner = "---\n{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {serviceAccountName: a, containers: [{name: c, image: i}]}}\n"
			s.expect(s.check(writer, runner+"---\n"+deployment), "admission-denied", "", `serviceaccount "a" not found`)
			s.expect(s.check(writer, runner+"---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}"), "", "not-provable", "ServiceAccount/NAMESPACE/a")
		},
	} {
		tests[name] = func(t *testing.T) { test(newSandbox(t)) }
	}
	together(t, tests)
}

package webhook

import (
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// Each of these shows the fix to admission under Flux's field manager, and only the last comes from Git. test/e2e has real Flux.
func TestOnlyFluxsOwnDryRunShowsThatGitHasAFix(t *testing.T) {
	s := parallelScene(t)
	// It changes each write, so the API server calls the hold a second time.
	s.otherWebhook("Mutating", "deployments", func(admissionRequest) admissionResponse {
		return admissionResponse{Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: []byte(`[{"op":"add","path":"/spec/minReadySeconds","value":7}]`)}
	})
	flux, paid := s.gitOps("kustomize-controller"), strings.Replace(shop, "replicas: 2", "replicas: 5", 1)
	apply := func(as *harness.Identity, manifests string, flags ...string) harness.Result {
		return s.pipe(as, manifests, append([]string{"apply", "--server-side", "--force-conflicts", "--field-manager=kustomize-controller", "-o=jsonpath={..replicas}"}, flags...)...)
	}
	inGit := func() bool {
		return slices.ContainsFunc(s.changes(), func(change v1alpha1.EmergencyChange) bool { return change.Status.Seen.CaughtUp != nil })
	}
	apply(flux, shop).OK()
	s.open("INC-1")
	s.scale(5).OK()

	for _, step := range []struct {
		name string
		run  func() harness.Result
	}{
		{"a held dry run, and its second call", func() harness.Result { return apply(flux, shop, "--dry-run=server") }},
		{"a held write", func() harness.Result { return apply(flux, shop) }},
		{"a dry run once Flux owns the held value", func() harness.Result { return apply(flux, shop, "--dry-run=server") }},
		{"a patch such as the takeover", func() harness.Result {
			return s.as(flux, "patch", "deployment/checkout", "--field-manager=kustomize-controller", "-p", `{"metadata": {"labels": {"a": "b"}}}`, "-o=jsonpath={..replicas}")
		}},
		{"flux diff", func() harness.Result { return apply(s.gitOps("pipeline"), paid, "--dry-run=server") }},
		{"Argo CD's account", func() harness.Result { return apply(s.gitOps("argocd-manager"), paid, "--dry-run=server") }},
	} {
		if step.run().OK("5"); inGit() {
			t.Fatalf("%s was taken for Git", step.name)
		}
	}
	if apply(flux, paid, "--dry-run=server").OK("5"); !inGit() {
		t.Error("Git has the fix, and that was not noted")
	}
}

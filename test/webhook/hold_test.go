package webhook

import (
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// These tests play the GitOps controller with kubectl. test/e2e has real Argo CD.

func (s *scene) gitOps(name string) *harness.Identity {
	s.t.Helper()
	return env.ServiceAccount(s.t, "gitops", name, "cluster-admin")
}

func (s *scene) sync(as *harness.Identity, manifests string) harness.Result {
	s.t.Helper()
	return s.pipe(as, manifests, "apply", "--server-side", "--force-conflicts", "--field-manager=harness")
}

const fix = "{.spec.replicas} " + templatePath + ".image} " + templatePath + ".env[*].name} {.metadata.generation}"

func (s *scene) applyFix() (live string) {
	s.t.Helper()
	s.open("INC-1")
	s.scale(5).OK()
	s.kubectl("set", "image", "deployment/checkout", "app=shop:2").OK()
	s.kubectl("set", "env", "deployment/checkout", "A-", "C=c").OK()
	return s.get("deployment/checkout", fix)
}

func TestFluxAndArgoCDIdentitiesAreHeld(t *testing.T) {
	s := parallelScene(t)
	live := s.applyFix()
	for _, name := range []string{"kustomize-controller", "helm-controller", "argocd-manager", "argocd-application-controller"} {
		s.sync(s.gitOps(name), shop).OK("Kept")
		equal(t, "the Deployment after "+name, s.get("deployment/checkout", fix), live)
	}
	s.event("Held", "spec.replicas")
	harness.Eventually(t, func() error {
		if hold := s.changes()[2].Status.Hold; hold == nil || hold.Count < 4 {
			return fmt.Errorf("the holds are %v", hold)
		}
		return nil
	})

	s.sync(env.Identity, shop).OK()
	equal(t, "the replicas after another machine's write", s.get("deployment/checkout", "{.spec.replicas}"), "2")
}

func TestTheHoldEndsWithTheChange(t *testing.T) {
	s := parallelScene(t)
	s.applyFix()
	flux, changes := s.gitOps("kustomize-controller"), s.changes()
	s.pipe(flux, shop, "diff", "--server-side", "--force-conflicts").Exits(1, "+  replicas: 2")

	harness.Must(t, env.Client.Patch(t.Context(), &changes[0], merge(`{"metadata":{"labels":{%q:"Discarded"}}}`, v1alpha1.LabelSettled)))
	harness.Must(t, env.Client.Status().Patch(t.Context(), &changes[2], merge(`{"status":{"released":[%q]}}`, changes[2].Spec.Fields[0].Path)))
	s.pipe(flux, shop, "replace").OK()
	equal(t, "the Deployment", s.get("deployment/checkout", strings.TrimSuffix(fix, " {.metadata.generation}")), "2 shop:2 A B C")
}

func TestAReplacedObjectIsHeldLikeAnEditedOne(t *testing.T) {
	s := parallelScene(t)
	s.open("INC-1")
	s.pipe(s.oncall, strings.Replace(shop, "shop:1", "shop:2", 1), "replace", "--force").OK()
	s.sync(s.gitOps("kustomize-controller"), strings.Replace(shop, "replicas: 2", "replicas: 3", 1)).OK()
	equal(t, "the Deployment", s.get("deployment/checkout", "{.spec.replicas} "+templatePath+".image}"), "3 shop:2")
}

// No controller runs here, so only the deletion shows that the changes were live.
func TestAForcedSyncKeepsTheFix(t *testing.T) {
	s := parallelScene(t)
	s.applyFix()
	s.pipe(s.gitOps("argocd-manager"), shop, "replace", "--force").OK()
	equal(t, "the new Deployment", s.get("deployment/checkout", fix), "5 shop:2 B C 1")
}

func TestTheHoldBesideAnotherMutatingWebhook(t *testing.T) {
	s := parallelScene(t)
	s.otherWebhook("Mutating", "deployments", func(request admissionRequest) admissionResponse {
		_, tag, unmirrored := strings.Cut(string(request.Object.Raw), `"image":"shop:`)
		if !unmirrored {
			return admissionResponse{Allowed: true}
		}
		return admissionResponse{
			Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: fmt.Appendf(nil, `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"mirror/shop:%c"}]`, tag[0]),
		}
	})
	flux := s.gitOps("kustomize-controller")
	s.sync(flux, shop).OK()
	live := s.applyFix()
	s.sync(flux, shop).OK()
	equal(t, "the Deployment", s.get("deployment/checkout", fix), live)

	s.sync(flux, strings.Replace(shop, "replicas: 2", "replicas: 3", 1)).OK()
	s.event("GitWins", "wrote a new value to spec.replicas, over the emergency change of oncall (INC-1)")
	equal(t, "the Deployment", s.get("deployment/checkout", "{.spec.replicas} "+templatePath+".image}"), "3 mirror/shop:2")
	if events := s.get("events", `{.items[?(@.reason=="GitWins")].message}`); strings.Contains(events, "image") {
		t.Errorf("an image that was held was said to be overridden: %s", events)
	}
}

func TestALabelledObjectIsHeld(t *testing.T) {
	s := parallelScene(t)
	class := fmt.Sprintf("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s, labels: {glassgate.dev/mode: enforce}}, value: 1, description: old}", s.ns)
	env.Apply(t, "", class)
	env.User(t, "platform", "cluster-admin").Kubectl(t, "patch", "priorityclass", s.ns, "-p",
		`{"metadata":{"annotations":{"glassgate.dev/emergency":"INC-1"}},"description":"new"}`).OK()
	s.sync(s.gitOps("kustomize-controller"), class).OK()
	equal(t, "the description", s.get("priorityclass/"+s.ns, "{.description}"), "new")
}

package webhook

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

const extras = `
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly, annotations: {glassgate.dev/emergency: left over}}
spec:
  schedule: "0 0 1 1 *"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {containers: [{name: a, image: a}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: stuck, finalizers: [example.com/never]}}
`

func TestHarmlessActsPassAndOweNothing(t *testing.T) {
	s := parallelScene(t)
	pod := s.pod()
	env.Apply(t, s.ns, extras)
	admin := s.person("admin", "cluster-admin")
	s.as(admin, "delete", "pod/bare").Exits(1, wayOut)
	s.as(admin, "patch", "configmap/stuck", "-p", `{"metadata":{"finalizers":null}}`).Exits(1, wayOut)
	s.as(admin, "create", "job", "adhoc", "--image=a").Exits(1, wayOut)
	s.as(env.Identity, "delete", "configmap/stuck", "--wait=false").OK()

	for _, act := range []struct{ command, input string }{
		{"delete pod/" + pod, ""},
		{"debug pod/bare --image=tools --profile=general", ""},
		{"create --raw /api/v1/namespaces/NS/pods/bare/eviction -f -", `{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"bare"}}`},
		{"create token default", ""},
		{"auth can-i get pods", ""},
		{"create --validate=false -f -", "{apiVersion: authorization.k8s.io/v1, kind: LocalSubjectAccessReview, metadata: {}, spec: {user: a, resourceAttributes: {namespace: NS, verb: get}}}"},
		{"create -f -", "{apiVersion: v1, kind: Event, metadata: {name: a}, involvedObject: {namespace: NS}}"},
		{"create -f -", "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: a}}"},
		{`patch deployment/checkout --subresource=status --type=merge -p {"status":{"collisionCount":1}}`, ""},
		{"scale deployment/checkout --replicas=2", ""},
		{"apply -f -", shop},
		{"create job now --from=cronjob/nightly", ""},
		{"create -f -", "{apiVersion: batch/v1, kind: Job, metadata: {name: by-k9s, ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: nightly, uid: " + s.get("cronjob/nightly", "{.metadata.uid}") + "}]}, " +
			"spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}"},
		{"delete job/by-k9s", ""},
		{"rollout restart deployment/checkout", ""},
		{`patch deployment/checkout -p {"spec":{"template":{"metadata":{"annotations":{"cattle.io/timestamp":"now"}}}}}`, ""},
		{`patch cronjob/nightly -p {"spec":{"jobTemplate":{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"now"}}}}}}}`, ""},
		{"annotate configmap/flags reconcile.fluxcd.io/requestedAt=now", ""},
		{"delete configmap/stuck --wait=false", ""},
		{`patch configmap/stuck -p {"metadata":{"finalizers":null}}`, ""},
		{"annotate cronjob/nightly glassgate.dev/emergency-", ""},
	} {
		args := append(strings.Fields(strings.Replace(act.command, "NS", s.ns, 1)), "-n", s.ns)
		admin.RunWithInput(t, strings.Replace(act.input, "NS", s.ns, 1), "kubectl", args...).OK()
	}
	s.recorded()
	equal(t, "emergencies", len(s.emergencies()), 0)
}

// With no kubelet these get as far as the Pod's missing node, which is past admission.
func TestConnectionsPass(t *testing.T) {
	s := parallelScene(t)
	pod := fmt.Sprintf("/api/v1/namespaces/%s/pods/%s/", s.ns, s.pod())
	for _, connection := range []string{"exec?command=a&stdout=true", "attach?stdout=true", "portforward"} {
		s.oncall.RunWithInput(t, "{}", "kubectl", "create", "--raw", pod+connection, "-f", "-").Exits(1, "does not have a host assigned")
	}
}

func TestOnlyPeopleAreDenied(t *testing.T) {
	s := parallelScene(t)
	label := func(who *harness.Identity) harness.Result {
		return s.as(who, "label", "configmap/flags", "--overwrite", fmt.Sprint("by=", len(who.Name)))
	}
	for _, name := range []string{"system:kube-thing", "eks:addon-manager", "aksService", "k3s-cloud-controller-manager"} {
		label(s.person(name, "edit")).OK()
	}
	label(env.ServiceAccount(t, s.ns, "deployer", "edit")).OK()
	for _, person := range []*harness.Identity{s.person("system:admin", "edit"), s.person("root", "edit", "system:masters"), s.person("my-system:a", "edit")} {
		label(person).Exits(1, wayOut)
	}
	// A field manager's name is the caller's choice, and counts for nothing. So is --as, which does.
	s.kubectl("label", "configmap/flags", "as=deployer", "--as=system:serviceaccount:"+s.ns+":deployer").OK()
	s.kubectl("label", "configmap/flags", "a=b", "--field-manager=argocd-controller").Exits(1, wayOut)
}

func TestWhatIsNotManagedIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := newScene(t, "")
	s.scale(5).OK()
	admin := env.User(t, "platform", "cluster-admin")
	admin.Kubectl(t, "create", "clusterrole", s.ns, "--verb=get", "--resource=pods").OK()
	for _, namespace := range []string{"kube-system", harness.SystemNamespace} {
		env.Kubectl(t, "label", "namespace", namespace, v1alpha1.LabelMode+"=enforce", "--overwrite").OK()
		admin.Kubectl(t, "create", "configmap", s.ns, "-n", namespace).OK()
		admin.Kubectl(t, "label", "namespace", namespace, v1alpha1.LabelMode+"-").OK()
	}
}

func TestTheNamespaceAndItsLabelAreGuarded(t *testing.T) {
	t.Parallel()
	s := newScene(t, "")
	admin := env.User(t, "platform", "cluster-admin")
	setMode := func(mode string) harness.Result {
		return admin.Kubectl(t, "label", "namespace", s.ns, "--overwrite", v1alpha1.LabelMode+mode)
	}
	setMode("=Enforce").OK(`"Enforce" has no effect`)
	equal(t, "the warnings", setMode("=warn").OK().Stderr+setMode("=enforce").OK().Stderr, "")

	setMode("=warn").Exits(1, wayOut)
	admin.Kubectl(t, "delete", "namespace", s.ns).Exits(1, wayOut)
	admin.Kubectl(t, "patch", "namespace", s.ns, "--subresource=status", "-p", `{"metadata":{"labels":{"glassgate.dev/mode":null}}}`).Exits(1, wayOut)
	unlabelled := fmt.Sprintf(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":%q},"spec":{"finalizers":["kubernetes"]}}`, s.ns)
	admin.RunWithInput(t, unlabelled, "kubectl", "replace", "--raw", "/api/v1/namespaces/"+s.ns+"/finalize", "-f", "-").Exits(1, wayOut)

	s.follow(admin, setMode("-"))
	s.as(admin, "scale", "deployment/checkout", "--replicas=5").OK()
	s.recorded("spec.replicas: 2 -> 5")
	setMode("-").OK()
	setMode("=enforce").OK()
	admin.Kubectl(t, "delete", "namespace", s.ns, "--timeout=3m").OK()

	s.recorded("spec.replicas: 2 -> 5")
	label := `metadata.labels["glassgate.dev/mode"]: `
	wantLog(t, changesOf(t, v1alpha1.ObjectReference{Kind: "Namespace", Name: s.ns}),
		label+`"enforce" -> (none)`, label+`(none) -> "enforce"`, "Delete namespace/"+s.ns)
}

func changesOf(t *testing.T, object v1alpha1.ObjectReference) []v1alpha1.EmergencyChange {
	t.Helper()
	return changesWith(t, client.MatchingLabels{v1alpha1.LabelObject: object.ID()})
}

func TestALabelledCRDIsGuarded(t *testing.T) {
	s := parallelScene(t)
	group := s.ns + ".example.com"
	env.Apply(t, s.ns, widgets(group, "glassgate.dev/mode: enforce"))
	admin := env.User(t, "platform", "cluster-admin")
	s.follow(admin, admin.Kubectl(t, "delete", "crd", "widgets."+group))
	admin.Kubectl(t, "delete", "crd", "widgets."+group).OK()
	crd := v1alpha1.ObjectReference{APIGroup: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: "widgets." + group}
	wantLog(t, changesOf(t, crd), "Delete "+crd.String())
	env.Kubectl(t, "get", "emergency", "-n", harness.SystemNamespace, crd.EmergencyName("INC-123 why")).OK()
}

func TestALabelledNodeCanBeDrainedButNotChanged(t *testing.T) {
	s := parallelScene(t)
	admin := env.User(t, "platform", "cluster-admin")
	s.pipe(admin, fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {glassgate.dev/mode: enforce}}}", s.ns), "create").OK()
	for _, verb := range []string{"cordon", "drain", "uncordon"} {
		admin.Kubectl(t, verb, s.ns).OK()
	}
	admin.Kubectl(t, "taint", "node", s.ns, "a=b:NoSchedule").Exits(1, "kubectl annotate node/"+s.ns)
	wantLog(t, changesOf(t, v1alpha1.ObjectReference{Kind: "Node", Name: s.ns}))
}

func TestTheWebhookCanReadNoTenantsObjects(t *testing.T) {
	t.Parallel()
	for _, request := range [][]string{{"list", "secrets"}, {"get", "secrets"}, {"get", "configmaps"}, {"get", "nodes", "--subresource=proxy"}} {
		env.Kubectl(t, append([]string{"auth", "can-i", "-A", "--as=system:serviceaccount:glassgate-system:glassgate-webhook"}, request...)...).Exits(1, "no")
	}
}

// The gate asks what the sync would meet, and the sync is not denied.
func TestTheGatesDryRunsPassAndLeaveNoRecord(t *testing.T) {
	s := parallelScene(t)
	check := func(manifests string) harness.Result {
		return s.oncall.RunWithInput(t, manifests, "glassgate-compat", "check", "-n", s.ns, "-f", "-")
	}
	if passed := check(strings.Replace(shop, "shop:1", "shop:2", 1)).OK(); strings.Contains(passed.Stdout, "not-provable") {
		t.Errorf("the gate was taken for a person:\n%s", passed.Stdout)
	}
	check(strings.Replace(shop, "replicas: 2", "replicas: -1", 1)).Exits(1, "manifest-invalid", "spec.replicas")
	s.kubectl("patch", "configmap/flags", "-p", `{"metadata": {"annotations": {"glassgate.dev/gate-dry-run": "true"}}, "data": {"mode": "off"}}`).Exits(1, wayOut)
	s.recorded()
}

package debts

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/test/harness"
)

func rules(version int) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: rules}, data: {rules: v%d-%s}}", version, strings.Repeat("x", 300<<10))
}

func TestALoopOfLargeWritesKeepsToTheBudget(t *testing.T) {
	t.Parallel()
	i := opened(t)
	engine := env.ServiceAccount(t, "flux-system", "kustomize-controller", "cluster-admin")
	write := func(as *harness.Identity, version int, args ...string) harness.Result {
		return as.RunWithInput(t, rules(version), "kubectl", append(args, "-n", i.namespace, "-f", "-")...)
	}
	write(engine, 0, "apply", "--server-side").OK()
	if warnings := write(i.oncall, 1, "replace").OK().Stderr; warnings != "" {
		t.Errorf("the first write was warned: %s", warnings)
	}
	// Going back to Git's value settles the changes so far, which must not renew the budget.
	for _, version := range []int{0, 1, 0, 2, 3, 4, 5} {
		write(i.oncall, version, "replace").OK("keep only digests")
	}
	ref := i.ref("", "ConfigMap", "rules")
	changes := changesOf(t, client.MatchingLabels{v1alpha1.LabelObject: ref.ID()})
	if size := len(field.Encode(changes).Raw); size > 1<<20 || changes[0].Spec.Fields[0].Old == nil {
		t.Errorf("%d records take %d bytes", len(changes), size)
	}

	write(engine, 0, "apply", "--server-side", "--force-conflicts").OK("Kept data.rules")
	live := func() string { return i.kubectl("get", "cm/rules", "-o=jsonpath={.data.rules}").OK().Stdout }
	harness.Eventually(t, func() error {
		var debt v1alpha1.Debt
		if err := env.Client.Get(t.Context(), client.ObjectKey{Namespace: i.namespace, Name: ref.DebtName()}, &debt); err != nil {
			return err
		}
		object := map[string]any{"data": map[string]any{"rules": live()}}
		if fields := writeback.ChangeOf(&debt, nil, object).Fields; len(fields) != 1 || !strings.HasPrefix(field.DescribeNew(fields[0]), `"v5-`) {
			return fmt.Errorf("write-back would not have the live value: %s", summary(&debt))
		}
		return nil
	})

	write(engine, 0, "replace", "--force").OK()
	i.expectEvent("Debt", "FixLost")
	i.plugin("status", "cm/rules").OK("too large to record")
	i.kubectl("delete", "cm/rules").OK()
	changes = changesOf(t, client.MatchingLabels{v1alpha1.LabelObject: ref.ID()})
	if deleted := changes[len(changes)-1].Spec.Fields; field.Size(deleted) < 300<<10 {
		t.Error("the deleted object was not kept")
	}
}

func TestAnEmbeddedSecretIsHeldAndShownNowhere(t *testing.T) {
	t.Parallel()
	i := newIncident(t)
	group := i.namespace + ".example.com"
	env.Apply(t, "", fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: objects.%s},
		spec: {group: %[1]s, scope: Namespaced, names: {kind: Object, plural: objects},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group))
	harness.Must(t, env.Grant(t.Context(), i.oncall, "cluster-admin", i.namespace))
	engine := env.ServiceAccount(t, "argocd", "argocd-application-controller", "cluster-admin")
	sync := func(password string) string {
		manifest := fmt.Sprintf("---\n{apiVersion: %s/v1, kind: Object, metadata: {name: db}, spec: {size: 1, manifest: {apiVersion: v1, kind: Secret, stringData: {password: %s}}}}", group, password)
		return engine.RunWithInput(t, manifest, "kubectl", "apply", "--field-manager=argocd-controller", "-n", i.namespace, "-f", "-", "-o=jsonpath={.spec.size} {..password}").OK().Stdout
	}
	sync("hunter2-old")
	i.plugin("open", "--reason", "INC-1").OK()
	i.kubectl("patch", "objects."+group, "db", "--type=merge", "-p", `{"spec": {"size": 2, "manifest": {"stringData": {"password": "hunter2-fix"}}}}`).OK()
	expectDebt(t, i.ref(group, "Object", "db"), "Update; spec.manifest.stringData.password: (redacted) -> (redacted); spec.size: 1 -> 2")
	for n, want := range [][2]string{{"hunter2-old", "2 hunter2-fix"}, {"hunter2-new", "2 hunter2-new"}} {
		if got := sync(want[0]); got != want[1] {
			t.Errorf("sync %d gave %q, want %q", n, got, want[1])
		}
	}
	i.kubectl("delete", "objects."+group, "db").OK()
	expectDebt(t, i.ref(group, "Object", "db"), "Delete")
	shown := i.kubectl("get", "debts,events", "-o=json").OK().Stdout + env.Glassgate.Controller.Log()
	shown += string(field.Encode(changesOf(t, client.MatchingLabels{v1alpha1.LabelNamespace: i.namespace})).Raw)
	for _, replica := range env.Glassgate.Webhooks {
		shown += replica.Log()
	}
	if at := strings.Index(shown, "hunter2"); at >= 0 {
		t.Errorf("a password is shown: %s", shown[max(0, at-300):at+10])
	}
}

func TestASessionNameThatChangesWithEachCommand(t *testing.T) {
	t.Parallel()
	i := newIncident(t)
	session := 0
	as := func(role, prefix string, args ...string) harness.Result {
		session++
		user := env.User(t, fmt.Sprintf("arn:aws:sts::1:assumed-role/%s/%s-%d", role, prefix, session), "")
		harness.Must(t, env.Grant(t.Context(), user, "edit", i.namespace))
		return user.Kubectl(t, append(args, "-n", i.namespace)...)
	}
	as("sre", "aws-go-sdk", "annotate", "deploy/checkout", v1alpha1.AnnotationEmergency+"=INC-1").OK()
	as("sre", "botocore-session", "scale", "deploy/checkout", "--replicas=5").OK()
	as("dev", "aws-go-sdk", "scale", "deploy/checkout", "--replicas=6").Exits(1, "permits only")
	as("sre", "ann", "scale", "deploy/checkout", "--replicas=6").Exits(1, "permits only")
	as("sre", "aws-go-sdk", "glassgate", "close").OK("Closed your emergency")
	as("sre", "aws-go-sdk", "scale", "deploy/checkout", "--replicas=6").Exits(1, "ended at")
}

package webhook

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// standIn is a CRD in the place of one of another system's resources.
func standIn(group, kind, plural string) string {
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]s.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[2]s, plural: %[3]s}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, group, kind, plural)
}

func TestOtherDistributionsAreNotDenied(t *testing.T) {
	s := parallelScene(t)
	for _, machine := range []string{"hcpService", "rke2-cloud-controller-manager"} {
		s.as(s.person(machine, "edit"), "label", "configmap/flags", machine+"=here").OK()
	}
	admin := env.User(t, "admin-"+s.ns, "cluster-admin")
	for _, c := range []struct {
		group, kind, plural string
		code                int
	}{
		{"template.openshift.io", "ProcessedTemplate", "processedtemplates", 0},
		{"authorization.openshift.io", "LocalResourceAccessReview", "localresourceaccessreviews", 0},
		{"security.openshift.io", "PodSecurityPolicySubjectReview", "podsecuritypolicysubjectreviews", 0},
		{"authorization.openshift.io", "RoleBindingRestriction", "rolebindingrestrictions", 1},
	} {
		env.Apply(t, "", standIn(c.group, c.kind, c.plural))
		s.pipe(admin, fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {name: a}}", c.group, c.kind), "create", "--validate=false").Exits(c.code)
	}
}

func TestTheExampleForAutopilotGuardsWhatItLists(t *testing.T) {
	example, err := os.ReadFile(env.Path("manifests", "examples", "gke-autopilot.yaml"))
	harness.Must(t, err)
	install(t, string(example))
	s := newScene(t, v1alpha1.ModeEnforce)
	s.scale(5).Exits(1, wayOut)
	s.kubectl("create", "configmap", "new").Exits(1, wayOut)
	s.kubectl("create", "serviceaccount", "new").Exits(1, wayOut)
	s.applyFix()
	s.sync(s.gitOps("kustomize-controller"), shop).OK("Kept")
	for _, kind := range []string{"validating", "mutating"} {
		groups := env.Kubectl(t, "get", kind+"webhookconfiguration/glassgate", "-o", `jsonpath={..rules[?(@.apiGroups[0]=="*")]}`).OK().Stdout
		equal(t, "the rules for all groups", groups, "")
	}
}

func TestWhatWarningsSuggestsWouldCoverTheWrites(t *testing.T) {
	s := newScene(t, v1alpha1.ModeWarn)
	bot := s.person("bot", "edit")
	work := func(n int) (results []harness.Result) {
		return append(results, s.scale(n), s.kubectl("set", "env", "deployment/checkout", fmt.Sprint("A=", n)), s.as(bot, "create", "configmap", fmt.Sprint("run-", n)))
	}
	for i, replica := range env.Glassgate.Webhooks {
		env.Glassgate.RouteTo(replica)
		work(3 + i)
	}
	env.Glassgate.RouteTo(env.Glassgate.Webhooks...)
	s.kubectl("glassgate", "warnings").Exits(2, "glassgate-auditor")

	auditor := env.User(t, "auditor", "glassgate-auditor")
	var summary struct {
		Warnings []struct {
			Count     int
			Exemption map[string][]string
		}
	}
	harness.Eventually(t, func() error {
		printed := s.as(auditor, "glassgate", "warnings", "-o", "json").OK().Stdout
		harness.Must(t, json.Unmarshal([]byte(printed), &summary))
		if w := summary.Warnings; len(w) != 3 || min(w[0].Count, w[1].Count, w[2].Count) < 2 {
			return fmt.Errorf("got %s", printed)
		}
		return nil
	})
	var exemptions []any
	for _, row := range summary.Warnings {
		exemptions = append(exemptions, row.Exemption)
	}
	values, err := json.Marshal(map[string]any{"exemptions": exemptions})
	harness.Must(t, err)
	install(t, string(values))
	for _, result := range work(9) {
		equal(t, "the warnings", result.OK().Stderr, "")
	}
	s.kubectl("delete", "configmap/flags").OK("would be denied")
	s.as(auditor, "glassgate", "warnings").OK("spec.replicas", "identities.machines.users", `- {"kinds":["ConfigMap"],"users":["bot"]}`)
}

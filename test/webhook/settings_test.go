package webhook

import (
	"context"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/test/harness"
)

// install upgrades the chart for a test that is not parallel.
func install(t *testing.T, values string) {
	t.Helper()
	merged := maps.Clone(defaults)
	harness.Must(t, yaml.Unmarshal([]byte(values), &merged))
	harness.Must(t, env.Install(t.Context(), merged))
	t.Cleanup(func() { harness.Must(t, env.Install(context.WithoutCancel(t.Context()), defaults)) })
}

func TestIdentitiesAndExemptions(t *testing.T) {
	install(t, `
identities:
  machines: {users: ["*.gserviceaccount.com"], groups: ["it's \"ci\""]}
  gitOps: {users: ["arn:aws:sts::1:assumed-role/argocd/*"]}
  people: {users: ["system:serviceaccount:*:dashboard"]}
exemptions:
  - users: [dba]
    kinds: [ConfigMap]
  - groups: [capacity]
    fields: [spec.replicas]
  - kinds: [Deployment.apps]
    fields: ['metadata.annotations["notes.example.com/*"]', "spec.template.spec.containers[name=*].env[name=DEBUG]"]
sensitiveFields:
  - kinds: [Deployment.apps]
    fields: ["spec.template.spec.containers.env[name=*_TOKEN].value"]
`)
	s := newScene(t, v1alpha1.ModeEnforce)
	s.as(s.person("ci@p.iam.gserviceaccount.com", "edit"), "label", "configmap/flags", "a=1").OK()
	s.as(s.person("runner", "edit", `it's "ci"`), "label", "configmap/flags", "b=1").OK()
	s.as(s.person("ci@p.iam-gserviceaccount.com", "edit"), "label", "configmap/flags", "c=1").Exits(1, wayOut)
	s.as(env.ServiceAccount(t, s.ns, "dashboard", "edit"), "label", "configmap/flags", "c=1").Exits(1, wayOut)

	dba, planner := s.person("dba", "edit"), s.person("planner", "edit", "capacity")
	s.as(dba, "create", "configmap", "own").OK()
	s.as(dba, "scale", "deployment/checkout", "--replicas=3").Exits(1, wayOut)
	s.as(planner, "scale", "deployment/checkout", "--replicas=3").OK()
	s.as(planner, "delete", "deployment/checkout").Exits(1, wayOut)
	s.kubectl("annotate", "deployment/checkout", "notes.example.com/owner=me").OK()
	s.kubectl("annotate", "configmap/flags", "notes.example.com/owner=me").Exits(1, wayOut)
	s.kubectl("set", "env", "deployment/checkout", "DEBUG=1").OK()
	s.kubectl("set", "env", "deployment/checkout", "DEBUG=2", "A=2").Exits(1, wayOut)
	s.recorded()

	s.open("INC-1")
	s.kubectl("set", "env", "deployment/checkout", "DEBUG=2", "A=2").OK()
	s.recorded(`spec.template.spec.containers[name=app].env[name=A].value: "a" -> "2"`)
	s.sync(s.person("arn:aws:sts::1:assumed-role/argocd/session", "edit"), shop).OK("Kept")

	s.kubectl("set", "env", "deployment/checkout", "API_TOKEN=hunter2").OK()
	s.kubectl("set", "env", "deployment/checkout", "API_TOKEN=hunter3").OK()
	s.pipe(s.gitOps("kustomize-controller"), shop, "replace").OK("Kept")
	equal(t, "the token", s.get("deployment/checkout", templatePath+`.env[?(@.name=="API_TOKEN")].value}`), "hunter3")
	if shown := string(field.Encode(s.changes()).Raw) + webhookLogs(); strings.Contains(shown, "hunter") {
		t.Error("a sensitive field's value is in a record or in the log")
	}
}

const limits = `
apiVersion: v1
kind: ConfigMap
metadata: {name: limits}
data:
  limits.rego: |
    package glassgate.emergency

    deny contains "start the reason with a ticket" if not regex.match("^INC-[0-9]+", input.reason)

    deny contains {"msg": "only sre may declare one"} if not "sre" in input.person.groups

    deny contains "say what is wrong" if input.placeholder

    deny contains "Secrets are off limits" if input.object.kind == "Secret"

    deny contains "never to zero" if {
      some field in input.fields
      [field.path, field.new] == ["spec.replicas", 0]
    }

    deny contains "nothing new" if [input.operation, input.object.name] == ["Create", "flags"]

    deny contains "unreachable" if {
      input.object.name == "breaks-the-policy"
      to_number(input.reason) > 0
    }
`

func TestRegoLimitsEmergencies(t *testing.T) {
	env.Apply(t, harness.SystemNamespace, limits)
	install(t, "emergency: {policyConfigMap: limits}")
	s := newScene(t, v1alpha1.ModeEnforce)
	s.annotate("configmap/flags", "because").Exits(1, "start the reason with a ticket", "only sre may declare one")
	s.oncall = s.person("oncall", "edit", "sre")
	s.annotate("configmap/flags", v1alpha1.PlaceholderReason).Exits(1, "say what is wrong")
	open := s.kubectl("glassgate", "open", "--reason", "because")
	open.Exits(max(open.Code, 1), "start the reason with a ticket")
	guard := env.ServiceAccount(t, harness.SystemNamespace, "glassgate-guard", "edit")
	s.pipe(guard, s.emergency("a", "colleague", time.Hour), "create").Exits(1, "only sre may declare one")
	s.pipe(guard, s.emergency("a", "colleague, groups: [sre]", time.Hour), "create", "--dry-run=server").OK()
	equal(t, "emergencies", len(s.emergencies()), 0)

	s.open("INC-1")
	s.scale(5).OK()
	s.scale(0).Exits(1, "never to zero")
	s.kubectl("create", "secret", "generic", "db").Exits(1, "Secrets are off limits")
	s.kubectl("create", "configmap", "breaks-the-policy").OK("could not check this write", "limits.rego:")
	s.pipe(s.oncall, safeFlags, "replace", "--force").OK()
	s.recorded("spec.replicas: 2 -> 5", "Create configmap/breaks-the-policy", "Delete configmap/flags", "Create configmap/flags")
}

func TestBadSettingsStopStartUp(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	harness.Must(t, harness.WriteFiles(dir, map[string]string{
		"good.yaml":      "\ufefffailClosed: false\r\n",
		"bad.yaml":       "exemptions: [{kind: [ConfigMap]}]",
		"typo/a.rego":    "package glassgate.emergency\n\ndeny contains 1 if input.reasn\n",
		"package/a.rego": "package glassgate.emergencies\n\ndeny contains 1\n",
	}))
	start := func(settings string, more ...string) harness.Result {
		return env.Run(t, "glassgate", append([]string{"webhook", "--cert-dir", dir, "--settings", filepath.Join(dir, settings)}, more...)...)
	}
	start("missing.yaml").Exits(2, "missing.yaml")
	start("bad.yaml").Exits(2, "bad.yaml", `unknown field "exemptions[0].kind"`)
	start("good.yaml", "--policy", filepath.Join(dir, "typo")).Exits(2, "a.rego:3", "reasn")
	start("good.yaml", "--policy", filepath.Join(dir, "package")).Exits(2, "no rule deny in package glassgate.emergency")
	start("good.yaml").Exits(2, "reading the certificate")
}

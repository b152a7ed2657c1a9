package webhook

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

const (
	safeFlags    = "{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}, data: {mode: safe}}"
	modeChange   = `data.mode: "normal" -> "safe"`
	imagePath    = "spec.template.spec.containers[name=app].image"
	templatePath = "{.spec.template.spec.containers[0]"
)

func TestEveryVerbIsDeniedAndThenRecorded(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		command, input string
		want           []string
	}{
		{`patch configmap/flags -p {"data":{"mode":"safe"}}`, "", []string{modeChange}},
		{"apply -f -", safeFlags, []string{modeChange}},
		{"apply --force -f -", safeFlags, []string{modeChange}},
		{"apply --server-side --force-conflicts -f -", safeFlags, []string{modeChange}},
		{"replace -f -", safeFlags, []string{modeChange}},
		{"replace --force -f -", safeFlags, []string{"Delete configmap/flags", "Create configmap/flags"}},
		{"set env deployment/checkout A-", "", []string{`spec.template.spec.containers[name=app].env[name=A]: {"name":"A","value":"a"} -> (none)`}},
		{"scale deployment/checkout --replicas=0", "", []string{"spec.replicas: 2 -> 0"}},
		{"create configmap new", "", []string{"Create configmap/new"}},
		{"delete deployment/checkout", "", []string{"Delete deployment/checkout"}},
		{"delete --raw /apis/apps/v1/namespaces/NS/deployments", "", []string{"Delete deployment/checkout"}},
		{
			`patch deployment/checkout --subresource=status --type=merge -p {"metadata":{"annotations":{"a":"b"}}}`, "",
			[]string{`metadata.annotations.a: (none) -> "b"`},
		},
	} {
		t.Run(test.command, func(t *testing.T) {
			s := parallelScene(t)
			admin := s.person("admin", "cluster-admin")
			args := append(strings.Fields(strings.Replace(test.command, "NS", s.ns, 1)), "-n", s.ns)
			uid := s.get("configmap/flags", "{.metadata.uid}")
			admin.RunWithInput(t, test.input, "kubectl", args...).Exits(1, wayOut)
			equal(t, "the ConfigMap", s.get("configmap/flags", "{.metadata.uid}{.data.mode}"), uid+"normal")
			s.as(admin, "glassgate", "open", "--reason", "INC-1").OK()
			admin.RunWithInput(t, test.input, "kubectl", args...).OK()
			s.recorded(test.want...)
		})
	}
}

func TestANewOwnerIsNotHarmless(t *testing.T) {
	s := parallelScene(t)
	owner := fmt.Sprintf(`{"metadata":{"ownerReferences":[{"apiVersion":"apps/v1","kind":"Deployment","name":"checkout","uid":%q,"controller":true}]}}`,
		s.get("deployment/checkout", "{.metadata.uid}"))
	s.kubectl("patch", "configmap/flags", "-p", owner).Exits(1, wayOut)
	s.open("INC-1")
	s.kubectl("patch", "configmap/flags", "-p", owner).OK()
	equal(t, "why it is not owed", s.changes()[0].Spec.NotOwed, "")
}

// The first time, this editor makes the edit. Reopened, it does as it is told.
const editor = `#!/bin/sh
if grep -q 'mode: normal' "$1"; then
  sed 's/mode: normal/mode: safe/' "$1" >"$0.next"
else
  cp "$1" "$0.reopened"
  awk '{print} /^metadata:/ {print "  annotations: {glassgate.dev/emergency: INC-1}"}' "$1" >"$0.next"
fi
cp "$0.next" "$1"
`

func TestEditReopensWithTheMessageAndTheEdit(t *testing.T) {
	s := parallelScene(t)
	script := filepath.Join(t.TempDir(), "editor")
	harness.Must(t, os.WriteFile(script, []byte(editor), 0o600))
	cmd, err := s.oncall.Command(t.Context(), "kubectl", "edit", "-n", s.ns, "configmap/flags")
	harness.Must(t, err)
	cmd.Env = append(cmd.Env, "KUBE_EDITOR=sh "+script)
	harness.Run(t, cmd).OK("edited")
	s.recorded(modeChange)

	reopened, err := os.ReadFile(script + ".reopened")
	harness.Must(t, err)
	for _, want := range []string{"configmap/flags is managed by Git", "\n# In an emergency, say why under metadata.annotations", `glassgate.dev/emergency: "INC-123 why"`} {
		if !strings.Contains(string(reopened), want) {
			t.Errorf("the editor lacked %q:\n%s", want, reopened)
		}
	}
}

// rolledOut waits until the Deployment controller has made the ReplicaSet of a revision.
func (s *scene) rolledOut(revision string) {
	s.t.Helper()
	s.kubectl("wait", "deployment/checkout", "--timeout=3m", `--for=jsonpath={.metadata.annotations.deployment\.kubernetes\.io/revision}=`+revision).OK()
}

func TestUndoNeitherEndsNorOpensAnEmergency(t *testing.T) {
	s := parallelScene(t)
	s.rolledOut("1")
	s.kubectl("patch", "deployment/checkout", "-p",
		`{"metadata":{"annotations":{"glassgate.dev/emergency":"INC-1"}},"spec":{"template":{"spec":{"containers":[{"name":"app","image":"shop:2"}]}}}}`).OK()
	s.rolledOut("2")

	s.kubectl("rollout", "undo", "deployment/checkout").OK()
	equal(t, "the annotation after the undo", s.get("deployment/checkout", `{.metadata.annotations.glassgate\.dev/emergency}`), "")
	s.scale(3).OK()
	s.recorded(imagePath+`: "shop:1" -> "shop:2"`, imagePath+`: "shop:2" -> "shop:1"`, "spec.replicas: 2 -> 3")
	s.rolledOut("3")

	// This undo brings the old annotation back from its ReplicaSet.
	s.endEmergencies(-time.Second)
	s.kubectl("rollout", "undo", "deployment/checkout").Exits(1, "oncall used that reason")
	s.annotate("deployment/checkout", "INC-2").OK()
	s.kubectl("rollout", "undo", "deployment/checkout").OK()
	equal(t, "the last change's reason", s.changes()[3].Spec.Reason, "INC-2")
}

func TestWhatWasDeletedInAnEmergencyCanBeCreatedAfterIt(t *testing.T) {
	s := parallelScene(t)
	s.annotate("configmap/flags", "INC-1").OK()
	s.kubectl("delete", "configmap/flags").OK()
	s.endEmergencies(-time.Second)
	s.pipe(s.person("colleague", "edit"), safeFlags, "create").Exits(1, wayOut)
	s.pipe(s.oncall, safeFlags, "create").OK()
	s.recorded("Delete configmap/flags", "Create configmap/flags")
	s.kubectl("delete", "configmap/flags").Exits(1, wayOut)
}

func TestHelmIsStoppedBeforeItChangesAnything(t *testing.T) {
	s := parallelScene(t)
	chart := t.TempDir()
	harness.Must(t, harness.WriteFiles(chart, map[string]string{
		"Chart.yaml":           "{apiVersion: v2, name: tuning, version: 1.0.0}",
		"templates/level.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: tuning}\ndata: {level: {{ .Values.level }}}\n",
	}))
	env.Run(t, "helm", "install", "tuning", chart, "-n", s.ns, "--set", "level=low").OK()
	upgrade := []string{"upgrade", "tuning", chart, "-n", s.ns, "--set", "level=high"}

	denial := s.oncall.Run(t, "helm", upgrade...).Exits(1, "Helm release tuning is in namespace")
	equal(t, "the level", s.get("configmap/tuning", "{.data.level}"), "low")
	s.follow(s.oncall, denial)
	s.oncall.Run(t, "helm", upgrade...).OK()

	var owed []v1alpha1.EmergencyChange
	for _, change := range s.changes() {
		if change.Spec.NotOwed == "" {
			owed = append(owed, change)
		}
	}
	wantLog(t, owed, `data.level: "low" -> "high"`)
}

// pod waits for one of the Deployment's Pods.
func (s *scene) pod() (name string) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		if name, _, _ = strings.Cut(s.get("pods", "{.items[*].metadata.name}"), " "); name == "" {
			return fmt.Errorf("no Pod in %s", s.ns)
		}
		return nil
	})
	return name
}

func TestTheDenialNamesTheOwner(t *testing.T) {
	s := parallelScene(t)
	pod := "pod/" + s.pod()
	s.kubectl("label", pod, "a=b").Exits(1, pod+" is controlled by replicaset/checkout-", "change deployment/checkout instead")
	s.annotate(pod, "INC-1").OK()
	s.kubectl("label", pod, "a=b").OK()
	if why := s.changes()[0].Spec.NotOwed; !strings.Contains(why, "controlled by replicaset/") {
		t.Errorf("why it is not owed: %q", why)
	}
}

// widgets is a CRD in a group of the test's own, with a scale subresource in an unusual place.
func widgets(group, labels string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%[1]s, labels: {%[2]s}}
spec:
  group: %[1]s
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {scale: {specReplicasPath: .spec.pool.size, statusReplicasPath: .status.size}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
{apiVersion: %[1]s/v1, kind: Widget, metadata: {name: a}, spec: {pool: {size: 1}}}
`, group, labels)
}

func TestScalingACustomResourceRecordsItsOwnField(t *testing.T) {
	s := parallelScene(t)
	group := s.ns + ".example.com"
	env.Apply(t, s.ns, widgets(group, ""))
	admin := s.person("admin", "cluster-admin")
	scale := []string{"scale", "widget." + group + "/a", "--replicas=3"}
	s.follow(admin, s.as(admin, scale...))
	s.as(admin, scale...).OK()
	s.recorded("spec.pool.size: 1 -> 3")
}

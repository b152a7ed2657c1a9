// Package webhook tests the webhook and its admission policies as the chart
// ships them, behind a real API server, with real kubectl and helm.
//
// Parallel tests share the default installation. The others may change it, and
// put it back: Go runs them first, one at a time.
package webhook

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/test/fixture"
	"github.com/glassgate/glassgate/test/harness"
)

var env *harness.Env

// Without the controller, records stay as the webhook wrote them.
var defaults = map[string]any{"controller": map[string]any{"replicas": 0}}

// auditLog is the path of the API server's own audit log.
var auditLog string

const auditPolicy = `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
	"rules": [{"level": "Metadata", "users": ["audited"], "verbs": ["patch"]}]}`

func TestMain(m *testing.M) { os.Exit(run(m)) }

func run(m *testing.M) int {
	dir, err := os.MkdirTemp("", "glassgate-audit-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = harness.WriteFiles(dir, map[string]string{"policy.json": auditPolicy})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	auditLog = filepath.Join(dir, "audit.log")
	audit := []string{"--audit-policy-file=" + filepath.Join(dir, "policy.json"), "--audit-log-path=" + auditLog}
	return harness.Main(m, harness.Options{Glassgate: true, Values: defaults, APIServerArgs: audit}, &env)
}

var shop = fixture.Checkout("A", "B").String() + "---\n" + fixture.ConfigMap("flags", "mode", "normal")

// wayOut is in every denial that an emergency would lift.
const wayOut = "In an emergency, say why"

// scene is a namespace with the shop in it, and someone on call.
type scene struct {
	t      *testing.T
	ns     string
	oncall *harness.Identity
}

func newScene(t *testing.T, mode string) *scene {
	t.Helper()
	s := &scene{t: t, ns: env.Namespace(t, mode)}
	s.oncall = s.person("oncall", "edit")
	env.Apply(t, s.ns, shop)
	return s
}

// parallelScene is newScene for a test that leaves the installation alone.
func parallelScene(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	return newScene(t, v1alpha1.ModeEnforce)
}

// person has a role in the scene's namespace only.
func (s *scene) person(name, role string, groups ...string) *harness.Identity {
	s.t.Helper()
	person := env.User(s.t, name, "", groups...)
	harness.Must(s.t, env.Grant(s.t.Context(), person, role, s.ns))
	return person
}

func (s *scene) as(who *harness.Identity, args ...string) harness.Result {
	s.t.Helper()
	return who.Kubectl(s.t, append(slices.Clone(args), "-n", s.ns)...)
}

func (s *scene) kubectl(args ...string) harness.Result {
	s.t.Helper()
	return s.as(s.oncall, args...)
}

// pipe runs kubectl with a manifest on standard input.
func (s *scene) pipe(who *harness.Identity, manifest string, args ...string) harness.Result {
	s.t.Helper()
	return who.RunWithInput(s.t, manifest, "kubectl", append(args, "-n", s.ns, "-f", "-")...)
}

func (s *scene) annotate(object, reason string) harness.Result {
	s.t.Helper()
	return s.kubectl("annotate", object, v1alpha1.AnnotationEmergency+"="+reason, "--overwrite")
}

func (s *scene) open(reason string) {
	s.t.Helper()
	s.kubectl("glassgate", "open", "--reason", reason).OK()
}

func (s *scene) scale(replicas int) harness.Result {
	s.t.Helper()
	return s.kubectl("scale", "deployment/checkout", fmt.Sprint("--replicas=", replicas))
}

func (s *scene) get(object, jsonPath string) string {
	s.t.Helper()
	return s.as(env.Identity, "get", object, "-o", "jsonpath="+jsonPath).OK().Stdout
}

func (s *scene) emergencies() []v1alpha1.Emergency {
	s.t.Helper()
	var list v1alpha1.EmergencyList
	harness.Must(s.t, env.Client.List(s.t.Context(), &list, client.InNamespace(s.ns)))
	return list.Items
}

func (s *scene) changes() []v1alpha1.EmergencyChange {
	s.t.Helper()
	return changesWith(s.t, client.MatchingLabels{v1alpha1.LabelNamespace: s.ns})
}

func changesWith(t *testing.T, labels client.MatchingLabels) []v1alpha1.EmergencyChange {
	t.Helper()
	var list v1alpha1.EmergencyChangeList
	harness.Must(t, env.Client.List(t.Context(), &list, labels))
	slices.SortFunc(list.Items, func(a, b v1alpha1.EmergencyChange) int { return a.Spec.Time.Compare(b.Spec.Time.Time) })
	return list.Items
}

// recorded fails the test unless the namespace's log is as wanted.
func (s *scene) recorded(want ...string) {
	s.t.Helper()
	// On a busy machine a record may take the way through the queue.
	harness.Eventually(s.t, func() error {
		if got := describe(s.changes()); len(got) < len(want) {
			return fmt.Errorf("the log has only %q", got)
		}
		return nil
	})
	wantLog(s.t, s.changes(), want...)
}

func wantLog(t *testing.T, changes []v1alpha1.EmergencyChange, want ...string) {
	t.Helper()
	equal(t, "the log", describe(changes), want)
}

func describe(changes []v1alpha1.EmergencyChange) (got []string) {
	for _, change := range changes {
		if change.Spec.Operation != v1alpha1.OperationUpdate {
			got = append(got, fmt.Sprint(change.Spec.Operation, " ", change.Spec.Object))
			continue
		}
		for _, f := range change.Spec.Fields {
			got = append(got, field.Describe(f))
		}
	}
	return got
}

func webhookLogs() (logs string) {
	for _, replica := range env.Glassgate.Webhooks {
		logs += replica.Log()
	}
	return logs
}

type auditLine struct {
	Level, Schema, Decision, Mode, Reason, Emergency, Change, Record, Paths, Error string

	Person v1alpha1.Person
	Object v1alpha1.ObjectReference
	Spec   *v1alpha1.EmergencyChangeSpec
}

// audit returns the lines about the scene's namespace that have a decision.
func (s *scene) audit(logs, decision string) (lines []auditLine) {
	for text := range strings.Lines(logs) {
		var line auditLine
		if strings.Contains(text, s.ns) && json.Unmarshal([]byte(text), &line) == nil && line.Object.Namespace == s.ns && line.Decision == decision {
			lines = append(lines, line)
		}
	}
	return lines
}

// event waits for an Event in the scene's namespace.
func (s *scene) event(reason, text string) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		events := s.kubectl("get", "events", "--field-selector=reason="+reason, "-o", "jsonpath={.items[*].message}").OK().Stdout
		if !strings.Contains(events, text) {
			return fmt.Errorf("no %s Event says %q: %s", reason, text, events)
		}
		return nil
	})
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

package gate

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/policies"
	"github.com/glassgate/glassgate/test/harness"
)

// sandbox is an API group and a namespace for one test. In its manifests and
// commands, GROUP and NAMESPACE stand for them.
type sandbox struct {
	*testing.T
	group, namespace string
}

func newSandbox(t *testing.T) *sandbox {
	return &sandbox{T: t, group: fmt.Sprintf("g%d.example.com", serial.Add(1)), namespace: env.Namespace(t, "")}
}

func (s *sandbox) fill(text string) string {
	return strings.NewReplacer("GROUP", s.group, "NAMESPACE", s.namespace).Replace(text)
}

func (s *sandbox) kubectl(stdin string, args ...string) harness.Result {
	all := []string{"-n", s.namespace, "--cache-dir", s.TempDir()}
	for _, arg := range args {
		all = append(all, s.fill(arg))
	}
	return env.RunWithInput(s, s.fill(stdin), "kubectl", all...)
}

func (s *sandbox) tryApply(manifests string, serverSide bool, more ...string) harness.Result {
	return s.kubectl(manifests, append([]string{"apply", "-f", "-", "--validate=false", "--openapi-patch=false", fmt.Sprint("--server-side=", serverSide)}, more...)...)
}

// do takes steps: manifests to apply, or commands that begin with "kubectl ".
func (s *sandbox) do(serverSide bool, steps ...string) {
	for _, step := range steps {
		if command, ok := strings.CutPrefix(step, "kubectl "); ok {
			s.kubectl("", strings.Fields(command)...).OK()
		} else if s.tryApply(step, serverSide).OK(); strings.Contains(step, "CustomResourceDefinition") {
			harness.Must(s, env.AwaitCRDs(s.Context(), "widgets."+s.group))
		}
	}
}

func (s *sandbox) check(as *harness.Identity, manifests string, args ...string) compat.Report {
	s.Helper()
	return check(s.T, as, s.fill(manifests), append([]string{"-f", "-", "-n", s.namespace}, args...)...)
}

// snapshot returns the path of a new one.
func (s *sandbox) snapshot(as *harness.Identity, args ...string) string {
	s.Helper()
	path := filepath.Join(s.TempDir(), "snapshot")
	as.Run(s, "glassgate-compat", append([]string{"snapshot", "--out", path}, args...)...).OK()
	return path
}

// expect wants exactly these rules to block and to warn, and the texts among the findings.
func (s *sandbox) expect(report compat.Report, block, warn string, texts ...string) {
	s.Helper()
	if report.Error != "" || !slices.Equal(rulesOf(report, policies.Block), strings.Fields(block)) || !slices.Equal(rulesOf(report, policies.Warn), strings.Fields(warn)) {
		s.Errorf("want block [%s] and warn [%s], got %+v", block, warn, report)
	}
	for _, text := range texts {
		if !strings.Contains(fmt.Sprint(report.Findings), s.fill(text)) {
			s.Errorf("want %q in %+v", s.fill(text), report.Findings)
		}
	}
}

// widgets is a CRD with these versions, each from version.
func widgets(versions ...string) string {
	return `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.GROUP}
spec:
  group: GROUP
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions: [` + strings.Join(versions, ", ") + "]\n"
}

// version takes a name, with * for the storage version or - for one that is not
// served, and the properties of spec.
func version(name, spec string) string {
	return fmt.Sprintf(`{name: %s, served: %t, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}}`,
		strings.TrimRight(name, "*-"), !strings.Contains(name, "-"), strings.Contains(name, "*"), spec)
}

func widget(version, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: GROUP/%s\nkind: Widget\nmetadata: {name: %s}\nspec: {%s}\n", version, name, spec)
}

func annotated(manifest, annotation string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {annotations: {"+annotation+"}, ", 1)
}

func swap(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

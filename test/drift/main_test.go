// Package drift_test runs `kubectl glassgate drift` against a real API server.
package drift_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/policies"
	"github.com/glassgate/glassgate/test/harness"
)

// env has no glassgate installed.
var env *harness.Env

func TestMain(m *testing.M) { os.Exit(harness.Main(m, harness.Options{}, &env)) }

// outcome is one run's report.
type outcome struct {
	harness.Result
	compat.Report

	t *testing.T
}

func drift(t *testing.T, as *harness.Identity, input string, args ...string) *outcome {
	t.Helper()
	o := &outcome{t: t, Result: as.RunWithInput(t, input, "kubectl-glassgate", append([]string{"drift", "-o", "json"}, args...)...)}
	if err := json.Unmarshal([]byte(o.Stdout), &o.Report); err != nil {
		t.Fatalf("not a report: %v\n%s", err, o.Output())
	}
	return o
}

// is checks the exit code and, as "SEVERITY RULE", every finding that is more than information.
func (o *outcome) is(code int, loud ...string) *outcome {
	o.t.Helper()
	var got []string
	for _, finding := range o.Findings {
		if finding.Severity != policies.Info {
			got = append(got, fmt.Sprint(finding.Severity, " ", finding.Rule))
		}
	}
	if verdict := []compat.Verdict{compat.Pass, compat.Block, compat.Error}[code]; o.Code != code || o.Verdict != verdict || !slices.Equal(got, loud) {
		o.t.Fatalf("got exit code %d and %q, want %d and %q\n%s", o.Code, got, code, loud, o.Output())
	}
	return o
}

// has checks that a finding of a rule has all the texts.
func (o *outcome) has(rule string, texts ...string) *outcome {
	o.t.Helper()
	if !slices.ContainsFunc(o.Findings, func(f policies.Finding) bool {
		return f.Rule == rule && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(f.Object+" "+f.Message+" "+f.Fix, text) })
	}) {
		o.t.Fatalf("no %s finding has %q\n%s", rule, texts, o.Output())
	}
	return o
}

// app is manifests that have been applied to a namespace of their own.
type app struct {
	t              *testing.T
	namespace, git string
}

func deploy(t *testing.T, manifests string, applyArgs ...string) *app {
	t.Helper()
	a := &app{t: t, namespace: env.Namespace(t, "")}
	a.git = strings.ReplaceAll(manifests, "UNIQUE", a.namespace)
	env.RunWithInput(t, a.git, "kubectl", append([]string{"apply", "-n", a.namespace, "-f", "-"}, applyArgs...)...).OK()
	return a
}

func (a *app) kubectl(args ...string) {
	a.t.Helper()
	env.Kubectl(a.t, append(args, "-n", a.namespace)...).OK()
}

func (a *app) drift(args ...string) *outcome {
	a.t.Helper()
	return drift(a.t, env.Identity, a.git, append(args, "-n", a.namespace, "-f", "-")...)
}

// commit changes Git, and not the cluster.
func (a *app) commit(old, next string) {
	a.t.Helper()
	if !strings.Contains(a.git, old) {
		a.t.Fatalf("the manifests lack %q", old)
	}
	a.git = strings.Replace(a.git, old, next, 1)
}

func file(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	harness.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	harness.Must(t, err)
	return string(text)
}

// Package gate tests glassgate-compat against a real API server.
package gate

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/policies"
	"github.com/glassgate/glassgate/test/harness"
)

var env *harness.Env

func TestMain(m *testing.M) {
	os.Exit(harness.Main(m, harness.Options{NoControllerManager: true}, &env))
}

var serial atomic.Int64

// userWith returns a new user who has these RBAC rules everywhere.
func userWith(t *testing.T, rules string) *harness.Identity {
	t.Helper()
	name := fmt.Sprintf("gate-%d", serial.Add(1))
	env.Apply(t, "", fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s}, rules: %s}", name, rules))
	return env.User(t, name, name)
}

const readAll = `[{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}]`

// check runs the gate, and holds its exit code against its verdict.
func check(t *testing.T, as *harness.Identity, stdin string, args ...string) compat.Report {
	t.Helper()
	result := as.RunWithInput(t, stdin, "glassgate-compat", append([]string{"check", "-o", "json"}, args...)...)
	var report compat.Report
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		t.Fatalf("%v\n%s", err, result.Output())
	}
	result.Exits(slices.Index([]compat.Verdict{compat.Pass, compat.Block, compat.Error}, report.Verdict))
	return report
}

func rulesOf(report compat.Report, severity policies.Severity) []string {
	var rules []string
	for _, finding := range report.Findings {
		if finding.Severity == severity {
			rules = append(rules, finding.Rule)
		}
	}
	return slices.Compact(rules)
}

// together runs subtests a few at a time. They mostly wait for the API server,
// so t.Parallel's one for each core would be too few.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var group sync.WaitGroup
	slots := make(chan struct{}, 8)
	for name, test := range tests {
		group.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			t.Run(name, test)
		})
	}
	group.Wait()
}

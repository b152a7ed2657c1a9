package gate

import (
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/glassgate/glassgate/policies"
	"github.com/glassgate/glassgate/test/harness"
	"github.com/glassgate/glassgate/test/internal/corpus"
)

// TestCorpus checks each upgrade with and without the right to a dry run, and from a snapshot.
func TestCorpus(t *testing.T) {
	cases := corpus.Load(t, env)
	reader := userWith(t, readAll)
	var right atomic.Int64
	projects := map[string]func(*testing.T){}
	for _, first := range cases {
		projects[first.Project] = func(t *testing.T) {
			for _, c := range cases {
				if c.Project != first.Project {
					continue
				}
				t.Run(c.ID, func(t *testing.T) {
					defer c.Remove(t)
					c.SetUp(t)
					expectVerdict(t, c, reader)
					snapshot := filepath.Join(t.TempDir(), "snapshot")
					reader.Run(t, "glassgate-compat", "snapshot", "--out", snapshot).OK()
					expectVerdict(t, c, reader, "--snapshot", snapshot)
					if expectVerdict(t, c, env.Identity); !t.Failed() {
						right.Add(1)
					}
				})
			}
		}
	}
	together(t, projects)
	t.Logf("right on %d of %d", right.Load(), len(cases))
}

func expectVerdict(t *testing.T, c *corpus.Case, as *harness.Identity, more ...string) {
	report := check(t, as, "", append(more, "-f", c.Sync, "--server-side="+strconv.FormatBool(c.ServerSideApply))...)
	forAReason := slices.ContainsFunc(rulesOf(report, policies.Block), func(rule string) bool { return slices.Contains(c.Reasons, rule) })
	if string(report.Verdict) != c.Verdict || c.Verdict == "block" && !forAReason {
		t.Errorf("as %s %v: want %s for %v, got %+v", as.Name, more, c.Verdict, c.Reasons, report)
	}
}

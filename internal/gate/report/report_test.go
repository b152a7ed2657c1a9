package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/policies"
)

func TestManyFindingsAreGrouped(t *testing.T) {
	var findings []policies.Finding
	for i := range 500 {
		object := fmt.Sprintf("Pod/a/p%03d", i)
		findings = append(findings,
			policies.Finding{Rule: "same", Severity: policies.Block, Object: object, Message: "the same fault"},
			policies.Finding{Rule: "each", Severity: policies.Warn, Object: object, Message: "a fault of " + object})
	}
	got := asText(compat.NewReport(findings, nil), false)
	for _, want := range []string{"BLOCK same  500 objects\n  - Pod/a/p000\n", "- and 490 more\n  the same fault", "WARN each  490 more", "Blocked: 500 block, 500 warn."} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in\n%s", want, got)
		}
	}
	if lines := strings.Count(got, "\n"); lines > 70 {
		t.Errorf("%d lines", lines)
	}
}

func TestOnlyTheReportColoursTheTerminal(t *testing.T) {
	report := compat.NewReport([]policies.Finding{{Rule: "r", Severity: policies.Block, Object: "a\x1b[2J", Message: "b\x1b[2J\r"}}, nil)
	if got := asText(report, true); !strings.Contains(got, "\x1b[1;31mBLOCK") || strings.Contains(got, "\x1b[2J") || strings.Contains(got, "\r") {
		t.Errorf("got %q", got)
	}
	if got := asText(report, false); strings.Contains(got, "\x1b") {
		t.Errorf("got %q", got)
	}
}

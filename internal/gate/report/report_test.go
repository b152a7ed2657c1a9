package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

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

func TestAMarkdownCommentKeepsTextAsText(t *testing.T) {
	const hostile = "````\n</details>\n@everyone <img src=x>\n/merge\n```"
	findings := []policies.Finding{{Rule: "a<b>", Severity: policies.Block, Object: hostile, Message: hostile, Fix: hostile}}
	report := compat.NewReport(findings, errors.New(hostile))
	report.Notes = []string{hostile}
	var outside strings.Builder
	fence := ""
	for line := range strings.Lines(asMarkdown(report)) {
		bare := strings.TrimSpace(line)
		switch {
		case fence == "" && strings.HasPrefix(bare, "```"):
			fence = strings.TrimSuffix(bare, "text")
		case fence == "":
			outside.WriteString(bare)
		case strings.HasPrefix(bare, fence) && strings.Trim(bare, "`") == "":
			fence = ""
		}
	}
	want := "### Could not check: 1 block (glassgate)<details><summary>BLOCK <code>a-b-</code> (1)</summary></details><!-- glassgate -->"
	if outside.String() != want {
		t.Errorf("outside code blocks there is\n%s", outside.String())
	}
}

func TestAMarkdownCommentFitsAForge(t *testing.T) {
	for _, filler := range []string{"x", "é", "`"} {
		var findings []policies.Finding
		for i := range 300 {
			findings = append(findings, policies.Finding{Rule: fmt.Sprint("rule-", i), Severity: policies.Warn, Message: strings.Repeat(filler, 20_000)})
		}
		findings[299].Severity = policies.Block
		report := compat.NewReport(findings, errors.New(strings.Repeat(filler, 100_000)))
		got := asMarkdown(report)
		if len(got) > maxComment || !utf8.ValidString(got) || !strings.Contains(got, "BLOCK rule-299") {
			t.Errorf("%s: %d bytes: %.300s", filler, len(got), got)
		}
	}
}

func TestCodeScanningGetsAFileForEachResultAndNoWaivedOne(t *testing.T) {
	here, _ := os.Getwd()
	log := sarif(compat.NewReport([]policies.Finding{
		{Rule: "a", Severity: policies.Block, Message: "m"},
		{Rule: "b", Severity: policies.Block, Message: "m", Object: "../https://a b"},
		{Rule: "c", Severity: policies.Warn, Message: "m", File: filepath.Join(here, "app", "a.yaml"), Line: 3},
		{Rule: "d", Severity: policies.Info, Message: "m", Waived: "known"},
	}, nil), nil)
	var uris []string
	for _, result := range log["runs"].([]object)[0]["results"].([]object) {
		uris = append(uris, result["locations"].([]object)[0]["physicalLocation"].(object)["artifactLocation"].(object)["uri"].(string))
	}
	if got, want := strings.Join(uris, " "), "glassgate/a glassgate/https:/a%20b app/a.yaml"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

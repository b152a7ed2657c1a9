package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/policies"
)

const (
	// maxComment is in bytes. Bitbucket takes 32,768 characters, and GitHub 65,536.
	maxComment = 32_000
	// maxBlock keeps one rule's findings from crowding out the others.
	maxBlock = 8_000
	// commentMark lets a script find its earlier comment.
	commentMark = "<!-- glassgate -->\n"
)

// asMarkdown is a comment for a pull request. All text from users and clusters
// is inside code blocks, where a forge sees no links, mentions, HTML or quick actions.
func asMarkdown(report *compat.Report) string {
	var comment strings.Builder
	verdicts := map[compat.Verdict]string{compat.Pass: "Passed", compat.Block: "Blocked", compat.Error: "Could not check"}
	fmt.Fprintf(&comment, "### %s: %s (glassgate)\n\n", verdicts[report.Verdict], tally(report))
	if report.Error != "" {
		comment.WriteString(codeBlock(text.Lines(report.Error)))
	}
	if len(report.Notes) > 0 {
		comment.WriteString(codeBlock(text.Lines(strings.Join(report.Notes, "\n"))))
	}
	const leftOut = "Findings that did not fit in a comment: %d. `-o json` has them all.\n\n"
	omitted := 0
	for _, findings := range byRule(report.Findings) {
		if section := folded(findings); omitted == 0 && comment.Len()+len(section)+2*len(leftOut)+len(commentMark) <= maxComment {
			comment.WriteString(section)
		} else {
			omitted += len(findings)
		}
	}
	if omitted > 0 {
		fmt.Fprintf(&comment, leftOut, omitted)
	}
	return comment.String() + commentMark
}

// notInName is what a summary may not show of a rule's id, which its author chose.
var notInName = regexp.MustCompile(`[^A-Za-z0-9.-]`)

func folded(findings []policies.Finding) string {
	var p page
	p.rule(findings)
	first := findings[0]
	return fmt.Sprintf("<details><summary>%s <code>%s</code> (%d)</summary>\n\n%s</details>\n\n",
		strings.ToUpper(string(first.Severity)), notInName.ReplaceAllString(text.Shorten(first.Rule, 80), "-"), len(findings), codeBlock(p.String()))
}

var (
	backticks = regexp.MustCompile("`+")
	// longBackticks would need a longer fence than forges know.
	longBackticks = regexp.MustCompile("`{40,}")
)

// codeBlock has a fence that nothing in the content can close.
func codeBlock(content string) string {
	content = strings.TrimRight(content, "\n")
	content = longBackticks.ReplaceAllString(content, "```…")
	if len(content) > maxBlock {
		content = strings.ToValidUTF8(content[:maxBlock], "") + "\n… (cut short: -o json has the rest)"
	}
	fence := "```"
	for _, run := range backticks.FindAllString(content, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + "text\n" + content + "\n" + fence + "\n\n"
}

package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/policies"
)

// maxShown is how many like findings are written out. The other formats have all.
const maxShown = 10

var colours = map[policies.Severity]string{policies.Block: "1;31", policies.Warn: "1;33", policies.Info: "1;36"}

type page struct {
	strings.Builder
	colour bool
}

func asText(report *compat.Report, colour bool) string {
	p := &page{colour: colour}
	for _, ofRule := range byRule(report.Findings) {
		p.rule(ofRule)
	}
	for _, note := range report.Notes {
		fmt.Fprintln(p, text.Line(note))
	}
	p.summary(report)
	return p.String()
}

func byRule(findings []policies.Finding) [][]policies.Finding {
	return groupBy(findings, func(f policies.Finding) [2]string { return [2]string{string(f.Severity), f.Rule} })
}

// rule writes the findings of one rule and severity.
func (p *page) rule(findings []policies.Finding) {
	groups := groupBy(findings, details)
	for _, group := range groups[:min(len(groups), maxShown)] {
		p.group(group)
	}
	if len(groups) > maxShown {
		p.rest(slices.Concat(groups[maxShown:]...))
	}
}

// groupBy keeps the order in which keys first appear.
func groupBy[K comparable](findings []policies.Finding, key func(policies.Finding) K) [][]policies.Finding {
	var groups [][]policies.Finding
	index := map[K]int{}
	for _, f := range findings {
		at, seen := index[key(f)]
		if !seen {
			at, groups = len(groups), append(groups, nil)
			index[key(f)] = at
		}
		groups[at] = append(groups[at], f)
	}
	return groups
}

func (p *page) paint(code, text string) string {
	if !p.colour {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (p *page) heading(f policies.Finding, subject string) {
	line := p.paint(colours[f.Severity], strings.ToUpper(string(f.Severity))) + " " + p.paint("1", text.Line(f.Rule))
	fmt.Fprintln(p, strings.TrimRight(line+"  "+subject, " "))
}

func (p *page) indented(words string) {
	for line := range strings.SplitSeq(text.Lines(words), "\n") {
		fmt.Fprintln(p, "  "+line)
	}
}

// group writes findings that differ only in their object.
func (p *page) group(group []policies.Finding) {
	if len(group) == 1 {
		p.heading(group[0], where(group[0]))
	} else {
		p.heading(group[0], fmt.Sprintf("%d objects", len(group)))
		p.objects(group)
	}
	p.indented(details(group[0]))
	fmt.Fprintln(p)
}

func (p *page) rest(rest []policies.Finding) {
	p.heading(rest[0], fmt.Sprintf("%d more, which -o json shows in full", len(rest)))
	p.objects(slices.CompactFunc(rest, func(a, b policies.Finding) bool { return a.Object == b.Object }))
	fmt.Fprintln(p)
}

func (p *page) objects(findings []policies.Finding) {
	for _, f := range findings[:min(len(findings), maxShown)] {
		p.indented("- " + where(f))
	}
	if len(findings) > maxShown {
		p.indented(fmt.Sprintf("- and %d more", len(findings)-maxShown))
	}
}

func where(f policies.Finding) string {
	if f.File == "" {
		return text.Line(f.Object)
	}
	return text.Line(fmt.Sprintf("%s (%s:%d)", f.Object, f.File, f.Line))
}

// tally counts findings, as in "1 block, 2 warn".
func tally(report *compat.Report) string {
	counts := map[string]int{}
	for _, f := range report.Findings {
		if f.Waived != "" {
			counts["waived"]++
		} else {
			counts[string(f.Severity)]++
		}
	}
	var parts []string
	for _, kind := range []string{"block", "warn", "info", "waived"} {
		if counts[kind] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[kind], kind))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no findings")
}

func (p *page) summary(report *compat.Report) {
	switch {
	case report.Verdict == compat.Pass:
		fmt.Fprintf(p, "%s: %s.\n", p.paint("1;32", "Passed"), tally(report))
	case report.Verdict == compat.Block:
		fmt.Fprintf(p, "%s: %s.\n", p.paint(colours[policies.Block], "Blocked"), tally(report))
	case len(report.Findings) > 0:
		fmt.Fprintf(p, "%s: %s so far.\n", p.paint(colours[policies.Block], "Not finished"), tally(report))
	}
}

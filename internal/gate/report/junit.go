package report

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/policies"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func outcome(text string) *junitOutcome {
	first, _, _ := strings.Cut(text, "\n")
	return &junitOutcome{Message: first, Text: text}
}

// writeJUnit has a case for each rule and object, because CI systems hide cases
// that share a name. Only a block fails.
func writeJUnit(w io.Writer, report *compat.Report, rules []policies.Rule) error {
	suite := junitSuite{Name: "glassgate", Output: strings.Join(report.Notes, "\n")}
	for _, group := range groupBy(report.Findings, func(f policies.Finding) [2]string { return [2]string{f.Rule, f.Object} }) {
		gravest := group[0]
		var texts []string
		for _, f := range group {
			texts = append(texts, details(f))
		}
		c, text := junitCase{Class: gravest.Rule, Name: cmp.Or(gravest.Object, gravest.Rule), File: gravest.File}, strings.Join(texts, "\n\n")
		switch {
		case gravest.Severity == policies.Block:
			c.Failure, suite.Failures = outcome(text), suite.Failures+1
		case gravest.Waived != "":
			c.Skipped, suite.Skipped = outcome(text), suite.Skipped+1
		default:
			c.Output = strings.ToUpper(string(gravest.Severity)) + ": " + text
		}
		suite.Cases = append(suite.Cases, c)
	}
	if report.Verdict == compat.Error {
		rules, suite.Errors = nil, 1
		suite.Cases = append(suite.Cases, junitCase{Class: "glassgate", Name: "check", Error: outcome(report.Error)})
	}
	for _, rule := range rules {
		if !slices.ContainsFunc(report.Findings, func(f policies.Finding) bool { return f.Rule == rule.ID }) {
			suite.Cases = append(suite.Cases, junitCase{Class: rule.ID, Name: rule.ID})
		}
	}
	suite.Tests = len(suite.Cases)
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}

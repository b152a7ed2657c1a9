// Package report writes a compat.Report for people and for programs.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/policies"
)

// Format is the value of an -o flag. Its zero value is text.
type Format string

var formats = []string{"text", "json", "sarif", "junit", "markdown"}

// String implements pflag.Value.
func (f *Format) String() string {
	if *f == "" {
		return formats[0]
	}
	return string(*f)
}

// Set implements pflag.Value.
func (f *Format) Set(value string) error {
	if !slices.Contains(formats, value) {
		return fmt.Errorf("not one of %s", strings.Join(formats, ", "))
	}
	*f = Format(value)
	return nil
}

// Type implements pflag.Value.
func (*Format) Type() string { return strings.Join(formats, "|") }

// Write writes a report. Text is coloured if w is a terminal, and leaves an
// error's message to the caller. rules, which may be nil, are the rules that
// ran: SARIF describes them, and JUnit lists those that found nothing.
func Write(w io.Writer, format Format, report *compat.Report, rules []policies.Rule) error {
	switch format {
	case "json":
		return writeJSON(w, report)
	case "sarif":
		return writeJSON(w, sarif(report, rules))
	case "junit":
		return writeJUnit(w, report, rules)
	case "markdown":
		_, err := io.WriteString(w, asMarkdown(report))
		return err
	}
	_, err := io.WriteString(w, asText(report, IsTerminal(w) && os.Getenv("NO_COLOR") == ""))
	return err
}

// IsTerminal reports whether w is a terminal that understands escapes.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// details is a finding's message with its fix and its waiver.
func details(f policies.Finding) string {
	text := f.Message
	if f.Fix != "" {
		text += "\nFix: " + f.Fix
	}
	if f.Waived != "" {
		text += "\nWaived: " + f.Waived
	}
	return text
}

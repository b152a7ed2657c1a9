package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	yamlLine = regexp.MustCompile(`line (\d+): `)
	// The library counts lines from zero in these messages.
	yamlFromZero = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
	// The library quotes the input in these, and it may be a Secret's.
	yamlQuote = regexp.MustCompile("(?s)(invalid map key|unsupported map key|unknown anchor|cannot decode|unsupported value).*")
)

// causes are slips that the library's messages do not name.
var causes = []struct {
	sign *regexp.Regexp
	hint string
}{
	{regexp.MustCompile("(?m)^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`(?m)^\s*(//|/\*)`), "neither YAML nor JSON has // or /* comments"},
	{regexp.MustCompile(`\{\{`), "if this is a template, render it first"},
	{regexp.MustCompile(`\x{a0}`), "it has a no-break space, which is not a space to YAML"},
	{regexp.MustCompile(`(?m)^ *\t`), "indent with spaces, not tabs"},
}

// hint suggests why a document may not parse, or is "".
func hint(text []byte) string {
	for _, cause := range causes {
		if cause.sign.Match(text) {
			return " (" + cause.hint + ")"
		}
	}
	return ""
}

func yamlError(f file, c chunk, err error) error {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), c.line
	if match := yamlLine.FindStringSubmatch(message); match != nil {
		relative, _ := strconv.Atoi(match[1])
		if message = strings.Replace(message, match[0], "", 1); !yamlFromZero.MatchString(message) {
			relative--
		}
		line = min(c.line+relative, c.lineAt(len(bytes.TrimRight(c.text, "\n"))))
	}
	message = strings.Join(strings.Fields(yamlQuote.ReplaceAllString(message, "$1")), " ")
	return fmt.Errorf("%s:%d: invalid YAML: %s%s", f.name, line, message, hint(c.text))
}

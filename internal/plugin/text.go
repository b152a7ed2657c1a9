package plugin

import (
	"strings"

	"github.com/glassgate/glassgate/internal/text"
)

// printable keeps people's text on one line, and keeps it from steering a terminal.
func printable(words string) string { return text.Line(words) }

// printableLines is printable for text whose line breaks are meant.
func printableLines(words string) string { return text.Lines(words) }

// shellQuote makes text one word of a command that a person can paste.
func shellQuote(words string) string { return text.Quote(words) }

// suggest is a command of the plugin to paste. It is aimed at the same cluster
// as this run, and at the namespace unless that is empty.
func (s *session) suggest(namespace string, args ...string) string {
	words := append([]string{"kubectl", "glassgate"}, args...)
	if namespace != "" {
		words = append(words, "-n", namespace)
	}
	if *s.flags.KubeConfig != "" {
		words = append(words, "--kubeconfig", *s.flags.KubeConfig)
	}
	if *s.flags.Context != "" {
		words = append(words, "--context", *s.flags.Context)
	}
	for i, word := range words {
		words[i] = shellQuote(word)
	}
	return strings.Join(words, " ")
}

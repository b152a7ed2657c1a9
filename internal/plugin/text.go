package plugin

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// printable keeps people's text on one line, and keeps it from steering a terminal.
func printable(text string) string {
	var out strings.Builder
	for _, c := range text {
		if unicode.IsControl(c) || unicode.In(c, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		} else {
			out.WriteRune(c)
		}
	}
	return out.String()
}

// printableLines is printable for text whose line breaks and tabs are meant.
func printableLines(text string) string {
	return notLayout.ReplaceAllStringFunc(text, printable)
}

var (
	notLayout = regexp.MustCompile(`[^\n\t]+`)
	plainWord = regexp.MustCompile(`^[A-Za-z0-9_./:=@,+-]+$`)
)

// shellQuote makes text one word of a command that a person can paste.
func shellQuote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(printable(text), "'", `'\''`) + "'"
}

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

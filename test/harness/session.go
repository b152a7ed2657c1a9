package harness

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	// fleeting matches what differs between two runs: dates, times, ages, ports and hashes.
	fleeting = regexp.MustCompile(`\d{4}-\d\d-\d\d(T[\d:.]+Z)?|([A-Z][a-z]{2} \d+ )?\b\d\d:\d\d [A-Z+\d-]+|\b(\d+[dhms])+\b|127\.0\.0\.1:\d+|\b[0-9a-f]{7,}\b`)
)

// PlaySessions runs each command that a text shows in a console block, and repeats it
// until it prints the lines that stand below it. There, … stands for any text.
func PlaySessions(tb testing.TB, markdown string, shell func(script string) Result) {
	tb.Helper()
	blocks := consoleBlock.FindAllStringSubmatch(markdown, -1)
	if blocks == nil {
		tb.Fatal("the text shows no session")
	}
	for _, block := range blocks {
		for _, exchange := range strings.Split("\n"+strings.ReplaceAll(block[1], "\\\n", ""), "\n$ ")[1:] {
			command, shown, _ := strings.Cut(exchange, "\n")
			Eventually(tb, func() error { return printsAsShown(shell(command), command, shown) })
		}
	}
}

func printsAsShown(result Result, command, shown string) error {
	if strings.TrimSpace(shown) == "" && result.Code != 0 {
		return fmt.Errorf("%s: exit code %d\n%s", command, result.Code, result.Output())
	}
	printed := steady(result.Output())
	for _, part := range strings.FieldsFunc(shown, func(c rune) bool { return c == '\n' || c == '…' }) {
		if !strings.Contains(printed, steady(part)) {
			return fmt.Errorf("%s does not print %q:\n%s", command, part, result.Output())
		}
	}
	return nil
}

func steady(text string) string {
	return strings.Join(strings.Fields(fleeting.ReplaceAllString(text, "#")), " ")
}

package main

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestALongTerminationMessageKeepsItsStart(t *testing.T) {
	for _, start := range []string{"BLOCK", "BLOCK "} {
		got := shortened(start + strings.Repeat("é", maxTerminationMessage))
		if len(got) > maxTerminationMessage || !utf8.ValidString(got) || !strings.HasPrefix(got, start) || !strings.HasSuffix(got, "log.\n") {
			t.Errorf("got %d bytes: %q", len(got), got)
		}
	}
	if full := strings.Repeat("a", maxTerminationMessage); shortened(full) != full {
		t.Error("a message that fits was cut")
	}
}

package plugin

import (
	"testing"
	"time"
)

func TestParseSince(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"9d":                        "2026-03-01T12:00:00Z",
		"1h30m":                     "2026-03-10T10:30:00Z",
		"2026-01-31":                "2026-01-31T00:00:00Z",
		"2026-01-31T09:00:00+09:00": "2026-01-31T00:00:00Z",
	} {
		if got, err := parseSince(text, now); err != nil || got.UTC().Format(time.RFC3339) != want {
			t.Errorf("%s gives %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "d", "0d", "-3d", "-1h", "90", "99999999999d"} {
		if got, err := parseSince(text, now); err == nil {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestACSVCellStaysText(t *testing.T) {
	for _, c := range []struct{ cell, want string }{
		{"=1+1", "'=1+1"}, {" @SUM(A1)", "' @SUM(A1)"}, {"-2", "'-2"}, {"＝1", "'＝1"}, {"\t=1", `\t=1`}, {"a=b", "a=b"}, {"障害", "障害"}, {"", ""},
	} {
		if got := csvText(c.cell); got != c.want {
			t.Errorf("%q gives %q, want %q", c.cell, got, c.want)
		}
	}
}

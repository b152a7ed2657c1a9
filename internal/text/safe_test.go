package text

import (
	"os/exec"
	"testing"
)

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"障害 \"it's\" می\u200cخواهم": "障害 \"it's\" می\u200cخواهم",
		"a\nb\x1b[2J\u202e\xff":     `a\nb\x1b[2J\u202e\xff`,
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
	if got := Lines("a\r\nb"); got != "a\\r\nb" {
		t.Errorf("Lines = %q", got)
	}
}

func TestShorten(t *testing.T) {
	for text, want := range map[string]string{"": "", "障害対": "障害対", "障害対応": "障害…"} {
		if got := Shorten(text, 3); got != want {
			t.Errorf("Shorten(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestShellReadsBackWhatWasQuoted(t *testing.T) {
	for _, text := range []string{"", "deployment/a", "it's $HOME `id` \"x\" \\", "障害 *", "a\nb'\x1b1\\", "~", "#a"} {
		word := Quote(text)
		got, err := exec.CommandContext(t.Context(), "bash", "-c", "printf '[%s]' "+word).Output()
		if err != nil || string(got) != "["+text+"]" || Line(word) != word {
			t.Errorf("%q was quoted as %s and read as %q (%v)", text, word, got, err)
		}
	}
}

// Package text reads text the way editors and shells save it: UTF-8 or
// UTF-16, with or without a byte order mark, with any kind of line ending.
//
// It also keeps users' text from acting on a terminal or a shell.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line makes text safe to print within one line. Line breaks, terminal escapes,
// overrides of the writing direction and invalid bytes become Go escapes.
func Line(text string) string {
	var line strings.Builder
	for len(text) > 0 {
		c, size := utf8.DecodeRuneInString(text)
		switch {
		case c == utf8.RuneError && size == 1:
			fmt.Fprintf(&line, `\x%02x`, text[0])
		case acts(c):
			line.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		default:
			line.WriteRune(c)
		}
		text = text[size:]
	}
	return line.String()
}

// Lines is Line for text that may keep its line breaks.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// acts spares joiners and direction marks, which ordinary Persian, Hebrew and emoji need.
func acts(c rune) bool {
	return unicode.In(c, unicode.Cc, unicode.Zl, unicode.Zp) || c >= 0x202a && c <= 0x202e || c >= 0x2066 && c <= 0x2069
}

// Shorten cuts text to at most limit characters, of which the last is then an ellipsis.
func Shorten(text string, limit int) string {
	count, cut := 0, 0
	for i := range text {
		if count == limit {
			return text[:cut] + "…"
		}
		count, cut = count+1, i
	}
	return text
}

// Quote makes text one word of a shell command that fits on one line.
func Quote(text string) string {
	switch {
	case text != "" && text[0] != '=' && !strings.ContainsFunc(text, special):
		return text
	case Line(text) == text:
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	var word strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&word, `\%03o`, b)
		} else {
			word.WriteByte(b)
		}
	}
	return "$'" + word.String() + "'"
}

func special(c rune) bool {
	return c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("_-./:=@,+", c)
}

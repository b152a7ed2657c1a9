package yamledit

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

const whitespace = " \t\r\n"

// scanner finds where each node starts and ends. The parser tells neither
// offsets nor ends, but with its tree as a guide one pass over the text does.
type scanner struct {
	text string
	at   int
	err  error
}

func (d *document) place() error {
	s := &scanner{text: d.text}
	if strings.HasPrefix(d.text, "---") && separator.MatchString(d.text[:min(4, len(d.text))]) {
		s.at = 3
	}
	s.node(d.root)
	return s.err
}

func (s *scanner) node(n *node) {
	n.lead = s.at
	if n.Anchor != "" {
		s.word()
	}
	if n.Style&yaml.TaggedStyle != 0 {
		s.word()
	}
	if n.Kind == yaml.ScalarNode && n.Value == "" && n.Style&^yaml.TaggedStyle == 0 {
		n.start, n.end = s.at, s.at
		return
	}
	s.skip()
	n.start = s.at
	switch {
	case n.Kind == yaml.AliasNode:
		s.spell("*" + n.Value)
	case n.collection():
		s.collection(n)
	case n.Style&yaml.DoubleQuotedStyle != 0:
		s.quoted('"')
	case n.Style&yaml.SingleQuotedStyle != 0:
		s.quoted('\'')
	case n.blockScalar():
		s.blockScalar(n)
	default:
		s.spell(n.Value)
	}
	n.end = s.at
}

func (s *scanner) collection(n *node) {
	brackets := "[]"
	if n.Kind == yaml.MappingNode {
		brackets = "{}"
	}
	if n.flow() {
		s.expect(brackets[0])
	}
	for _, e := range n.entries {
		s.skip()
		e.start = s.at
		if e.key != nil {
			s.node(e.key)
			s.expect(':')
		} else if !n.flow() {
			s.expect('-')
		}
		s.node(e.value)
		if n.flow() {
			if s.skip(); s.peek() == ',' {
				s.at++
			}
		}
	}
	if n.flow() {
		s.expect(brackets[1])
	}
}

func (s *scanner) quoted(quote byte) {
	for s.expect(quote); s.at < len(s.text); s.at++ {
		switch rest := s.text[s.at:]; {
		case quote == '"' && rest[0] == '\\', quote == '\'' && strings.HasPrefix(rest, "''"):
			s.at++
		case rest[0] == quote:
			s.at++
			return
		}
	}
}

func (s *scanner) blockScalar(n *node) {
	s.word()
	keep := strings.Contains(s.text[n.start:s.at], "+")
	s.at = lineEnd(s.text, s.at)
	s.spell(n.Value)
	s.at = lineEnd(s.text, s.at)
	// Lines of spaces can be part of the value, and with + so are empty ones.
	spaces := strings.Count(strings.TrimRight(n.Value[len(strings.TrimRight(n.Value, whitespace)):], "\n"), "\n")
	for next := nextLine(s.text, s.at); next < len(s.text) && (keep || spaces > 0); next = nextLine(s.text, s.at) {
		if strings.TrimSpace(s.text[next:lineEnd(s.text, next)]) != "" {
			break
		}
		s.at = lineEnd(s.text, next)
		spaces--
	}
}

// spell passes over a text, however it is indented or folded.
func (s *scanner) spell(text string) {
	for i := range len(text) {
		if strings.IndexByte(whitespace, text[i]) >= 0 {
			continue
		}
		for strings.IndexByte(whitespace, s.peek()) >= 0 {
			s.at++
		}
		s.take(text[i])
	}
}

// word passes over an anchor, a tag or the header of a block scalar.
func (s *scanner) word() {
	s.skip()
	for s.at < len(s.text) && strings.IndexByte(whitespace+",]}", s.peek()) < 0 {
		s.at++
	}
}

// skip passes over white space and comments.
func (s *scanner) skip() {
	for {
		switch c := s.peek(); {
		case c == '#':
			s.at = lineEnd(s.text, s.at)
		case strings.IndexByte(whitespace, c) >= 0:
			s.at++
		default:
			return
		}
	}
}

func (s *scanner) expect(c byte) {
	s.skip()
	s.take(c)
}

func (s *scanner) take(c byte) {
	if s.peek() == c {
		s.at++
	} else if s.err == nil {
		s.err = fmt.Errorf("line %d of the document uses YAML syntax that cannot be edited in place",
			strings.Count(s.text[:s.at], "\n")+1)
	}
}

func (s *scanner) peek() byte {
	if s.at >= len(s.text) {
		return 0
	}
	return s.text[s.at]
}

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }
func column(text string, at int) int    { return at - lineStart(text, at) }

// lineEnd is where the line's break starts.
func lineEnd(text string, at int) int {
	if i := strings.IndexAny(text[at:], "\r\n"); i >= 0 {
		return at + i
	}
	return len(text)
}

func nextLine(text string, at int) int {
	if i := strings.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(text)
}

// margin is the white space that starts the line.
func margin(text string, at int) string {
	line := text[lineStart(text, at):lineEnd(text, at)]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func firstOnLine(text string, at int) bool { return len(margin(text, at)) == column(text, at) }

package yamledit

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxPlaces bounds the places that reword tries, each of which takes a parse.
const maxPlaces = 20

// reword changes some words of a text that takes several lines, and leaves the
// rest as it was written, in whatever style. It looks for the old words in the
// document, and keeps the place at which the new ones give the wanted value:
//
//	motd: >                     motd: >
//	  Open from 9       →         Open from 9
//	  until 17.                   until 18.
func (e editor) reword(n *node, want any) (splice, bool) {
	old, _ := n.value.(string)
	text, _ := want.(string)
	written := e.text[n.start:n.end]
	if n.Kind != yaml.ScalarNode || old == "" || text == "" || !strings.Contains(written, "\n") {
		return splice{}, false
	}
	from, to := differingWords(old, text)
	if from == "" || strings.Contains(from+to, "\n") || !fitsBlock(to) {
		return splice{}, false
	}
	for tried, at := 0, 0; tried < maxPlaces && strings.Contains(written[at:], from); tried++ {
		at += strings.Index(written[at:], from)
		s := splice{n.start + at, n.start + at + len(from), to}
		if e.givesAt(s, n.start, text) {
			return s, true
		}
		at++
	}
	return splice{}, false
}

// differingWords cuts off the whole words that two texts start and end with.
func differingWords(a, b string) (restOfA, restOfB string) {
	start := 0
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == ' ' || a[i] == '\n' {
			start = i + 1
		}
	}
	a, b = a[start:], b[start:]
	end := 0
	for i := 1; i <= min(len(a), len(b)) && a[len(a)-i] == b[len(b)-i]; i++ {
		if c := a[len(a)-i]; c == ' ' || c == '\n' {
			end = i
		}
	}
	return a[:len(a)-end], b[:len(b)-end]
}

// givesAt tells whether, after a splice, the scalar that starts at an offset is a text.
func (e editor) givesAt(s splice, start int, text string) bool {
	d, err := parse(e.text[:s.start] + s.text + e.text[s.end:])
	if err != nil || len(d.nodes) != len(e.nodes) {
		return false
	}
	for _, n := range d.nodes {
		if n.Kind == yaml.ScalarNode && n.start == start && n.value == text {
			return true
		}
	}
	return false
}

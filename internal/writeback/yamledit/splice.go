package yamledit

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// replace writes a new value over a node. The node's anchor stays, and so does
// a comment on its first line.
func (e editor) replace(n *node, want any) splice {
	if n.inFlow() || n.parent == nil && n.flow() && (len(n.entries) > 0 || !filled(want)) {
		return e.replaceInFlow(n, want)
	}
	if n.parent == nil {
		return e.replaceRoot(n, want)
	}
	indent := column(e.text, n.parent.start)
	end := lineEnd(e.text, n.end)
	l := e.layout.before(e.text[end:], indent)
	head, body := l.value(want, indent, n.Style)
	if _, text := want.(string); text && n.blockScalar() && body != nil {
		l.indent = e.blockIndent(n, indent)
		head, body = l.value(want, indent, n.Style)
	}
	gap := e.gap(n, head)
	if n.parent.Kind == yaml.SequenceNode && filled(want) && n.Anchor == "" {
		body = l.block(want, indent+2)
		head, body, gap = strings.TrimLeft(body[0], " "), body[1:], " "
	}
	return e.endLiteral(splice{n.lead, end, gap + head + e.remark(n) + e.below(body)}, want)
}

// gap is what goes between a node's colon or dash and its new value.
func (e editor) gap(n *node, head string) string {
	gap := ""
	if n.Anchor != "" {
		gap = " &" + n.Anchor
	}
	old := e.text[n.lead:n.start]
	switch {
	case head == "":
		return gap
	case n.start < n.end && n.Style&yaml.TaggedStyle == 0 && !strings.Contains(old, "\n"):
		return old
	}
	return gap + " "
}

// remark is the comment on a node's first line, with the space before it.
func (e editor) remark(n *node) string {
	from := n.end
	if n.blockScalar() || n.collection() && !n.flow() || lineEnd(e.text, n.lead) < n.start {
		if n.collection() && lineEnd(e.text, n.lead) > n.start {
			return ""
		}
		line := e.text[n.lead:lineEnd(e.text, n.lead)]
		if i := strings.IndexByte(line, '#'); i >= 0 {
			return line[len(strings.TrimRight(line[:i], " \t")):]
		}
		if n.blockScalar() || n.collection() && !n.flow() {
			return ""
		}
	}
	if rest := e.text[from:lineEnd(e.text, from)]; strings.Contains(rest, "#") {
		return rest
	}
	return ""
}

// blockIndent is how much further than its parent the text of a block scalar is indented.
func (e editor) blockIndent(n *node, parent int) int {
	header, _, _ := strings.Cut(e.text[n.start:lineEnd(e.text, n.start)], " ")
	if i := strings.IndexAny(header, "123456789"); i >= 0 {
		return int(header[i] - '0')
	}
	for at := nextLine(e.text, n.start); at < n.end; at = nextLine(e.text, at) {
		if line := e.text[at:lineEnd(e.text, at)]; strings.TrimLeft(line, " ") != "" {
			return len(line) - len(strings.TrimLeft(line, " ")) - parent
		}
	}
	return e.layout.indent
}

func (e editor) below(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return e.newline + strings.Join(lines, e.newline)
}

// endLiteral ends the file's last line if the value written there needs that.
func (e editor) endLiteral(s splice, value any) splice {
	if s.end == len(e.text) && endsInNewline(value) {
		s.text += e.newline
	}
	return s
}

func (e editor) replaceRoot(n *node, want any) splice {
	text := strings.Join(e.layout.block(want, 0), e.newline)
	if n.start == n.end {
		if e.text != "" && !strings.HasSuffix(e.text, "\n") {
			text = e.newline + text
		}
		return splice{len(e.text), len(e.text), text + e.newline}
	}
	if column(e.text, n.start) > 0 {
		text = e.newline + text
	}
	return e.endLiteral(splice{n.start, n.end, text}, want)
}

// insert adds the one entry of a mapping or sequence to a node, at an index.
func (e editor) insert(n *node, index int, one any) splice {
	if n.flow() {
		return e.insertInFlow(n, index, one)
	}
	indent := column(e.text, n.start)
	if index == 0 {
		lines := e.layout.block(one, indent)
		return splice{n.start, n.start, strings.Join(lines, e.newline)[indent:] + e.newline + spaces(indent)}
	}
	at := lineEnd(e.text, n.entries[index-1].value.end)
	// Comments that are indented further belong to the entry above.
	for next := nextLine(e.text, at); next < len(e.text); next = nextLine(e.text, at) {
		m := len(margin(e.text, next))
		if m <= indent || !strings.HasPrefix(e.text[next+m:], "#") {
			break
		}
		at = lineEnd(e.text, next)
	}
	lines := e.layout.before(e.text[at:], indent).block(one, indent)
	return e.endLiteral(splice{at, at, e.below(lines)}, one)
}

// remove takes away an entry that is not the node's only one.
func (e editor) remove(n *node, index int) splice {
	if n.flow() {
		return e.removeInFlow(n, index)
	}
	en := n.entries[index]
	next := nextLine(e.text, en.value.end)
	if firstOnLine(e.text, en.start) {
		return splice{lineStart(e.text, en.start), next, ""}
	}
	// The entry shares its line with a dash, which the next one takes over.
	if second := n.entries[index+1].start; lineStart(e.text, second) == next {
		return splice{en.start, second, ""}
	}
	return splice{len(strings.TrimRight(e.text[:en.start], " ")), lineEnd(e.text, en.value.end), ""}
}

func (e editor) replaceInFlow(n *node, want any) splice {
	text := e.inline(want, n.Style, n.start, strings.Contains(e.text[e.root.start:e.root.end], "\n"))
	if n.start == n.end || n.Style&yaml.TaggedStyle != 0 {
		return splice{n.lead, n.end, e.gap(n, text) + text}
	}
	return splice{n.start, n.end, text}
}

func (e editor) insertInFlow(n *node, index int, one any) splice {
	neighbour := n.entries[max(index-1, 0)]
	between, spread := " ", firstOnLine(e.text, neighbour.start)
	if spread {
		between = e.newline + margin(e.text, neighbour.start)
	}
	var text string
	switch one := one.(type) {
	case []any:
		text = e.inline(one[0], neighbour.value.Style, neighbour.start, spread)
	case map[string]any:
		for name, value := range one {
			text = e.inline(name, neighbour.key.Style, 0, false) + ": " + e.inline(value, 0, neighbour.start, spread)
		}
	}
	if index == 0 {
		return splice{neighbour.start, neighbour.start, text + "," + between}
	}
	at := neighbour.value.end
	rest := e.text[at:lineEnd(e.text, at)]
	if after, comma := strings.CutPrefix(rest, ","); spread && strings.HasPrefix(strings.TrimSpace(after), "#") {
		if comma {
			text += ","
		}
		return splice{at, at + len(rest), "," + after + between + text}
	}
	return splice{at, at, "," + between + text}
}

func (e editor) removeInFlow(n *node, index int) splice {
	en := n.entries[index]
	if index < len(n.entries)-1 {
		next := n.entries[index+1].start
		rest := e.text[en.value.end:lineEnd(e.text, en.value.end)]
		if firstOnLine(e.text, en.start) && firstOnLine(e.text, next) && strings.HasPrefix(rest, ",") {
			return splice{lineStart(e.text, en.start), nextLine(e.text, en.value.end), ""}
		}
		return splice{en.start, next, ""}
	}
	previous := n.entries[index-1].value.end
	if strings.Contains(e.text[previous:en.start], "#") {
		// Only YAML has comments, and there the comma before them may stay.
		rest := strings.TrimPrefix(e.text[en.value.end:], ",")
		return splice{en.start, len(e.text) - len(rest), ""}
	}
	return splice{previous, en.value.end, ""}
}

// inline writes a value inside brackets: as JSON if the document is, and then
// over several lines if spread.
func (e editor) inline(value any, style yaml.Style, at int, spread bool) string {
	switch {
	case !e.root.flow():
		return flowText(value, style)
	case !spread || len(e.root.entries) == 0:
		return jsonText(value, "", "")
	}
	unit := margin(e.text, e.root.entries[0].start)
	return strings.ReplaceAll(jsonText(value, margin(e.text, at), unit), "\n", e.newline)
}

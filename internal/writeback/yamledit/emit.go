package yamledit

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// layout is how a document is indented. New text follows it.
type layout struct {
	indent int
	// dash is how far a list is indented under its key.
	dash int
	// quoteLines rules out block scalars.
	quoteLines bool
}

var defaultLayout = layout{indent: 2, dash: 2}

// layoutOf goes by the document's first nested mapping and its first list.
func layoutOf(d *document) layout {
	first := map[yaml.Kind]int{}
	var visit func(n *node)
	visit = func(n *node) {
		for _, en := range n.entries {
			child := en.value
			if !child.collection() || child.flow() {
				continue
			}
			if _, seen := first[child.Kind]; !seen && en.key != nil {
				first[child.Kind] = column(d.text, child.start) - column(d.text, en.start)
			}
			visit(child)
		}
	}
	visit(d.root)
	l := layout{indent: cmp.Or(first[yaml.MappingNode], defaultLayout.indent)}
	var found bool
	if l.dash, found = first[yaml.SequenceNode]; !found {
		l.dash = l.indent
	}
	return l
}

// before returns the layout for text that the rest of the document follows.
// A block scalar would swallow an indented comment there.
func (l layout) before(rest string, indent int) layout {
	for line := range strings.Lines(rest) {
		text := strings.TrimLeft(line, " ")
		deeper := len(line)-len(text) > indent
		l.quoteLines = l.quoteLines || deeper && (text != "" && text[0] == '#' || len(line)-len(text) > indent+l.indent)
		if strings.TrimSpace(text) != "" {
			break
		}
	}
	return l
}

// block writes a value on lines of its own.
func (l layout) block(value any, indent int) []string {
	if !filled(value) {
		return []string{spaces(indent) + flowText(value, 0)}
	}
	var lines []string
	if fields, ok := value.(map[string]any); ok {
		for _, name := range sortedKeys(fields) {
			head, body := l.value(fields[name], indent, 0)
			lines = append(lines, strings.TrimRight(spaces(indent)+stringText(name, 0, false)+": "+head, " "))
			lines = append(lines, body...)
		}
		return lines
	}
	items, _ := value.([]any)
	for _, item := range items {
		head, body := l.value(item, indent, 0)
		if filled(item) {
			body = l.block(item, indent+2)
			head, body = body[0][indent+2:], body[1:]
		}
		lines = append(append(lines, spaces(indent)+"- "+head), body...)
	}
	return lines
}

// value writes what follows a key at an indentation: the rest of the key's
// line, and the lines below. A string keeps the old style where it can.
func (l layout) value(value any, indent int, style yaml.Style) (head string, body []string) {
	if _, list := value.([]any); list && filled(value) {
		return "", l.block(value, indent+l.dash)
	}
	if filled(value) {
		return "", l.block(value, indent+l.indent)
	}
	text, ok := value.(string)
	if !ok {
		return flowText(value, 0), nil
	}
	if !l.fitsLiteral(text) || !strings.Contains(text, "\n") && style&yaml.LiteralStyle == 0 {
		return stringText(text, style, false), nil
	}
	head = literalHeader(text, l.indent)
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		if line != "" {
			line = spaces(indent+l.indent) + line
		}
		body = append(body, line)
	}
	return head, body
}

// literalHeader says how a block ends, and how far it is indented where its first line does not show that.
func literalHeader(text string, indent int) string {
	header := "|"
	if startsIndented(text) {
		header += strconv.Itoa(indent)
	}
	switch {
	case strings.HasSuffix(text, "\n\n"):
		return header + "+"
	case strings.HasSuffix(text, "\n"):
		return header
	}
	return header + "-"
}

func startsIndented(text string) bool {
	return strings.IndexAny(strings.TrimLeft(text, "\n"), " \t") == 0
}

func (l layout) fitsLiteral(text string) bool {
	// A header has room for one digit.
	return !l.quoteLines && strings.TrimSpace(text) != "" && fitsBlock(text) && (l.indent < 10 || !startsIndented(text))
}

// fitsBlock tells whether a text needs no escapes. A no-break space or a joined emoji needs none.
func fitsBlock(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r != '\n' && r != '\t' && (!unicode.IsGraphic(r) && !unicode.Is(unicode.Cf, r) || r == '\ufeff')
	})
}

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

func flowText(value any, style yaml.Style) string {
	var parts []string
	switch value := value.(type) {
	case string:
		return stringText(value, style, true)
	case []any:
		for _, item := range value {
			parts = append(parts, flowText(item, 0))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, name := range sortedKeys(value) {
			parts = append(parts, flowText(name, 0)+": "+flowText(value[name], 0))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return jsonText(value, "", "")
}

func jsonText(value any, prefix, indent string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	_ = encoder.Encode(value) // It came from JSON.
	return strings.TrimSuffix(text.String(), "\n")
}

var (
	plainText = regexp.MustCompile(`^(-*[\pL\pN/_$(]|\.+[\pL/])`)
	// otherType matches what some YAML version reads as a number, a time, a truth value or null.
	otherType = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null|\.inf|\.nan|` +
		`-?[\d_:]*\.?[\d_]*(e[-+]?\d+)?|-?0[xob][\da-f_]+|\d{4}-\d\d?-\d\d?([t ].*)?)$`)
)

func stringText(text string, style yaml.Style, inFlow bool) string {
	switch {
	case !printable(text) || style&yaml.DoubleQuotedStyle != 0:
		return strconv.Quote(text)
	case style&yaml.SingleQuotedStyle != 0:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case !plainText.MatchString(text), otherType.MatchString(text), strings.HasPrefix(text, "---"),
		strings.Contains(text+" ", ": "), strings.Contains(text, " #"), strings.HasSuffix(text, " "),
		inFlow && strings.ContainsAny(text, ",[]{}:?"):
		return strconv.Quote(text)
	}
	return text
}

// sortedKeys puts first what people put first in a manifest or a patch.
func sortedKeys(fields map[string]any) []string {
	leading := []string{"apiVersion", "kind", "metadata", "name", "namespace", "repoURL", "chart", "targetRevision", "target", "op", "path", "key"}
	rank := func(key string) int { return (slices.Index(leading, key) + len(leading) + 1) % (len(leading) + 1) }
	return slices.SortedFunc(maps.Keys(fields), func(a, b string) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b))
	})
}

// filled tells whether a value is a mapping or a list with something in it.
func filled(value any) bool {
	fields, _ := value.(map[string]any)
	items, _ := value.([]any)
	return len(fields)+len(items) > 0
}

func endsInNewline(value any) bool {
	if fields, ok := value.(map[string]any); ok && len(fields) > 0 {
		return endsInNewline(fields[sortedKeys(fields)[len(fields)-1]])
	}
	if items, ok := value.([]any); ok && len(items) > 0 {
		return endsInNewline(items[len(items)-1])
	}
	text, _ := value.(string)
	return strings.HasSuffix(text, "\n")
}

func spaces(n int) string { return strings.Repeat(" ", n) }

package yamledit

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var awkward = []any{
	"x", "two words", "1.10", "on", "012", "1e3", "0x1f", "1_000", "null", "~", "", " lead", "trail ", "a: b", "a #b", "#",
	"- x", "-", "--flag=1", "[x", "a,b", "{", "*x", "&x", "!x", "|", ">", "%", "@", "it's", `"q"`, `back\slash`, "é世界", "a:",
	"---", "...", "2001-01-01", "=", "<<", "tab\there", "bell\a", "\u2028", "one\ntwo", "one\ntwo\n", "one\n\n", " one\ntwo",
	"\nlate\n", "cr\r\nlf", "# not\n  a comment\n", "end \n", int64(0), int64(-7), int64(1 << 40), 0.5, true, false, nil,
}

// writer makes a random document in a random style, and notes for each value
// the lines that it takes up. It shares no code with the editor.
type writer struct {
	*rand.Rand
	lines []string
	spots []spot
	keys  int
}

// spot is one entry of the document.
type spot struct {
	path []any
	// The entry is on lines first to last, and its collection starts on line parent.
	first, last, parent int
	alone               bool
}

func (w *writer) any(depth int) any {
	switch kind := w.IntN(4); {
	case depth > 0 && kind == 0:
		items := []any{}
		for range w.IntN(4) {
			// Distinct items leave no doubt about which one an edit means.
			if item := w.any(depth - 1); !slices.ContainsFunc(items, func(o any) bool { return Equal(o, item) }) {
				items = append(items, item)
			}
		}
		return items
	case depth > 0 && kind == 1:
		return w.mapping(depth, w.IntN(4))
	}
	return awkward[w.IntN(len(awkward))]
}

func (w *writer) mapping(depth, size int) map[string]any {
	fields := map[string]any{}
	for range size {
		w.keys++
		fields[fmt.Sprint("k", w.keys)] = w.any(depth - 1)
	}
	return fields
}

func (w *writer) collection(value any, path []any, indent, parent int, dashed bool) {
	var steps []any
	if fields, ok := value.(map[string]any); ok {
		for _, key := range sortedKeys(fields) {
			steps = append(steps, key)
		}
	} else {
		for i := range value.([]any) {
			steps = append(steps, i)
		}
	}
	for i, step := range steps {
		lead := spaces(indent)
		if dashed && i == 0 {
			lead, w.lines = w.lines[len(w.lines)-1]+" ", w.lines[:len(w.lines)-1]
		} else if w.IntN(4) == 0 {
			w.lines = append(w.lines, []string{"", "# note: [x", lead + "# it's"}[w.IntN(3)])
		}
		first, here := len(w.lines), append(slices.Clone(path), step)
		if key, ok := step.(string); ok {
			w.value(lead+key+":", value.(map[string]any)[key], here, indent)
		} else {
			w.value(lead+"-", value.([]any)[step.(int)], here, indent)
		}
		w.spots = append(w.spots, spot{here, first, len(w.lines) - 1, parent, len(steps) == 1})
	}
}

func (w *writer) value(lead string, value any, path []any, indent int) {
	remark := []string{"", "", "  # why"}[w.IntN(3)]
	text, isText := value.(string)
	_, isList := value.([]any)
	dash, line := strings.HasSuffix(lead, "-"), len(w.lines)
	switch {
	case filled(value) && dash && w.IntN(4) > 0:
		w.lines = append(w.lines, lead)
		w.collection(value, path, indent+2, line, true)
	case filled(value) && w.IntN(4) > 0:
		w.lines = append(w.lines, lead+remark)
		if !isList || dash || w.IntN(2) == 0 {
			indent += 2 + 2*w.IntN(2)
		}
		w.collection(value, path, indent, line, false)
	case text == "one\ntwo\n":
		w.lines = append(w.lines, lead+" |"+remark, spaces(indent+3)+"one", spaces(indent+3)+"two")
	case text == "two words":
		w.lines = append(w.lines, lead+[]string{" >-", ""}[w.IntN(2)], spaces(indent+2)+"two", spaces(indent+2)+"words")
	case text == "x" || text == "é世界":
		w.lines = append(w.lines, lead+" "+text+remark)
	case isText && printable(text) && w.IntN(2) == 0:
		w.lines = append(w.lines, lead+"  '"+strings.ReplaceAll(text, "'", "''")+"'"+remark)
	case value == nil && w.IntN(2) == 0:
		w.lines = append(w.lines, lead+remark)
	default:
		data, _ := json.Marshal(value)
		w.lines = append(w.lines, lead+" "+string(data)+remark)
	}
}

// change returns the value with change applied to the collection that holds the path's end.
func change(value any, path []any, apply func(holder, step any) any) any {
	if len(path) == 1 {
		return apply(value, path[0])
	}
	if key, ok := path[0].(string); ok {
		value.(map[string]any)[key] = change(value.(map[string]any)[key], path[1:], apply)
	} else {
		value.([]any)[path[0].(int)] = change(value.([]any)[path[0].(int)], path[1:], apply)
	}
	return value
}

// TestProperty makes one random edit to each of many random documents. The
// result must parse, with Kubernetes' parser, to the intended value, and every
// byte before and after the lines of the edited entry must be as it was.
func TestProperty(t *testing.T) {
	for seed := range uint64(5000) {
		w := &writer{Rand: rand.New(rand.NewPCG(seed, 1)), lines: []string{"first: document", "---"}}
		value := w.mapping(4, 2+w.IntN(3))
		w.collection(value, nil, 0, 2, false)
		at, operation, fresh := w.spots[w.IntN(len(w.spots))], w.IntN(3), w.any(2)
		want := change(value, at.path, func(holder, step any) any {
			fields, isMap := holder.(map[string]any)
			items, _ := holder.([]any)
			for slices.ContainsFunc(items, func(o any) bool { return Equal(o, fresh) }) {
				fresh = w.any(2)
			}
			switch {
			case isMap && operation == 0:
				fields[step.(string)] = fresh
			case isMap && operation == 1:
				delete(fields, step.(string))
			case isMap:
				fields["new"] = fresh
			case operation == 0:
				items[step.(int)] = fresh
			case operation == 1:
				return slices.Delete(items, step.(int), step.(int)+1)
			default:
				return slices.Insert(items, step.(int)+1, fresh)
			}
			return holder
		})
		newline, bom := []string{"\n", "\r\n"}[w.IntN(2)], []string{"", "\ufeff"}[w.IntN(2)]
		lines := slices.Concat(w.lines, []string{"---", "last: document", ""})
		src := bom + strings.Join(lines, newline)
		out, err := Update([]byte(src), 1, want)
		got := string(out)
		if err != nil {
			t.Fatalf("seed %d: %v\n%s\nwant %#v", seed, err, src, want)
		}
		if parsed := read(t, strings.Split(got, newline+"---"+newline)[1]+newline); !Equal(parsed, want) {
			t.Fatalf("seed %d: got\n%s\nwant %#v", seed, got, want)
		}
		if !w.untouched(at, operation, src, got, newline) {
			t.Fatalf("seed %d: operation %d at %v changed other bytes:\n%s\nbecame\n%s", seed, operation, at.path, src, got)
		}
	}
}

func (w *writer) untouched(at spot, operation int, src, got, newline string) bool {
	before, after := strings.SplitAfter(src, newline), strings.SplitAfter(got, newline)
	if operation == 2 { // An addition only adds lines, in one place.
		same := 0
		for same < len(before) && before[same] == after[same] {
			same++
		}
		return strings.HasSuffix(got, strings.Join(before[same:], "")) && len(after) > len(before)
	}
	if operation == 1 && at.alone { // The key above gets {} or [].
		at.first = at.parent
	}
	if operation == 1 && strings.Contains(strings.TrimLeft(before[at.first], " "), "- ") {
		// The next entry may move up beside the dash.
		before[at.last+1] = strings.TrimLeft(before[at.last+1], " ")
	}
	head, tail := strings.Join(before[:at.first], ""), strings.Join(before[at.last+1:], "")
	return strings.HasPrefix(got, head) && strings.HasSuffix(got[len(head):], tail)
}

// TestPropertyRewrite turns random documents, YAML and JSON, into unrelated ones.
func TestPropertyRewrite(t *testing.T) {
	for seed := range uint64(1000) {
		w := &writer{Rand: rand.New(rand.NewPCG(seed, 2))}
		value := w.mapping(4, 3)
		w.collection(value, nil, 0, 0, false)
		asJSON, _ := json.MarshalIndent(value, "", "  ")
		w.keys = w.IntN(2)
		want := w.mapping(4, 3)
		for i, src := range []string{strings.Join(w.lines, "\n"), string(asJSON)} {
			got, err := Update([]byte(src), 0, want)
			if err != nil || !Equal(read(t, string(got)), want) || i == 1 && !json.Valid(got) {
				t.Fatalf("seed %d: %v\n%s\nbecame\n%s\nwant %#v", seed, err, src, got, want)
			}
		}
	}
}

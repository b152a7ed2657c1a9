package yamledit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Enlist renames a key of the mapping at a path of keys and indexes, and makes its value the one item of a list.
// Update would write the value anew. This leaves it where it is, with its comments:
//
//	source:                  sources:
//	  path: app # ours   →     - path: app # ours
//	  ref: a                     ref: a
func Enlist(src []byte, index int, at []any, from, to string) ([]byte, error) {
	f, err := split(src)
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= len(f.documents) {
		return nil, fmt.Errorf("there is no document %d", index+1)
	}
	d, err := parse(f.documents[index])
	if err != nil {
		return nil, err
	}
	want := enlisted(d.root.value, at, from, to)
	// JSON has no comments to keep, and a value from a merge key is written elsewhere.
	if en := d.root.entryAt(append(slices.Clone(at), from)); en != nil && d.unplaced == nil && !d.root.flow() {
		e := editor{document: d, newline: f.newline, layout: layoutOf(d)}
		key := strings.Replace(d.text[en.key.start:en.key.end], from, to, 1)
		value := e.asItem(en)
		text := d.text[:en.key.start] + key + d.text[en.key.end:value.start] + value.text + d.text[value.end:]
		if moved, err := parse(text); err == nil && Equal(moved.root.value, want) {
			f.documents[index] = text
			return f.join()
		}
	}
	return Update(src, index, want)
}

// enlisted is what Enlist does, to a value. It copies what it changes, which aliases may share.
func enlisted(value any, at []any, from, to string) any {
	switch value := value.(type) {
	case map[string]any:
		fields := maps.Clone(value)
		if len(at) == 0 {
			fields[to] = []any{fields[from]}
			delete(fields, from)
		} else if key, _ := at[0].(string); fields[key] != nil {
			fields[key] = enlisted(fields[key], at[1:], from, to)
		}
		return fields
	case []any:
		items := slices.Clone(value)
		for i := range items {
			if len(at) > 0 && at[0] == i {
				items[i] = enlisted(items[i], at[1:], from, to)
			}
		}
		return items
	}
	return value
}

// entryAt is nil if the path leads nowhere, or through an alias.
func (n *node) entryAt(path []any) (found *entry) {
	for _, step := range path {
		i, isIndex := step.(int)
		if !isIndex {
			i = slices.IndexFunc(n.entries, func(en *entry) bool { return en.key != nil && en.name() == step })
		}
		if i < 0 || i >= len(n.entries) {
			return nil
		}
		found, n = n.entries[i], n.entries[i].value
	}
	return found
}

// asItem puts an entry's value into a list.
func (e editor) asItem(en *entry) splice {
	n := en.value
	written := strings.TrimLeft(e.text[n.lead:n.end], " \t")
	dash := column(e.text, en.start) + e.layout.dash
	if n.Kind != yaml.MappingNode || n.flow() {
		if n.inFlow() || strings.Contains(written, "\n") {
			return splice{n.lead, n.end, " [" + written + "]"}
		}
		return splice{n.lead, n.end, e.newline + spaces(dash) + "- " + written}
	}
	indent := column(e.text, n.start)
	shift := max(dash+2-indent, 0)
	var body strings.Builder
	for line := range strings.Lines(e.text[lineStart(e.text, n.start):n.end]) {
		if strings.TrimRight(line, "\r\n") != "" {
			body.WriteString(spaces(shift))
		}
		body.WriteString(line)
	}
	head, bullet := e.text[n.lead:lineStart(e.text, n.start)], spaces(indent+shift-2)+"- "
	if n.Anchor != "" {
		head = strings.Replace(head, " &"+n.Anchor, "", 1)
		return splice{n.lead, n.end, head + bullet + "&" + n.Anchor + e.newline + body.String()}
	}
	return splice{n.lead, n.end, head + bullet + body.String()[len(bullet):]}
}

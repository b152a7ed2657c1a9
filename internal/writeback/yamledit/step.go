package yamledit

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// splice puts text in the place of a range of bytes.
type splice struct {
	start, end int
	text       string
}

// editor works out one splice for one parsed document.
type editor struct {
	*document
	newline string
	layout  layout
}

// step returns the splice that mends the first difference between a node and
// the wanted value. The caller parses again before the next, so splices never
// overlap, and what a changed anchor does to its aliases is mended in turn.
func (e editor) step(n *node, want any) splice {
	if len(n.entries) > 0 {
		if fields, ok := want.(map[string]any); ok && n.Kind == yaml.MappingNode && len(fields) > 0 {
			return e.stepMapping(n, fields)
		}
		if items, ok := want.([]any); ok && n.Kind == yaml.SequenceNode && len(items) > 0 {
			return e.stepSequence(n, items)
		}
	}
	if s, found := e.reword(n, want); found {
		return s
	}
	return e.replace(n, want)
}

func (e editor) stepMapping(n *node, want map[string]any) splice {
	// winner has the entry that gives each key its value.
	winner := map[string]*entry{}
	for _, en := range n.entries {
		for name := range en.fields() {
			if _, kept := want[name]; !kept && en.merges() {
				return e.replace(n, want)
			}
			winner[name] = en
		}
	}
	have, _ := n.value.(map[string]any)
	for i, en := range n.entries {
		value, kept := want[en.name()]
		switch {
		case !kept || en.merges() || Equal(have[en.name()], value):
		case winner[en.name()] == en:
			return e.step(en.value, value)
		case winner[en.name()].merges():
			return e.remove(n, i) // It comes back after the merge key, where it counts.
		}
	}
	for _, name := range sortedKeys(want) {
		if value, present := have[name]; !present || !Equal(value, want[name]) {
			return e.insert(n, len(n.entries), map[string]any{name: want[name]})
		}
	}
	return e.remove(n, slices.IndexFunc(n.entries, func(en *entry) bool {
		_, kept := want[en.name()]
		return !kept && !en.merges()
	}))
}

func (e editor) stepSequence(n *node, want []any) splice {
	have, _ := n.value.([]any)
	at := 0
	for len(have) > 0 && len(want) > 0 && Equal(have[0], want[0]) {
		have, want, at = have[1:], want[1:], at+1
	}
	for len(have) > 0 && len(want) > 0 && Equal(have[len(have)-1], want[len(want)-1]) {
		have, want = have[:len(have)-1], want[:len(want)-1]
	}
	switch {
	case len(want) == 0:
		return e.remove(n, at)
	case len(have) == 0:
		return e.insert(n, at, want[:1])
	case sameItem(have[0], want[0]):
		return e.step(n.entries[at].value, want[0])
	case among(have[0], want):
		return e.insert(n, at, want[:1])
	case among(want[0], have):
		return e.remove(n, at)
	}
	return e.step(n.entries[at].value, want[0])
}

func among(item any, items []any) bool {
	return slices.ContainsFunc(items, func(other any) bool { return sameItem(item, other) })
}

// sameItem tells whether two list items are one thing, perhaps changed, so
// that its comments should stay with it.
func sameItem(a, b any) bool {
	x, _ := a.(map[string]any)
	y, _ := b.(map[string]any)
	return Equal(a, b) || x["name"] != nil && Equal(x["name"], y["name"])
}

// keepAliases returns the splice, unless that would take away an anchor that is
// in use. Then it returns one that first writes out an alias of the anchor.
func (e editor) keepAliases(s splice) splice {
	for _, alias := range e.aliases {
		target := e.nodes[alias.Alias]
		if s.start < target.lead && target.end <= s.end && alias.start >= s.end {
			return e.replace(alias, alias.value)
		}
	}
	return s
}

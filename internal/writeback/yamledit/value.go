package yamledit

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"go.yaml.in/yaml/v3"
)

// maxValues bounds a document with its aliases expanded.
const maxValues = 2_000_000

// Equal tells whether two values are the same. 1 and 1.0 are.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case int64:
		if b, ok := b.(float64); ok {
			return float64(a) == b
		}
	case float64:
		if b, ok := b.(int64); ok {
			return a == float64(b)
		}
	}
	return a == b
}

// node is a YAML node with its value, and its place in the text.
type node struct {
	*yaml.Node
	value  any
	size   int
	parent *node
	// entries are the pairs of a mapping or the items of a sequence.
	entries []*entry
	// lead is just after the colon or dash that introduces the node. Its anchor
	// and tag come before start, which is its first character.
	lead, start, end int
}

type entry struct {
	// key is nil in a sequence.
	key, value *node
	// start is at the key, or at the dash.
	start int
}

func (n *node) collection() bool { return n.Kind == yaml.MappingNode || n.Kind == yaml.SequenceNode }
func (n *node) flow() bool       { return n.collection() && n.Style&yaml.FlowStyle != 0 }
func (n *node) inFlow() bool     { return n.parent != nil && n.parent.flow() }
func (n *node) blockScalar() bool {
	return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
}

func (e *entry) merges() bool { return e.key.Tag == "!!merge" }
func (e *entry) name() string { return fmt.Sprint(e.key.value) }

type document struct {
	text  string
	root  *node
	nodes map[*yaml.Node]*node
	// aliases are in the order of the text.
	aliases []*node
	// unplaced is why the nodes have no positions. Their values are still right.
	unplaced error
}

func parse(text string) (*document, error) {
	var top yaml.Node
	if err := yaml.Unmarshal([]byte(text), &top); err != nil {
		return nil, err
	}
	root := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	if len(top.Content) > 0 {
		root = top.Content[0]
	}
	d := &document{text: text, nodes: map[*yaml.Node]*node{}}
	var err error
	if d.root, err = d.build(root, nil); err != nil {
		return nil, err
	}
	d.unplaced = d.place()
	return d, nil
}

func (d *document) build(source *yaml.Node, parent *node) (*node, error) {
	n := &node{Node: source, parent: parent, size: 1}
	var key *node
	for _, content := range source.Content {
		child, err := d.build(content, n)
		if err != nil {
			return nil, err
		}
		if n.size += child.size; n.size > maxValues {
			return nil, fmt.Errorf("it has more than %d values", maxValues)
		}
		if n.Kind == yaml.MappingNode && key == nil {
			key = child
			continue
		}
		n.entries, key = append(n.entries, &entry{key: key, value: child}), nil
	}
	d.nodes[source] = n
	return n, d.evaluate(n)
}

func (d *document) evaluate(n *node) error {
	switch n.Kind {
	case yaml.AliasNode:
		target := d.nodes[n.Alias]
		if target == nil {
			return errors.New("an anchor contains itself")
		}
		n.value, n.size = target.value, target.size
		d.aliases = append(d.aliases, n)
	case yaml.SequenceNode:
		items := make([]any, len(n.entries))
		for i, e := range n.entries {
			items[i] = e.value.value
		}
		n.value = items
	case yaml.MappingNode:
		// As in kubectl and Helm, the later entry wins, even if that is a merge key.
		fields := map[string]any{}
		for _, e := range n.entries {
			maps.Copy(fields, e.fields())
		}
		n.value = fields
	default:
		n.value = scalarValue(n.Node)
	}
	return nil
}

// fields returns what an entry adds to its mapping.
func (e *entry) fields() map[string]any {
	if !e.merges() {
		return map[string]any{e.name(): e.value.value}
	}
	sources, many := e.value.value.([]any)
	if !many {
		sources = []any{e.value.value}
	}
	fields := map[string]any{}
	for _, source := range slices.Backward(sources) {
		more, _ := source.(map[string]any)
		maps.Copy(fields, more)
	}
	return fields
}

func scalarValue(n *yaml.Node) any {
	if n.Style == 0 {
		switch n.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false
		}
	}
	var value any
	if n.Decode(&value) != nil {
		return n.Value
	}
	switch v := value.(type) {
	case nil, bool, string, int64:
		return v
	case int:
		return int64(v)
	case uint64:
		return float64(v)
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return v
		}
	}
	return n.Value
}

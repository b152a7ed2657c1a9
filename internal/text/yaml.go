package text

import (
	"bytes"
	"fmt"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// MaxAliasBytes limits what YAML aliases may add to a file of settings or data.
const MaxAliasBytes = 4 << 20

// UnmarshalYAML reads settings. It refuses unknown fields, and what CheckAliases does.
func UnmarshalYAML(content []byte, into any) error {
	if err := CheckAliases(content); err != nil {
		return err
	}
	return yaml.UnmarshalStrict(content, into)
}

// CheckAliases refuses a YAML document whose aliases expand past MaxAliasBytes.
// The libraries count nodes and not bytes, so a small file could fill the memory.
// A fault of syntax is left to whatever reads the document.
func CheckAliases(content []byte) error {
	var document yamlv3.Node
	isYAML := bytes.ContainsRune(content, '*') && yamlv3.Unmarshal(content, &document) == nil
	if isYAML && AliasBytes(&document, MaxAliasBytes) > MaxAliasBytes {
		return fmt.Errorf("YAML aliases expand past the limit of %d MiB", MaxAliasBytes>>20)
	}
	return nil
}

// AliasBytes measures what aliases add below a node, without expanding them. It stops counting past a limit.
func AliasBytes(node *yamlv3.Node, limit int) int {
	return aliasMeter{sizes: map[*yamlv3.Node]int{}, most: limit + 1}.added(node)
}

type aliasMeter struct {
	sizes map[*yamlv3.Node]int
	most  int
}

func (m aliasMeter) added(node *yamlv3.Node) (total int) {
	if node.Kind == yamlv3.AliasNode {
		return m.expanded(node)
	}
	for _, child := range node.Content {
		total = min(total+m.added(child), m.most)
	}
	return total
}

func (m aliasMeter) expanded(node *yamlv3.Node) int {
	if node.Kind == yamlv3.AliasNode {
		node = node.Alias
	}
	if size, known := m.sizes[node]; known {
		return size
	}
	const nodeOverhead = 16
	m.sizes[node] = m.most // This is what a cycle finds.
	size := nodeOverhead + len(node.Value)
	for _, child := range node.Content {
		size = min(size+m.expanded(child), m.most)
	}
	m.sizes[node] = size
	return size
}

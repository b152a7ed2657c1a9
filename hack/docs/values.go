package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/glassgate/glassgate/hack/toolset"
)

const valuesFile = "manifests/chart/values.yaml"

// values writes the chart's schema and its reference.
func values(context.Context, *toolset.Set) (files, error) {
	text, err := os.ReadFile(valuesFile)
	if err != nil {
		return nil, err
	}
	root, reference, err := describeValues(text, constraints)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", valuesFile, err)
	}
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["$comment"] = "Generated from values.yaml by `make generate`. DO NOT EDIT."
	properties := root["properties"].(schema)
	properties["global"] = schema{"type": "object", "description": "Set by Helm when this is a subchart. Not used."}
	properties["enabled"] = schema{"type": "boolean", "description": "For a parent chart's condition. Not used."}
	encoded, err := json.MarshalIndent(root, "", "  ")
	return files{"manifests/chart/values.schema.json": string(encoded) + "\n", "docs/reference/values.md": reference}, err
}

// describer walks the values once, for both the schema and the page.
type describer struct {
	page *page
	// unused holds the constraints that no value has taken yet.
	unused map[string]schema
}

func describeValues(text []byte, constraints map[string]schema) (schema, string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, "", err
	}
	d := describer{page: newPage("Chart values", valuesFile), unused: maps.Clone(constraints)}
	d.page.paragraph("The chart refuses a key that is not here. [Install](../install.md) shows the values in use.")
	d.page.table("Value", "Default", "Meaning")
	root, err := d.section("", document.Content[0])
	if err == nil && len(d.unused) > 0 {
		err = fmt.Errorf("hack/docs/constraints.go names values that do not exist: %v", slices.Sorted(maps.Keys(d.unused)))
	}
	return root, d.page.String(), err
}

// section describes a map with fixed keys.
func (d describer) section(prefix string, node *yaml.Node) (schema, error) {
	properties, required := schema{}, []string{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		described, err := d.value(prefix+key.Value, comment(key), value)
		if err != nil {
			return nil, err
		}
		properties[key.Value] = described
		// Helm drops a key that is set to null, and the templates cannot do without these.
		if described["required"] != nil || value.Kind == yaml.ScalarNode && value.Value != "" {
			required = append(required, key.Value)
		}
	}
	return schema{"type": "object", "additionalProperties": false, "properties": properties, "required": required}, nil
}

var typeOfTag = map[string]string{
	"!!str": "string", "!!int": "integer", "!!float": "number", "!!bool": "boolean", "!!seq": "array", "!!map": "object",
}

func (d describer) value(path, meaning string, node *yaml.Node) (schema, error) {
	constraint, constrained := d.unused[path]
	delete(d.unused, path)
	if node.Kind == yaml.MappingNode && len(node.Content) > 0 && !constrained {
		if meaning != "" {
			d.page.row(code(path), "", meaning)
		}
		return d.section(path+".", node)
	}
	if meaning == "" || typeOfTag[node.Tag] == "" {
		return nil, fmt.Errorf("%s needs a comment above it, and a default that is not null", path)
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(value)
	d.page.row(code(path), code(strings.ReplaceAll(string(encoded), `","`, `", "`)), meaning)
	described := schema{"type": typeOfTag[node.Tag], "description": meaning}
	if node.Kind == yaml.SequenceNode {
		described["items"] = text
	}
	maps.Copy(described, constraint)
	return described, err
}

func comment(key *yaml.Node) string {
	var lines []string
	for line := range strings.Lines(key.HeadComment) {
		lines = append(lines, strings.TrimSpace(strings.TrimPrefix(line, "#")))
	}
	return strings.Join(lines, " ")
}

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/policies"
)

const inputIntroduction = `<!-- Generated from the types in policies/input*.go by "make generate". Do not edit. -->

# The input of a rule

Every rule, built in or yours, reads this one document and has no other way to the cluster.
` + "`glassgate-compat input -f FILE`" + ` prints it, and ` + "`glassgate-compat input --schema`" + ` prints its
[JSON Schema](../../policies/input.schema.json), against which rules are type-checked.
A list is never null. A field marked optional may be absent.
`

var marshaler = reflect.TypeFor[json.Marshaler]()

// comments holds the doc comments of struct fields, by "Type.Field".
type comments map[string]string

func describeInput(dir string) (comments, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	c := comments{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				c.add(spec)
			}
		}
	}
	return c, nil
}

func (c comments) add(spec *ast.TypeSpec) {
	if structure, ok := spec.Type.(*ast.StructType); ok {
		for _, field := range structure.Fields.List {
			for _, name := range field.Names {
				c[spec.Name.Name+"."+name.Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
			}
		}
	}
}

type property struct {
	name, description string
	optional          bool
	of                reflect.Type
}

func (c comments) properties(t reflect.Type) []property {
	var all []property
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous && name == "" {
			all = append(all, c.properties(field.Type)...)
		} else if field.IsExported() && name != "-" {
			all = append(all, property{name, c[t.Name()+"."+field.Name], options != "", field.Type})
		}
	}
	return all
}

func (c comments) schema() ([]byte, error) {
	root := c.object(reflect.TypeFor[policies.Input]())
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "The input of a glassgate rule"
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

func (c comments) object(t reflect.Type) map[string]any {
	properties, required := map[string]any{}, []string{}
	for _, p := range c.properties(t) {
		schema := c.schemaOf(p.of)
		schema["description"], properties[p.name] = p.description, schema
		if !p.optional {
			required = append(required, p.name)
		}
	}
	return map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

func (c comments) schemaOf(t reflect.Type) map[string]any {
	switch name := jsonType(t); {
	case t.Kind() == reflect.Pointer:
		return c.schemaOf(t.Elem())
	case name == "any":
		return map[string]any{}
	case name == "array":
		return map[string]any{"type": name, "items": c.schemaOf(t.Elem())}
	case name == "object" && t.Kind() == reflect.Struct:
		return c.object(t)
	default:
		return map[string]any{"type": name}
	}
}

func jsonType(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return jsonType(t.Elem())
	case kind == reflect.String, t.Name() == "Time":
		return "string"
	case kind == reflect.Interface, t.Implements(marshaler):
		return "any"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Slice:
		return "array"
	case kind == reflect.Struct, kind == reflect.Map:
		return "object"
	case kind == reflect.Float64:
		return "number"
	}
	return "integer"
}

func (c comments) page() []byte {
	page := bytes.NewBufferString(inputIntroduction)
	queue := []reflect.Type{reflect.TypeFor[policies.Input]()}
	for i := 0; i < len(queue); i++ {
		fmt.Fprintf(page, "\n## %s\n\n| Field | Type | Meaning |\n| --- | --- | --- |\n", queue[i].Name())
		for _, p := range c.properties(queue[i]) {
			t, prefix := p.of, ""
			if p.optional {
				prefix = "optional "
			}
			for ; t.Kind() == reflect.Pointer || jsonType(t) == "array"; t = t.Elem() {
				if t.Kind() == reflect.Slice {
					prefix += "list of "
				}
			}
			name := jsonType(t)
			if name == "object" && t.Kind() == reflect.Struct {
				if name = fmt.Sprintf("[%s](#%s)", t.Name(), strings.ToLower(t.Name())); !slices.Contains(queue, t) {
					queue = append(queue, t)
				}
			}
			fmt.Fprintf(page, "| `%s` | %s%s | %s |\n", p.name, prefix, name, strings.NewReplacer("*", `\*`, "|", `\|`).Replace(p.description))
		}
	}
	return page.Bytes()
}

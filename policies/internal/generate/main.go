// Command generate writes the input's JSON Schema and reference page from the
// Go types in policies, and the page of rules from their METADATA. It runs in
// the policies folder.
package main

import (
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	files, err := generate(".")
	for path, content := range files {
		if err == nil {
			err = os.WriteFile(path, content, 0o644)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

// generate returns the content of each generated file, by its path.
func generate(dir string) (map[string][]byte, error) {
	types, err := describeInput(dir)
	if err != nil {
		return nil, err
	}
	schema, err := types.schema()
	if err != nil {
		return nil, err
	}
	rules, err := rulesPage(dir, schema)
	return map[string][]byte{
		filepath.Join(dir, "input.schema.json"):                   schema,
		filepath.Join(dir, "..", "docs", "reference", "input.md"): types.page(),
		filepath.Join(dir, "..", "docs", "reference", "rules.md"): rules,
	}, err
}

package main

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/glassgate/glassgate/internal/rego"
)

const rulesIntroduction = `<!-- Generated from the METADATA in policies/rules by "make generate". Do not edit. -->

# The gate's rules

A ` + "`block`" + ` finding stops the sync, and a ` + "`warn`" + ` finding does not. [The gate](gate.md) says how to
change a rule's severity or waive a finding, and [Writing rules](../writing-rules.md) how to add your own.

| Rule | Default | Meaning |
| --- | --- | --- |
`

// rulesPage reads the rules from disk, and checks them against the new schema:
// the embedded one may be out of date.
func rulesPage(dir string, schema []byte) ([]byte, error) {
	policy, err := rego.Load(rego.Options{Paths: []string{filepath.Join(dir, "lib"), filepath.Join(dir, "rules")}, InputSchema: schema})
	if err != nil {
		return nil, err
	}
	table, sections := bytes.NewBufferString(rulesIntroduction), &bytes.Buffer{}
	for _, severity := range []string{"block", "warn"} {
		for _, pkg := range policy.Packages() {
			name, isRule := strings.CutPrefix(pkg.Name, "glassgate.rules.")
			if _, blocks := pkg.Rules["deny"]; !isRule || blocks != (severity == "block") {
				continue
			}
			if pkg.Title == "" || pkg.Description == "" {
				return nil, fmt.Errorf("%s: the package's METADATA needs a title and a description", pkg.Location)
			}
			id := strings.ReplaceAll(name, "_", "-")
			fmt.Fprintf(table, "| [`%s`](#%s) | %s | %s |\n", id, id, severity, pkg.Title)
			fmt.Fprintf(sections, "\n## %s\n\n%s\n\nDefault: %s. Source: [%s.rego](../../policies/rules/%s.rego).\n",
				id, strings.TrimSpace(pkg.Description), severity, name, name)
		}
	}
	return append(table.Bytes(), sections.Bytes()...), nil
}

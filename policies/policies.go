// Package policies holds the gate's built-in Rego rules, the input that every
// rule reads, and the code that runs them beside an author's own.
package policies

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/glassgate/glassgate/internal/rego"
	"github.com/glassgate/glassgate/internal/rego/inputs"
	"github.com/glassgate/glassgate/policies/drift"
)

//go:generate go run ./internal/generate

var (
	//go:embed lib rules
	builtin embed.FS
	//go:embed input.schema.json
	inputSchema []byte
)

const rulePrefix = "glassgate.rules."

// Options says which rules to load beside the built-in ones.
type Options struct {
	// Paths are folders, mounted ConfigMaps, .rego files, data files and bundles.
	Paths []string
	// Timeout limits each rule. Zero means 10 seconds.
	Timeout time.Duration
	// Print receives the output of print(). Nil discards it.
	Print io.Writer
}

func (o Options) rego() rego.Options {
	return rego.Options{Builtin: builtin, InputSchema: inputSchema, Paths: o.Paths, Timeout: o.Timeout, Print: o.Print}
}

// Rule describes one rule, from its METADATA.
type Rule struct {
	// ID is the name that reports, severities and waivers use.
	ID                 string
	Title, Description string
	// Severity is that of its gravest findings.
	Severity Severity

	pkg rego.Package
}

// Set is the built-in rules and an author's, compiled. It is safe for concurrent use.
type Set struct {
	policy *rego.Policy
	rules  []Rule
}

// Load compiles the rules, and type-checks them against the input's schema.
func Load(opts Options) (*Set, error) {
	policy, err := rego.Load(opts.rego())
	if err != nil {
		return nil, err
	}
	set := &Set{policy: policy}
	for _, pkg := range policy.Packages() {
		if err := set.add(pkg); err != nil {
			return nil, err
		}
	}
	for _, path := range opts.Paths {
		if err := set.checkUsed(path); err != nil {
			return nil, err
		}
	}
	return set, nil
}

func (s *Set) add(pkg rego.Package) error {
	name, isRule := strings.CutPrefix(pkg.Name, rulePrefix)
	severity := gravest(pkg)
	switch {
	case len(pkg.Origins) > 1 && slices.Contains(pkg.Origins, ""):
		path := slices.Max(pkg.Origins)
		return fmt.Errorf("policy %s: package %s is built in: choose another name", path, pkg.Name)
	case !isRule, severity == "" && (strings.HasSuffix(name, "_test") || strings.Contains(name, ".")):
		return nil
	case severity == "":
		return fmt.Errorf("%s: package %s defines neither deny nor warn", pkg.Location, pkg.Name)
	}
	id := strings.ReplaceAll(name, "_", "-")
	s.rules = append(s.rules, Rule{ID: id, Title: pkg.Title, Description: pkg.Description, Severity: severity, pkg: pkg})
	return nil
}

func gravest(pkg rego.Package) Severity {
	for _, set := range findingSets {
		if _, ok := pkg.Rules[set.name]; ok {
			return set.severity
		}
	}
	return ""
}

// checkUsed refuses a path that would check nothing in silence. A path with
// only data or libraries is of use if another path has rules.
func (s *Set) checkUsed(path string) error {
	if slices.ContainsFunc(s.rules, func(r Rule) bool { return slices.Contains(r.pkg.Origins, path) }) {
		return nil
	}
	const want = "a rule is a package under glassgate.rules with a deny or warn set"
	supports, location := s.policy.HasData(path), ""
	for _, pkg := range s.policy.Packages() {
		if !slices.Contains(pkg.Origins, path) {
			continue
		}
		if gravest(pkg) != "" {
			return fmt.Errorf("%s: policy %s loads no rule: it has package %s, but %s", pkg.Location, path, pkg.Name, want)
		}
		supports, location = true, cmp.Or(location, pkg.Location+": ")
	}
	if supports && slices.ContainsFunc(s.rules, func(r Rule) bool { return r.pkg.Origins[0] != "" }) {
		return nil
	}
	return fmt.Errorf("%spolicy %s loads no rule: %s", location, path, want)
}

// Rules lists the rules, sorted by name.
func (s *Set) Rules() []Rule { return slices.Clone(s.rules) }

// Test runs the Rego tests under opts.Paths, and reports to w. They may be of the gate's
// rules, of an emergency policy and of a drift policy, each of which is checked against its
// own input. The error is for tests that could not run, not for those that fail.
func Test(ctx context.Context, opts Options, w io.Writer, verbose bool) (passed bool, err error) {
	packages, err := rego.Packages(opts.Paths)
	if err != nil {
		return false, err
	}
	// Where there are only the gate's rules, what would stop a check stops the test.
	hasOthers := slices.ContainsFunc(packages, func(pkg rego.Package) bool {
		return pkg.Name == inputs.EmergencyPackage || pkg.Name == inputs.DriftPackage
	})
	if !hasOthers {
		if _, err := Load(opts); err != nil {
			return false, err
		}
	}
	return rego.Test(ctx, opts.rego(), []rego.Sort{
		{Package: strings.TrimSuffix(rulePrefix, "."), Builtin: builtin, InputSchema: inputSchema},
		{Package: inputs.EmergencyPackage, InputSchema: inputs.Emergency},
		{Package: inputs.DriftPackage, Builtin: drift.Rego, InputSchema: inputs.Drift},
	}, w, verbose)
}

// InputSchema returns the JSON Schema of Input.
func InputSchema() []byte { return slices.Clone(inputSchema) }

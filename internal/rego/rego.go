// Package rego loads and evaluates Rego on the terms that all of glassgate
// shares: no network, a time limit, and errors that give a file and a line.
package rego

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	opa "github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown/print"
)

// DefaultTimeout limits one evaluation when Options.Timeout is zero.
const DefaultTimeout = 10 * time.Second

var networkBuiltins = []string{"http.send", "net.lookup_ip_addr"}

// Options says what to load.
type Options struct {
	// Builtin holds modules that are compiled into the program.
	Builtin fs.FS
	// Paths are folders, mounted ConfigMaps, .rego files, data files and
	// .tar.gz bundles. Files named *_test.rego are loaded only by Test.
	Paths []string
	// InputSchema, if set, is a JSON Schema that modules are type-checked against.
	InputSchema []byte
	// Timeout limits each evaluation.
	Timeout time.Duration
	// Print receives the output of print(). Nil discards it.
	Print io.Writer
}

// Policy is a compiled set of modules and data. It is safe for concurrent use.
type Policy struct {
	compiler *ast.Compiler
	store    storage.Store
	packages []Package
	hasData  map[string]bool
	timeout  time.Duration
	printer  *printer
	queries  sync.Map // query text to opa.PreparedEvalQuery
}

// Package describes one Rego package, which may span several files.
type Package struct {
	// Name is the dotted name without "data.", such as "glassgate.emergency".
	Name string
	// Origins lists the Options.Paths that define it; "" stands for Builtin.
	Origins []string
	// Rules maps each rule's name to the "file:line" of its first definition.
	Rules map[string]string
	// Location is the "file:line" of the first package clause.
	Location string
	// Title, Description and Custom come from the package's METADATA.
	Title, Description string
	Custom             map[string]any
}

// Load reads and compiles a policy.
func Load(opts Options) (*Policy, error) {
	src, err := read(opts, false)
	if err != nil {
		return nil, err
	}
	compiler, err := newCompiler(opts, src)
	if err != nil {
		return nil, err
	}
	if compiler.Compile(src.modules); compiler.Failed() {
		return nil, located("policy", compiler.Errors)
	}
	return &Policy{
		compiler: compiler,
		store:    inmem.NewFromObject(src.data),
		packages: describe(src),
		hasData:  src.hasData,
		timeout:  cmp.Or(opts.Timeout, DefaultTimeout),
		printer:  &printer{w: cmp.Or(opts.Print, io.Discard)},
	}, nil
}

func read(opts Options, tests bool) (*sources, error) {
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.AllowNet = []string{} // also stops remote $ref in json.match_schema
	capabilities.Builtins = slices.DeleteFunc(slices.Clone(capabilities.Builtins), func(b *ast.Builtin) bool {
		return slices.Contains(networkBuiltins, b.Name)
	})
	src := &sources{
		parser:  ast.ParserOptions{ProcessAnnotation: true, Capabilities: capabilities},
		tests:   tests,
		modules: map[string]*ast.Module{},
		origins: map[string]string{},
		data:    map[string]any{},
		hasData: map[string]bool{},
	}
	if opts.Builtin != nil {
		if err := src.addFS(opts.Builtin); err != nil {
			return nil, err
		}
	}
	for _, path := range opts.Paths {
		if err := src.addPath(path); err != nil {
			return nil, err
		}
	}
	return src, nil
}

func newCompiler(opts Options, src *sources) (*ast.Compiler, error) {
	compiler := ast.NewCompiler().WithCapabilities(src.parser.Capabilities).WithEnablePrintStatements(true).
		WithPathConflictsCheck(func(path []string) (bool, error) { return occupied(src.data, path), nil })
	if opts.InputSchema == nil {
		return compiler, nil
	}
	var schema any
	if err := json.Unmarshal(opts.InputSchema, &schema); err != nil {
		return nil, fmt.Errorf("reading the input schema: %w", err)
	}
	schemas := ast.NewSchemaSet()
	schemas.Put(ast.SchemaRootRef, schema)
	return compiler.WithSchemas(schemas), nil
}

// occupied reports whether data would hide a rule at path.
func occupied(data any, path []string) bool {
	for _, key := range path {
		object, ok := data.(map[string]any)
		if !ok {
			return true
		}
		if data, ok = object[key]; !ok {
			return false
		}
	}
	return true
}

func describe(src *sources) []Package {
	byName := map[string]*Package{}
	for _, file := range slices.Sorted(maps.Keys(src.modules)) {
		module := src.modules[file]
		name := dotted(module.Package.Path[1:])
		pkg := byName[name]
		if pkg == nil {
			pkg = &Package{Name: name, Rules: map[string]string{}, Location: fmt.Sprintf("%s:%d", file, module.Package.Location.Row)}
			byName[name] = pkg
		}
		if origin := src.origins[file]; !slices.Contains(pkg.Origins, origin) {
			pkg.Origins = append(pkg.Origins, origin)
		}
		for _, rule := range module.Rules {
			head := rule.Head.Ref()[0].String()
			pkg.Rules[head] = cmp.Or(pkg.Rules[head], fmt.Sprintf("%s:%d", file, rule.Location.Row))
		}
		for _, a := range module.Annotations {
			if a.Scope == "package" {
				pkg.Title, pkg.Description, pkg.Custom = a.Title, a.Description, a.Custom
			}
		}
	}
	var packages []Package
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		packages = append(packages, *byName[name])
	}
	return packages
}

func dotted(ref ast.Ref) string {
	parts := make([]string, len(ref))
	for i, term := range ref {
		parts[i] = strings.Trim(term.String(), `"`)
	}
	return strings.Join(parts, ".")
}

// Packages lists the loaded packages, sorted by name.
func (p *Policy) Packages() []Package { return p.packages }

// HasData reports whether one of Options.Paths held data.
func (p *Policy) HasData(path string) bool { return p.hasData[path] }

// Package finds a package by its dotted name.
func (p *Policy) Package(name string) (Package, bool) {
	i := slices.IndexFunc(p.packages, func(pkg Package) bool { return pkg.Name == name })
	if i < 0 {
		return Package{}, false
	}
	return p.packages[i], true
}

// Input is a document that is ready for any number of evaluations.
type Input struct{ value ast.Value }

// NewInput converts v as encoding/json would.
func NewInput(v any) (Input, error) {
	value, err := ast.InterfaceToValue(v)
	if err != nil {
		return Input{}, fmt.Errorf("converting the policy input: %w", err)
	}
	return Input{value}, nil
}

// Eval returns the value of one rule, such as "deny" in "glassgate.emergency",
// in the types of encoding/json: a set is a sorted []any, and a number is a
// json.Number. It returns nil if the rule is undefined. A built-in function
// that fails is an error here, where plain OPA would make the rule undefined.
func (p *Policy) Eval(ctx context.Context, pkg, rule string, input Input) (any, error) {
	described, _ := p.Package(pkg)
	location, defined := described.Rules[rule]
	if !defined {
		return nil, nil
	}
	query, err := p.prepare(ctx, pkg+"."+rule)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	limited, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	results, err := query.Eval(limited, opa.EvalParsedInput(input.value), opa.EvalPrintHook(p.printer))
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, fmt.Errorf("%s: %w", location, ctx.Err())
	case err != nil && errors.Is(limited.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("%s: %s.%s ran past its time limit of %s", location, pkg, rule, p.timeout)
	case err != nil:
		return nil, fmt.Errorf("evaluating %s.%s: %w", pkg, rule, err)
	case len(results) == 0:
		return nil, nil
	}
	return results[0].Expressions[0].Value, nil
}

func (p *Policy) prepare(ctx context.Context, path string) (opa.PreparedEvalQuery, error) {
	if query, ok := p.queries.Load(path); ok {
		return query.(opa.PreparedEvalQuery), nil
	}
	ref := ast.DefaultRootRef.Copy()
	for part := range strings.SplitSeq(path, ".") {
		ref = ref.Append(ast.StringTerm(part))
	}
	query, err := opa.New(opa.Query(ref.String()), opa.Compiler(p.compiler), opa.Store(p.store),
		opa.StrictBuiltinErrors(true), opa.EnablePrintStatements(true)).PrepareForEval(ctx)
	if err == nil {
		p.queries.Store(path, query)
	}
	return query, err
}

type printer struct {
	mu sync.Mutex
	w  io.Writer
}

func (p *printer) Print(ctx print.Context, message string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err := fmt.Fprintf(p.w, "%s: %s\n", ctx.Location, message)
	return err
}

package rego

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Sort is one sort of policy, with an input of its own.
type Sort struct {
	// Package is the dotted name of its package, or of the one above its packages.
	Package     string
	Builtin     fs.FS
	InputSchema []byte
}

// divide gives each sort its modules: those in its package, those that use it, such as
// tests, and the libraries that these use. A library is so checked against the input of each
// sort that uses it. What is left goes to the first sort that has any, or else to the first.
func divide(modules map[string]*ast.Module, sorts []Sort) []map[string]*ast.Module {
	shares := make([]map[string]*ast.Module, len(sorts))
	left := maps.Clone(modules)
	for i, sort := range sorts {
		shares[i] = shareOf(modules, sort)
		maps.DeleteFunc(left, func(name string, _ *ast.Module) bool { return shares[i][name] != nil })
	}
	first := max(slices.IndexFunc(shares, func(share map[string]*ast.Module) bool { return len(share) > 0 }), 0)
	maps.Copy(shares[first], left)
	addLibraries(shares[first], modules)
	return shares
}

func shareOf(modules map[string]*ast.Module, sort Sort) map[string]*ast.Module {
	share := map[string]*ast.Module{}
	for name, module := range modules {
		own := strings.TrimSuffix(dotted(module.Package.Path[1:]), "_test")
		isUser := slices.ContainsFunc(uses(module), func(used string) bool { return isWithin(used, sort.Package) })
		if isWithin(own, sort.Package) || isUser {
			share[name] = module
		}
	}
	addLibraries(share, modules)
	return share
}

func addLibraries(share, modules map[string]*ast.Module) {
	for queue := slices.Collect(maps.Values(share)); len(queue) > 0; queue = queue[1:] {
		used := uses(queue[0])
		for name, module := range modules {
			own := dotted(module.Package.Path[1:])
			isUsed := slices.ContainsFunc(used, func(path string) bool { return isWithin(path, own) || isWithin(own, path) })
			if share[name] == nil && (isUsed || module.Package.Equal(queue[0].Package)) {
				share[name], queue = module, append(queue, module)
			}
		}
	}
}

// uses lists the dotted paths below data that a module refers to.
func uses(module *ast.Module) (paths []string) {
	note := func(ref ast.Ref) bool {
		if prefix := ref.ConstantPrefix(); ref.HasPrefix(ast.DefaultRootRef) && len(prefix) > 1 {
			paths = append(paths, dotted(prefix[1:]))
		}
		return false
	}
	for _, imported := range module.Imports {
		ast.WalkRefs(imported, note)
	}
	for _, rule := range module.Rules {
		ast.WalkRefs(rule, note)
	}
	return paths
}

func isWithin(path, outer string) bool { return path == outer || strings.HasPrefix(path, outer+".") }

package rego

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/tester"
)

// Test runs the test_ rules under opts.Paths, as `opa test` does, and reports
// to w. A test that fails is a false result; one that cannot run is an error.
// Each sort of policy is compiled by itself, with its own Builtin and InputSchema.
func Test(ctx context.Context, opts Options, sorts []Sort, w io.Writer, verbose bool) (passed bool, err error) {
	own, err := read(Options{Paths: opts.Paths}, true)
	if err != nil {
		return false, err
	}
	var results []*tester.Result
	for i, share := range divide(own.modules, sorts) {
		if len(share) == 0 {
			continue
		}
		opts.Builtin, opts.InputSchema = sorts[i].Builtin, sorts[i].InputSchema
		more, err := testShare(ctx, opts, share)
		if err != nil {
			return false, err
		}
		// A library's tests run with each sort that uses it, and count once.
		results = append(results, slices.DeleteFunc(more, func(result *tester.Result) bool {
			return slices.ContainsFunc(results, func(known *tester.Result) bool { return known.Location.String() == result.Location.String() })
		})...)
	}
	if len(results) == 0 {
		return false, fmt.Errorf("no rule named test_* in %s", strings.Join(opts.Paths, ", "))
	}
	passed = true
	replay := make(chan *tester.Result, len(results))
	for _, result := range results {
		passed = passed && !result.Fail
		if result.Error != nil {
			err = errors.Join(err, fmt.Errorf("%s: %s: %w", result.Location, result.Name, result.Error))
		}
		replay <- result
	}
	close(replay)
	return passed && err == nil, errors.Join(err, tester.PrettyReporter{Output: w, Verbose: verbose}.Report(replay))
}

func testShare(ctx context.Context, opts Options, share map[string]*ast.Module) (results []*tester.Result, err error) {
	src, err := read(opts, true)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(src.modules, func(name string, _ *ast.Module) bool { return src.origins[name] != "" && share[name] == nil })
	compiler, err := newCompiler(opts, src)
	if err != nil {
		return nil, err
	}
	stream, err := tester.NewRunner().SetCompiler(compiler).SetStore(inmem.NewFromObject(src.data)).SetModules(src.modules).
		CapturePrintOutput(true).RaiseBuiltinErrors(true).SetTimeout(cmp.Or(opts.Timeout, DefaultTimeout)).RunTests(ctx, nil)
	if err != nil {
		return nil, located("policy", err)
	}
	for result := range stream {
		results = append(results, result)
	}
	return results, nil
}

// Packages lists the packages under some paths, without compiling them.
func Packages(paths []string) ([]Package, error) {
	src, err := read(Options{Paths: paths}, false)
	if err != nil {
		return nil, err
	}
	return describe(src), nil
}

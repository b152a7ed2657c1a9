package rego

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/tester"
)

// Test runs the test_ rules under opts.Paths, as `opa test` does, and reports
// to w. A test that fails is a false result; one that cannot run is an error.
func Test(ctx context.Context, opts Options, w io.Writer, verbose bool) (passed bool, err error) {
	src, err := read(opts, true)
	if err != nil {
		return false, err
	}
	compiler, err := newCompiler(opts, src)
	if err != nil {
		return false, err
	}
	stream, err := tester.NewRunner().SetCompiler(compiler).SetStore(inmem.NewFromObject(src.data)).SetModules(src.modules).
		CapturePrintOutput(true).RaiseBuiltinErrors(true).SetTimeout(cmp.Or(opts.Timeout, DefaultTimeout)).RunTests(ctx, nil)
	if err != nil {
		return false, located("policy", err)
	}
	var results []*tester.Result
	for result := range stream {
		results = append(results, result)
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

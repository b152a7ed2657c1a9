package main

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/glassgate/glassgate/hack/toolset"
)

const metricPrefix = "glassgate_"

type metric struct {
	name, kind, help string
	labels           []string
}

// metrics writes the reference of the metrics, from where the code declares them.
func metrics(context.Context, *toolset.Set) (files, error) {
	var all []metric
	for _, root := range []string{"cmd", "internal", "webhook"} {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			if err == nil {
				all = append(all, metricsIn(file)...)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(all, func(a, b metric) int { return cmp.Compare(a.name, b.name) })
	p := newPage("Metrics", "the metrics' declarations")
	p.paragraph("Each Pod serves `/metrics` on its port `metrics`, over plain HTTP. No label holds a namespace, an object or a person. " +
		"Only the controller's leader reports debts. `COMPONENT` is `webhook` or `guard`. [Operations](../operations.md#monitor-it) has the alerts and the dashboard.")
	p.table("Metric", "Type", "Labels", "Meaning")
	for _, m := range all {
		if m.help == "" {
			return nil, fmt.Errorf("the metric %s needs its help as a literal", m.name)
		}
		p.row(code(m.name), m.kind, code(m.labels...), m.help)
	}
	return files{"docs/reference/metrics.md": p.String()}, nil
}

func metricsIn(file *ast.File) []metric {
	var found []metric
	for node := range ast.Preorder(file) {
		if call, ok := node.(*ast.CallExpr); ok && len(call.Args) > 0 {
			if m := declaredBy(call); strings.HasPrefix(m.name, metricPrefix) {
				found = append(found, m)
			}
		}
	}
	return found
}

// declaredBy knows NewDesc(name, help, labels, …), and calls such as NewCounterVec(CounterOpts{…}, labels).
func declaredBy(call *ast.CallExpr) metric {
	if selected(call.Fun) == "NewDesc" && len(call.Args) == 4 {
		return metric{name: literal(call.Args[0]), kind: "gauge", help: literal(call.Args[1]), labels: literals(call.Args[2])}
	}
	options, ok := call.Args[0].(*ast.CompositeLit)
	if !ok || !strings.HasSuffix(selected(options.Type), "Opts") {
		return metric{}
	}
	fields := map[string]string{}
	for _, element := range options.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			fields[fmt.Sprint(pair.Key)] = literal(pair.Value)
		}
	}
	m := metric{name: fields["Name"], help: fields["Help"], kind: strings.ToLower(strings.TrimSuffix(selected(options.Type), "Opts"))}
	if len(call.Args) > 1 {
		m.labels = literals(call.Args[1])
	}
	return m
}

func selected(expression ast.Expr) string {
	if selector, ok := expression.(*ast.SelectorExpr); ok {
		return selector.Sel.Name
	}
	return ""
}

// literal is the value of a string literal, or of a sum. A variable in a sum stands as its name, in capitals.
func literal(expression ast.Expr) string {
	switch e := expression.(type) {
	case *ast.BasicLit:
		value, _ := strconv.Unquote(e.Value)
		return value
	case *ast.BinaryExpr:
		if variable, ok := e.Y.(*ast.Ident); ok {
			return literal(e.X) + strings.ToUpper(variable.Name)
		}
		return literal(e.X) + literal(e.Y)
	}
	return ""
}

// literals returns the strings in a list, or a single one.
func literals(expression ast.Expr) []string {
	elements := []ast.Expr{expression}
	if list, ok := expression.(*ast.CompositeLit); ok {
		elements = list.Elts
	}
	var found []string
	for _, element := range elements {
		if value := literal(element); value != "" {
			found = append(found, value)
		}
	}
	return found
}

package appset

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// maxApplications bounds a matrix.
const maxApplications = 10_000

// set is the parameters of one Application, and the places that they are written in.
type set struct {
	parameters map[string]any
	places     []render.Place
}

// under lays another set over this one.
func (s set) under(other set) set {
	return set{render.Merged(s.parameters, other.parameters), slices.Concat(s.places, other.places)}
}

// unknownGenerator takes its parameters from something that glassgate cannot read.
type unknownGenerator string

func (u unknownGenerator) Error() string { return string(u) }

// generators runs those of one ApplicationSet.
type generators struct {
	w         render.Workspace
	source    render.Source
	templates templates
}

// run returns the sets of the generator that lies at a path of the spec.
func (g generators) run(generator map[string]any, at tree.Path) (sets []set, err error) {
	kinds := slices.DeleteFunc(slices.Sorted(maps.Keys(generator)), func(key string) bool { return key == "selector" })
	if len(kinds) != 1 {
		return nil, fmt.Errorf("%s is not one generator", at)
	}
	switch options, at := tree.Mapping(generator[kinds[0]]), at.Child(kinds[0]); kinds[0] {
	case "list":
		sets, err = g.list(options, at)
	case "git":
		sets, err = g.git(options)
	case "matrix":
		sets, err = g.matrix(tree.List(options["generators"]), at.Child("generators"))
	case "merge":
		sets, err = g.merge(options, at.Child("generators"))
	default:
		err = unknownGenerator("its " + kinds[0] + " generator, which reads something other than Git")
	}
	if err != nil || generator["selector"] == nil {
		return sets, err
	}
	return selected(sets, tree.Mapping(generator["selector"]))
}

func (g generators) list(options map[string]any, at tree.Path) (sets []set, err error) {
	for i, element := range tree.List(options["elements"]) {
		sets = append(sets, set{tree.Mapping(element), []render.Place{{File: g.source.Spec(), At: at.Child("elements", i)}}})
	}
	var more []map[string]any
	err = yaml.Unmarshal([]byte(tree.Text(options["elementsYaml"])), &more)
	for _, element := range more {
		sets = append(sets, set{parameters: element})
	}
	return sets, err
}

// matrix runs the second generator for each set of the first, whose parameters it can use.
func (g generators) matrix(pair []any, at tree.Path) (sets []set, err error) {
	if len(pair) != 2 {
		return nil, errors.New("a matrix needs two generators")
	}
	rows, err := g.run(tree.Mapping(pair[0]), at.Child(0))
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		second, err := g.templates.fill(pair[1], row.parameters)
		if err != nil {
			return nil, err
		}
		columns, err := g.run(tree.Mapping(second), at.Child(1))
		if err != nil {
			return nil, err
		}
		for _, column := range columns {
			sets = append(sets, column.under(row))
		}
		if len(sets) > maxApplications {
			return nil, fmt.Errorf("it generates more than %d Applications", maxApplications)
		}
	}
	return sets, nil
}

// merge lays each later generator's sets over those of the first that have the same keys.
func (g generators) merge(options map[string]any, at tree.Path) (sets []set, err error) {
	keyOf := func(s set) string {
		var values []any
		for _, key := range tree.List(options["mergeKeys"]) {
			values = append(values, flatten(s.parameters)[tree.Text(key)])
		}
		return string(field.Encode(values).Raw)
	}
	for i, generator := range tree.List(options["generators"]) {
		more, err := g.run(tree.Mapping(generator), at.Child(i))
		if err != nil {
			return nil, err
		}
		if i == 0 {
			sets = more
			continue
		}
		for _, over := range more {
			if base := slices.IndexFunc(sets, func(s set) bool { return keyOf(s) == keyOf(over) }); base >= 0 {
				sets[base] = sets[base].under(over)
			}
		}
	}
	return sets, nil
}

func selected(sets []set, fields map[string]any) ([]set, error) {
	var written metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &written); err != nil {
		return nil, err
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(sets, func(s set) bool { return !selector.Matches(labels.Set(flatten(s.parameters))) }), nil
}

// flatten gives nested parameters names with dots, as templates without goTemplate know them.
func flatten(parameters map[string]any) map[string]string {
	flat := map[string]string{}
	var visit func(name string, value any)
	visit = func(name string, value any) {
		for key, child := range tree.Mapping(value) {
			visit(name+"."+key, child)
		}
		for i, item := range tree.List(value) {
			visit(fmt.Sprint(name, ".", i), item)
		}
		if tree.IsScalar(value) {
			flat[strings.TrimPrefix(name, ".")] = fmt.Sprint(value)
		}
	}
	visit("", parameters)
	return flat
}

package crd

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

// The types of Change.
const (
	Removed     = "removed"
	Tightened   = "tightened"
	Default     = "default"
	ListType    = "listType"
	Subresource = "subresource"
)

// Change is a difference between two versions that users could notice.
type Change struct{ Type, Version, Field, Message string }

type props = apiextensionsv1.JSONSchemaProps

// Diff lists what is removed, tightened or behaves otherwise in to. It only
// informs: whether a change does harm is for the live objects to show.
func Diff(from, to *apiextensionsv1.CustomResourceDefinitionVersion) []Change {
	d := &differ{version: to.Name}
	before := ptr.Deref(from.Subresources, apiextensionsv1.CustomResourceSubresources{})
	after := ptr.Deref(to.Subresources, apiextensionsv1.CustomResourceSubresources{})
	d.subresource("status", before.Status != nil, after.Status != nil, true)
	d.subresource("scale", before.Scale != nil, after.Scale != nil, reflect.DeepEqual(before.Scale, after.Scale))
	if from.Schema != nil && to.Schema != nil {
		d.walk("", from.Schema.OpenAPIV3Schema, to.Schema.OpenAPIV3Schema)
	}
	return d.changes
}

type differ struct {
	version string
	changes []Change
}

func (d *differ) add(kind, path, format string, args ...any) {
	d.changes = append(d.changes, Change{kind, d.version, path, fmt.Sprintf(format, args...)})
}

func (d *differ) subresource(name string, before, after, same bool) {
	switch {
	case before && !after:
		d.add(Subresource, "", "the %s subresource is removed", name)
	case after && !before:
		d.add(Subresource, "", "the %s subresource is added", name)
	case !same:
		d.add(Subresource, "", "the %s subresource changes", name)
	}
}

func child(path, name string) string { return strings.TrimPrefix(path+"."+name, ".") }

func (d *differ) walk(path string, from, to *props) {
	if from == nil || to == nil {
		return
	}
	d.constraints(path, from, to)
	d.limits(path, from, to)
	d.behaviour(path, from, to)
	open := ptr.Deref(to.XPreserveUnknownFields, false) || to.AdditionalProperties != nil
	for _, name := range slices.Sorted(maps.Keys(from.Properties)) {
		implicit := (path == "" || to.XEmbeddedResource) && slices.Contains([]string{"apiVersion", "kind", "metadata"}, name)
		if after, kept := to.Properties[name]; kept {
			d.walk(child(path, name), ptr.To(from.Properties[name]), &after)
		} else if !open && !implicit {
			d.add(Removed, child(path, name), "is removed")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(to.Properties)) {
		if _, existed := from.Properties[name]; !existed && to.Properties[name].Default != nil {
			d.add(Default, child(path, name), "is new, and defaults to %s", to.Properties[name].Default.Raw)
		}
	}
	if !open && (ptr.Deref(from.XPreserveUnknownFields, false) || from.AdditionalProperties != nil) {
		d.add(Removed, path, "no longer keeps unknown fields")
	}
	if from.Items != nil && to.Items != nil {
		d.walk(path+"[*]", from.Items.Schema, to.Items.Schema)
	}
	if from.AdditionalProperties != nil && to.AdditionalProperties != nil {
		d.walk(child(path, "*"), from.AdditionalProperties.Schema, to.AdditionalProperties.Schema)
	}
}

func (d *differ) constraints(path string, from, to *props) {
	if to.Type != from.Type && to.Type != "" && (from.Type != "integer" || to.Type != "number") {
		d.add(Tightened, path, "must now be of type %s", to.Type)
	}
	if to.Format != from.Format && to.Format != "" {
		d.add(Tightened, path, "must now have the format %s", to.Format)
	}
	if to.Pattern != from.Pattern && to.Pattern != "" {
		d.add(Tightened, path, "must now match %s", to.Pattern)
	}
	if from.Nullable && !to.Nullable {
		d.add(Tightened, path, "may no longer be null")
	}
	if before, after := literals(from.Enum), literals(to.Enum); len(after) > 0 &&
		(len(before) == 0 || slices.ContainsFunc(before, func(v string) bool { return !slices.Contains(after, v) })) {
		d.add(Tightened, path, "must now be one of %s", strings.Join(after, ", "))
	}
	for _, name := range to.Required {
		if !slices.Contains(from.Required, name) && to.Properties[name].Default == nil {
			d.add(Tightened, child(path, name), "is now required")
		}
	}
	for _, rule := range to.XValidations {
		if !slices.ContainsFunc(from.XValidations, func(r apiextensionsv1.ValidationRule) bool { return r.Rule == rule.Rule }) {
			d.add(Tightened, path, "has a new rule: %s", strings.Join(strings.Fields(cmp.Or(rule.Message, rule.Rule)), " "))
		}
	}
	logic := func(p *props) props { return props{AllOf: p.AllOf, AnyOf: p.AnyOf, OneOf: p.OneOf, Not: p.Not} }
	if after := logic(to); !to.XIntOrString && !reflect.DeepEqual(after, props{}) && !reflect.DeepEqual(after, logic(from)) {
		d.add(Tightened, path, "has other allOf, anyOf, oneOf or not conditions")
	}
}

func literals(values []apiextensionsv1.JSON) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value.Raw)
	}
	return texts
}

func (d *differ) limits(path string, from, to *props) {
	limit(d, path, "minimum", from.Minimum, to.Minimum)
	limit(d, path, "maximum", from.Maximum, to.Maximum)
	limit(d, path, "minLength", from.MinLength, to.MinLength)
	limit(d, path, "maxLength", from.MaxLength, to.MaxLength)
	limit(d, path, "minItems", from.MinItems, to.MinItems)
	limit(d, path, "maxItems", from.MaxItems, to.MaxItems)
	limit(d, path, "minProperties", from.MinProperties, to.MinProperties)
	limit(d, path, "maxProperties", from.MaxProperties, to.MaxProperties)
	if to.ExclusiveMinimum && !from.ExclusiveMinimum || to.ExclusiveMaximum && !from.ExclusiveMaximum {
		d.add(Tightened, path, "now excludes its bound")
	}
	if to.MultipleOf != nil && !ptr.Equal(from.MultipleOf, to.MultipleOf) {
		d.add(Tightened, path, "must now be a multiple of %v", *to.MultipleOf)
	}
}

func limit[T int64 | float64](d *differ, path, name string, from, to *T) {
	lower := strings.HasPrefix(name, "min")
	if to != nil && (from == nil || lower && *to > *from || !lower && *to < *from) {
		d.add(Tightened, path, "now has %s %v", name, *to)
	}
}

func (d *differ) behaviour(path string, from, to *props) {
	defaultOf := func(p *props) string {
		if p.Default == nil {
			return "nothing"
		}
		return string(p.Default.Raw)
	}
	if before, after := defaultOf(from), defaultOf(to); before != after {
		d.add(Default, path, "defaults to %s, not %s", after, before)
	}
	listOf := func(p *props) string {
		if len(p.XListMapKeys) > 0 {
			return "map by " + strings.Join(p.XListMapKeys, " and ")
		}
		return ptr.Deref(p.XListType, "atomic")
	}
	if before, after := listOf(from), listOf(to); before != after {
		d.add(ListType, path, "has list type %s, not %s", after, before)
	}
	if before, after := ptr.Deref(from.XMapType, "granular"), ptr.Deref(to.XMapType, "granular"); before != after {
		d.add(ListType, path, "has map type %s, not %s", after, before)
	}
}

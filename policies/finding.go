package policies

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/internal/rego"
)

// Severity says what a finding does to the sync.
type Severity string

// Only Block stops a sync.
const (
	Block Severity = "block"
	Warn  Severity = "warn"
	Info  Severity = "info"
)

var findingSets = []struct {
	name     string
	severity Severity
}{{"deny", Block}, {"warn", Warn}}

// Finding is one thing that a rule has to say.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Object is a Reference's ID, or whatever text the rule gave.
	Object  string `json:"object"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// File and Line locate the object's manifest, where it has one.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Waived is the reason and expiry of the waiver that covers the finding.
	Waived string `json:"waived,omitempty"`
}

// Evaluate runs every rule.
func (s *Set) Evaluate(ctx context.Context, input *Input) ([]Finding, error) {
	prepared, err := rego.NewInput(input)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, rule := range s.rules {
		for _, set := range findingSets {
			value, err := s.policy.Eval(ctx, rule.pkg.Name, set.name, prepared)
			if err != nil {
				return nil, err
			}
			found, err := toFindings(value, Finding{Rule: rule.ID, Severity: set.severity})
			if err != nil {
				return nil, fmt.Errorf("%s: %s %w", rule.pkg.Rules[set.name], set.name, err)
			}
			findings = append(findings, found...)
		}
	}
	locate(findings, input.Resources)
	return findings, nil
}

func toFindings(value any, base Finding) ([]Finding, error) {
	items, isSet := value.([]any)
	if !isSet && value != nil {
		return nil, errors.New("must be a set: write it as `... contains msg if { ... }`")
	}
	findings := make([]Finding, len(items))
	for i, item := range items {
		finding := base
		finding.Message, _ = item.(string)
		if fields, ok := item.(map[string]any); ok {
			finding.Message, _ = fields["msg"].(string)
			finding.Object = objectID(fields["object"])
			if finding.Fix, ok = fields["fix"].(string); !ok && fields["fix"] != nil {
				return nil, errors.New("holds a fix that is not a string")
			}
		}
		if finding.Message == "" {
			return nil, errors.New("must hold strings, or objects with a msg string")
		}
		findings[i] = finding
	}
	return findings, nil
}

// objectID accepts a name, a manifest, or anything with a Reference's fields.
func objectID(value any) string {
	fields, ok := value.(map[string]any)
	if value == nil {
		return ""
	} else if !ok {
		return fmt.Sprint(value)
	}
	text := func(path ...string) string {
		s, _, _ := unstructured.NestedString(fields, path...)
		return s
	}
	return Reference{
		Kind:      text("kind"),
		Namespace: cmp.Or(text("metadata", "namespace"), text("namespace")),
		Name:      cmp.Or(text("metadata", "name"), text("metadata", "generateName"), text("name")),
	}.ID()
}

func locate(findings []Finding, resources []Resource) {
	byID := make(map[string]*Resource, len(resources))
	for i := range resources {
		byID[resources[i].ID] = &resources[i]
	}
	for i := range findings {
		if resource := byID[findings[i].Object]; resource != nil {
			findings[i].File, findings[i].Line = resource.File, resource.Line
		}
	}
}

// MarshalJSON writes empty lists as [], so that rules can count them.
func (in Input) MarshalJSON() ([]byte, error) {
	type plain Input
	return json.Marshal(withEmptyLists(reflect.ValueOf(plain(in))).Interface())
}

// withEmptyLists returns a copy of v in which no slice is nil.
func withEmptyLists(v reflect.Value) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	switch kind := v.Kind(); {
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		out.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
		for i := range v.Len() {
			out.Index(i).Set(withEmptyLists(v.Index(i)))
		}
	case kind == reflect.Pointer && !v.IsNil():
		out.Set(withEmptyLists(v.Elem()).Addr())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if out.Field(i).CanSet() {
				out.Field(i).Set(withEmptyLists(v.Field(i)))
			}
		}
	}
	return out
}

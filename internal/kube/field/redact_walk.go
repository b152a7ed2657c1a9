package field

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	secretValues     = []Path{Keys("data"), Keys("stringData")}
	secretListValues = []Path{Keys("items", "data"), Keys("items", "stringData")}
	// shownOfSecret is all of a Secret that cannot be a value. A misspelt stringData can.
	shownOfSecret = []string{"apiVersion", "kind", "metadata", "type", "immutable"}

	// These find a manifest in YAML, in JSON, and in either inside a JSON string.
	secretKind = regexp.MustCompile(`kind[\\"']*\s*:[\s\\"']*Secret\b`)
	secretData = regexp.MustCompile(`(\b|\\n)(data|stringData)[\\"']*\s*:`)
)

// walker puts a mark in place of sensitive values. It copies only what lies on the way to one.
type walker struct {
	Redactor

	mark  any
	found []any
	// copies is nil until all values have been found.
	copies *copies
	// isCRD is set inside a CRD, whose descriptions often show a Secret as an example.
	isCRD bool
}

func (w *walker) root(object map[string]any) map[string]any {
	var patterns []Path
	if IsSecret(object) {
		for key := range object {
			if !slices.Contains(shownOfSecret, key) {
				patterns = append(patterns, Keys(key))
			}
		}
	}
	w.isCRD = object["kind"] == "CustomResourceDefinition"
	if replaced := w.fields(object, "", patterns); replaced != nil {
		return replaced
	}
	return object
}

// value returns nil if nothing in a value is sensitive. Name is that of its
// field, and patterns are what is left of those that lead to it.
func (w *walker) value(value any, name string, patterns []Path) any {
	if slices.ContainsFunc(patterns, func(pattern Path) bool { return len(pattern) == 0 }) {
		return w.hideEntries(value)
	}
	switch value := value.(type) {
	case map[string]any:
		if replaced := w.fields(value, name, patterns); replaced != nil {
			return replaced
		}
	case []any:
		if replaced := w.items(value, name, patterns); replaced != nil {
			return replaced
		}
	case string:
		if !w.isCRD && strings.Contains(value, "Secret") && secretKind.MatchString(value) && secretData.MatchString(value) {
			return w.hide(value)
		}
	}
	return nil
}

func (w *walker) fields(fields map[string]any, name string, patterns []Path) (replaced map[string]any) {
	patterns = append(slices.Clip(patterns), w.patternsFor(fields)...)
	for key, value := range fields {
		var rest []Path
		for _, pattern := range patterns {
			if !pattern[0].IsItem() && Glob(pattern[0].Key, key) {
				rest = append(rest, pattern[1:])
			}
		}
		var inner any
		if name == "annotations" && rest == nil {
			inner = w.annotation(key, value)
		} else {
			inner = w.value(value, key, rest)
		}
		if inner == nil {
			continue
		}
		if replaced == nil {
			replaced = maps.Clone(fields)
		}
		replaced[key] = inner
	}
	return replaced
}

// items lets a pattern that names no item go on into each.
func (w *walker) items(items []any, name string, patterns []Path) (replaced []any) {
	for i, item := range items {
		var rest []Path
		for _, pattern := range patterns {
			if !pattern[0].IsItem() {
				rest = append(rest, pattern)
			} else if fitsStep(pattern[0], pattern[0].To(item)) {
				rest = append(rest, pattern[1:])
			}
		}
		inner := w.value(item, name, rest)
		if inner == nil {
			continue
		}
		if replaced == nil {
			replaced = slices.Clone(items)
		}
		replaced[i] = inner
		keepKeys(inner, item, patterns)
	}
	return replaced
}

// keepKeys shows the keys by which a pattern names an item, or no path would lead to it.
func keepKeys(replaced, item any, patterns []Path) {
	fields, isMap := replaced.(map[string]any)
	for _, pattern := range patterns {
		for _, key := range pattern[0].Item {
			if value := In(item, Keys(key.Field)); isMap && value != nil {
				fields[key.Field] = value
			}
		}
	}
}

// patternsFor lists the sensitive fields of a map that is an object of some kind.
func (w *walker) patternsFor(fields map[string]any) (patterns []Path) {
	kind, isObject := fields["kind"].(string)
	switch {
	case !isObject:
		return nil
	case IsSecret(fields):
		patterns = secretValues
	case kind == "SecretList":
		patterns = secretListValues
	}
	version, _ := fields["apiVersion"].(string)
	for _, further := range w.further {
		if further.IsAbout(schema.FromAPIVersionAndKind(version, kind).Group, kind) {
			patterns = slices.Concat(patterns, further.patterns)
		}
	}
	return patterns
}

func (w *walker) annotation(key string, value any) any {
	if w.copies != nil && w.copies.mayBeIn(key, value) {
		return w.mark
	}
	return w.value(value, key, nil)
}

func (w *walker) hideEntries(value any) any {
	fields, isMap := value.(map[string]any)
	if !isMap {
		return w.hide(value)
	}
	entries := make(map[string]any, len(fields))
	for key, entry := range fields {
		entries[key] = w.hide(entry)
	}
	return entries
}

func (w *walker) hide(value any) any {
	if value == nil {
		return nil
	}
	w.found = append(w.found, value)
	return w.mark
}

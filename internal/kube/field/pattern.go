package field

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Glob tells whether a name fits a pattern in which * stands for any text.
func Glob(pattern, name string) bool {
	prefix, pattern, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, prefix)
	if !ok || !wild {
		return ok && name == ""
	}
	for {
		part, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(name, part)
		}
		if _, name, ok = strings.Cut(name, part); !ok {
			return false
		}
		pattern = rest
	}
}

// Selection is how a setting names some fields of some kinds.
type Selection struct {
	// Kinds are written Kind or Kind.group. With none, it is about every kind.
	Kinds []string `json:"kinds,omitempty"`
	// Fields are field paths, in whose quoted keys and item keys * stands for any text.
	Fields []string `json:"fields,omitempty"`
}

// Patterns checks the selection, and parses its fields. Errors begin with where.
func (s Selection) Patterns(where string) (patterns []Path, err error) {
	for i, kind := range s.Kinds {
		if kind == "" || strings.TrimSpace(kind) != kind || unicode.IsLower(rune(kind[0])) {
			return nil, fmt.Errorf("%s.kinds[%d]: %q is not a kind, such as ConfigMap or Deployment.apps", where, i, kind)
		}
	}
	for i, text := range s.Fields {
		pattern, err := Parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s.fields[%d]: %w", where, i, err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// IsAbout tells whether the selection is about a kind.
func (s Selection) IsAbout(group, kind string) bool {
	return len(s.Kinds) == 0 || slices.ContainsFunc(s.Kinds, func(pattern string) bool { return Glob(pattern, kind) || Glob(pattern, kind+"."+group) })
}

// Within is Under for a pattern.
func (p Path) Within(pattern Path) bool {
	return len(p) >= len(pattern) && slices.EqualFunc(pattern, p[:len(pattern)], fitsStep)
}

func fitsStep(pattern, step Step) bool {
	if !pattern.IsItem() {
		return !step.IsItem() && Glob(pattern.Key, step.Key)
	}
	fitsKey := func(pattern, key ItemKey) bool { return pattern.Field == key.Field && Glob(pattern.Value, key.Value) }
	return len(step.Item) >= len(pattern.Item) && slices.EqualFunc(pattern.Item, step.Item[:len(pattern.Item)], fitsKey)
}

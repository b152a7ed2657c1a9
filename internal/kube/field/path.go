// Package field names the fields of Kubernetes objects, finds and replays
// the differences between objects, and keeps sensitive values out of them.
//
// Objects are decoded JSON, as in unstructured.Unstructured. A null field is an
// absent one.
package field

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Path locates a field. It prints as spec.containers[name=app].image or
// metadata.annotations["a.b/c"].
type Path []Step

// Step leads into a map by Key or, if it has an Item, into a list.
type Step struct {
	Key  string
	Item []ItemKey
}

// ItemKey is one of the fields that identify a list item, with its value as text.
type ItemKey struct {
	Field, Value string
}

// Keys is the path through nested maps.
func Keys(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i].Key = key
	}
	return path
}

// IsItem tells whether the step leads into a list.
func (s Step) IsItem() bool { return len(s.Item) > 0 }

// Names are the field names on a path, without its list items.
func (p Path) Names() []string {
	var names []string
	for _, step := range p {
		if !step.IsItem() {
			names = append(names, step.Key)
		}
	}
	return names
}

// Under tells whether the path is the other one, or leads through it.
func (p Path) Under(other Path) bool {
	return len(p) >= len(other) && slices.EqualFunc(p[:len(other)], other, func(a, b Step) bool {
		return a.Key == b.Key && slices.Equal(a.Item, b.Item)
	})
}

// Under is Path.Under for printed paths.
func Under(path, other string) bool {
	rest, found := strings.CutPrefix(path, other)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Overlap tells whether two printed paths are the same, or one leads through the other.
func Overlap(a, b string) bool { return Under(a, b) || Under(b, a) }

// bareKey is the start of a text that is written without quotes as a field's
// name: [A-Za-z_][\w-]*. A regular expression here would take a quarter of the
// time that the webhook spends on a held write.
func bareKey(text string) string {
	if text == "" || strings.IndexByte("0123456789-", text[0]) >= 0 {
		return ""
	}
	return word(text, "_-")
}

// bareValue is the same for the value of a list item's key.
func bareValue(text string) string { return word(text, "_-./:@*") }

// word is the start of a text that has only ASCII letters, digits and the marks.
func word(text, marks string) string {
	for i := range len(text) {
		c := text[i]
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !alphanumeric && strings.IndexByte(marks, c) < 0 {
			return text[:i]
		}
	}
	return text
}

func bare(start func(string) string, text string) bool {
	return text != "" && start(text) == text
}

// String prints the path on one line, with no control characters.
func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.IsItem():
			text.WriteString(printItem(step.Item))
		case !bare(bareKey, step.Key):
			text.WriteString("[" + strconv.Quote(step.Key) + "]")
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}

func printItem(keys []ItemKey) string {
	parts := make([]string, len(keys))
	for i, key := range keys {
		if !bare(bareValue, key.Value) {
			key.Value = strconv.Quote(key.Value)
		}
		parts[i] = key.Field + "=" + key.Value
	}
	return "[" + strings.Join(parts, ",") + "]"
}

// Parse reads what Path.String prints.
func Parse(text string) (Path, error) {
	rest := text
	if !strings.HasPrefix(text, "[") {
		rest = "." + text
	}
	var path Path
	for rest != "" {
		step, after, err := parseStep(rest)
		if err != nil {
			return nil, fmt.Errorf("field path %q: %w", text, err)
		}
		path, rest = append(path, step), after
	}
	return path, nil
}

func parseStep(text string) (step Step, rest string, err error) {
	switch {
	case text[0] == '.':
		if step.Key = bareKey(text[1:]); step.Key == "" {
			return step, "", errors.New(`expected a field's name; write an unusual one as ["name"]`)
		}
		return step, text[1+len(step.Key):], nil
	case strings.HasPrefix(text, `["`):
		step.Key, rest, err = parseValue(text[1:])
	case text[0] == '[':
		step.Item, rest, err = parseItem(text[1:])
	default:
		err = fmt.Errorf(`unexpected %q; write an unusual name as ["name"]`, text)
	}
	if err != nil {
		return step, "", err
	}
	rest, closed := strings.CutPrefix(rest, "]")
	if !closed {
		return step, "", errors.New("expected ]")
	}
	return step, rest, nil
}

func parseItem(text string) (keys []ItemKey, rest string, err error) {
	for more := true; more; text, more = strings.CutPrefix(rest, ",") {
		key := ItemKey{Field: bareKey(text)}
		value, found := strings.CutPrefix(text[len(key.Field):], "=")
		if key.Field == "" || !found {
			return nil, "", errors.New("expected a list item's key, such as [name=app]")
		}
		if key.Value, rest, err = parseValue(value); err != nil {
			return nil, "", err
		}
		keys = append(keys, key)
	}
	return keys, rest, nil
}

func parseValue(text string) (value, rest string, err error) {
	if value = bareValue(text); value != "" {
		return value, text[len(value):], nil
	}
	quoted, err := strconv.QuotedPrefix(text)
	if err != nil {
		return "", "", errors.New("expected a word or a quoted string")
	}
	value, err = strconv.Unquote(quoted)
	return value, text[len(quoted):], err
}

package field

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// Redacted stands where a sensitive value was.
const Redacted = "(redacted)"

// IsSecret tells whether an object is a Secret.
func IsSecret(object map[string]any) bool {
	version, _ := object["apiVersion"].(string)
	return object["kind"] == "Secret" && !strings.Contains(version, "/")
}

// Redactor is the one answer to "may this value be shown?". Its zero value hides
//
//   - the values of a Secret, also of one that is inside another object,
//   - text that holds a Secret's manifest, and
//   - in an object that has either, each annotation that could be a copy of it.
//
// The names of a map's keys are shown.
type Redactor struct {
	further []sensitive
}

type sensitive struct {
	Selection

	patterns []Path
}

// NewRedactor also hides the fields that a setting names. Errors begin with the setting's name.
func NewRedactor(name string, selections []Selection) (Redactor, error) {
	var r Redactor
	for i, selection := range selections {
		where := fmt.Sprintf("%s[%d]", name, i)
		patterns, err := selection.Patterns(where)
		if err != nil {
			return Redactor{}, err
		}
		if len(patterns) == 0 {
			return Redactor{}, fmt.Errorf("%s names no fields", where)
		}
		r.further = append(r.further, sensitive{selection, patterns})
	}
	return r, nil
}

// Redact returns the object with Redacted for each sensitive value. The argument
// is left alone, and shares the rest with the result.
func (r Redactor) Redact(object map[string]any) map[string]any {
	if redacted := r.replace(Redacted, object); redacted != nil {
		return redacted[0]
	}
	return object
}

// MayHide is a quick look at an object's JSON, as the API server writes it. If it
// is false, Redact would change nothing.
func (r Redactor) MayHide(object []byte) bool {
	return len(r.further) > 0 || bytes.Contains(object, []byte("Secret"))
}

// Mask knows where some versions of one object have sensitive values.
type Mask struct {
	// versions have hidden in place of each. It is nil if there are none.
	versions []map[string]any
}

type hidden struct{}

// Mask looks at the versions together, since an annotation of one can repeat a value of another.
func (r Redactor) Mask(versions ...map[string]any) Mask {
	return Mask{r.replace(hidden{}, versions...)}
}

// HidesAny tells whether there is anything to hide.
func (m Mask) HidesAny() bool { return m.versions != nil }

// Hides tells whether, in any version, a field is sensitive, is inside what is, or holds what is.
func (m Mask) Hides(path Path) bool {
	return m.covers(path) || slices.ContainsFunc(m.versions, func(version map[string]any) bool { return holdsHidden(In(version, path)) })
}

// covers is Hides without the fields that only hold something sensitive.
func (m Mask) covers(path Path) bool {
	for _, version := range m.versions {
		for i := range path {
			if _, isHidden := In(version, path[:i+1]).(hidden); isHidden {
				return true
			}
		}
	}
	return false
}

func holdsHidden(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, inner := range value {
			if holdsHidden(inner) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, holdsHidden)
	case hidden:
		return true
	}
	return false
}

// replace returns the versions with a mark for each sensitive value, or nil if
// they have none. A first walk finds the values, which annotations may repeat.
func (r Redactor) replace(mark any, versions ...map[string]any) []map[string]any {
	w := &walker{Redactor: r, mark: mark}
	for _, version := range versions {
		w.root(version)
	}
	if w.found == nil && !slices.ContainsFunc(versions, IsSecret) {
		return nil
	}
	w.copies = newCopies(w.found)
	replaced := make([]map[string]any, len(versions))
	for i, version := range versions {
		replaced[i] = w.root(version)
	}
	return replaced
}

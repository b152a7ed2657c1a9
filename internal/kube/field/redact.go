package field

import (
	"encoding/base64"
	"slices"
	"strings"
)

// Redacted stands where a Secret's value was.
const Redacted = "(redacted)"

// A value shorter than this is found in other text by chance.
const shortestTelling = 4

var secretFields = []string{"data", "stringData"}

// IsSecret tells whether an object is a Secret.
func IsSecret(object map[string]any) bool {
	version, _ := object["apiVersion"].(string)
	return object["kind"] == "Secret" && !strings.Contains(version, "/")
}

// Redact returns the object with Redacted for each value of a Secret, also in
// the annotations that repeat them, and in the items of a list. The argument is
// left alone, and shares the rest with the result.
func Redact(object map[string]any) map[string]any {
	if items, ok := object["items"].([]any); ok {
		object = without(object)
		object["items"] = redactItems(items, object["kind"] == "SecretList")
	}
	if IsSecret(object) {
		return redactSecret(object)
	}
	return object
}

func redactItems(items []any, secrets bool) []any {
	items = slices.Clone(items)
	for i, item := range items {
		if object, ok := item.(map[string]any); ok && secrets {
			items[i] = redactSecret(object)
		} else if ok {
			items[i] = Redact(object)
		}
	}
	return items
}

func redactSecret(object map[string]any) map[string]any {
	s := &secret{objects: []map[string]any{object}}
	object = without(object)
	for _, field := range secretFields {
		if object[field] != nil {
			object[field] = s.redact(Keys(field), object[field])
		}
	}
	if metadata := without(object["metadata"]); metadata["annotations"] != nil {
		metadata["annotations"] = s.redact(Keys("metadata", "annotations"), metadata["annotations"])
		object["metadata"] = metadata
	}
	return object
}

// secret knows the values in some versions of a Secret. It is nil for any other kind.
type secret struct {
	objects []map[string]any
	values  []string
}

func secretOf(objects ...map[string]any) *secret {
	if slices.ContainsFunc(objects, IsSecret) {
		return &secret{objects: objects}
	}
	return nil
}

func (s *secret) redact(path Path, value any) any {
	if _, ok := value.(map[string]any); !ok {
		return Redacted
	}
	entries := without(value)
	for key, entry := range entries {
		if s.hides(append(path, Step{Key: key}), entry) {
			entries[key] = Redacted
		}
	}
	return entries
}

// hides tells whether a field's value must not be shown. Deployment tools keep
// whole manifests in annotations, with values that may since have changed.
func (s *secret) hides(path Path, value any) bool {
	switch {
	case s == nil || value == nil:
		return false
	case slices.Contains(secretFields, path[0].Key):
		return true
	case !path.Under(Keys("metadata", "annotations")):
		return false
	}
	text, ok := value.(string)
	if !ok || path[len(path)-1].Key == lastApplied || strings.ContainsAny(text, "{\n") {
		return true
	}
	return slices.ContainsFunc(s.knownValues(), func(known string) bool {
		return text == known || len(known) >= shortestTelling && strings.Contains(text, known) && !namesObjects(path)
	})
}

// namesObjects tells the annotations that tools fill with names, which a Secret
// may well hold too: its own namespace, say.
func namesObjects(path Path) bool {
	key := path[len(path)-1].Key
	return strings.HasPrefix(key, "argocd.argoproj.io/") || strings.HasPrefix(key, "meta.helm.sh/")
}

// knownValues has each value both plain and in base64.
func (s *secret) knownValues() []string {
	if s.values != nil {
		return s.values
	}
	s.values = []string{}
	for _, object := range s.objects {
		for _, field := range secretFields {
			for _, value := range without(object[field]) {
				text, _ := keyText(value)
				plain, _ := base64.StdEncoding.DecodeString(text)
				s.values = append(s.values, text, strings.TrimSpace(string(plain)), base64.StdEncoding.EncodeToString([]byte(text)))
			}
		}
	}
	s.values = slices.DeleteFunc(s.values, func(value string) bool { return value == "" })
	return s.values
}

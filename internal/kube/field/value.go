package field

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// ErrNoValue means that a value was not kept: it is a Secret's, or too large.
var ErrNoValue = errors.New("the value was not recorded")

// Equal compares decoded JSON. The Go type of a number does not matter.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && equalMaps(a, b)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case nil, string, bool:
		return a == b
	}
	x, isNumber := numberText(a)
	y, _ := numberText(b)
	return isNumber && x == y
}

func equalMaps(a, b map[string]any) bool {
	for key, value := range a {
		if !Equal(value, b[key]) {
			return false
		}
	}
	for key, value := range b {
		if value != nil && a[key] == nil {
			return false
		}
	}
	return true
}

func numberText(value any) (string, bool) {
	switch value.(type) {
	case int, int32, int64, uint64, float64, json.Number:
		return string(Encode(value).Raw), true
	}
	return "", false
}

// Encode gives a value in the form that a change stores.
func Encode(value any) *apiextensionsv1.JSON {
	raw, err := json.Marshal(value)
	if err != nil {
		// Only what never was JSON, such as YAML's .nan, comes here.
		raw = []byte("null")
	}
	return &apiextensionsv1.JSON{Raw: raw}
}

// Decode is the reverse of Encode. It gives ErrNoValue for nil.
func Decode(stored *apiextensionsv1.JSON) (value any, err error) {
	if stored == nil {
		return nil, ErrNoValue
	}
	err = kjson.Unmarshal(stored.Raw, &value)
	return value, err
}

// Digest stands in for a value that is too large to keep.
func Digest(value any) string { return digestOf(Encode(value)) }

func digestOf(stored *apiextensionsv1.JSON) string {
	sum := sha256.Sum256(stored.Raw)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// IsNew tells whether a value, nil for an absent field, is what the change left.
func IsNew(change v1alpha1.FieldChange, value any) bool { return Is(After(change), value) }

// IsOld is IsNew for what the change found.
func IsOld(change v1alpha1.FieldChange, value any) bool { return Is(Before(change), value) }

// DropNulls removes, in place and at any depth, the fields that hold null.
func DropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, below := range value {
			if below == nil {
				delete(value, key)
			}
			DropNulls(below)
		}
	case []any:
		for _, item := range value {
			DropNulls(item)
		}
	}
}

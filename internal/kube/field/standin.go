package field

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// A stand-in takes the place of a value that a record does not keep. It is a
// string with this prefix, followed by the value's digest if there is one.
const standInPrefix = "\x00stand-in:"

// keyedPrefix starts a keyed digest: hmac-sha256:KEY-ID:HEX.
const keyedPrefix = "hmac-sha256:"

func digestIn(value any) (digest string, isStandIn bool) {
	if item, isMap := value.(map[string]any); isMap {
		value = item[standInPrefix]
	}
	text, _ := value.(string)
	return strings.CutPrefix(text, standInPrefix)
}

// asItem gives the stand-in for a list item that item's keys, or no path would lead to it.
func asItem(value any, step Step) any {
	if _, isText := value.(string); !isText || Known(value) {
		return value
	}
	item := map[string]any{standInPrefix: value}
	for _, key := range step.Item {
		item[key.Field] = key.Value
	}
	return item
}

// After is the value that a change left: nil if it is absent, and a stand-in if it was not kept.
func After(change v1alpha1.FieldChange) any {
	if change.Operation == v1alpha1.OperationDelete || change.Operation == "" {
		return nil
	}
	if value, err := Decode(change.New); err == nil {
		return value
	}
	return standInPrefix + change.NewDigest
}

// Before is After for the value that the change found.
func Before(change v1alpha1.FieldChange) any { return After(Reverse(change)) }

// Load reads a value that Store wrote.
func Load(stored v1alpha1.Value) any {
	if stored.Digest != "" {
		return standInPrefix + stored.Digest
	}
	value, _ := Decode(stored.JSON)
	return value
}

// Store gives a value, a stand-in or nil in the form of a resource. A value of
// more than limit bytes becomes its digest.
func Store(value any, limit int) v1alpha1.Value {
	if digest, isStandIn := digestIn(value); isStandIn {
		return v1alpha1.Value{Digest: cmp.Or(digest, "unknown")}
	}
	if value == nil {
		return v1alpha1.Value{}
	}
	encoded := Encode(value)
	if len(encoded.Raw) > limit {
		return v1alpha1.Value{Digest: digestOf(encoded)}
	}
	return v1alpha1.Value{JSON: encoded}
}

// Known is false for a stand-in.
func Known(value any) bool {
	_, isStandIn := digestIn(value)
	return !isStandIn
}

// Is tells whether two values are certainly the same. Either may be a stand-in.
func Is(a, b any) bool {
	if Known(a) && Known(b) {
		return Equal(a, b)
	}
	return a != nil && b != nil && Comparable(a, b) && digestOfAny(a) == digestOfAny(b)
}

// Comparable tells whether Is would notice that two values are the same. A
// Secret's value compares only with one that was sealed under the same key.
func Comparable(a, b any) bool {
	if a == nil || b == nil {
		return true
	}
	return method(a) != "" && method(a) == method(b)
}

// method is how a value's digest is made, or is empty if it has none.
func method(value any) string {
	digest, isStandIn := digestIn(value)
	if !isStandIn {
		return "sha256:"
	}
	return digest[:strings.LastIndexByte(digest, ':')+1]
}

func digestOfAny(value any) string {
	if digest, isStandIn := digestIn(value); isStandIn {
		return digest
	}
	return Digest(value)
}

// Sealer makes keyed digests of one object's sensitive values. They tell whether a value
// has changed, and without the key they do not help to guess it. With no key,
// a sealed value compares with nothing.
type Sealer struct {
	Redactor

	Key []byte
	// Object names the object, so that equal values in two of them have different digests.
	Object string
}

func (s Sealer) digest(path string, value any) string {
	if len(s.Key) == 0 || value == nil {
		return ""
	}
	mac := hmac.New(sha256.New, s.Key)
	mac.Write(Encode([]any{s.Object, path, value}).Raw)
	id := sha256.Sum256(s.Key)
	return keyedPrefix + hex.EncodeToString(id[:4]) + ":" + hex.EncodeToString(mac.Sum(nil)[:16])
}

// Sign gives the redacted fields of a diff their keyed digests, in place.
func (s Sealer) Sign(changes []v1alpha1.FieldChange, before, after map[string]any) {
	for i := range changes {
		if change := &changes[i]; change.Redacted {
			change.OldDigest = s.digest(change.Path, At(before, change.Path))
			change.NewDigest = s.digest(change.Path, At(after, change.Path))
		}
	}
}

// IsSealedAbove tells that a path leads into a value for which an object has only a stand-in.
func IsSealedAbove(object map[string]any, path Path) bool {
	for i := range path {
		if !Known(In(object, path[:i])) {
			return true
		}
	}
	return false
}

// Seal returns an object with a stand-in for the value at each path, to compare it with redacted records.
func (s Sealer) Seal(object map[string]any, paths ...string) map[string]any {
	if object == nil || len(paths) == 0 {
		return object
	}
	sealed := runtime.DeepCopyJSON(object)
	for _, path := range paths {
		steps, err := Parse(path)
		if value := In(object, steps); err == nil && value != nil {
			// It fails only below a value that is sealed whole.
			_ = Set(sealed, steps, standInPrefix+s.digest(path, value), nil)
		}
	}
	return sealed
}

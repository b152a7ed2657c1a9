package kind

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// The library takes minutes over a huge exponent, and text such as a commit's
// id may well read as 12e34567.
const (
	longestQuantity = 64
	longestExponent = len("e-99")
)

// ParseQuantity reads a number, or text such as 500m or 1Gi.
func ParseQuantity(value any) (quantity resource.Quantity, ok bool) {
	text, isText := value.(string)
	if !isText {
		text = string(field.Encode(value).Raw)
	}
	text = strings.TrimSpace(text)
	exponent := strings.IndexAny(text, "eE")
	if len(text) > longestQuantity || exponent >= 0 && len(text)-exponent > longestExponent {
		return quantity, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil
}

// CompareQuantities is negative if a is less than b, and positive if it is more.
// It fails unless both are quantities.
func CompareQuantities(a, b any) (order int, ok bool) {
	x, xOK := ParseQuantity(a)
	y, yOK := ParseQuantity(b)
	return x.Cmp(y), xOK && yOK
}

// respell rounds a quantity up to a scale, and gives it its canonical spelling.
func respell(value any, scale resource.Scale) any {
	quantity, ok := ParseQuantity(value)
	if !ok {
		return value
	}
	quantity.RoundUp(scale)
	return quantity.String()
}

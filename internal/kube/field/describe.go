package field

import (
	"encoding/json"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/text"
)

const longestShown = 120

// Describe gives a change as one short line that is safe to print:
// spec.replicas: 2 -> 5.
func Describe(change v1alpha1.FieldChange) string {
	return text.Line(change.Path) + ": " + DescribeOld(change) + " -> " + DescribeNew(change)
}

// DescribeOld is the old value in Describe.
func DescribeOld(change v1alpha1.FieldChange) string { return DescribeNew(Reverse(change)) }

// DescribeNew is the new value in Describe.
func DescribeNew(change v1alpha1.FieldChange) string {
	switch {
	case change.Operation == v1alpha1.OperationDelete:
		return "(none)"
	case change.Redacted:
		return Redacted
	case change.New == nil && change.Operation != "":
		return "(too large to keep)"
	}
	return DescribeValue(change.New)
}

// DescribeValue gives a stored value as one short line of JSON.
func DescribeValue(stored *apiextensionsv1.JSON) string {
	value, err := Decode(stored)
	var message strings.Builder
	encoder := json.NewEncoder(&message)
	encoder.SetEscapeHTML(false)
	if err != nil || encoder.Encode(value) != nil {
		return "(none)"
	}
	return text.Line(text.Shorten(strings.TrimSpace(message.String()), longestShown))
}

package drift

import (
	"maps"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// views are the values of one field.
type views struct {
	git, live any
	// stored is Git's value as the API server would store it: without the empty
	// values that its kind drops, and with the defaults of its CRD.
	stored any
}

// comparison collects the differences of one object.
type comparison struct {
	manifest    map[string]any
	differences []Difference
}

func (c *comparison) add(change Change, at location, v views) *Difference {
	c.differences = append(c.differences, Difference{Change: change, Git: v.git, Live: v.live, at: at})
	return &c.differences[len(c.differences)-1]
}

// compare compares one field. Siblings is the map that holds it in Git.
func (c *comparison) compare(at location, v views, siblings map[string]any) {
	if c.isUnset(at, v, siblings) {
		v.git = nil
	}
	gitMap, gitIsMap := v.git.(map[string]any)
	liveMap, liveIsMap := v.live.(map[string]any)
	gitList, gitIsList := v.git.([]any)
	liveList, liveIsList := v.live.([]any)
	switch {
	case field.Equal(v.git, v.live), v.live == nil && isEmpty(v.git):
	case v.git == nil && c.isDefault(at, v, siblings):
		c.add(Extra, at, v).Default = true
	case v.live != nil && field.Equal(v.stored, v.live) && !liveIsMap && !liveIsList, field.SameScalar(at.names(), v.live, v.git):
	case (gitIsMap || v.git == nil) && (liveIsMap || v.live == nil) && len(gitMap)+len(liveMap) > 0:
		stored, _ := v.stored.(map[string]any)
		for _, key := range keysOf(gitMap, liveMap) {
			c.compare(at.field(key), views{git: gitMap[key], live: liveMap[key], stored: stored[key]}, gitMap)
		}
	case (gitIsList || v.git == nil) && (liveIsList || v.live == nil):
		stored, _ := v.stored.([]any)
		c.lists(at, gitList, liveList, stored)
	case v.git == nil:
		c.add(Extra, at, v)
	case v.live == nil:
		c.add(Missing, at, v)
	default:
		c.add(Changed, at, v).Percent = percent(v.git, v.live)
	}
}

// isUnset tells an empty value that means the same as none. A false that has become true is a change.
func (c *comparison) isUnset(at location, v views, siblings map[string]any) bool {
	if _, isBool := v.live.(bool); isBool || !isZero(v.git) {
		return false
	}
	return v.stored == nil || v.git == "" && v.live != nil && v.live != "" && field.IsDefault(c.manifest, at.names(), siblings, v.live)
}

// moreDefaults are those that would otherwise pass for a boolean or a security
// setting that somebody added. They are known by their name alone.
var moreDefaults = map[string]any{
	"enableServiceLinks": true, "attachRequired": true, "failurePolicy": "Fail",
	"serviceAccountName": "default", "serviceAccount": "default",
}

func (c *comparison) isDefault(at location, v views, siblings map[string]any) bool {
	names := at.names()
	return v.stored != nil && field.Equal(v.stored, v.live) ||
		field.IsDefault(c.manifest, names, siblings, v.live) ||
		names[0] != "data" && field.Equal(moreDefaults[names[len(names)-1]], v.live)
}

func keysOf(objects ...map[string]any) []string {
	var keys []string
	for _, object := range objects {
		keys = slices.AppendSeq(keys, maps.Keys(object))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return false
}

func isZero(value any) bool {
	return field.Equal(value, false) || field.Equal(value, "") || field.Equal(value, 0)
}

// percent is how far live is from git, if both are numbers or quantities.
func percent(git, live any) *float64 {
	from, fromOK := number(git)
	to, toOK := number(live)
	if !fromOK || !toOK || from == 0 {
		return nil
	}
	// Rounded, so that exactly 5% is within 5%.
	distance := math.Round(math.Abs((to-from)/from)*1e8) / 1e6
	if math.IsNaN(distance) || math.IsInf(distance, 0) {
		return nil
	}
	return &distance
}

// longestNumber keeps text such as a commit's id, which may read as 12e34567, from being worked out.
const longestNumber = 24

func number(value any) (float64, bool) {
	switch value := value.(type) {
	case int64:
		return float64(value), true
	case float64:
		return value, true
	case string:
		if len(value) > longestNumber || strings.ContainsAny(value, "eE") {
			return 0, false
		}
		quantity, err := resource.ParseQuantity(value)
		return quantity.AsApproximateFloat64(), err == nil
	}
	return 0, false
}

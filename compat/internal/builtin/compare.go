package builtin

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/compat/internal/apply"
)

// lastApplied is the part of a live object that the last apply set. It tells a
// field that the manifest removes from one that the server filled in.
func lastApplied(live, manifest *unstructured.Unstructured) map[string]any {
	var previous map[string]any
	if json.Unmarshal([]byte(live.GetAnnotations()[apply.LastApplied]), &previous) != nil {
		previous, _ = selectFields(live.Object, apply.Applied(live, manifest)).(map[string]any)
	}
	return previous
}

// selectFields returns what a fieldsV1 set names in value. Of a value that is
// owned whole, and so may hold defaults, only its presence and length are kept.
func selectFields(value any, set map[string]any) any {
	switch value := value.(type) {
	case map[string]any:
		selected := map[string]any{}
		for key, below := range value {
			if inner, ok := set["f:"+key].(map[string]any); ok {
				selected[key] = selectFields(below, inner)
			}
		}
		return selected
	case []any:
		selected := make([]any, len(value))
		for i, item := range value {
			selected[i] = selectFields(item, setOfItem(item, set))
		}
		return selected
	}
	return value
}

func setOfItem(item any, set map[string]any) map[string]any {
	for name, inner := range set {
		var key map[string]any
		if text, ok := strings.CutPrefix(name, "k:"); ok && json.Unmarshal([]byte(text), &key) == nil && (comparison{}).difference("item", item, key, nil) == "" {
			inner, _ := inner.(map[string]any)
			return inner
		}
	}
	return nil
}

// Unchanged reports whether applying manifest leaves live's content as it is.
func Unchanged(live, manifest *unstructured.Unstructured) bool {
	previous := lastApplied(live, manifest)
	for key, wanted := range manifest.Object {
		if key != "metadata" && key != "status" && (comparison{}).difference(key, live.Object[key], wanted, previous[key]) != "" {
			return false
		}
	}
	return true
}

// comparison finds changes without applying the server's defaults: a live field
// that the manifest lacks counts only if the last apply set it.
type comparison struct{ ignored []string }

// verbatim names the maps to which the server adds nothing.
var verbatim = []string{"selector", "matchLabels", "parameters", "nodeSelector", "volumeAttributes"}

// difference returns the path of the first change, or "".
func (c comparison) difference(path string, live, wanted, previous any) string {
	liveMap, liveIsMap := live.(map[string]any)
	wantedMap, wantedIsMap := wanted.(map[string]any)
	liveList, _ := live.([]any)
	wantedList, wantedIsList := wanted.([]any)
	switch {
	case wantedIsMap || wanted == nil && liveIsMap && previous != nil:
		previousMap, _ := previous.(map[string]any)
		return c.mapDifference(path, liveMap, wantedMap, previousMap)
	case len(wantedList) > 0:
		if len(liveList) != len(wantedList) {
			return path
		}
		previousList, _ := previous.([]any)
		previousList = append(slices.Clone(previousList), make([]any, len(liveList))...)
		for i := range wantedList {
			if at := c.difference(fmt.Sprintf("%s[%d]", path, i), liveList[i], wantedList[i], previousList[i]); at != "" {
				return at
			}
		}
	case wanted == nil || wantedIsList || wanted == "" && defaults[lastKey(path)] != nil:
		if !isEmpty(previous) && !isEmpty(live) && !slices.Contains(defaults[lastKey(path)], scalarText(live)) {
			return path
		}
	case !sameScalar(path, live, wanted):
		return path
	}
	return ""
}

func (c comparison) mapDifference(path string, live, wanted, previous map[string]any) string {
	if wanted != nil && slices.Contains(verbatim, lastKey(path)) {
		previous = live
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(live)), maps.Keys(wanted))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if slices.Contains(c.ignored, key) {
			continue
		}
		if at := c.difference(path+"."+key, live[key], wanted[key], previous[key]); at != "" {
			return at
		}
	}
	return ""
}

func lastKey(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// defaults holds the values that the server puts back when a field is left out.
var defaults = map[string][]string{
	"podManagementPolicy": {"OrderedReady"}, "completionMode": {"NonIndexed"}, "volumeMode": {"Filesystem"},
	"reclaimPolicy": {"Delete"}, "volumeBindingMode": {"Immediate"}, "preemptionPolicy": {"PreemptLowerPriority"},
	"type": {"Opaque"}, "apiGroup": {"rbac.authorization.k8s.io"}, "attachRequired": {"true"}, "protocol": {"TCP"},
	"imagePullPolicy": {"IfNotPresent", "Always"}, "dnsPolicy": {"ClusterFirst"}, "schedulerName": {"default-scheduler"},
	"restartPolicy": {"Always"}, "terminationGracePeriodSeconds": {"30"}, "terminationMessagePolicy": {"File"},
	"terminationMessagePath": {"/dev/termination-log"}, "defaultMode": {"420"}, "apiVersion": {"v1"}, "scheme": {"HTTP"},
	"timeoutSeconds": {"1"}, "periodSeconds": {"10"}, "successThreshold": {"1"}, "failureThreshold": {"3"},
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	case string:
		return value == ""
	}
	return value == nil || value == false || scalarText(value) == "0"
}

func scalarText(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func sameScalar(path string, live, wanted any) bool {
	if scalarText(live) == scalarText(wanted) || live == nil && isEmpty(wanted) {
		return true
	}
	if !strings.Contains(path, ".resources.") && !slices.Contains([]string{"sizeLimit", "divisor"}, lastKey(path)) {
		return false
	}
	a, aOK := quantity(live)
	b, bOK := quantity(wanted)
	b.RoundUp(resource.Milli) // as the server does
	return aOK && bOK && a.Cmp(b) == 0
}

func quantity(value any) (resource.Quantity, bool) {
	text := scalarText(value)
	// A huge exponent takes the parser minutes.
	if at := strings.IndexAny(text, "eE"); len(text) > 64 || at >= 0 && len(text)-at > 4 {
		return resource.Quantity{}, false
	}
	q, err := resource.ParseQuantity(text)
	return q, err == nil
}

package apply

import (
	"maps"
	"slices"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// Change is the way in which a field differs.
type Change string

// The changes.
const (
	// Changed is a field with two values.
	Changed Change = "changed"
	// Missing is a field or a list item that is declared and not live.
	Missing Change = "missing"
	// Extra is one that is live and not declared.
	Extra Change = "extra"
	// Reordered is a list with the same items in another order.
	Reordered Change = "reordered"
)

// Difference is one field that differs. It has the values of a Secret.
type Difference struct {
	Change Change
	At     Location
	// Declared is the value as the manifest spells it. Either value is nil if absent.
	Declared, Live any
	// Default is set for an extra value that the cluster or a tool fills in.
	Default bool
}

// Compare lists the differences between a manifest and a live object, in the
// part that field.Diff looks at. With this container in Git, and this one live,
//
//	{name: app, tty: false, securityContext: {}, resources: {limits: {cpu: 0.5}}}
//	{name: app, stdin: true, imagePullPolicy: Always, resources: {limits: {cpu: 500m}}}
//
// securityContext is missing, stdin is extra, and imagePullPolicy is an extra
// default. The API server drops tty and respells cpu, so those are the same.
func Compare(k *kind.Kind, manifest, live map[string]any) []Difference {
	declared, stored := field.Declared(manifest), field.Declared(k.Stored(manifest))
	if field.IsSecret(manifest) {
		declared["data"] = stored["data"]
		delete(declared, "stringData")
	}
	c := comparison{kind: k}
	c.values(nil, views{declared: declared, stored: stored, live: field.Declared(live)})
	return c.differences
}

// views are the values of one field: in the manifest, in its stored form, and live.
type views struct{ declared, stored, live any }

type comparison struct {
	kind        *kind.Kind
	differences []Difference
}

func (c *comparison) add(change Change, at Location, v views) {
	isDefault := change == Extra && same(c.kind, at.Names(), v.live, v.stored)
	c.differences = append(c.differences, Difference{Change: change, At: at, Declared: v.declared, Live: v.live, Default: isDefault})
}

func (c *comparison) values(at Location, v views) {
	if isUnset(v) {
		v.declared = nil
	}
	declaredMap, declaresMap := v.declared.(map[string]any)
	liveMap, hasMap := v.live.(map[string]any)
	declaredList, declaresList := v.declared.([]any)
	liveList, hasList := v.live.([]any)
	switch {
	case field.Equal(v.declared, v.live):
	case (declaresMap || v.declared == nil) && (hasMap || v.live == nil) && len(declaredMap)+len(liveMap) > 0:
		c.maps(at, v)
	case (declaresList || v.declared == nil) && (hasList || v.live == nil) && len(declaredList)+len(liveList) > 0:
		stored, _ := v.stored.([]any)
		c.lists(at, &pairing{declared: declaredList, stored: stored, live: liveList})
	case v.declared == nil:
		c.add(Extra, at, v)
	case v.live == nil:
		c.add(Missing, at, v)
	case !field.Equal(v.stored, v.live):
		c.add(Changed, at, v)
	}
}

// isUnset tells an empty value that the API server drops, or replaces with a
// default. A false that has become true is a change all the same.
func isUnset(v views) bool {
	switch declared := v.declared.(type) {
	case map[string]any:
		return len(declared) == 0 && v.stored == nil
	case []any:
		return len(declared) == 0 && !field.Equal(declared, v.stored)
	case bool:
		return !declared && v.stored == nil && v.live == nil
	}
	isZero := v.declared == "" || field.Equal(v.declared, 0)
	isQuantity := v.stored == "0"
	return isZero && !isQuantity && !field.Equal(v.declared, v.stored)
}

func (c *comparison) maps(at Location, v views) {
	declared, _ := v.declared.(map[string]any)
	stored, _ := v.stored.(map[string]any)
	live, _ := v.live.(map[string]any)
	before := len(c.differences)
	names := slices.AppendSeq(slices.Collect(maps.Keys(declared)), maps.Keys(live))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		c.values(at.Field(name), views{declared: declared[name], stored: stored[name], live: live[name]})
	}
	// A map that is stored empty, such as {matchLabels: {}}, has no field to be missed.
	if len(c.differences) == before && v.live == nil && v.stored != nil {
		c.add(Missing, at, v)
	}
}

package callers

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// The chart declares plain entries, whose paths anyone can guess. For each of
// them glassgate adds a checked entry, and then switches the plain one off:
//
//	enforce.plain.glassgate.dev   /enforce          matches nothing
//	enforce.glassgate.dev         /enforce/SECRET   otherwise a copy of it
//
// That changes no field which the chart declares, so no sync undoes it. An entry
// that fails closed stays on, and its copy fails open: the API server's error
// would show the path to the person whom it refuses.
const (
	checkedSuffix = ".glassgate.dev"
	plainSuffix   = ".plain" + checkedSuffix

	offCondition = "switched-off"
	offLabel     = "glassgate.dev/switched-off"
)

// entry is one item of a configuration's webhooks, mutating or validating.
type entry = map[string]any

// offSelector matches no object. A match condition would cost every write a conversion of its object.
var offSelector = map[string]any{"matchExpressions": []any{
	map[string]any{"key": offLabel, "operator": "Exists"}, map[string]any{"key": offLabel, "operator": "DoesNotExist"},
}}

// entries are those of one configuration, by name.
type entries map[string]entry

func entriesOf(configuration map[string]any) entries {
	all := entries{}
	list, _ := configuration["webhooks"].([]any)
	for _, item := range list {
		e, _ := item.(entry)
		name, _ := e["name"].(string)
		all[name] = e
	}
	return all
}

func isPlain(name string) bool { return strings.HasSuffix(name, plainSuffix) }

func checkedName(plain string) string { return strings.TrimSuffix(plain, plainSuffix) + checkedSuffix }

func (all entries) plainNames() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return !isPlain(name) })
}

// addressPath is where an entry has its URL or the path on its Service.
func addressPath(e entry) field.Path {
	if field.At(e, "clientConfig.url") != nil {
		return field.Keys("clientConfig", "url")
	}
	return field.Keys("clientConfig", "service", "path")
}

func addressOf(e entry) string {
	address, _ := field.In(e, addressPath(e)).(string)
	return address
}

// secret is the one that the checked entries carry, or is empty.
func (all entries) secret() string {
	for _, name := range all.plainNames() {
		address := addressOf(all[checkedName(name)])
		if last := address[strings.LastIndexByte(address, '/')+1:]; len(last) == secretLength {
			return last
		}
	}
	return ""
}

// carry tells that the API server makes no call without the secret, other than to fail closed.
func (all entries) carry(secret string) bool {
	for _, name := range all.plainNames() {
		plain := all[name]
		if addressOf(all[checkedName(name)]) != addressOf(plain)+"/"+secret || isOn(plain) && !failsClosed(plain) {
			return false
		}
	}
	return secret != ""
}

// with returns the entries as they should be. It has no checked entry whose plain one has gone.
func (all entries) with(secret string) entries {
	wanted := entries{}
	for name, e := range all {
		if !strings.HasSuffix(name, checkedSuffix) {
			wanted[name] = e
		}
	}
	for _, name := range all.plainNames() {
		plain := switchedOn(all[name])
		checked := runtime.DeepCopyJSON(plain)
		checked["name"], checked["failurePolicy"] = checkedName(name), "Ignore"
		_ = field.Set(checked, addressPath(plain), addressOf(plain)+"/"+secret, nil) // The path leads through maps.
		if !failsClosed(plain) {
			switchOff(plain)
		}
		wanted[name], wanted[checkedName(name)] = plain, checked
	}
	return wanted
}

// inOrderOf lists the entries as a configuration has them, and then the new ones.
func (all entries) inOrderOf(configuration map[string]any) (list []any) {
	left := maps.Clone(all)
	old, _ := configuration["webhooks"].([]any)
	for _, item := range old {
		name, _ := field.In(item, field.Keys("name")).(string)
		if e, kept := left[name]; kept {
			list = append(list, e)
		}
		delete(left, name)
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		list = append(list, left[name])
	}
	return list
}

func failsClosed(e entry) bool { return e["failurePolicy"] == "Fail" }

func isOn(e entry) bool { return field.Equal(e, switchedOn(e)) }

var offConditionPath = field.Path{{Key: "matchConditions"}, {Item: []field.ItemKey{{Field: "name", Value: offCondition}}}}

func switchedOn(e entry) entry {
	e = runtime.DeepCopyJSON(e)
	field.Remove(e, offConditionPath)
	if field.Equal(e["objectSelector"], offSelector) {
		e["objectSelector"] = map[string]any{}
	}
	return e
}

func switchOff(e entry) {
	if selector, _ := e["objectSelector"].(map[string]any); len(selector) == 0 {
		e["objectSelector"] = runtime.DeepCopyJSON(offSelector)
		return
	}
	_ = field.Set(e, offConditionPath, map[string]any{"name": offCondition, "expression": "false"}, nil) // It is a list, or absent.
}

package field

import (
	"iter"
	"maps"
	"slices"
)

// SchemaKeys gives the fields that a schema says identify the items of the list
// at some field names. It gives nil where the schema is silent.
type SchemaKeys func(names []string) []string

// Lists whose items have a name that does not identify them, or have none. No
// key here is defaulted by the API server, so each is in Git's manifest too.
var keysOfList = map[string][][]string{
	"ports":                     {{"containerPort"}, {"port"}},
	"volumeMounts":              {{"mountPath"}},
	"volumeDevices":             {{"devicePath"}},
	"hostAliases":               {{"ip"}},
	"ownerReferences":           {{"uid"}},
	"taints":                    {{"key", "effect"}},
	"topologySpreadConstraints": {{"topologyKey", "whenUnsatisfiable"}},
}

var usualKeys = [][]string{{"name"}, {"key"}, {"host"}, {"path"}, {"id"}, {"alert"}}

// A port is identified by its number and protocol. A step leaves the default
// protocol out, as manifests do.
const (
	protocolField   = "protocol"
	defaultProtocol = "TCP"
)

func isPort(field string) bool { return field == "containerPort" || field == "port" }

// Matches tells whether a list item is one that the step leads to. An item that
// lacks a key has the empty one, as an Ingress rule for all hosts does.
func (s Step) Matches(item any) bool {
	fields, ok := item.(map[string]any)
	if !ok || !s.IsItem() {
		return false
	}
	protocol, _ := keyOf(fields, protocolField)
	if len(s.Item) == 1 && isPort(s.Item[0].Field) && protocol != defaultProtocol {
		return false
	}
	for _, key := range s.Item {
		value, ok := keyOf(fields, key.Field)
		if !ok || value != key.Value {
			return false
		}
	}
	return true
}

// keyOf is one of an item's keys as text. It fails for a value that cannot be a key.
func keyOf(item map[string]any, field string) (string, bool) {
	value, ok := keyText(item[field])
	if field == protocolField && value == "" {
		return defaultProtocol, true
	}
	return value, ok || item[field] == nil
}

func keyText(value any) (string, bool) {
	if text, ok := value.(string); ok {
		return text, true
	}
	return numberText(value)
}

// To is the step to another item of the list that this step leads into.
func (s Step) To(item any) Step {
	var fields []string
	for _, key := range s.Item {
		fields = append(fields, key.Field)
	}
	step, _ := stepTo(item, fields)
	return step
}

func stepTo(item any, fields []string) (step Step, ok bool) {
	values, isMap := item.(map[string]any)
	if !isMap {
		return Step{}, false
	}
	for _, field := range fields {
		value, ok := keyOf(values, field)
		if !ok {
			return Step{}, false
		}
		step.Item = append(step.Item, ItemKey{field, value})
	}
	protocol, _ := keyOf(values, protocolField)
	if len(fields) == 1 && isPort(fields[0]) && protocol != defaultProtocol {
		step.Item = append(step.Item, ItemKey{protocolField, protocol})
	}
	return step, true
}

// keyedList is a list with a step for each item.
type keyedList struct {
	steps []Step
	ids   []string
	// first has the position of the first item with each id.
	first map[string]int
	// withKey counts the items that have all the fields of the key.
	withKey int
}

// keyBy fails if an item is no map, or has something other than a word or a number for a key.
func keyBy(items []any, fields []string) (keyedList, bool) {
	list := keyedList{first: make(map[string]int, len(items))}
	for i, item := range items {
		step, ok := stepTo(item, fields)
		if !ok {
			return keyedList{}, false
		}
		id := printItem(step.Item)
		list.steps, list.ids = append(list.steps, step), append(list.ids, id)
		if _, taken := list.first[id]; !taken {
			list.first[id] = i
		}
		if !slices.ContainsFunc(fields, func(field string) bool { return item.(map[string]any)[field] == nil }) {
			list.withKey++
		}
	}
	return list, true
}

func (l keyedList) unique() bool { return len(l.first) == len(l.ids) }

// value is the item with an id, or the list of those that share it.
func (l keyedList) value(items []any, id string) any {
	first := l.first[id]
	if l.unique() {
		return items[first]
	}
	return In(items, Path{l.steps[first]})
}

// pairing is two versions of a list under one key.
type pairing struct{ from, to keyedList }

func pairBy(before, after []any, fields []string) (p pairing, ok bool) {
	if p.from, ok = keyBy(before, fields); ok {
		p.to, ok = keyBy(after, fields)
	}
	return p, ok
}

func (p pairing) unique() bool { return p.from.unique() && p.to.unique() }

// exact tells that every item has the key, and that no two of a list share it.
func (p pairing) exact() bool {
	return p.unique() && p.from.withKey == len(p.from.ids) && p.to.withKey == len(p.to.ids)
}

// partners has, for each item before, its position after, or -1.
func (p pairing) partners() []int {
	partners := slices.Repeat([]int{-1}, len(p.from.ids))
	for i, id := range p.from.ids {
		if j, kept := p.to.first[id]; kept && p.from.first[id] == i {
			partners[i] = j
		}
	}
	return partners
}

func (p pairing) inOrder() bool {
	return slices.IsSorted(slices.DeleteFunc(p.partners(), func(j int) bool { return j < 0 }))
}

// pairItems finds the key of two versions of a list. Stored paths and users'
// exemptions are written with the usual keys, so those are taken unless the
// schema pairs the items in another way. Failing both, a usual key will do that
// some items lack or share:
//
//	[{name: A}, {name: B}]             name, exactly
//	[{host: a.example}, {http: ...}]   host, which is "" for the second
//	[{name: A}, {name: B}, {name: A}]  name, and the two As are one value
func pairItems(name string, schemaKey []string, before, after []any) (pairing, bool) {
	var exact, loose *pairing
	for _, fields := range slices.Concat(keysOfList[name], usualKeys) {
		p, ok := pairBy(before, after, fields)
		if ok && p.exact() {
			exact = &p
			break
		}
		if ok && loose == nil && p.from.withKey+p.to.withKey > 0 {
			loose = &p
		}
	}
	printable := len(schemaKey) > 0 && !slices.ContainsFunc(schemaKey, func(field string) bool { return !bare(bareKey, field) })
	if printable {
		bySchema, ok := pairBy(before, after, schemaKey)
		if ok && bySchema.unique() && (exact == nil || !slices.Equal(exact.partners(), bySchema.partners())) {
			return bySchema, true
		}
	}
	switch {
	case exact != nil:
		return *exact, true
	case loose != nil:
		return *loose, true
	}
	return pairing{}, false
}

// ItemSteps returns the step to each item of two lists of one name, whatever
// their order. The schema's key may be nil. It fails if no key tells the items of both apart.
func ItemSteps(name string, schemaKey []string, a, b []any) (stepsOfA, stepsOfB []Step, ok bool) {
	p, ok := pairItems(name, schemaKey, a, b)
	if !ok || !p.unique() {
		return nil, nil, false
	}
	return p.from.steps, p.to.steps, true
}

// Parts walks the fields of a map, or the items of a list that has a key. The path is that of the value.
func Parts(path Path, value any) iter.Seq2[Step, any] {
	return func(yield func(Step, any) bool) {
		fields, _ := value.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if !yield(Step{Key: key}, fields[key]) {
				return
			}
		}
		items, _ := value.([]any)
		steps, _, _ := ItemSteps(path[len(path)-1].Key, nil, items, nil)
		for i, step := range steps {
			if !yield(step, items[i]) {
				return
			}
		}
	}
}

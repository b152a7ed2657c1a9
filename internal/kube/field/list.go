package field

import "slices"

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

func protocolOf(item map[string]any) string {
	if protocol, _ := item[protocolField].(string); protocol != "" {
		return protocol
	}
	return defaultProtocol
}

// Matches tells whether a list item is the one that the step leads to.
func (s Step) Matches(item any) bool {
	fields, ok := item.(map[string]any)
	if !ok || !s.IsItem() {
		return false
	}
	if len(s.Item) == 1 && isPort(s.Item[0].Field) && protocolOf(fields) != defaultProtocol {
		return false
	}
	for _, key := range s.Item {
		value, ok := keyText(fields[key.Field])
		if key.Field == protocolField {
			value, ok = protocolOf(fields), true
		}
		if !ok || value != key.Value {
			return false
		}
	}
	return true
}

func keyText(value any) (string, bool) {
	if text, ok := value.(string); ok {
		return text, true
	}
	return numberText(value)
}

// keyedList is a list with a step for each item.
type keyedList struct {
	steps []Step
	ids   []string
	index map[string]int
}

// keyBy fails unless the fields identify every item.
func keyBy(items []any, fields []string) (keyedList, bool) {
	list := keyedList{index: make(map[string]int, len(items))}
	for i, item := range items {
		step, ok := stepTo(item, fields)
		id := printItem(step.Item)
		if _, taken := list.index[id]; !ok || taken {
			return list, false
		}
		list.steps, list.ids, list.index[id] = append(list.steps, step), append(list.ids, id), i
	}
	return list, true
}

func stepTo(item any, fields []string) (step Step, ok bool) {
	values, _ := item.(map[string]any)
	for _, field := range fields {
		value, ok := keyText(values[field])
		if !ok {
			return step, false
		}
		step.Item = append(step.Item, ItemKey{field, value})
	}
	if protocol := protocolOf(values); len(fields) == 1 && isPort(fields[0]) && protocol != defaultProtocol {
		step.Item = append(step.Item, ItemKey{protocolField, protocol})
	}
	return step, true
}

// matchLists finds a key for both lists. It fails if there is none, or if the
// items that they share are in another order.
func matchLists(name string, before, after []any) (from, to keyedList, ok bool) {
	for _, fields := range slices.Concat(keysOfList[name], usualKeys) {
		if from, ok = keyBy(before, fields); !ok {
			continue
		}
		if to, ok = keyBy(after, fields); ok {
			return from, to, sameOrder(from, to)
		}
	}
	return from, to, false
}

func sameOrder(from, to keyedList) bool {
	last := -1
	for _, id := range from.ids {
		if i, shared := to.index[id]; shared {
			if i < last {
				return false
			}
			last = i
		}
	}
	return true
}

// To is the step to another item of the list that this step leads into. It
// matches nothing if that item lacks the key.
func (s Step) To(item any) Step {
	var fields []string
	for _, key := range s.Item {
		if key.Field != protocolField {
			fields = append(fields, key.Field)
		}
	}
	if step, ok := stepTo(item, fields); ok {
		return step
	}
	return Step{}
}

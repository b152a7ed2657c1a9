package survey

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/valyala/fastjson"
	corev1 "k8s.io/api/core/v1"
)

// decoder reads objects one after another. Most of a live object is metadata
// that no schema looks at, so it parses lazily.
type decoder struct{ parser fastjson.Parser }

// object is a live object. It is valid until its decoder reads the next.
type object struct {
	name     string
	managers []manager
	root     *fastjson.Value
}

// manager is an entry of managedFields.
type manager struct {
	manager, version, time string
	applies, ownsContent   bool
}

func (d *decoder) read(raw []byte) (*object, error) {
	root, err := d.parser.ParseBytes(raw)
	if err != nil {
		return nil, errors.New("it is not JSON, or is nested too deeply") // the library's error quotes the object
	}
	metadata := root.Get("metadata")
	o := &object{root: root, name: Name(string(metadata.GetStringBytes("namespace")), string(metadata.GetStringBytes("name")))}
	for _, entry := range metadata.GetArray("managedFields") {
		m := manager{
			manager: string(entry.GetStringBytes("manager")),
			version: versionOf(entry.GetStringBytes("apiVersion")),
			time:    string(entry.GetStringBytes("time")),
			applies: string(entry.GetStringBytes("operation")) == "Apply",
		}
		if fields := entry.GetObject("fieldsV1"); fields != nil && !entry.Exists("subresource") {
			fields.Visit(func(key []byte, _ *fastjson.Value) {
				m.ownsContent = m.ownsContent || string(key) != "f:metadata" && string(key) != "f:status"
			})
		}
		o.managers = append(o.managers, m)
	}
	return o, nil
}

func versionOf(apiVersion []byte) string {
	return string(apiVersion[bytes.LastIndexByte(apiVersion, '/')+1:])
}

// ownVersion is the version at which the object was last applied, or failing
// that last written, or "".
func (o *object) ownVersion() string {
	var latest manager
	for _, m := range o.managers {
		if m.ownsContent && (m.applies && !latest.applies || m.applies == latest.applies && m.time >= latest.time) {
			latest = m
		}
	}
	if !latest.applies {
		// kubectl writes the keys in order, so apiVersion comes first.
		annotation := o.root.GetStringBytes("metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		if rest, ok := bytes.CutPrefix(annotation, []byte(`{"apiVersion":"`)); ok {
			apiVersion, _, _ := bytes.Cut(rest, []byte(`"`))
			return versionOf(apiVersion)
		}
	}
	return latest.version
}

// content returns a new copy of the object, with only that part of its
// metadata which a schema may constrain.
func (o *object) content() map[string]any {
	content := map[string]any{}
	o.root.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		if string(key) != "metadata" {
			content[string(key)] = native(value)
			return
		}
		metadata := map[string]any{}
		for _, name := range []string{"name", "generateName"} {
			if text := value.GetStringBytes(name); text != nil {
				metadata[name] = string(text)
			}
		}
		content["metadata"] = metadata
	})
	return content
}

// whole returns a new copy of the object.
func (o *object) whole() map[string]any {
	whole, _ := native(o.root).(map[string]any)
	return whole
}

// native gives values the types that the API server gives them.
func native(value *fastjson.Value) any {
	switch value.Type() {
	case fastjson.TypeObject:
		fields := make(map[string]any, value.GetObject().Len())
		value.GetObject().Visit(func(key []byte, field *fastjson.Value) { fields[string(key)] = native(field) })
		return fields
	case fastjson.TypeArray:
		items := make([]any, len(value.GetArray()))
		for i, item := range value.GetArray() {
			items[i] = native(item)
		}
		return items
	case fastjson.TypeString:
		return string(value.GetStringBytes())
	case fastjson.TypeNumber:
		if integer, err := value.Int64(); err == nil {
			return integer
		}
		number, _ := strconv.ParseFloat(value.String(), 64) // exact, where the library's own is not
		return number
	case fastjson.TypeNull:
		return nil
	}
	return value.GetBool()
}

package kind

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// Stored returns a copy of a manifest as the API server would store it on
// creation. It leaves out what is Allocated, and leaves the status as it is.
//
//	{name: app, image: "app:1", stdin: false, resources: {limits: {cpu: 0.5}}}
//
// is a container that becomes
//
//	{name: app, image: "app:1", resources: {limits: {cpu: 500m}}, imagePullPolicy: IfNotPresent, ...}
//
// A field that a built-in kind's Go type lacks is kept, because the cluster may
// be newer than the type. One that a CRD's schema lacks is pruned.
func (k *Kind) Stored(manifest map[string]any) map[string]any {
	if manifest == nil {
		return nil
	}
	object := clone(manifest).(map[string]any)
	if k.custom != nil {
		k.custom.Prune(object)
		k.custom.Default(object)
	}
	if k.goType != nil {
		storeStruct(object, k.goType)
	} else {
		store(object["metadata"], reflect.TypeFor[metav1.ObjectMeta]())
	}
	delete(object, "status")
	if status, found := manifest["status"]; found {
		object["status"] = clone(status)
	}
	return object
}

// clone copies decoded JSON. Its whole numbers become int64, as the API server's libraries expect.
func clone(value any) any {
	switch value := value.(type) {
	case map[string]any:
		copied := make(map[string]any, len(value))
		for name, below := range value {
			copied[name] = clone(below)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = clone(item)
		}
		return copied
	case nil, string, bool, int64:
		return value
	}
	decoded, _ := field.Decode(field.Encode(value))
	return decoded
}

// unroundedOverhead is a RuntimeClass's overhead, the one list of resources that is not rounded.
type unroundedOverhead struct {
	PodFixed map[string]resource.Quantity `json:"podFixed,omitempty"`
}

// store returns a value as it comes back from a Go type. It works in place, and
// leaves alone a value that does not fit the type.
func store(value any, t reflect.Type) any {
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		return respell(value, resource.Nano)
	case reflect.TypeFor[nodev1.Overhead]():
		return store(value, reflect.TypeFor[unroundedOverhead]())
	case reflect.TypeFor[apiextensionsv1.JSONSchemaPropsOrArray](), reflect.TypeFor[apiextensionsv1.JSONSchemaPropsOrBool]():
		return store(value, reflect.TypeFor[apiextensionsv1.JSONSchemaProps]())
	}
	object, isObject := value.(map[string]any)
	items, isList := value.([]any)
	text, isText := value.(string)
	switch {
	case t.Kind() == reflect.Pointer:
		return store(value, t.Elem())
	case t.Kind() == reflect.Struct && isObject && !encodesItself(t):
		storeStruct(object, t)
	case t.Kind() == reflect.Map && isObject:
		storeMap(object, t)
	case t.Kind() == reflect.Slice && isList:
		for i, item := range items {
			items[i] = store(item, t.Elem())
		}
	case t == reflect.TypeFor[[]byte]() && isText:
		return strings.NewReplacer("\r", "", "\n", "").Replace(text) // Base64 may be wrapped.
	}
	return value
}

func encodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]())
}

func storeMap(entries map[string]any, t reflect.Type) {
	for key, entry := range entries {
		switch {
		case entry == nil:
			delete(entries, key)
		case t == reflect.TypeFor[corev1.ResourceList]():
			entries[key] = respell(entry, resource.Milli)
		default:
			entries[key] = store(entry, t.Elem())
		}
	}
}

func storeStruct(object map[string]any, t reflect.Type) {
	if t == reflect.TypeFor[corev1.Secret]() {
		foldStringData(object)
	}
	for _, f := range fieldsOf(t) {
		if f.name == "" {
			storeStruct(object, f.goType)
			continue
		}
		value := object[f.name]
		if value == nil {
			value = zeroOf(f.goType)
		}
		value = store(value, f.goType)
		if f.drops(value) {
			delete(object, f.name)
		} else {
			object[f.name] = value
		}
	}
	if fillDefaults := defaults[t]; fillDefaults != nil {
		fillDefaults(object)
	}
}

func foldStringData(secret map[string]any) {
	plain, ok := secret["stringData"].(map[string]any)
	if !ok {
		return
	}
	data := child(secret, "data")
	for key, value := range plain {
		if value == nil {
			value = ""
		}
		data[key] = base64.StdEncoding.EncodeToString(fmt.Append(nil, value))
	}
	delete(secret, "stringData")
}

// zeroOf is what an absent field of a type is encoded as.
func zeroOf(t reflect.Type) any {
	switch {
	case t == reflect.TypeFor[resource.Quantity]():
		return "0"
	case t == reflect.TypeFor[intstr.IntOrString](), t.Kind() == reflect.Int32, t.Kind() == reflect.Int64:
		return int64(0)
	case t.Kind() == reflect.String:
		return ""
	case t.Kind() == reflect.Bool:
		return false
	case t.Kind() == reflect.Struct && !encodesItself(t):
		return map[string]any{}
	}
	return nil
}

// structField is a field of a Go type. One with no name is embedded.
type structField struct {
	name                string
	goType              reflect.Type
	omitEmpty, omitZero bool
}

// drops tells whether a value of the field is not stored. A pointer keeps
// false, 0 and {}. Storage keeps no empty list or map, whatever the tag says.
func (f structField) drops(value any) bool {
	kind := f.goType.Kind()
	switch value := value.(type) {
	case nil:
		return true
	case map[string]any:
		return len(value) == 0 && (kind == reflect.Map || kind == reflect.Struct && f.omitZero)
	case []any:
		return len(value) == 0 && kind == reflect.Slice
	}
	isZero := value == "" || value == false || value == int64(0)
	return isZero && f.omitEmpty && kind != reflect.Pointer && kind != reflect.Struct
}

var fieldsByType sync.Map

func fieldsOf(t reflect.Type) []structField {
	if known, found := fieldsByType.Load(t); found {
		return known.([]structField)
	}
	var fields []structField
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		isEmbedded := f.Anonymous && f.Type.Kind() == reflect.Struct && f.Type != reflect.TypeFor[metav1.TypeMeta]()
		if name != "-" && (name != "" || isEmbedded) {
			fields = append(fields, structField{name, f.Type, strings.Contains(options, "omitempty"), strings.Contains(options, "omitzero")})
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

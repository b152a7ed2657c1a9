package snapshot

import (
	"slices"

	"github.com/valyala/fastjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/glassgate/glassgate/compat/internal/builtin"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

func (t *taker) keepCustom(raw []byte, _ *fastjson.Value) ([]byte, error) {
	if !t.Redactor.MayHide(raw) {
		return raw, nil
	}
	var object map[string]any
	if err := json.Unmarshal(raw, &object); err != nil {
		return nil, err
	}
	return field.Encode(t.Redactor.Redact(object)).Raw, nil
}

// keepBuiltIn leaves out what no sync is compared with: most Pods and ReplicaSets,
// and the data of a ConfigMap or a Secret that is not immutable.
func (t *taker) keepBuiltIn(gvk schema.GroupVersionKind, raw []byte, parsed *fastjson.Value) ([]byte, error) {
	isControlled := slices.ContainsFunc(parsed.GetArray("metadata", "ownerReferences"), func(owner *fastjson.Value) bool { return owner.GetBool("controller") })
	if isControlled && slices.Contains([]string{"Pod", "ReplicaSet", "Job", "EndpointSlice"}, gvk.Kind) {
		return stubOf(parsed), nil
	}
	object := &unstructured.Unstructured{}
	if err := json.Unmarshal(raw, &object.Object); err != nil {
		return nil, err
	}
	object.SetGroupVersionKind(gvk) // The items of a list have none.
	if builtin.IsSealable(object) && object.Object["immutable"] != true {
		delete(object.Object, "data")
		delete(object.Object, "binaryData")
		object.SetAnnotations(nil)
	}
	if field.IsSecret(object.Object) {
		object.SetAnnotations(nil)
		object.SetLabels(nil)
	}
	return field.Encode(t.Redactor.Redact(object.Object)).Raw, nil
}

func hasCustomOwner(parsed *fastjson.Value) bool {
	return slices.ContainsFunc(parsed.GetArray("metadata", "ownerReferences"), func(owner *fastjson.Value) bool {
		version, _ := schema.ParseGroupVersion(string(owner.GetStringBytes("apiVersion")))
		return !kind.IsBuiltIn(version.Group)
	})
}

func stubOf(parsed *fastjson.Value) []byte {
	var arena fastjson.Arena
	metadata := arena.NewObject()
	for _, name := range []string{"namespace", "name", "ownerReferences"} {
		if value := parsed.Get("metadata", name); value != nil {
			metadata.Set(name, value)
		}
	}
	stub := arena.NewObject()
	stub.Set("kind", arena.NewString(stubKind))
	stub.Set("metadata", metadata)
	return stub.MarshalTo(nil)
}

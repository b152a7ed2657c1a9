package apply

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// Method is a way to apply a manifest.
type Method int

// The methods, as kubectl and the engines have them.
const (
	// ClientSide sets the manifest's fields, and removes those that only the last-applied annotation has.
	ClientSide Method = iota
	// ServerSide forces the manifest's fields, and removes those that only its manager owned.
	ServerSide
	// Replace updates the object to be the manifest.
	Replace
	// Force deletes the object, and creates it anew.
	Force
)

// Mode says how a manifest is applied.
type Mode struct {
	Method Method
	// Manager is the field manager of a server-side apply.
	Manager string
	// Adopts has it take over what that manager owns through updates, too.
	Adopts bool
}

// ErrNoMerge means that the manifest or the live object does not fit the kind's schema.
// It has no details, because the libraries' errors quote values, also those of a Secret.
var ErrNoMerge = errors.New("the manifest cannot be merged with the live object")

// Predict returns the object that applying a manifest would leave. Live is nil
// if there is none. The result lacks what admission and allocation would add,
// managedFields, and the last-applied annotation. It need not be valid.
func Predict(k *kind.Kind, live, manifest map[string]any, mode Mode) (map[string]any, error) {
	merged, err := Merge(k, live, manifest, mode)
	if err != nil {
		return nil, err
	}
	if live == nil || mode.Method == Force {
		return k.Stored(merged), nil
	}
	return k.Updated(live, merged), nil
}

// Merge is the first half of Predict: the object before it is pruned and defaulted.
// Its error is a *Misfit where server-side apply would refuse, and otherwise ErrNoMerge.
func Merge(k *kind.Kind, live, manifest map[string]any, mode Mode) (map[string]any, error) {
	switch {
	case mode.Method == ServerSide:
		return serverSide(k, live, manifest, mode)
	case mode.Method != ClientSide:
		return content(manifest), nil
	case live == nil:
		created := content(manifest)
		field.DropNulls(created) // as kubectl does
		return created, nil
	}
	return clientSide(k, live, manifest)
}

// content is a copy of an object without the records of earlier applies.
func content(object map[string]any) map[string]any {
	object = runtime.DeepCopyJSON(object)
	unstructured.RemoveNestedField(object, "metadata", "managedFields")
	field.Remove(object, lastAppliedPath)
	return object
}

var lastAppliedPath = field.Keys("metadata", "annotations", corev1.LastAppliedConfigAnnotation)

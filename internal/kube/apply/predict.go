package apply

import (
	"errors"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/merge"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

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
func Merge(k *kind.Kind, live, manifest map[string]any, mode Mode) (merged map[string]any, err error) {
	switch {
	case live == nil || mode.Method == Replace || mode.Method == Force:
		return content(manifest), nil
	case mode.Method == ServerSide:
		merged, err = serverSide(k, live, manifest, mode)
	default:
		merged, err = clientSide(k, live, manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k.GroupVersionKind().Kind, ErrNoMerge)
	}
	return merged, nil
}

// content is a copy of an object without the records of earlier applies.
func content(object map[string]any) map[string]any {
	object = runtime.DeepCopyJSON(object)
	unstructured.RemoveNestedField(object, "metadata", "managedFields")
	field.Remove(object, lastAppliedPath)
	return object
}

var lastAppliedPath = field.Keys("metadata", "annotations", corev1.LastAppliedConfigAnnotation)

func clientSide(k *kind.Kind, live, manifest map[string]any) (merged map[string]any, err error) {
	// The library panics on a list item whose key is a map.
	defer func() {
		if recover() != nil {
			err = ErrNoMerge
		}
	}()
	original, modified, current := withAnnotations(LastApplied(live)), withAnnotations(manifest), withAnnotations(live)
	var patch, patched []byte
	if meta := k.PatchMeta(); meta != nil {
		if patch, err = strategicpatch.CreateThreeWayMergePatch(original, modified, current, meta, true); err == nil {
			patched, err = strategicpatch.StrategicMergePatchUsingLookupPatchMeta(current, patch, meta)
		}
	} else if patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current); err == nil {
		patched, err = jsonpatch.MergePatch(current, patch)
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(patched, &merged); err != nil {
		return nil, err
	}
	return content(merged), nil
}

// withAnnotations encodes an object with a stand-in for its last-applied
// annotation. As that is always sent, a manifest that drops its annotations
// removes only its own, and not the whole map.
func withAnnotations(object map[string]any) []byte {
	if object == nil {
		return nil
	}
	object = content(object)
	_ = field.Set(object, lastAppliedPath, "", nil) // It fails only where the API server refuses the metadata.
	return field.Encode(object).Raw
}

func serverSide(k *kind.Kind, live, manifest map[string]any, mode Mode) (map[string]any, error) {
	liveValue, err := k.MergeType().FromUnstructured(content(live), typed.AllowDuplicates)
	if err != nil {
		return nil, err
	}
	manifestValue, err := k.MergeType().FromUnstructured(content(manifest))
	if err != nil {
		return nil, err
	}
	updater := (&merge.UpdaterBuilder{Converter: sameVersion{}, ReturnInputOnNoop: true}).BuildUpdater()
	merged, _, err := updater.Apply(liveValue, manifestValue, onlyVersion, managersOf(live, mode), applier, true)
	if err != nil {
		return nil, err
	}
	object, _ := merged.AsValue().Unstructured().(map[string]any)
	return object, nil
}

// The library needs names for managers and versions. Two are enough: the applier
// and all others. Every manager is taken to have written at the manifest's version.
const (
	applier, others = "applier", "others"
	onlyVersion     = "manifest"
)

// managersOf gives the applier its own fields, and those of client-side apply,
// which kubectl and Argo CD hand over on their first server-side apply.
func managersOf(live map[string]any, mode Mode) fieldpath.ManagedFields {
	owners := OwnersOf((&unstructured.Unstructured{Object: live}).GetManagedFields())
	var adopted []string
	for _, owner := range owners.Of(live, lastAppliedPath) {
		if owner.Operation == metav1.ManagedFieldsOperationUpdate {
			adopted = append(adopted, owner.Manager)
		}
	}
	if mode.Adopts {
		adopted = append(adopted, mode.Manager)
	}
	ours, theirs := fieldpath.NewSet(), fieldpath.NewSet()
	for _, owner := range owners {
		isOurs := slices.Contains(adopted, owner.Manager)
		if owner.Operation == metav1.ManagedFieldsOperationApply {
			isOurs = owner.Manager == mode.Manager
		}
		if isOurs && owner.Subresource == "" {
			ours = ours.Union(owner.Fields)
		} else {
			theirs = theirs.Union(owner.Fields)
		}
	}
	return fieldpath.ManagedFields{
		applier: fieldpath.NewVersionedSet(ours, onlyVersion, true),
		others:  fieldpath.NewVersionedSet(theirs, onlyVersion, false),
	}
}

type sameVersion struct{}

func (sameVersion) Convert(object *typed.TypedValue, _ fieldpath.APIVersion) (*typed.TypedValue, error) {
	return object, nil
}

func (sameVersion) IsMissingVersionError(error) bool { return false }

package apply

import (
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// Patch is what client-side apply would send, less the new last-applied annotation.
func Patch(k *kind.Kind, live, manifest map[string]any) (patchType types.PatchType, patch []byte, err error) {
	defer failWithoutDetails(&err)
	original, modified, current := withAnnotations(LastApplied(live)), withAnnotations(manifest), withAnnotations(live)
	if meta := k.PatchMeta(); meta != nil {
		patch, err = strategicpatch.CreateThreeWayMergePatch(original, modified, current, meta, true)
		return types.StrategicMergePatchType, patch, err
	}
	patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
	return types.MergePatchType, patch, err
}

func clientSide(k *kind.Kind, live, manifest map[string]any) (merged map[string]any, err error) {
	defer failWithoutDetails(&err)
	patchType, patch, err := Patch(k, live, manifest)
	if err != nil {
		return nil, err
	}
	var patched []byte
	if patchType == types.StrategicMergePatchType {
		patched, err = strategicpatch.StrategicMergePatchUsingLookupPatchMeta(withAnnotations(live), patch, k.PatchMeta())
	} else {
		// This is the API server's library. Later ones treat nulls in lists otherwise.
		patched, err = jsonpatch.MergePatch(withAnnotations(live), patch)
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(patched, &merged); err != nil {
		return nil, err
	}
	return content(merged), nil
}

// failWithoutDetails is deferred. The library panics on a list item whose key is a map.
func failWithoutDetails(err *error) {
	if recover() != nil || *err != nil {
		*err = ErrNoMerge
	}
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

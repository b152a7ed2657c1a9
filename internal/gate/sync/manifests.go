package sync

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/policies"
)

const (
	annotationHook        = "argocd.argoproj.io/hook"
	annotationHelmHook    = "helm.sh/hook"
	annotationSyncOptions = "argocd.argoproj.io/sync-options"
	// labelGateHook marks what manifests/hook/job renders.
	labelGateHook = "glassgate.dev/hook"
)

// IsGateHook tells the gate's own hooks from an Application's manifests.
func IsGateHook(manifest *unstructured.Unstructured) bool {
	return manifest.GetLabels()[labelGateHook] != "" && annotation(manifest, annotationHook) != "" &&
		slices.Contains([]string{"Job", "Pod", "ConfigMap"}, manifest.GetKind())
}

// isApplied is false for a hook of no phase of a sync, such as a test or a clean-up.
func isApplied(manifest *unstructured.Unstructured) bool {
	hooks := values(cmp.Or(annotation(manifest, annotationHook), annotation(manifest, annotationHelmHook)))
	return len(hooks) == 0 || slices.ContainsFunc(hooks, func(hook string) bool {
		return slices.Contains([]string{
			"PreSync", "Sync", "PostSync", "SyncFail", "crd-install", "pre-install", "pre-upgrade", "post-install", "post-upgrade",
		}, hook)
	})
}

func annotation(manifest *unstructured.Unstructured, key string) string {
	value, _, _ := unstructured.NestedString(manifest.Object, "metadata", "annotations", key)
	return value
}

// values splits an annotation's list as Argo CD does.
func values(list string) []string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// declared finds the manifest of an object. Of several, the last counts, which
// is how a later source overrides an earlier one.
type declared struct {
	namespace string
	byObject  map[policies.Reference]*unstructured.Unstructured
}

func declare(manifests []*unstructured.Unstructured, namespace string) declared {
	d := declared{namespace: namespace, byObject: map[policies.Reference]*unstructured.Unstructured{}}
	for _, manifest := range manifests {
		ref := d.reference(manifest)
		d.byObject[ref] = manifest
		// A manifest does not tell whether its kind has namespaces, but whoever asks for it knows.
		ref.Namespace = ""
		d.byObject[ref] = manifest
	}
	return d
}

func (d declared) reference(manifest *unstructured.Unstructured) policies.Reference {
	return policies.Reference{
		Group: manifest.GroupVersionKind().Group, Kind: manifest.GetKind(),
		Namespace: cmp.Or(manifest.GetNamespace(), d.namespace), Name: manifest.GetName(),
	}
}

func (d declared) find(object policies.Reference) *unstructured.Unstructured {
	return d.byObject[object]
}

func (d declared) isOverridden(manifest *unstructured.Unstructured) bool {
	return manifest.GetName() != "" && d.find(d.reference(manifest)) != manifest
}

// decodeLocal reads the manifests of a local sync.
func decodeLocal(manifests []string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for i, manifest := range manifests {
		if manifest == "" || manifest == "null" {
			continue
		}
		object := &unstructured.Unstructured{}
		if object.UnmarshalJSON([]byte(manifest)) != nil {
			// The decoder's error would quote the manifest.
			return nil, fmt.Errorf("manifest %d of the local sync is not a Kubernetes object", i+1)
		}
		objects = append(objects, object)
	}
	return objects, nil
}

package drift

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// compareObjects lists the differences between a manifest and its live object.
func compareObjects(k *kind.Kind, redactor field.Redactor, manifest, live *unstructured.Unstructured) []Difference {
	manifest, live = manifest.DeepCopy(), live.DeepCopy()
	var differences []Difference
	if applied := appliedAt(live, manifest.GetAPIVersion()); applied != "" {
		differences = append(differences, Difference{
			Change: APIVersion, at: apply.Fields("apiVersion"), Git: manifest.GetAPIVersion(), Live: applied,
			summary: fmt.Sprintf("Git has %s, but the object was last applied as %s", manifest.GetAPIVersion(), applied),
		})
	}
	for _, object := range []*unstructured.Unstructured{manifest, live} {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", gitops.TrackingAnnotation)
	}
	if manifest.GroupVersionKind() == apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition") {
		differences = append(differences, takeVersions(k, manifest, live)...)
	}
	for _, found := range apply.Compare(k, manifest.Object, live.Object) {
		differences = append(differences, differenceOf(k, found))
	}

	owners, mask := apply.OwnersOf(live.GetManagedFields()), redactor.Mask(manifest.Object, k.Stored(manifest.Object), live.Object)
	for i := range differences {
		d := &differences[i]
		d.Manager = writerOf(owners, live.Object, *d)
		if mask.Hides(d.at.Path()) {
			d.Git, d.Live, d.Percent, d.Redacted = nil, nil, nil, true
		}
	}
	return differences
}

// appliedAt is the apiVersion that an object was last applied at, if that is not
// the wanted one. An object itself has none: it is read at any that is served.
func appliedAt(live *unstructured.Unstructured, wanted string) string {
	annotated := apply.LastApplied(live.Object)
	last, _ := annotated["apiVersion"].(string)
	for _, entry := range live.GetManagedFields() {
		switch {
		case entry.Operation != metav1.ManagedFieldsOperationApply || entry.Subresource != "":
		case entry.APIVersion == wanted:
			return ""
		case last == "":
			last = entry.APIVersion
		}
	}
	// Where another tool created the object, an applier may own only a corner of it.
	created := slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.APIVersion == wanted && entry.Subresource == ""
	})
	if last == wanted || annotated == nil && created {
		return ""
	}
	return last
}

// takeVersions compares a CRD's served and storage versions, and each schema as
// a whole, and takes what it has compared out of both.
func takeVersions(k *kind.Kind, manifest, live *unstructured.Unstructured) (differences []Difference) {
	at := apply.Fields("spec", "versions")
	stored := versionsOf(k.Stored(manifest.Object))
	git, now := versionsOf(manifest.Object), versionsOf(live.Object)
	if a, b := flagged(git, "served"), flagged(now, "served"); a != b {
		summary := fmt.Sprintf("Git serves [%s], and the cluster serves [%s]", a, b)
		differences = append(differences, Difference{Change: ServedVersions, at: at, Git: a, Live: b, summary: summary})
	}
	if a, b := flagged(git, "storage"), flagged(now, "storage"); a != b {
		summary := fmt.Sprintf("Git stores %s, and the cluster stores %s", a, b)
		differences = append(differences, Difference{Change: StorageVersion, at: at, Git: a, Live: b, summary: summary})
	}
	var gitRest, liveRest []any
	for _, name := range slices.Sorted(maps.Keys(git)) {
		if now[name] == nil {
			if git[name]["served"] != true {
				gitRest = append(gitRest, map[string]any{"name": name})
			}
			continue
		}
		if !field.Equal(stored[name]["schema"], now[name]["schema"]) {
			key := field.Step{Item: []field.ItemKey{{Field: "name", Value: name}}}
			differences = append(differences, Difference{Change: Changed, at: at.Item(key, 0).Field("schema"), summary: "the schemas differ"})
		}
		gitRest, liveRest = append(gitRest, otherFields(git[name])), append(liveRest, otherFields(now[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if git[name] == nil && now[name]["served"] != true {
			liveRest = append(liveRest, map[string]any{"name": name})
		}
	}
	_ = unstructured.SetNestedSlice(manifest.Object, gitRest, "spec", "versions")
	_ = unstructured.SetNestedSlice(live.Object, liveRest, "spec", "versions")
	return differences
}

func versionsOf(crd map[string]any) map[string]map[string]any {
	list, _ := field.Get(crd, field.Keys("spec", "versions"))
	items, _ := list.([]any)
	versions := map[string]map[string]any{}
	for _, item := range items {
		version, _ := item.(map[string]any)
		if name, ok := version["name"].(string); ok {
			versions[name] = version
		}
	}
	return versions
}

func flagged(versions map[string]map[string]any, flag string) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(versions)), func(name string) bool { return versions[name][flag] != true })
	return strings.Join(names, ", ")
}

func otherFields(version map[string]any) map[string]any {
	version = maps.Clone(version)
	maps.DeleteFunc(version, func(key string, _ any) bool { return key == "served" || key == "storage" || key == "schema" })
	return version
}

package drift

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
)

var builtIn = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(apiextensionsv1.AddToScheme(scheme))
	return scheme
}()

// compareObjects lists the differences between a manifest and its live object.
// Schema is a custom resource's, or nil.
func compareObjects(manifest, live *unstructured.Unstructured, schema map[string]any) []Difference {
	manifest, live = manifest.DeepCopy(), live.DeepCopy()
	c := &comparison{manifest: manifest.Object}
	if applied := appliedAt(live, manifest.GetAPIVersion()); applied != "" {
		c.add(APIVersion, fields("apiVersion"), views{git: manifest.GetAPIVersion(), live: applied}).summary =
			fmt.Sprintf("Git has %s, but the object was last applied as %s", manifest.GetAPIVersion(), applied)
	}
	for _, object := range []*unstructured.Unstructured{manifest, live} {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", gitops.TrackingAnnotation)
	}
	secret := field.IsSecret(manifest.Object)
	if secret {
		encodeStringData(manifest.Object)
	}
	if manifest.GroupVersionKind() == apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition") {
		c.versions(manifest, live)
	}
	stored := asStored(manifest, schema)
	c.compare(nil, views{git: field.Declared(manifest.Object), live: field.Declared(live.Object), stored: stored}, nil)

	owners := ownershipOf(live.GetManagedFields())
	for i := range c.differences {
		d := &c.differences[i]
		if d.Change != Missing && d.Change != APIVersion {
			d.Manager = owners.of(d.at)
		}
		if secret && !showsInSecret(d.at.names()) {
			d.Git, d.Live, d.Percent, d.Redacted = nil, nil, nil, true
		}
	}
	return c.differences
}

// showsInSecret names the few fields that cannot hold a value. A misspelt stringData can.
func showsInSecret(names []string) bool {
	return slices.Contains([]string{"type", "immutable", "apiVersion"}, names[0]) || len(names) > 1 && names[0] == "metadata" && names[1] == "labels"
}

func encodeStringData(secret map[string]any) {
	plain, _ := secret["stringData"].(map[string]any)
	data, _ := secret["data"].(map[string]any)
	if data == nil {
		data = map[string]any{}
	}
	for key, value := range plain {
		if value == nil {
			value = ""
		}
		data[key] = base64.StdEncoding.EncodeToString(fmt.Append(nil, value))
	}
	secret["data"] = data
	delete(secret, "stringData")
}

// asStored passes a manifest through its kind's Go type, which alone knows that
// `hostNetwork: false` is not stored and `allowPrivilegeEscalation: false` is.
func asStored(manifest *unstructured.Unstructured, schema map[string]any) map[string]any {
	typed, err := builtIn.New(manifest.GroupVersionKind())
	if err != nil {
		return field.WithSchemaDefaults(manifest.Object, schema)
	}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object, typed) != nil {
		return manifest.Object
	}
	stored, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return manifest.Object
	}
	return stored
}

// appliedAt is the apiVersion that an object was last applied at, if that is not
// the wanted one. An object itself has none: it is read at any that is served.
func appliedAt(live *unstructured.Unstructured, wanted string) string {
	var last metav1.TypeMeta
	_ = json.Unmarshal([]byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &last)
	for _, entry := range live.GetManagedFields() {
		switch {
		case entry.Operation != metav1.ManagedFieldsOperationApply || entry.Subresource != "":
		case entry.APIVersion == wanted:
			return ""
		case last.APIVersion == "":
			last.APIVersion = entry.APIVersion
		}
	}
	// Where another tool created the object, an applier may own only a corner of it.
	created := slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.APIVersion == wanted && entry.Subresource == ""
	})
	if last.APIVersion == wanted || last.Kind == "" && created {
		return ""
	}
	return last.APIVersion
}

// versions compares a CRD's served and storage versions, and each schema as a
// whole, and takes what it has compared out of both.
func (c *comparison) versions(manifest, live *unstructured.Unstructured) {
	at := fields("spec", "versions")
	stored := versionsOf(asStored(manifest, nil))
	git, now := versionsOf(manifest.Object), versionsOf(live.Object)
	if a, b := flagged(git, "served"), flagged(now, "served"); a != b {
		c.add(ServedVersions, at, views{git: a, live: b}).summary = fmt.Sprintf("Git serves [%s], and the cluster serves [%s]", a, b)
	}
	if a, b := flagged(git, "storage"), flagged(now, "storage"); a != b {
		c.add(StorageVersion, at, views{git: a, live: b}).summary = fmt.Sprintf("Git stores %s, and the cluster stores %s", a, b)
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
			c.add(Changed, at.item(key, 0, now[name]).field("schema"), views{}).summary = "the schemas differ"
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

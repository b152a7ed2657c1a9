package builtin

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/glassgate/glassgate/compat/internal/predict"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/policies"
)

// fixed lists the fields that cannot change, by kind.
var fixed = map[string][]string{
	"Deployment.apps":  {"spec.selector"},
	"ReplicaSet.apps":  {"spec.selector"},
	"DaemonSet.apps":   {"spec.selector"},
	"StatefulSet.apps": {"spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates"},
	"Job.batch": {
		"spec.selector", "spec.template", "spec.completions", "spec.completionMode", "spec.podFailurePolicy",
		"spec.backoffLimitPerIndex", "spec.successPolicy", "spec.managedBy",
	},
	"Service":               {"spec.clusterIP", "spec.loadBalancerClass", "spec.healthCheckNodePort"},
	"PersistentVolumeClaim": {"spec.accessModes", "spec.storageClassName", "spec.volumeMode", "spec.volumeName", "spec.selector", "spec.dataSource", "spec.dataSourceRef"},
	"PersistentVolume":      append(volumeSources(), "spec.volumeMode", "spec.nodeAffinity"),
	"Pod":                   {"spec.restartPolicy", "spec.serviceAccountName", "spec.hostNetwork", "spec.containers"},
	"ResourceQuota":         {"spec.scopes"},
	"ConfigMap":             nil,
	"Secret":                {"type"},

	"RoleBinding.rbac.authorization.k8s.io":        {"roleRef"},
	"ClusterRoleBinding.rbac.authorization.k8s.io": {"roleRef"},
	"StorageClass.storage.k8s.io":                  {"provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"},
	"CSIDriver.storage.k8s.io":                     {"spec.attachRequired", "spec.volumeLifecycleModes"},
	"VolumeAttributesClass.storage.k8s.io":         {"driverName", "parameters"},
	"PriorityClass.scheduling.k8s.io":              {"value", "preemptionPolicy"},
	"RuntimeClass.node.k8s.io":                     {"handler"},
	"IngressClass.networking.k8s.io":               {"spec.controller"},
	"EndpointSlice.discovery.k8s.io":               {"addressType"},
	"ResourceClaim.resource.k8s.io":                {"spec"},
	"ResourceClaimTemplate.resource.k8s.io":        {"spec"},
}

func volumeSources() (paths []string) {
	for source := range reflect.TypeFor[corev1.PersistentVolumeSource]().Fields() {
		name, _, _ := strings.Cut(source.Tag.Get("json"), ",")
		paths = append(paths, "spec."+name)
	}
	return paths
}

func kindOf(object *unstructured.Unstructured) string {
	return object.GroupVersionKind().GroupKind().String()
}

// HasImmutableFields reports whether Immutable knows anything of a kind.
func HasImmutableFields(kind schema.GroupKind) bool {
	_, ok := fixed[kind.String()]
	return ok
}

// LikelyImmutable is HasImmutableFields without the ConfigMaps and Secrets that
// do not say so. Few gates may read those, and a warning on each would be noise.
func LikelyImmutable(object *unstructured.Unstructured) bool {
	return HasImmutableFields(object.GroupVersionKind().GroupKind()) && (!IsSealable(object) || object.Object["immutable"] == true)
}

// IsSealable tells a ConfigMap or a Secret, whose data is fixed only once it says so.
func IsSealable(object *unstructured.Unstructured) bool {
	return kindOf(object) == "ConfigMap" || kindOf(object) == "Secret"
}

// update is a live object, and what a sync would make of it.
type update struct {
	kind       string
	release    *version.Version
	live, next map[string]any
	changes    []apply.Difference
}

// Immutable lists the changes that the API server of a release would refuse. It also names the
// fixed fields that differ only because mutating admission set them, and may well set them again.
func Immutable(live, manifest *unstructured.Unstructured, options policies.Apply, release *version.Version) (problems []policies.Problem, mutated []string) {
	u := update{kind: kindOf(manifest), release: release, live: live.Object}
	u.next, u.changes = predict.Changes(kind.Of(manifest.GroupVersionKind()), live, unmasked(manifest, live), options)
	u.changes = slices.DeleteFunc(u.changes, func(change apply.Difference) bool { return mayBeReadmitted(change, live) })
	fromGit := u
	fromGit.changes = slices.DeleteFunc(slices.Clone(u.changes), func(change apply.Difference) bool { return wasMutated(change, live, manifest) })

	for _, path := range fixed[u.kind] {
		at := u.firstChange(path)
		if at == nil || u.mayChange(path) {
			continue
		}
		message := path + " is immutable"
		if path == "spec.containers" {
			message = "only the image of a Pod's container can change"
		}
		if changed := fromGit.firstChange(path); changed != nil {
			problems = append(problems, policies.Problem{Field: printed(changed), Message: message})
		} else {
			mutated = append(mutated, printed(at))
		}
	}
	if IsSealable(manifest) && live.Object["immutable"] == true {
		problems = append(problems, u.unsealed()...)
	}
	if u.kind == "PersistentVolumeClaim" {
		problems = append(problems, u.resized()...)
	}
	return problems, mutated
}

// wasMutated tells a value that differs although Git's has not changed. Nobody can
// edit a fixed field, so admission set it. Where no annotation shows what was
// applied last, that can be told only of an image that was pinned or mirrored.
func wasMutated(change apply.Difference, live, manifest *unstructured.Unstructured) bool {
	if change.Change != apply.Changed {
		return false
	}
	if last := apply.LastApplied(live.Object); last != nil {
		declared := change.At.In(manifest.Object)
		return declared != nil && field.Equal(declared, change.At.In(last))
	}
	declared, _ := change.Declared.(string)
	actual, _ := change.Live.(string)
	unpinned, _, _ := strings.Cut(actual, "@")
	return change.At[len(change.At)-1].Key == "image" && (unpinned == declared || strings.HasSuffix(unpinned, "/"+declared))
}

// unmasked takes a Secret's value for unchanged if Argo CD masked it, or a snapshot hides it.
func unmasked(manifest, live *unstructured.Unstructured) *unstructured.Unstructured {
	if !field.IsSecret(manifest.Object) {
		return manifest
	}
	manifest = manifest.DeepCopy()
	for _, source := range []string{"data", "stringData"} {
		values, _ := manifest.Object[source].(map[string]any)
		for key, value := range values {
			text, _ := value.(string)
			was, found := field.Get(live.Object, field.Keys("data", key))
			isMasked := strings.HasPrefix(text, "++++") && strings.Trim(text, "+") == ""
			if found && (isMasked || was == field.Redacted) {
				delete(values, key)
				_ = field.Set(manifest.Object, field.Keys("data", key), was, nil) // Data that is no map is refused anyway.
			}
		}
	}
	return manifest
}

// mayBeReadmitted tells a field of a list item that goes only because its list
// is replaced whole, and that no apply is known to have set. Mutating admission
// may have added it, to a claim template say, and would add it again.
func mayBeReadmitted(change apply.Difference, live *unstructured.Unstructured) bool {
	k := kind.Of(live.GroupVersionKind())
	inAtomicList := false
	for i, step := range change.At[:len(change.At)-1] {
		inAtomicList = inAtomicList || step.InList && k.ListKeys(change.At[:i].Names()) == nil
	}
	return change.Change == apply.Extra && inAtomicList && change.At.In(apply.LastApplied(live.Object)) == nil
}

// firstChange returns where a fixed field first changes, or nil.
func (u update) firstChange(path string) apply.Location {
	holder, mutable := strings.Split(path, "."), u.mutableBelow(path)
	for _, change := range u.changes {
		names := change.At.Names()
		isBelow := len(names) >= len(holder) && slices.Equal(names[:len(holder)], holder)
		if isBelow && !slices.ContainsFunc(names[len(holder):], func(name string) bool { return slices.Contains(mutable, name) }) {
			return change.At
		}
	}
	return nil
}

// printed names a field as the API server's errors do. For an item that comes or goes, it names the list.
func printed(at apply.Location) string {
	var text string
	for i, step := range at {
		if !step.InList {
			text += "." + step.Key
		} else if i < len(at)-1 {
			text += fmt.Sprintf("[%d]", step.Index)
		}
	}
	return strings.TrimPrefix(text, ".")
}

func valueAt(object map[string]any, path string) any {
	value, _ := field.Get(object, field.Keys(strings.Split(path, ".")...))
	return value
}

// mayChange holds the API server's exceptions.
func (u update) mayChange(path string) bool {
	was, wanted := valueAt(u.live, path), valueAt(u.next, path)
	switch u.kind + " " + path {
	case "Service spec.clusterIP", "Service spec.healthCheckNodePort":
		return was == nil || wanted == nil
	case "Service spec.loadBalancerClass":
		return !field.Equal(valueAt(u.live, "spec.type"), valueAt(u.next, "spec.type"))
	case "PersistentVolumeClaim spec.volumeName", "PersistentVolumeClaim spec.storageClassName", "PersistentVolume spec.nodeAffinity":
		return was == nil
	case "Job.batch spec.completions":
		return valueAt(u.live, "spec.completionMode") == "Indexed" && field.Equal(wanted, valueAt(u.next, "spec.parallelism"))
	}
	return false
}

// mutableBelow names the keys that may change within a fixed field.
func (u update) mutableBelow(path string) []string {
	switch {
	case path == "spec.template" && valueAt(u.live, "spec.suspend") == true:
		scheduling := []string{"metadata", "nodeSelector", "tolerations", "nodeAffinity", "schedulingGates"}
		if u.release.AtLeast(version.MajorMinor(1, 36)) {
			return append(scheduling, "resources")
		} else if valueAt(u.live, "status.startTime") == nil {
			return scheduling
		}
	case path == "spec.csi" && valueAt(u.live, "spec.csi.controllerExpandSecretRef") == nil && valueAt(u.live, "spec.csi") != nil:
		return []string{"controllerExpandSecretRef"}
	case path == "spec.volumeClaimTemplates":
		return []string{"status", "apiVersion", "kind"}
	case path == "spec.containers":
		return []string{"image"}
	}
	return nil
}

// unsealed finds changes to a ConfigMap or a Secret that is marked immutable. It names no keys.
func (u update) unsealed() []policies.Problem {
	const message = "cannot change while immutable is true"
	if u.next["immutable"] != true {
		return []policies.Problem{{Field: "immutable", Message: message}}
	}
	var problems []policies.Problem
	for _, path := range []string{"data", "binaryData"} {
		if u.firstChange(path) != nil {
			problems = append(problems, policies.Problem{Field: path, Message: message})
		}
	}
	return problems
}

func (u update) resized() []policies.Problem {
	const path = "spec.resources.requests.storage"
	wanted := valueAt(u.next, path)
	growth, known := kind.CompareQuantities(wanted, valueAt(u.live, path))
	beyondCapacity, hasCapacity := kind.CompareQuantities(wanted, valueAt(u.live, "status.capacity.storage"))
	switch {
	case !known || growth == 0:
	case valueAt(u.live, "status.phase") != "Bound":
		return []policies.Problem{{Field: path, Message: "cannot change until the claim is bound"}}
	case growth < 0 && (!hasCapacity || beyondCapacity <= 0):
		return []policies.Problem{{Field: path, Message: "a claim cannot shrink"}}
	}
	return nil
}

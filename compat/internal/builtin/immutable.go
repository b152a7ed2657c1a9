package builtin

import (
	"encoding/base64"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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
	"PersistentVolume":      {"spec.volumeMode", "spec.csi.driver", "spec.csi.volumeHandle", "spec.csi.volumeAttributes", "spec.nfs", "spec.hostPath", "spec.local", "spec.iscsi", "spec.fc"},
	"Pod":                   {"spec.restartPolicy", "spec.serviceAccountName", "spec.hostNetwork"},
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
}

func kindOf(object *unstructured.Unstructured) string {
	return object.GroupVersionKind().GroupKind().String()
}

// HasImmutableFields reports whether Immutable knows anything of the object's kind.
func HasImmutableFields(object *unstructured.Unstructured) bool {
	_, ok := fixed[kindOf(object)]
	return ok
}

// LikelyImmutable is HasImmutableFields without the ConfigMaps and Secrets that
// do not say so. Few gates may read those, and a warning on each would be noise.
func LikelyImmutable(object *unstructured.Unstructured) bool {
	kind := kindOf(object)
	return HasImmutableFields(object) && (kind != "ConfigMap" && kind != "Secret" || object.Object["immutable"] == true)
}

// Immutable lists the changes that the API server would refuse.
func Immutable(live, manifest *unstructured.Unstructured) []policies.Problem {
	previous := lastApplied(live, manifest)
	var problems []policies.Problem
	for _, path := range fixed[kindOf(manifest)] {
		keys := strings.Split(path, ".")
		was, wanted := valueAt(live.Object, keys...), valueAt(manifest.Object, keys...)
		c := comparison{ignored: mutableBelow(live, path)}
		if at := c.difference(path, was, wanted, valueAt(previous, keys...)); at != "" && !mayChange(live, manifest, path, was, wanted) {
			problems = append(problems, policies.Problem{Field: at, Message: path + " is immutable"})
		}
	}
	switch kindOf(manifest) {
	case "ConfigMap", "Secret":
		problems = append(problems, sealed(live, manifest, previous)...)
	case "PersistentVolumeClaim":
		problems = append(problems, resized(live, manifest)...)
	case "Pod":
		problems = append(problems, containers(live, manifest, previous)...)
	}
	return problems
}

func valueAt(object map[string]any, keys ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, keys...)
	return value
}

// mayChange holds the API server's exceptions.
func mayChange(live, manifest *unstructured.Unstructured, path string, was, wanted any) bool {
	typeBefore, typeAfter := scalarText(valueAt(live.Object, "spec", "type")), scalarText(valueAt(manifest.Object, "spec", "type"))
	switch kindOf(manifest) + " " + path {
	case "Service spec.clusterIP":
		return isEmpty(was) || isEmpty(wanted) || typeBefore == "ExternalName" || typeAfter == "ExternalName"
	case "Service spec.loadBalancerClass":
		return typeBefore != typeAfter
	case "Service spec.healthCheckNodePort":
		return isEmpty(was) || isEmpty(wanted)
	case "PersistentVolumeClaim spec.volumeName", "PersistentVolumeClaim spec.storageClassName":
		return was == nil
	case "Job.batch spec.completions":
		return wanted == nil && scalarText(was) == "1" || valueAt(live.Object, "spec", "completionMode") == "Indexed" &&
			scalarText(wanted) == scalarText(valueAt(manifest.Object, "spec", "parallelism"))
	}
	return false
}

// mutableBelow names the keys that may change within a fixed field.
func mutableBelow(live *unstructured.Unstructured, path string) []string {
	switch {
	case path == "spec.template" && valueAt(live.Object, "spec", "suspend") == true:
		return []string{"metadata", "nodeSelector", "tolerations", "nodeAffinity", "schedulingGates", "resources"}
	case path == "spec.volumeClaimTemplates":
		return []string{"status", "apiVersion", "kind"}
	}
	return nil
}

// containers compares a Pod's by name, because admission adds others, and adds
// variables and mounts to these.
func containers(live, manifest *unstructured.Unstructured, previous map[string]any) []policies.Problem {
	byName := func(object map[string]any) map[string]any {
		named := map[string]any{}
		list, _ := valueAt(object, "spec", "containers").([]any)
		for _, item := range list {
			container, _ := item.(map[string]any)
			named[scalarText(container["name"])] = container
		}
		return named
	}
	c := comparison{ignored: []string{"image", "volumeMounts", "env"}}
	if at := c.difference("spec.containers", byName(live.Object), byName(manifest.Object), byName(previous)); at != "" {
		return []policies.Problem{{Field: at, Message: "only the image of a Pod's container can change"}}
	}
	return nil
}

// sealed compares the data of a ConfigMap or Secret that is marked immutable.
func sealed(live, manifest *unstructured.Unstructured, previous map[string]any) []policies.Problem {
	if live.Object["immutable"] != true {
		return nil
	}
	const message = "cannot change while immutable is true"
	if manifest.Object["immutable"] != true && (manifest.Object["immutable"] != nil || previous["immutable"] != nil) {
		return []policies.Problem{{Field: "immutable", Message: message}}
	}
	var problems []policies.Problem
	for _, field := range []string{"data", "binaryData"} {
		was, _ := live.Object[field].(map[string]any)
		wanted := dataOf(manifest, field, was)
		changed := false
		for key, value := range wanted {
			changed = changed || was[key] != value
		}
		for key := range was {
			changed = changed || wanted[key] == nil && valueAt(previous, field, key) != nil
		}
		if changed {
			problems = append(problems, policies.Problem{Field: field, Message: message})
		}
	}
	return problems
}

// dataOf folds stringData in, and takes a value that Argo CD masked for unchanged.
func dataOf(manifest *unstructured.Unstructured, field string, live map[string]any) map[string]any {
	data := map[string]any{}
	secret := kindOf(manifest) == "Secret"
	sources := []string{field}
	if secret && field == "data" {
		sources = append(sources, "stringData")
	}
	for _, source := range sources {
		values, _ := manifest.Object[source].(map[string]any)
		for key, value := range values {
			switch text, _ := value.(string); {
			case secret && strings.HasPrefix(text, "++++") && strings.Trim(text, "+") == "" && live[key] != nil:
				data[key] = live[key]
			case source == "stringData":
				data[key] = base64.StdEncoding.EncodeToString([]byte(text))
			case secret || field == "binaryData":
				data[key] = strings.Join(strings.Fields(text), "")
			default:
				data[key] = text
			}
		}
	}
	return data
}

func resized(live, manifest *unstructured.Unstructured) []policies.Problem {
	path := []string{"spec", "resources", "requests", "storage"}
	was, wasOK := quantity(valueAt(live.Object, path...))
	wanted, wantedOK := quantity(valueAt(manifest.Object, path...))
	capacity, hasCapacity := quantity(valueAt(live.Object, "status", "capacity", "storage"))
	var message string
	switch {
	case !wasOK || !wantedOK || wanted.Cmp(was) == 0:
		return nil
	case valueAt(live.Object, "status", "phase") != "Bound":
		message = "cannot change until the claim is bound"
	case wanted.Cmp(was) < 0 && (!hasCapacity || wanted.Cmp(capacity) <= 0):
		message = "a claim cannot shrink"
	default:
		return nil
	}
	return []policies.Problem{{Field: strings.Join(path, "."), Message: message}}
}

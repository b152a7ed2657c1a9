package kind

import (
	"reflect"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// values are the fields of an object, or of a part of one.
type values = map[string]any

// defaults is the one table of what the API server fills in, by Go type. An
// entry runs after those of the type's fields, and after empty values are dropped.
var defaults = map[reflect.Type]func(values){
	reflect.TypeFor[corev1.Pod]():                           defaultPod,
	reflect.TypeFor[corev1.PodSpec]():                       defaultPodSpec,
	reflect.TypeFor[corev1.Container]():                     defaultContainer,
	reflect.TypeFor[corev1.EphemeralContainer]():            defaultContainer,
	reflect.TypeFor[corev1.ContainerPort]():                 always(values{"protocol": "TCP"}),
	reflect.TypeFor[corev1.Probe]():                         always(values{"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}),
	reflect.TypeFor[corev1.HTTPGetAction]():                 always(values{"path": "/", "scheme": "HTTP"}),
	reflect.TypeFor[corev1.GRPCAction]():                    always(values{"service": ""}),
	reflect.TypeFor[corev1.ObjectFieldSelector]():           always(values{"apiVersion": "v1"}),
	reflect.TypeFor[corev1.FileKeySelector]():               always(values{"optional": false}),
	reflect.TypeFor[corev1.Volume]():                        defaultVolume,
	reflect.TypeFor[corev1.SecretVolumeSource]():            always(values{"defaultMode": 0o644}),
	reflect.TypeFor[corev1.ConfigMapVolumeSource]():         always(values{"defaultMode": 0o644}),
	reflect.TypeFor[corev1.DownwardAPIVolumeSource]():       always(values{"defaultMode": 0o644}),
	reflect.TypeFor[corev1.ProjectedVolumeSource]():         always(values{"defaultMode": 0o644}),
	reflect.TypeFor[corev1.ServiceAccountTokenProjection](): always(values{"expirationSeconds": 3600}),
	reflect.TypeFor[corev1.HostPathVolumeSource]():          always(values{"type": ""}),
	reflect.TypeFor[corev1.ImageVolumeSource]():             func(o values) { fill(o, values{"pullPolicy": pullPolicy(o["reference"])}) },
	reflect.TypeFor[corev1.ISCSIVolumeSource]():             always(values{"iscsiInterface": "default"}),
	reflect.TypeFor[corev1.ISCSIPersistentVolumeSource]():   always(values{"iscsiInterface": "default"}),
	reflect.TypeFor[corev1.RBDVolumeSource]():               always(values{"pool": "rbd", "user": "admin", "keyring": "/etc/ceph/keyring"}),
	reflect.TypeFor[corev1.RBDPersistentVolumeSource]():     always(values{"pool": "rbd", "user": "admin", "keyring": "/etc/ceph/keyring"}),
	reflect.TypeFor[corev1.AzureDiskVolumeSource]():         always(values{"cachingMode": "ReadWrite", "fsType": "ext4", "readOnly": false, "kind": "Shared"}),

	reflect.TypeFor[corev1.ReplicationController]():     defaultReplicationController,
	reflect.TypeFor[corev1.ServiceSpec]():               defaultService,
	reflect.TypeFor[corev1.ServicePort]():               defaultServicePort,
	reflect.TypeFor[corev1.EndpointPort]():              always(values{"protocol": "TCP"}),
	reflect.TypeFor[corev1.Secret]():                    always(values{"type": "Opaque"}),
	reflect.TypeFor[corev1.LimitRangeItem]():            defaultLimits,
	reflect.TypeFor[corev1.PersistentVolumeSpec]():      always(values{"persistentVolumeReclaimPolicy": "Retain", "volumeMode": "Filesystem"}),
	reflect.TypeFor[corev1.PersistentVolumeClaimSpec](): always(values{"volumeMode": "Filesystem"}),
	reflect.TypeFor[corev1.PersistentVolumeClaim]():     always(values{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "status": values{"phase": "Pending"}}),

	reflect.TypeFor[appsv1.DeploymentSpec]():            always(values{"replicas": 1, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600}),
	reflect.TypeFor[appsv1.DeploymentStrategy]():        rollingUpdate(values{"maxSurge": "25%", "maxUnavailable": "25%"}),
	reflect.TypeFor[appsv1.ReplicaSetSpec]():            always(values{"replicas": 1}),
	reflect.TypeFor[appsv1.DaemonSetSpec]():             always(values{"revisionHistoryLimit": 10}),
	reflect.TypeFor[appsv1.DaemonSetUpdateStrategy]():   defaultDaemonSetStrategy,
	reflect.TypeFor[appsv1.StatefulSetUpdateStrategy](): defaultStatefulSetStrategy,
	reflect.TypeFor[appsv1.StatefulSetSpec](): always(values{
		"replicas": 1, "revisionHistoryLimit": 10, "podManagementPolicy": "OrderedReady",
		"persistentVolumeClaimRetentionPolicy": values{"whenDeleted": "Retain", "whenScaled": "Retain"},
	}),

	reflect.TypeFor[batchv1.Job]():                                    defaultJob,
	reflect.TypeFor[batchv1.PodFailurePolicyOnPodConditionsPattern](): func(o values) { replaceZero(o, "status", "True") },
	reflect.TypeFor[batchv1.CronJobSpec](): always(values{
		"concurrencyPolicy": "Allow", "suspend": false, "successfulJobsHistoryLimit": 3, "failedJobsHistoryLimit": 1,
	}),

	reflect.TypeFor[autoscalingv1.HorizontalPodAutoscalerSpec](): always(values{"minReplicas": 1, "targetCPUUtilizationPercentage": 80}),
	reflect.TypeFor[autoscalingv2.HorizontalPodAutoscalerSpec](): always(values{"minReplicas": 1, "metrics": []any{
		values{"type": "Resource", "resource": values{"name": "cpu", "target": values{"type": "Utilization", "averageUtilization": 80}}},
	}}),
	reflect.TypeFor[autoscalingv2.HorizontalPodAutoscalerBehavior](): always(values{
		"scaleUp":   values{"stabilizationWindowSeconds": 0, "selectPolicy": "Max", "policies": []any{scaleBy(4, "Pods"), scaleBy(100, "Percent")}},
		"scaleDown": values{"selectPolicy": "Max", "policies": []any{scaleBy(100, "Percent")}},
	}),

	reflect.TypeFor[networkingv1.NetworkPolicySpec]():               defaultPolicyTypes,
	reflect.TypeFor[networkingv1.NetworkPolicyPort]():               always(values{"protocol": "TCP"}),
	reflect.TypeFor[networkingv1.IngressClassParametersReference](): always(values{"scope": "Cluster"}),
	reflect.TypeFor[discoveryv1.EndpointPort]():                     always(values{"name": "", "protocol": "TCP"}),

	reflect.TypeFor[rbacv1.RoleRef](): func(o values) { replaceZero(o, "apiGroup", rbacv1.GroupName) },
	reflect.TypeFor[rbacv1.Subject](): defaultSubject,

	reflect.TypeFor[schedulingv1.PriorityClass](): always(values{"preemptionPolicy": "PreemptLowerPriority"}),
	reflect.TypeFor[storagev1.StorageClass]():     always(values{"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"}),
	reflect.TypeFor[storagev1.CSIDriverSpec](): always(values{
		"attachRequired": true, "podInfoOnMount": false, "storageCapacity": false, "requiresRepublish": false, "seLinuxMount": false,
		"fsGroupPolicy": "ReadWriteOnceWithFSType", "volumeLifecycleModes": []any{"Persistent"},
	}),

	reflect.TypeFor[admissionv1.ValidatingWebhook]():             always(matchAll, values{"failurePolicy": "Fail", "timeoutSeconds": 10}),
	reflect.TypeFor[admissionv1.MutatingWebhook]():               always(matchAll, values{"failurePolicy": "Fail", "timeoutSeconds": 10, "reinvocationPolicy": "Never"}),
	reflect.TypeFor[admissionv1.MatchResources]():                always(matchAll),
	reflect.TypeFor[admissionv1.Rule]():                          always(values{"scope": "*"}),
	reflect.TypeFor[admissionv1.ServiceReference]():              always(values{"port": 443}),
	reflect.TypeFor[admissionv1.ValidatingAdmissionPolicySpec](): always(values{"failurePolicy": "Fail"}),

	reflect.TypeFor[apiextensionsv1.CustomResourceDefinitionSpec]():  always(values{"conversion": values{"strategy": "None"}}),
	reflect.TypeFor[apiextensionsv1.CustomResourceDefinitionNames](): defaultNames,
	reflect.TypeFor[apiextensionsv1.ServiceReference]():              always(values{"port": 443}),

	reflect.TypeFor[flowcontrolv1.FlowSchemaSpec]():                    func(o values) { replaceZero(o, "matchingPrecedence", 1000) },
	reflect.TypeFor[flowcontrolv1.ExemptPriorityLevelConfiguration]():  always(values{"nominalConcurrencyShares": 0, "lendablePercent": 0}),
	reflect.TypeFor[flowcontrolv1.LimitedPriorityLevelConfiguration](): always(values{"nominalConcurrencyShares": 30, "lendablePercent": 0}),
	reflect.TypeFor[flowcontrolv1.QueuingConfiguration]():              defaultQueuing,

	reflect.TypeFor[resourcev1.ExactDeviceRequest](): defaultDeviceRequest,
	reflect.TypeFor[resourcev1.DeviceSubRequest]():   defaultDeviceRequest,
}

var matchAll = values{"matchPolicy": "Equivalent", "namespaceSelector": values{}, "objectSelector": values{}}

func scaleBy(amount int, unit string) values {
	return values{"type": unit, "value": amount, "periodSeconds": 15}
}

// always makes the entry for defaults that depend on nothing.
func always(sets ...values) func(values) {
	return func(object values) {
		for _, set := range sets {
			fill(object, set)
		}
	}
}

// fill copies into an object the values that it lacks, at any depth of maps.
func fill(object, from values) {
	for name, value := range from {
		inner, hasMap := object[name].(values)
		innerFrom, givesMap := value.(values)
		if hasMap && givesMap {
			fill(inner, innerFrom)
		} else if object[name] == nil && value != nil {
			object[name] = clone(value)
		}
	}
}

// replaceZero is fill for a field that is encoded even when it is empty.
func replaceZero(object values, name string, value any) {
	if object[name] == "" || object[name] == int64(0) {
		delete(object, name)
	}
	fill(object, values{name: value})
}

// child returns the map in a field, and makes it if it is absent. If the field
// has something else, the map belongs to nothing.
func child(object values, name string) values {
	fill(object, values{name: values{}})
	if inner, ok := object[name].(values); ok {
		return inner
	}
	return values{}
}

// itemsOf returns the maps in a list.
func itemsOf(list any) []values {
	items, _ := list.([]any)
	var maps []values
	for _, item := range items {
		if item, ok := item.(values); ok {
			maps = append(maps, item)
		}
	}
	return maps
}

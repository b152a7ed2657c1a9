package kind

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// toolMetadata is what tools and controllers put on an object of any kind, or on its template.
var toolMetadata = map[string][]string{
	"annotations": {
		"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id",
		"kubectl.kubernetes.io/restartedAt", "kubernetes.io/change-cause",
		"meta.helm.sh/release-name", "meta.helm.sh/release-namespace",
	},
	"labels": {corev1.LabelMetadataName, "argocd.argoproj.io/instance"},
}

// IsToolMetadata tells a label or an annotation that tools set, and Git need not have.
func IsToolMetadata(path field.Path) bool {
	return len(path) > 1 && slices.Contains(toolMetadata[path[len(path)-2].Key], path[len(path)-1].Key)
}

// Allocated tells whether the cluster may have picked a value, at the field that
// names lead to, for a manifest that has none. No manifest can predict it: it is
// an address, say, or depends on the cluster's release or admission plugins.
// Ask about each item of a list, and each entry of a map, by itself.
func (k *Kind) Allocated(names []string, value any) bool {
	if k.goType == nil {
		return false
	}
	accepts := allocated[k.gvk.Kind][strings.Join(names, " ")]
	return accepts != nil && accepts(value)
}

// allocated has, by kind and by field names, a test of the values that the cluster picks.
var allocated = map[string]map[string]func(any) bool{
	"Service": {
		"spec clusterIP": isAddress, "spec clusterIPs": isAddress, "spec ipFamilies": anything,
		"spec healthCheckNodePort": anything, "spec ports nodePort": anything,
		"metadata finalizers": oneOf("service.kubernetes.io/load-balancer-cleanup"),
	},
	"Namespace":   {"spec finalizers": oneOf("kubernetes")},
	"StatefulSet": {"spec updateStrategy rollingUpdate maxUnavailable": oneOf(1)},
	"Job":         jobLabels("metadata labels", "spec selector matchLabels", "spec template metadata labels"),
	"PersistentVolume": {
		"metadata finalizers": oneOf("kubernetes.io/pv-protection"), "spec claimRef": anything,
		"metadata annotations pv.kubernetes.io/bound-by-controller": anything,
	},
	"PersistentVolumeClaim": {
		"metadata finalizers": oneOf("kubernetes.io/pvc-protection"), "spec volumeName": anything, "spec storageClassName": anything,
		// Each of these two is copied from the other.
		"spec dataSource apiGroup": anything, "spec dataSource kind": anything, "spec dataSource name": anything,
		"spec dataSourceRef apiGroup": anything, "spec dataSourceRef kind": anything, "spec dataSourceRef name": anything,
		"metadata annotations pv.kubernetes.io/bind-completed":               anything,
		"metadata annotations pv.kubernetes.io/bound-by-controller":          anything,
		"metadata annotations volume.kubernetes.io/selected-node":            anything,
		"metadata annotations volume.kubernetes.io/storage-provisioner":      anything,
		"metadata annotations volume.beta.kubernetes.io/storage-provisioner": anything,
	},
	"Pod": {
		"spec nodeName": anything, "spec priority": anything, "spec preemptionPolicy": anything,
		"spec serviceAccountName": oneOf("default"), "spec serviceAccount": oneOf("default"),
		"spec tolerations": oneOf(briefly(corev1.TaintNodeNotReady), briefly(corev1.TaintNodeUnreachable)),
		"spec volumes":     isTokenVolume, "spec containers volumeMounts": isTokenVolume, "spec initContainers volumeMounts": isTokenVolume,
	},
}

func anything(any) bool { return true }

func oneOf(known ...any) func(any) bool {
	return func(value any) bool {
		return slices.ContainsFunc(known, func(one any) bool { return field.Equal(one, value) })
	}
}

// isAddress is false for a headless Service, which has to be asked for.
func isAddress(value any) bool {
	text, isText := value.(string)
	return isText && text != corev1.ClusterIPNone
}

func briefly(taint string) values {
	return values{"key": taint, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
}

func isTokenVolume(value any) bool {
	volume, _ := value.(values)
	name, _ := volume["name"].(string)
	return strings.HasPrefix(name, "kube-api-access-")
}

func jobLabels(places ...string) map[string]func(any) bool {
	labels := map[string]func(any) bool{}
	for _, place := range places {
		for _, label := range []string{"controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name"} {
			labels[place+" "+label] = anything
		}
	}
	return labels
}

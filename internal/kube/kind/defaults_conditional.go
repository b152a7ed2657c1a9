package kind

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// The entries of the table of defaults that depend on other fields.

func get(object values, names ...string) any {
	value, _ := field.Get(object, field.Keys(names...))
	return value
}

// defaultPod has the defaults that a Pod gets, and a Pod's template does not.
func defaultPod(pod values) {
	spec := child(pod, "spec")
	fill(spec, values{"enableServiceLinks": true})
	for _, container := range slices.Concat(itemsOf(spec["containers"]), itemsOf(spec["initContainers"])) {
		fill(child(container, "resources"), values{"requests": get(container, "resources", "limits")})
		if spec["hostNetwork"] == true {
			for _, port := range itemsOf(container["ports"]) {
				fill(port, values{"hostPort": port["containerPort"]})
			}
		}
	}
}

func defaultPodSpec(spec values) {
	fill(spec, values{
		"dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler",
		"terminationGracePeriodSeconds": 30, "securityContext": values{}, "serviceAccountName": spec["serviceAccount"],
	})
	// The older name is only an alias.
	if name := spec["serviceAccountName"]; name != nil {
		spec["serviceAccount"] = name
	}
}

func defaultContainer(container values) {
	fill(container, values{
		"imagePullPolicy": pullPolicy(container["image"]), "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
	})
}

// pullPolicy is Always for the tag latest, which an image with no tag and no digest has too.
func pullPolicy(image any) string {
	text, _ := image.(string)
	name, _, hasDigest := strings.Cut(text[strings.LastIndex(text, "/")+1:], "@")
	_, tag, hasTag := strings.Cut(name, ":")
	// The API server cannot read a name with capitals, and so finds no tag in it.
	isReadable := name != "" && name == strings.ToLower(name)
	if isReadable && (tag == "latest" || !hasTag && !hasDigest) {
		return "Always"
	}
	return "IfNotPresent"
}

func defaultVolume(volume values) {
	if len(volume) == 1 {
		fill(volume, values{"emptyDir": values{}})
	}
}

func defaultReplicationController(controller values) {
	spec := child(controller, "spec")
	fill(spec, values{"replicas": 1})
	if spec["selector"] == nil {
		fill(spec, values{"selector": get(spec, "template", "metadata", "labels")})
	}
	inheritLabels(controller)
}

// inheritLabels gives an object with no labels those of its template.
func inheritLabels(object values) {
	if metadata := child(object, "metadata"); metadata["labels"] == nil {
		fill(metadata, values{"labels": get(object, "spec", "template", "metadata", "labels")})
	}
}

// defaultJob has defaults that a CronJob's template does not get.
func defaultJob(job values) {
	spec := child(job, "spec")
	if spec["parallelism"] == nil {
		fill(spec, values{"completions": 1})
	}
	if spec["backoffLimitPerIndex"] != nil {
		fill(spec, values{"backoffLimit": math.MaxInt32})
	}
	if spec["podFailurePolicy"] != nil {
		fill(spec, values{"podReplacementPolicy": "Failed"})
	}
	fill(spec, values{
		"parallelism": 1, "backoffLimit": 6, "completionMode": "NonIndexed", "suspend": false,
		"manualSelector": false, "podReplacementPolicy": "TerminatingOrFailed",
	})
	inheritLabels(job)
}

func rollingUpdate(settings values) func(values) {
	return func(strategy values) {
		fill(strategy, values{"type": "RollingUpdate"})
		if strategy["type"] == "RollingUpdate" {
			fill(strategy, values{"rollingUpdate": settings})
		}
	}
}

// defaultDaemonSetStrategy gives zeros to settings that its type does not use.
func defaultDaemonSetStrategy(strategy values) {
	rollingUpdate(values{"maxSurge": 0, "maxUnavailable": 1})(strategy)
	if strategy["rollingUpdate"] != nil {
		fill(strategy, values{"rollingUpdate": values{"maxSurge": 0, "maxUnavailable": 0}})
	}
}

// defaultStatefulSetStrategy gives no settings to a strategy that names only its type.
func defaultStatefulSetStrategy(strategy values) {
	if strategy["type"] == nil || strategy["rollingUpdate"] != nil {
		rollingUpdate(values{"partition": 0})(strategy)
	}
}

func defaultService(spec values) {
	fill(spec, values{"type": "ClusterIP", "sessionAffinity": "None"})
	if spec["sessionAffinity"] == "ClientIP" {
		fill(spec, values{"sessionAffinityConfig": values{"clientIP": values{"timeoutSeconds": 10800}}})
	} else {
		delete(spec, "sessionAffinityConfig")
	}
	if !hasAddress(spec) {
		return
	}
	if isExternal(spec) {
		fill(spec, values{"externalTrafficPolicy": "Cluster"})
	}
	if isLoadBalancer(spec) {
		fill(spec, values{"allocateLoadBalancerNodePorts": true})
	}
	if address := spec["clusterIP"]; address != nil {
		fill(spec, values{"clusterIPs": []any{address}})
	}
	if spec["clusterIP"] == corev1.ClusterIPNone && spec["selector"] == nil {
		fill(spec, values{"ipFamilyPolicy": "RequireDualStack"})
	}
	fill(spec, values{"internalTrafficPolicy": "Cluster", "ipFamilyPolicy": "SingleStack"})
}

func defaultServicePort(port values) {
	fill(port, values{"protocol": "TCP"})
	replaceZero(port, "targetPort", port["port"])
}

func defaultLimits(limits values) {
	if limits["type"] == "Container" {
		fill(limits, values{"default": limits["max"]})
		fill(limits, values{"defaultRequest": limits["default"]})
		fill(limits, values{"defaultRequest": limits["min"]})
	}
}

func defaultPolicyTypes(spec values) {
	if spec["egress"] != nil {
		fill(spec, values{"policyTypes": []any{"Ingress", "Egress"}})
	}
	fill(spec, values{"policyTypes": []any{"Ingress"}})
}

func defaultSubject(subject values) {
	if subject["kind"] != rbacv1.ServiceAccountKind {
		fill(subject, values{"apiGroup": rbacv1.GroupName})
	}
}

func defaultNames(names values) {
	kind, _ := names["kind"].(string)
	fill(names, values{"singular": strings.ToLower(kind), "listKind": kind + "List"})
}

func defaultQueuing(queuing values) {
	replaceZero(queuing, "queues", 64)
	replaceZero(queuing, "handSize", 8)
	replaceZero(queuing, "queueLengthLimit", 50)
}

func defaultDeviceRequest(request values) {
	fill(request, values{"allocationMode": "ExactCount"})
	if request["allocationMode"] == "ExactCount" {
		fill(request, values{"count": 1})
	}
}

package kind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// tie is a rule about the fields of one map. It calls check with whether it is broken, and how.
type tie func(fields map[string]any, check func(isBroken bool, rule string))

// namedTies are the rules for a map, or for each item of a list, by its name.
var namedTies = map[string]tie{
	"strategy":       strategyTies,
	"updateStrategy": strategyTies,
	"resources":      resourceTies,
	"volumes": func(volume map[string]any, check func(bool, string)) {
		sources := 0
		for _, source := range volume {
			if _, isMap := source.(map[string]any); isMap {
				sources++
			}
		}
		check(sources > 1, "a volume has one source")
	},
	"securityContext": func(context map[string]any, check func(bool, string)) {
		check(context["privileged"] == true && context["allowPrivilegeEscalation"] == false, "privileged needs allowPrivilegeEscalation")
		added, _ := field.At(context, "capabilities.add").([]any)
		check(has(added, "CAP_SYS_ADMIN") && context["allowPrivilegeEscalation"] == false, "CAP_SYS_ADMIN needs allowPrivilegeEscalation")
		check(context["runAsNonRoot"] == true && field.Equal(context["runAsUser"], 0), "runAsNonRoot forbids runAsUser 0")
	},
	"seccompProfile":  profileTies,
	"appArmorProfile": profileTies,
	"tolerations": func(toleration map[string]any, check func(bool, string)) {
		check(toleration["operator"] == "Exists" && toleration["value"] != nil, "the operator Exists takes no value")
		check(toleration["tolerationSeconds"] != nil && toleration["effect"] != "NoExecute", "tolerationSeconds needs the effect NoExecute")
		check(toleration["key"] == nil && toleration["operator"] != "Exists", "with no key, the operator must be Exists")
	},
	"topologySpreadConstraints": func(constraint map[string]any, check func(bool, string)) {
		check(constraint["minDomains"] != nil && constraint["whenUnsatisfiable"] != "DoNotSchedule", "minDomains needs DoNotSchedule")
		check(constraint["matchLabelKeys"] != nil && constraint["labelSelector"] == nil, "matchLabelKeys needs labelSelector")
	},
	"volumeMounts": func(mount map[string]any, check func(bool, string)) {
		recursive := mount["recursiveReadOnly"] != nil && mount["recursiveReadOnly"] != "Disabled"
		check(recursive && mount["readOnly"] != true, "recursiveReadOnly needs readOnly")
		check(recursive && mount["mountPropagation"] != nil && mount["mountPropagation"] != "None", "recursiveReadOnly takes no mountPropagation")
	},
	"initContainers": func(container map[string]any, check func(bool, string)) {
		runsOn := count(container, []string{"livenessProbe", "readinessProbe", "startupProbe", "lifecycle"}) > 0
		check(runsOn && container["restartPolicy"] != "Always", "probes and lifecycle need the restartPolicy Always")
	},
}

// specTies are the rules for the spec of a kind.
var specTies = map[string]tie{
	"Service":   serviceTies,
	"Job.batch": jobTies,
	"CronJob.batch": func(spec map[string]any, check func(bool, string)) {
		job, _ := field.At(spec, "jobTemplate.spec").(map[string]any)
		jobTies(job, check)
	},
	"Ingress.networking.k8s.io": func(spec map[string]any, check func(bool, string)) {
		check(len(itemsOf(spec["rules"])) == 0 && spec["defaultBackend"] == nil, "it needs rules or a defaultBackend")
	},
	"PodDisruptionBudget.policy": func(spec map[string]any, check func(bool, string)) {
		check(spec["minAvailable"] != nil && spec["maxUnavailable"] != nil, "it may have only one of minAvailable, maxUnavailable")
	},
	"DaemonSet.apps": func(spec map[string]any, check func(bool, string)) {
		surge, unavailable := field.At(spec, "updateStrategy.rollingUpdate.maxSurge"), field.At(spec, "updateStrategy.rollingUpdate.maxUnavailable")
		check(surge != nil && unavailable != nil && !isNone(surge) && !isNone(unavailable), "one of maxSurge and maxUnavailable must be 0")
	},
}

func isNone(amount any) bool { return field.Equal(amount, 0) || amount == "0%" }

func strategyTies(strategy map[string]any, check func(bool, string)) {
	rolling, _ := strategy["rollingUpdate"].(map[string]any)
	takesNone := strategy["type"] == "Recreate" || strategy["type"] == "OnDelete"
	check(takesNone && rolling != nil, "rollingUpdate needs the type RollingUpdate")
	check(isNone(rolling["maxSurge"]) && isNone(rolling["maxUnavailable"]), "maxSurge and maxUnavailable may not both be 0")
}

func resourceTies(resources map[string]any, check func(bool, string)) {
	for step, request := range field.Parts(field.Keys("requests"), resources["requests"]) {
		limit := field.In(resources["limits"], field.Path{step})
		check(exceeds(request, limit), fmt.Sprintf("the request for %q is more than its limit", step.Key))
		exact := strings.Contains(step.Key, "/") || strings.HasPrefix(step.Key, "hugepages-")
		check(exact && (limit == nil || exceeds(limit, request)), fmt.Sprintf("the request for %q must equal its limit", step.Key))
	}
}

func profileTies(profile map[string]any, check func(bool, string)) {
	check((profile["type"] == "Localhost") != (profile["localhostProfile"] != nil), "localhostProfile goes with the type Localhost")
}

func jobTies(spec map[string]any, check func(bool, string)) {
	indexed := spec["completionMode"] == "Indexed"
	check(indexed && spec["completions"] == nil, "the completionMode Indexed needs completions")
	check(!indexed && count(spec, []string{"backoffLimitPerIndex", "successPolicy"}) > 0, "backoffLimitPerIndex and successPolicy need the completionMode Indexed")
	check(spec["maxFailedIndexes"] != nil && spec["backoffLimitPerIndex"] == nil, "maxFailedIndexes needs backoffLimitPerIndex")
	check(exceeds(spec["maxFailedIndexes"], spec["completions"]), "maxFailedIndexes is more than completions")
	if spec["podFailurePolicy"] != nil {
		check(field.At(spec, "template.spec.restartPolicy") != "Never", "podFailurePolicy needs the restartPolicy Never")
		check(spec["podReplacementPolicy"] == "TerminatingOrFailed", "podFailurePolicy needs the podReplacementPolicy Failed")
	}
}

func serviceTies(spec map[string]any, check func(bool, string)) {
	balanced := spec["type"] == "LoadBalancer"
	onNodes := balanced || spec["type"] == "NodePort"
	ports := itemsOf(spec["ports"])
	check(!onNodes && len(valuesOf(ports, "nodePort")) > 0, "a nodePort needs the type NodePort or LoadBalancer")
	check(!onNodes && spec["externalIPs"] == nil && spec["externalTrafficPolicy"] != nil, "externalTrafficPolicy needs a Service that is reached from outside")
	for _, name := range []string{"loadBalancerSourceRanges", "loadBalancerClass", "allocateLoadBalancerNodePorts"} {
		check(!balanced && spec[name] != nil, name+" needs the type LoadBalancer")
	}
	checked := balanced && spec["externalTrafficPolicy"] == "Local"
	check(!checked && spec["healthCheckNodePort"] != nil, "healthCheckNodePort needs the type LoadBalancer and the externalTrafficPolicy Local")
	check(onNodes && spec["clusterIP"] == "None", "a headless Service needs the type ClusterIP")
	check(spec["type"] == "ExternalName" && spec["externalName"] == nil, "the type ExternalName needs externalName")
	check(len(ports) == 0 && spec["type"] != "ExternalName" && spec["clusterIP"] != "None", "it needs a port")
	check(len(ports) > 1 && len(valuesOf(ports, "name")) < len(ports), "each of several ports needs a name")
	check(repeats(valuesOf(ports, "name")), "two ports have one name")
}

// workloadTies is for the spec that holds a Pod's template.
func workloadTies(spec map[string]any, check func(bool, string)) {
	for step, value := range field.Parts(field.Keys("matchLabels"), field.At(spec, "selector.matchLabels")) {
		label := field.In(field.At(spec, "template.metadata.labels"), field.Path{step})
		check(!field.Equal(label, value), fmt.Sprintf("the selector needs the template's label %q", step.Key))
	}
	deadline := spec["progressDeadlineSeconds"]
	check(deadline != nil && spec["minReadySeconds"] != nil && !exceeds(deadline, spec["minReadySeconds"]), "progressDeadlineSeconds must be more than minReadySeconds")
	pod, _ := field.At(spec, "template.spec").(map[string]any)
	volumes := valuesOf(itemsOf(pod["volumes"]), "name")
	for _, claim := range itemsOf(spec["volumeClaimTemplates"]) {
		volumes = append(volumes, field.At(claim, "metadata.name"))
	}
	for _, container := range containersOf(pod) {
		for _, name := range valuesOf(slices.Concat(itemsOf(container["volumeMounts"]), itemsOf(container["volumeDevices"])), "name") {
			check(!has(volumes, name), fmt.Sprintf("the container %q mounts %q, which is no volume", container["name"], name))
		}
	}
}

func podTies(pod map[string]any, check func(bool, string)) {
	check(len(itemsOf(pod["containers"])) == 0, "it needs a container")
	check(repeats(valuesOf(containersOf(pod), "name")), "two containers have one name")
	check(pod["dnsPolicy"] == "None" && field.At(pod, "dnsConfig.nameservers") == nil, "the dnsPolicy None needs dnsConfig.nameservers")
	check(pod["hostPID"] == true && pod["shareProcessNamespace"] == true, "it may have only one of hostPID, shareProcessNamespace")
	sharesHost := pod["hostNetwork"] == true || pod["hostPID"] == true || pod["hostIPC"] == true
	check(sharesHost && pod["hostUsers"] == false, "hostNetwork, hostPID and hostIPC need hostUsers")
	for _, container := range containersOf(pod) {
		propagates := has(valuesOf(itemsOf(container["volumeMounts"]), "mountPropagation"), "Bidirectional")
		check(propagates && field.At(container, "securityContext.privileged") != true, "a Bidirectional mount needs a privileged container")
		for _, name := range valuesOf(itemsOf(field.At(container, "resources.claims")), "name") {
			check(!has(valuesOf(itemsOf(pod["resourceClaims"]), "name"), name), fmt.Sprintf("the container %q uses %q, which is no resource claim", container["name"], name))
		}
		ports := itemsOf(container["ports"])
		check(repeats(valuesOf(ports, "name")), fmt.Sprintf("two ports of the container %q have one name", container["name"]))
		for _, port := range ports {
			mapped := port["hostPort"] != nil && !field.Equal(port["hostPort"], port["containerPort"])
			check(pod["hostNetwork"] == true && mapped, "with hostNetwork, a hostPort must equal its containerPort")
		}
		for _, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
			for _, handler := range []string{"httpGet", "tcpSocket"} {
				name, isNamed := field.In(container, field.Keys(probe, handler, "port")).(string)
				check(isNamed && !has(valuesOf(ports, "name"), name), fmt.Sprintf("the %s of the container %q uses a port %q that it lacks", probe, container["name"], name))
			}
		}
	}
}

func containersOf(pod map[string]any) []map[string]any {
	return slices.Concat(itemsOf(pod["initContainers"]), itemsOf(pod["containers"]))
}

// valuesOf lists one field of the items that have it.
func valuesOf(items []map[string]any, name string) (values []any) {
	for _, item := range items {
		if item[name] != nil {
			values = append(values, item[name])
		}
	}
	return values
}

func has(values []any, value any) bool {
	return slices.ContainsFunc(values, func(other any) bool { return field.Equal(other, value) })
}

func repeats(values []any) bool {
	for i, value := range values {
		if has(values[:i], value) {
			return true
		}
	}
	return false
}

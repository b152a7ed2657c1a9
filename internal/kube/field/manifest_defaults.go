package field

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// A default is a value, one that the API server picks, or a function of the declared fields beside it.
type (
	allocated   struct{}
	fromSibling func(siblings map[string]any) any
)

func sameAs(name string) fromSibling {
	return func(siblings map[string]any) any { return siblings[name] }
}

// toolMetadata is what tools and controllers put on an object of any kind.
var toolMetadata = map[string]bool{
	"annotations argocd.argoproj.io/tracking-id":     true,
	"annotations argocd.argoproj.io/installation-id": true,
	"annotations kubectl.kubernetes.io/restartedAt":  true,
	"annotations kubernetes.io/change-cause":         true,
	"annotations meta.helm.sh/release-name":          true,
	"annotations meta.helm.sh/release-namespace":     true,
	"labels kubernetes.io/metadata.name":             true,
}

// IsToolMetadata tells a label or an annotation that tools set, and Git need not have.
func IsToolMetadata(path string) bool {
	steps, _ := Parse(path)
	return len(steps) > 1 && toolMetadata[steps[len(steps)-2].Key+" "+steps[len(steps)-1].Key]
}

// builtInDefaults has what the API server fills in. A key is the end of a path,
// with no list items and with spaces between names. After "Kind: " it is a whole path.
var builtInDefaults = func() map[string]any {
	empty := map[string]any{}
	defaults := map[string]any{
		"Deployment: spec replicas":                              1,
		"Deployment: spec revisionHistoryLimit":                  10,
		"Deployment: spec progressDeadlineSeconds":               600,
		"Deployment: spec strategy type":                         "RollingUpdate",
		"Deployment: spec strategy rollingUpdate maxSurge":       "25%",
		"Deployment: spec strategy rollingUpdate maxUnavailable": "25%",
		"ReplicaSet: spec replicas":                              1,
		"ReplicationController: spec replicas":                   1,

		"StatefulSet: spec replicas":                       1,
		"StatefulSet: spec revisionHistoryLimit":           10,
		"StatefulSet: spec podManagementPolicy":            "OrderedReady",
		"StatefulSet: spec serviceName":                    "",
		"persistentVolumeClaimRetentionPolicy whenDeleted": "Retain",
		"persistentVolumeClaimRetentionPolicy whenScaled":  "Retain",
		"volumeClaimTemplates apiVersion":                  "v1",
		"volumeClaimTemplates kind":                        "PersistentVolumeClaim",
		"volumeClaimTemplates status":                      allocated{},
		"DaemonSet: spec revisionHistoryLimit":             10,
		"updateStrategy type":                              "RollingUpdate",
		"updateStrategy rollingUpdate partition":           0,
		"updateStrategy rollingUpdate maxSurge":            0,
		"updateStrategy rollingUpdate maxUnavailable":      1,

		"CronJob: spec concurrencyPolicy":          "Allow",
		"CronJob: spec suspend":                    false,
		"CronJob: spec successfulJobsHistoryLimit": 3,
		"CronJob: spec failedJobsHistoryLimit":     1,
		"jobTemplate metadata":                     empty,

		"template metadata":                     empty,
		"spec restartPolicy":                    "Always",
		"spec dnsPolicy":                        "ClusterFirst",
		"spec schedulerName":                    "default-scheduler",
		"spec terminationGracePeriodSeconds":    30,
		"spec securityContext":                  empty,
		"spec serviceAccount":                   sameAs("serviceAccountName"),
		"spec serviceAccountName":               sameAs("serviceAccount"),
		"terminationMessagePath":                "/dev/termination-log",
		"terminationMessagePolicy":              "File",
		"imagePullPolicy":                       fromSibling(pullPolicy),
		"containers resources":                  empty,
		"initContainers resources":              empty,
		"ports protocol":                        "TCP",
		"httpGet scheme":                        "HTTP",
		"httpGet path":                          "/",
		"grpc service":                          "",
		"fieldRef apiVersion":                   "v1",
		"resourceFieldRef divisor":              "0",
		"defaultMode":                           0o644,
		"hostPath type":                         "",
		"serviceAccountToken expirationSeconds": 3600,

		"Service: spec type":                          "ClusterIP",
		"Service: spec sessionAffinity":               "None",
		"Service: spec internalTrafficPolicy":         "Cluster",
		"Service: spec externalTrafficPolicy":         "Cluster",
		"Service: spec allocateLoadBalancerNodePorts": true,
		"Service: spec ipFamilyPolicy":                "SingleStack",
		"Service: spec ipFamilies":                    allocated{},
		"Service: spec clusterIP":                     allocated{},
		"Service: spec clusterIPs":                    allocated{},
		"Service: spec healthCheckNodePort":           allocated{},
		"Service: spec ports nodePort":                allocated{},
		"Service: spec ports targetPort":              sameAs("port"),
		"clientIP timeoutSeconds":                     10800,

		"spec volumeMode": "Filesystem",
		"PersistentVolumeClaim: metadata finalizers":    []any{"kubernetes.io/pvc-protection"},
		"Namespace: spec finalizers":                    []any{"kubernetes"},
		"Secret: type":                                  "Opaque",
		"HorizontalPodAutoscaler: spec minReplicas":     1,
		"NetworkPolicy: spec podSelector":               empty,
		"NetworkPolicy: spec policyTypes":               fromSibling(policyTypes),
		"roleRef apiGroup":                              "rbac.authorization.k8s.io",
		"subjects apiGroup":                             "rbac.authorization.k8s.io",
		"CustomResourceDefinition: spec conversion":     map[string]any{"strategy": "None"},
		"CustomResourceDefinition: spec names listKind": allocated{},
		"CustomResourceDefinition: spec names singular": allocated{},
	}
	for _, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
		for name, value := range map[string]int{"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3} {
			defaults[probe+" "+name] = value
		}
	}
	for direction, rules := range map[string]map[string]any{
		"scaleUp":   {"stabilizationWindowSeconds": 0, "selectPolicy": "Max", "policies": []any{scalingPolicy("Pods", 4), scalingPolicy("Percent", 100)}},
		"scaleDown": {"selectPolicy": "Max", "policies": []any{scalingPolicy("Percent", 100)}},
	} {
		for name, value := range rules {
			defaults["behavior "+direction+" "+name] = value
		}
	}
	return defaults
}()

func scalingPolicy(kind string, value int) map[string]any {
	return map[string]any{"type": kind, "value": value, "periodSeconds": 15}
}

func pullPolicy(container map[string]any) any {
	image, _ := container["image"].(string)
	name, _, digested := strings.Cut(image[strings.LastIndex(image, "/")+1:], "@")
	if _, tag, tagged := strings.Cut(name, ":"); tag == "latest" || !tagged && !digested {
		return "Always"
	}
	return "IfNotPresent"
}

func policyTypes(spec map[string]any) any {
	if rules, _ := spec["egress"].([]any); len(rules) > 0 {
		return []any{"Ingress", "Egress"}
	}
	return []any{"Ingress"}
}

// isDefault tells whether a stored value is what a manifest gets by leaving the field out.
func (c comparer) isDefault(names []string, siblings map[string]any, stored any) bool {
	if len(names) > 1 && toolMetadata[strings.Join(names[len(names)-2:], " ")] {
		return true
	}
	if !c.builtIn || len(names) > 1 && isOpenMap(Keys(names[:len(names)-1]...)) {
		return false
	}
	value, found := builtInDefaults[c.kind+": "+strings.Join(names, " ")]
	for i := 0; !found && i < len(names); i++ {
		value, found = builtInDefaults[strings.Join(names[i:], " ")]
	}
	switch value := value.(type) {
	case allocated:
		return stored != "None" // A headless Service is asked for.
	case fromSibling:
		return Equal(value(siblings), stored)
	}
	return found && Equal(value, stored)
}

// WithSchemaDefaults returns a copy of a custom resource's manifest with the
// defaults of its openAPIV3Schema filled in, as the API server does.
func WithSchemaDefaults(manifest, schema map[string]any) map[string]any {
	manifest = runtime.DeepCopyJSON(manifest)
	fillDefaults(manifest, schema)
	return manifest
}

func fillDefaults(value, schemaValue any) {
	schema, _ := schemaValue.(map[string]any)
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			fillDefaults(item, schema["items"])
		}
	case map[string]any:
		properties, _ := schema["properties"].(map[string]any)
		for name, property := range properties {
			if property, _ := property.(map[string]any); value[name] == nil && property["default"] != nil {
				value[name] = runtime.DeepCopyJSONValue(property["default"])
			}
		}
		for name, child := range value {
			if property, declared := properties[name]; declared {
				fillDefaults(child, property)
			} else {
				fillDefaults(child, schema["additionalProperties"])
			}
		}
	}
}

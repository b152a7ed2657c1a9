package kind

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// Updated is Stored for an object that takes the place of a live one. An update
// keeps the object's identity, its status, and some of what was allocated.
func (k *Kind) Updated(live, next map[string]any) map[string]any {
	object := k.Stored(next)
	liveMetadata, _ := live["metadata"].(values)
	keep(child(object, "metadata"), liveMetadata, "uid", "creationTimestamp", "resourceVersion", "generation")
	if k.goType != nil || k.custom != nil && k.custom.StatusSubresource {
		keep(object, live, "status")
	}
	liveSpec, _ := live["spec"].(values)
	switch k.goType {
	case reflect.TypeFor[corev1.Namespace]():
		keep(child(object, "spec"), liveSpec, "finalizers")
	case reflect.TypeFor[corev1.Service]():
		spec := child(object, "spec")
		if get(next, "spec", "ipFamilyPolicy") == nil && liveSpec["ipFamilyPolicy"] != nil {
			keep(spec, liveSpec, "ipFamilyPolicy")
		}
		updateService(spec, liveSpec)
	}
	return object
}

// keep gives an object the live one's values of some fields.
func keep(object, live values, names ...string) {
	for _, name := range names {
		delete(object, name)
		fill(object, values{name: live[name]})
	}
}

// serviceFields has, for each field that only some Services have, the test of which.
var serviceFields = map[string]func(spec values) bool{
	"clusterIP": hasAddress, "clusterIPs": hasAddress, "ipFamilies": hasAddress, "ipFamilyPolicy": hasAddress,
	"loadBalancerClass": isLoadBalancer, "allocateLoadBalancerNodePorts": isLoadBalancer,
	"externalTrafficPolicy": isExternal,
	"healthCheckNodePort":   func(spec values) bool { return isLoadBalancer(spec) && spec["externalTrafficPolicy"] == "Local" },
}

func hasAddress(spec values) bool     { return spec["type"] != "ExternalName" }
func isLoadBalancer(spec values) bool { return spec["type"] == "LoadBalancer" }
func hasNodePorts(spec values) bool   { return spec["type"] == "NodePort" || isLoadBalancer(spec) }
func isExternal(spec values) bool {
	return hasNodePorts(spec) || hasAddress(spec) && spec["externalIPs"] != nil
}

// updateService keeps the addresses and ports that a Service still needs, and
// drops those fields of its former type that the update did not set anew.
func updateService(spec, live values) {
	for name, isNeeded := range serviceFields {
		switch {
		case !isNeeded(live):
		case isNeeded(spec) && allocated["Service"]["spec "+name] != nil:
			fill(spec, values{name: live[name]})
		case !isNeeded(spec) && field.Equal(spec[name], live[name]):
			delete(spec, name)
		}
	}
	if !hasAddress(spec) {
		delete(spec, "internalTrafficPolicy")
	}
	if hasNodePorts(live) {
		updateNodePorts(spec, itemsOf(live["ports"]))
	}
}

// updateNodePorts gives a port the node port of the live one with its name, unless another has taken that.
func updateNodePorts(spec values, livePorts []values) {
	ports := itemsOf(spec["ports"])
	uses := func(ports []values, number any) bool {
		return slices.ContainsFunc(ports, func(port values) bool { return field.Equal(port["nodePort"], number) })
	}
	requested := itemsOf(clone(spec["ports"]))
	for _, port := range ports {
		if !hasNodePorts(spec) && uses(livePorts, port["nodePort"]) {
			delete(port, "nodePort")
		}
		for _, live := range livePorts {
			if hasNodePorts(spec) && live["name"] == port["name"] && !uses(requested, live["nodePort"]) {
				fill(port, values{"nodePort": live["nodePort"]})
			}
		}
	}
}

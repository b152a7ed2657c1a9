// Package builtin knows Kubernetes' own kinds: when their versions end, and
// which of their fields cannot be changed.
package builtin

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/glassgate/glassgate/policies"
)

// ended has the kinds about which k8s.io/api is silent, mostly because they
// were deleted from it. A key without a kind stands for a whole version.
var ended = map[string]policies.Deprecation{
	"v1 Endpoints":                         {Since: "1.33", Replacement: "discovery.k8s.io/v1 (kind EndpointSlice)"},
	"v1 ComponentStatus":                   {Since: "1.19"},
	"extensions/v1beta1 PodSecurityPolicy": {Since: "1.11", RemovedIn: "1.16"},
	"policy/v1beta1 PodSecurityPolicy":     {Since: "1.21", RemovedIn: "1.25"},
	"autoscaling/v2beta1":                  {Since: "1.22", RemovedIn: "1.25", Replacement: "autoscaling/v2"},
	"autoscaling/v2beta2":                  {Since: "1.23", RemovedIn: "1.26", Replacement: "autoscaling/v2"},
	"apiextensions.k8s.io/v1beta1":         {Since: "1.16", RemovedIn: "1.22", Replacement: "apiextensions.k8s.io/v1"},
	"apiregistration.k8s.io/v1beta1":       {Since: "1.19", RemovedIn: "1.22", Replacement: "apiregistration.k8s.io/v1"},
}

// Deprecation returns when a kind's version ends, or nil.
func Deprecation(gvk schema.GroupVersionKind) *policies.Deprecation {
	for _, key := range []string{gvk.GroupVersion().String() + " " + gvk.Kind, gvk.GroupVersion().String()} {
		if known, ok := ended[key]; ok {
			return &known
		}
	}
	object, _ := scheme.Scheme.New(gvk)
	lifecycle, ok := object.(interface {
		APILifecycleDeprecated() (major, minor int)
		APILifecycleRemoved() (major, minor int)
	})
	if !ok {
		return nil
	}
	release := func(major, minor int) string { return fmt.Sprintf("%d.%d", major, minor) }
	d := &policies.Deprecation{Since: release(lifecycle.APILifecycleDeprecated()), RemovedIn: release(lifecycle.APILifecycleRemoved())}
	if replaced, ok := object.(interface {
		APILifecycleReplacement() schema.GroupVersionKind
	}); ok {
		d.Replacement = replaced.APILifecycleReplacement().GroupVersion().String()
	}
	return d
}

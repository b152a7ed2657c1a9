package builtin

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/glassgate/glassgate/internal/kube/cluster"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// OldestRelease is the oldest Kubernetes release that glassgate runs on.
var OldestRelease = version.MajorMinor(1, 32)

// API is what a release can serve, or with nil what any release from OldestRelease on can.
// Kinds whose types are gone are known only if they are among the wanted ones.
func API(release *version.Version, wanted []schema.GroupVersionKind) cluster.API {
	api := cluster.API{Version: release, Resources: map[string][]metav1.APIResource{}}
	ended := slices.DeleteFunc(slices.Clone(wanted), func(gvk schema.GroupVersionKind) bool { return Deprecation(gvk) == nil })
	seen := map[schema.GroupVersionKind]bool{}
	for _, gvk := range append(kind.BuiltIn(), ended...) {
		if seen[gvk] || isRemoved(gvk, cmp.Or(release, OldestRelease)) || release != nil && isToCome(gvk, release) {
			continue
		}
		seen[gvk] = true
		plural, _ := meta.UnsafeGuessKindToResource(gvk)
		api.Resources[gvk.Group] = append(api.Resources[gvk.Group], metav1.APIResource{
			Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind, Name: plural.Resource, Namespaced: kind.IsNamespaced(gvk.Kind),
		})
	}
	return api
}

func isRemoved(gvk schema.GroupVersionKind, release *version.Version) bool {
	end := Deprecation(gvk)
	return end != nil && end.RemovedIn != "" && release.AtLeast(version.MustParseMajorMinor(end.RemovedIn))
}

func isToCome(gvk schema.GroupVersionKind, release *version.Version) bool {
	object, _ := scheme.Scheme.New(gvk)
	lifecycle, known := object.(interface{ APILifecycleIntroduced() (major, minor int) })
	if !known {
		return false
	}
	major, minor := lifecycle.APILifecycleIntroduced()
	return release.LessThan(version.MajorMinor(uint(major), uint(minor)))
}

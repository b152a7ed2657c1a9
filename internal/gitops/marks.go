package gitops

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

const (
	// TrackingAnnotation holds APP:GROUP/KIND:NAMESPACE/NAME.
	TrackingAnnotation = "argocd.argoproj.io/tracking-id"
	// TrackingLabel holds APP in older installations. Helm charts set it too, to the release's name.
	TrackingLabel = "app.kubernetes.io/instance"
	// OwnTrackingLabel takes its place where Argo CD was installed from its Helm chart.
	OwnTrackingLabel = "argocd.argoproj.io/instance"
	// ArgoCDManager is the field manager of Argo CD's syncs.
	ArgoCDManager = "argocd-controller"
)

// engineManagers are the field managers under which Argo CD and Flux write.
var engineManagers = []string{ArgoCDManager, "argocd-application-controller", KustomizeManager, HelmManager, OperatorManager}

// IsEngineManager tells whether a field manager is an engine's.
func IsEngineManager(name string) bool { return slices.Contains(engineManagers, name) }

// HelmRelease returns NAMESPACE/NAME of the Helm release that the annotations name, or "".
func HelmRelease(annotations map[string]string) string {
	if annotations["meta.helm.sh/release-name"] == "" {
		return ""
	}
	return annotations["meta.helm.sh/release-namespace"] + "/" + annotations["meta.helm.sh/release-name"]
}

// TrackedBy returns the Application that the annotation names, or nil.
// Controllers copy annotations to their children, so one that names another
// object does not count.
func TrackedBy(object v1alpha1.ObjectReference, annotations map[string]string) *v1alpha1.ApplicationReference {
	parts := strings.SplitN(annotations[TrackingAnnotation], ":", 3)
	if len(parts) != 3 || parts[1] != object.APIGroup+"/"+object.Kind {
		return nil
	}
	// A cluster-scoped object has the Application's destination for a namespace.
	namespace, name, _ := strings.Cut(parts[2], "/")
	if name != object.Name || object.Namespace != "" && namespace != object.Namespace {
		return nil
	}
	return parseInstance(parts[0])
}

// DeployedBy is TrackedBy, or else what Flux's labels name.
func DeployedBy(object v1alpha1.ObjectReference, labels, annotations map[string]string) *v1alpha1.ApplicationReference {
	return cmp.Or(TrackedBy(object, annotations), LabelledBy(labels))
}

// MarkedBy is DeployedBy, or a label's Application on an object that
// has no annotation. The label is only a hint: no such Application need exist.
func MarkedBy(object v1alpha1.ObjectReference, labels, annotations map[string]string) *v1alpha1.ApplicationReference {
	if annotations[TrackingAnnotation] != "" {
		return TrackedBy(object, annotations)
	}
	return cmp.Or(LabelledBy(labels), parseInstance(cmp.Or(labels[OwnTrackingLabel], labels[TrackingLabel])))
}

// parseInstance reads NAME, or NAMESPACE_NAME for an Application outside Argo CD's namespace.
func parseInstance(instance string) *v1alpha1.ApplicationReference {
	namespace, name, qualified := strings.Cut(instance, "_")
	if !qualified {
		namespace, name = "", instance
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 || qualified && len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil
	}
	return &v1alpha1.ApplicationReference{Namespace: namespace, Name: name}
}

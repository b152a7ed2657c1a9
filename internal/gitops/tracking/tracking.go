// Package tracking reads the marks that Argo CD leaves on the objects it deploys.
package tracking

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

const (
	// Annotation holds APP:GROUP/KIND:NAMESPACE/NAME.
	Annotation = "argocd.argoproj.io/tracking-id"
	// Label holds APP in older installations. Helm charts set it too, to the release's name.
	Label = "app.kubernetes.io/instance"
)

// FromAnnotation returns the Application that the annotation names, or nil.
// Controllers copy annotations to their children, so one that names another
// object does not count.
func FromAnnotation(object v1alpha1.ObjectReference, annotations map[string]string) *v1alpha1.ApplicationReference {
	parts := strings.SplitN(annotations[Annotation], ":", 3)
	if len(parts) != 3 || parts[1] != object.APIGroup+"/"+object.Kind {
		return nil
	}
	// A cluster-scoped object has the Application's destination for a namespace.
	namespace, name, _ := strings.Cut(parts[2], "/")
	if name != object.Name || object.Namespace != "" && namespace != object.Namespace {
		return nil
	}
	return parse(parts[0])
}

// Application is FromAnnotation, or the label's Application on an object that
// has no annotation. The label is only a hint: no such Application need exist.
func Application(object v1alpha1.ObjectReference, labels, annotations map[string]string) *v1alpha1.ApplicationReference {
	if annotations[Annotation] != "" {
		return FromAnnotation(object, annotations)
	}
	return parse(labels[Label])
}

// parse reads NAME, or NAMESPACE_NAME for an Application outside Argo CD's namespace.
func parse(instance string) *v1alpha1.ApplicationReference {
	namespace, name, qualified := strings.Cut(instance, "_")
	if !qualified {
		namespace, name = "", instance
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 || qualified && len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil
	}
	return &v1alpha1.ApplicationReference{Namespace: namespace, Name: name}
}

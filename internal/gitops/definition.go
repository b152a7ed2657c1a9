package gitops

import "github.com/glassgate/glassgate/api/v1alpha1"

// HookChart is the name of the chart that adds the gate to an Application, as one more source.
const HookChart = "glassgate-hook"

// The address and the name that Argo CD has for the cluster that it runs in.
const (
	OwnClusterServer = "https://kubernetes.default.svc"
	OwnClusterName   = "in-cluster"
)

// The group and the kinds of the objects that tell Argo CD what to deploy.
const (
	ArgoGroup          = "argoproj.io"
	ApplicationKind    = "Application"
	ApplicationSetKind = "ApplicationSet"
)

// IsApplication tells an Application of Argo CD's, or an ApplicationSet.
func IsApplication(object v1alpha1.ObjectReference) bool {
	return object.APIGroup == ArgoGroup && (object.Kind == ApplicationKind || object.Kind == ApplicationSetKind)
}

package gitops

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// The kinds of Flux's Applications.
const (
	KindKustomization = "Kustomization"
	KindHelmRelease   = "HelmRelease"
)

// The field managers of Flux. Any caller can send them, so they prove nothing.
const (
	KustomizeManager = "kustomize-controller"
	HelmManager      = "helm-controller"
	OperatorManager  = "flux-operator"
)

// IsFluxManager tells whether a field manager is one of Flux's.
func IsFluxManager(name string) bool {
	return slices.Contains([]string{KustomizeManager, HelmManager, OperatorManager}, name)
}

// FluxResources has the resource of each kind. Its group starts the labels that name one.
var FluxResources = map[string]schema.GroupVersionResource{
	KindKustomization: {Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Resource: "kustomizations"},
	KindHelmRelease:   {Group: "helm.toolkit.fluxcd.io", Version: "v2", Resource: "helmreleases"},
}

// FluxLabels are those that Flux adds as it applies, so that Git never has them.
var FluxLabels = []string{
	"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace",
	"helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace",
	"resourceset.fluxcd.controlplane.io/name", "resourceset.fluxcd.controlplane.io/namespace",
}

// LabelledBy returns the HelmRelease or the Kustomization that an object's labels name, or nil.
func LabelledBy(labels map[string]string) *v1alpha1.ApplicationReference {
	for _, kind := range []string{KindHelmRelease, KindKustomization} {
		group := FluxResources[kind].Group
		ref := v1alpha1.ApplicationReference{Kind: kind, Namespace: labels[group+"/namespace"], Name: labels[group+"/name"]}
		if isName(ref.Name) && len(validation.IsDNS1123Label(ref.Namespace)) == 0 {
			return &ref
		}
	}
	return nil
}

// Title names an Application in a sentence: "Application shop", or "Kustomization flux-system/shop".
func Title(ref v1alpha1.ApplicationReference) string {
	if ref.Kind == "" {
		return "Application " + ref.String()
	}
	return ref.Kind + " " + ref.Namespace + "/" + ref.Name
}

// FluxOwner is a Kustomization or a HelmRelease.
type FluxOwner struct{ *unstructured.Unstructured }

// Text is the text at a path, or "".
func (o FluxOwner) Text(path ...string) string {
	text, _, _ := unstructured.NestedString(o.Object, path...)
	return text
}

// Has tells whether there is a value at a path, and one other than false or 0.
func (o FluxOwner) Has(path ...string) bool {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	return value != nil && value != false && value != int64(0)
}

// Tenant is the user that Flux writes as. With no account named, that is the
// controller's own or, in a cluster that is locked down as Flux's manual has it, this one.
func (o FluxOwner) Tenant() string {
	account := o.Text("spec", "serviceAccountName")
	if account == "" {
		account = "default"
	}
	return "system:serviceaccount:" + o.GetNamespace() + ":" + account
}

// Hazard says what Flux may destroy if one of its writes is denied, or is empty.
func (o FluxOwner) Hazard() string {
	remediates := func(action string) bool {
		return o.Has("spec", action, "remediation", "retries") || o.Has("spec", action, "remediation", "remediateLastFailure")
	}
	switch {
	case o.GetKind() == KindKustomization && o.Has("spec", "force"):
		return "it has force: true, so it may delete other objects and then not create them again"
	case o.GetKind() == KindKustomization:
		return ""
	case remediates("upgrade") && o.Text("spec", "upgrade", "remediation", "strategy") == "uninstall":
		return "it uninstalls the release when an upgrade fails"
	case remediates("upgrade"), o.Has("spec", "upgrade", "cleanupOnFail"):
		return "it rolls back or cleans up when an upgrade fails, which deletes what is new"
	case remediates("install") && o.Text("status", "lastAttemptedReleaseAction") == "install" && !o.IsTrue("Released"):
		return "it uninstalls the release when an install fails"
	}
	return ""
}

// IsTrue tells whether a condition holds.
func (o FluxOwner) IsTrue(condition string) bool { return o.Condition(condition)["status"] == "True" }

// Condition returns the one of a type, or nil.
func (o FluxOwner) Condition(kind string) map[string]any {
	conditions, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions")
	for _, item := range conditions {
		if condition, _ := item.(map[string]any); condition["type"] == kind {
			return condition
		}
	}
	return nil
}

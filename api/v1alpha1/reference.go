package v1alpha1

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ObjectReference names an object. It has no UID, because an emergency and a
// debt outlive a delete and a create of the same name.
type ObjectReference struct {
	// APIGroup is empty for the core group.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	APIGroup string `json:"apiGroup,omitempty"`
	// Version is the API version that the object was written at.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Version string `json:"version,omitempty"`
	// Kind is the object's kind.
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`
	// Namespace is empty for a cluster-scoped object.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`
	// Name is the object's name.
	// +kubebuilder:validation:MaxLength=1024
	Name string `json:"name"`
}

// GroupVersionKind is the type of the object.
func (r ObjectReference) GroupVersionKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: r.APIGroup, Version: r.Version, Kind: r.Kind}
}

// ID identifies the object at every API version, and fits in a label value.
func (r ObjectReference) ID() string {
	return digest(r.APIGroup, r.Kind, r.Namespace, r.Name)
}

// String gives the object as people type it after kubectl: deployment/checkout.
// The group is added for custom resources, whose kinds can collide.
func (r ObjectReference) String() string {
	kind := strings.ToLower(r.Kind)
	if strings.Contains(r.APIGroup, ".") && !strings.HasSuffix(r.APIGroup, ".k8s.io") {
		kind += "." + r.APIGroup
	}
	return kind + "/" + r.Name
}

// EmergencyName is the name of the first emergency that a reason opens on the object.
// For a whole namespace, the object is the Namespace. That the name is taken
// is what stops an annotation that was left behind from opening another.
func (r ObjectReference) EmergencyName(reason string) string {
	return r.readableName() + "-" + digest(r.ID(), reason)[:16]
}

// DebtName is the name of the object's debt.
func (r ObjectReference) DebtName() string {
	return r.readableName() + "-" + r.ID()[:12]
}

// readableName is the kind and the name, cut down to what any resource may be called.
func (r ObjectReference) readableName() string {
	name := strings.Map(func(c rune) rune {
		if c >= 'a' && c <= 'z' || c >= '0' && c <= '9' {
			return c
		}
		return '-'
	}, strings.ToLower(r.Kind+"-"+r.Name))
	return strings.Trim(name[:min(len(name), 46)], "-")
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// Person is who made a request, as the API server authenticated them.
// Colleagues can share a user name, so the rest is kept too.
type Person struct {
	// Name is the user name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Name string `json:"name"`
	// UID is the user's id, where the authenticator gives one.
	// +optional
	UID string `json:"uid,omitempty"`
	// Groups are the user's groups.
	// +optional
	// +listType=atomic
	Groups []string `json:"groups,omitempty"`
	// Extra is whatever else the authenticator said of the user.
	// +optional
	Extra map[string][]string `json:"extra,omitempty"`
}

// generatedSession ends the user name of an assumed role on EKS, if the AWS SDK has named the session.
var generatedSession = regexp.MustCompile(`(aws-go-sdk|aws-sdk-js|botocore-session)-[0-9]+$`)

// Is tells whether two requests came from the same user. A session name that
// was generated does not count, because each command can get a new one.
func (p Person) Is(other Person) bool {
	return p.Name == other.Name || p.Pattern() == other.Pattern()
}

// Pattern is the user name, with * in place of a session name that was generated.
func (p Person) Pattern() string { return generatedSession.ReplaceAllString(p.Name, "*") }

// ApplicationReference names an Argo CD Application, or a Flux Kustomization or HelmRelease.
type ApplicationReference struct {
	// Namespace is empty for an Application in Argo CD's own namespace.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Name is the Application's name.
	Name string `json:"name"`
	// Kind is Kustomization or HelmRelease. It is empty for Argo CD.
	// +optional
	Kind string `json:"kind,omitempty"`
}

// String gives the Application as the argocd command takes it, or as flux tree shows it.
func (a ApplicationReference) String() string {
	if a.Kind != "" {
		return a.Kind + "/" + a.Namespace + "/" + a.Name
	}
	if a.Namespace == "" {
		return a.Name
	}
	return a.Namespace + "/" + a.Name
}

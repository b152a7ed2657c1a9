// Package v1alpha1 holds glassgate's three resources, and the labels and
// annotations through which its parts and its users talk to each other.
//
// +kubebuilder:object:generate=true
// +groupName=glassgate.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go tool controller-gen object crd paths=. output:crd:dir=../../manifests/chart/crds

// GroupVersion is the API group and version of the resources.
var GroupVersion = schema.GroupVersion{Group: "glassgate.dev", Version: "v1alpha1"}

// AddToScheme registers the resources with a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Emergency{}, &EmergencyList{},
		&EmergencyChange{}, &EmergencyChangeList{},
		&Debt{}, &DebtList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

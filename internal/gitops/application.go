package gitops

import (
	"cmp"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// Application is what an engine deploys as one.
type Application struct {
	// Ref has no namespace if that is Home, as in a tracking annotation.
	Ref v1alpha1.ApplicationReference
	// Home is the engine's own namespace. It is empty until the engine has looked at the Application.
	Home string
	// Cluster is the destination as the Application names it. Here is set if that is this cluster.
	Cluster string
	Here    bool
	// Namespace is for the manifests that name none.
	Namespace string
	// Inventory has the objects that the engine counts as the Application's.
	Inventory []Member
	// Ignored are the fields that the Application does not compare with Git.
	Ignored []IgnoreRule
	// SyncsRespectIgnored is set if a sync leaves those fields alone, even where Git declares them.
	SyncsRespectIgnored bool
}

// Member is one object of an inventory.
type Member struct {
	Object v1alpha1.ObjectReference
	// Dropped is set if the object is live, and the head no longer declares it.
	Dropped bool
}

// Is tells whether a reference, with or without the engine's own namespace, names the Application.
func (a *Application) Is(ref v1alpha1.ApplicationReference) bool {
	// A sync can start before the engine has said which namespace is its own.
	if ref.Namespace == "" && a.Home == "" {
		return ref.Name == a.Ref.Name
	}
	return ref.Name == a.Ref.Name && cmp.Or(ref.Namespace, a.Home) == cmp.Or(a.Ref.Namespace, a.Home)
}

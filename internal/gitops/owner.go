package gitops

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// Owns tells whether a live object is the Application's. The engine's own verdict
// is only about the head, so the object's marks count too.
func (a *Application) Owns(object v1alpha1.ObjectReference, metadata metav1.Object) bool {
	if marked := MarkedBy(object, metadata.GetLabels(), metadata.GetAnnotations()); marked != nil && a.Is(*marked) {
		return true
	}
	return slices.ContainsFunc(a.Inventory, func(member Member) bool {
		return member.Dropped && unversioned(member.Object) == unversioned(object)
	})
}

// Directory tells which of this cluster's Applications deploys an object. The zero value has none.
type Directory struct {
	byObject    map[v1alpha1.ObjectReference]v1alpha1.ApplicationReference
	byNamespace map[string][]v1alpha1.ApplicationReference
}

// NewDirectory leaves out the Applications of other clusters.
func NewDirectory(applications []Application) Directory {
	d := Directory{
		byObject:    map[v1alpha1.ObjectReference]v1alpha1.ApplicationReference{},
		byNamespace: map[string][]v1alpha1.ApplicationReference{},
	}
	for _, application := range applications {
		if !application.Here {
			continue
		}
		d.byNamespace[application.Namespace] = append(d.byNamespace[application.Namespace], application.Ref)
		for _, member := range application.Inventory {
			// An object that moves is in two inventories. It belongs to the Application that still declares it.
			object := unversioned(member.Object)
			if _, taken := d.byObject[object]; !taken || !member.Dropped {
				d.byObject[object] = application.Ref
			}
		}
	}
	return d
}

// Owner returns the Application that deploys an object, or nil. An inventory
// counts first, and then the hint, which is what the object's marks or records
// name. No inventory has a newly created object: where its namespace has only
// one Application, it belongs to that.
func (d Directory) Owner(object v1alpha1.ObjectReference, hint *v1alpha1.ApplicationReference, operation v1alpha1.Operation) *v1alpha1.ApplicationReference {
	if ref, listed := d.byObject[unversioned(object)]; listed {
		return &ref
	}
	if hint != nil {
		return hint
	}
	neighbours := d.byNamespace[object.Namespace]
	if operation == v1alpha1.OperationCreate && object.Namespace != "" && len(neighbours) == 1 {
		return new(neighbours[0])
	}
	return nil
}

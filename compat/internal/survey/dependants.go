package survey

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/policies"
)

// MayHaveOwners leaves out events, which are many, and metrics, which are not stored.
func MayHaveOwners(resource metav1.APIResource) bool {
	return resource.Kind != "Event" && slices.Contains(resource.Verbs, "delete")
}

// Dependants sums up the objects whose ownerReferences name some versions of some kinds. It is safe for concurrent use.
type Dependants struct {
	owners []schema.GroupVersionKind

	mu    sync.Mutex
	found map[schema.GroupKind]tally
}

// NewDependants has found none yet.
func NewDependants(owners []schema.GroupVersionKind) *Dependants {
	return &Dependants{owners: owners, found: map[schema.GroupKind]tally{}}
}

// Add looks at one object of a kind.
func (d *Dependants) Add(kind string, raw []byte) {
	var object metav1.PartialObjectMetadata
	if !bytes.Contains(raw, []byte(`"ownerReferences"`)) || json.Unmarshal(raw, &object) != nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, reference := range object.OwnerReferences {
		if owner := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind); slices.Contains(d.owners, owner) {
			found := d.found[owner.GroupKind()]
			found.add(kind+"/"+Name(object.Namespace, object.Name), []trait{{version: owner.Version}})
			d.found[owner.GroupKind()] = found
		}
	}
}

// Of returns the dependants of one kind, by version.
func (d *Dependants) Of(owner schema.GroupKind) []policies.Group { return d.found[owner] }

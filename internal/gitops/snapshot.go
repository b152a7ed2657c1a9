package gitops

import (
	"slices"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// Snapshot is an Application at the head of what it tracks. It is shared, so
// nobody changes it or its manifests.
type Snapshot struct {
	Application

	// Revision is the head's commit. Several sources give several, with commas between.
	Revision string
	// OlderMayLand is set while a sync is under way that may be of an older
	// revision. Without the hold, that sync would undo a fix that the head has.
	OlderMayLand bool
	// Blocked is set if the hold keeps other commits from deploying, until Unblock is called.
	Blocked bool
	// Syncs has, for each object, when the latest sync began that is known to have applied Revision to it.
	Syncs map[v1alpha1.ObjectReference]time.Time
	// Manifests are those that the engine can show.
	Manifests Manifests
	// Opaque is set if the manifests only name the objects. Git's values then show in the engine's writes alone.
	Opaque bool
	// Partial is set if Git may declare more objects than those.
	Partial bool
	// Unseen has the objects, with no API version, of which the engine cannot tell what Git declares.
	Unseen map[v1alpha1.ObjectReference]bool
	// Hidden has, for each object with no API version, the paths under which its manifest does not show Git's values.
	Hidden map[v1alpha1.ObjectReference][]string
}

// AppliedSince tells whether the engine has applied this revision to an object after a time.
func (s *Snapshot) AppliedSince(object v1alpha1.ObjectReference, since time.Time) bool {
	for synced, began := range s.Syncs {
		if SameObject(synced, object) && began.After(since) {
			return true
		}
	}
	return false
}

// SameObject tells whether an entry of a sync's result is about an object. Such
// an entry may give a cluster-scoped object a namespace.
func SameObject(entry, object v1alpha1.ObjectReference) bool {
	if object.Namespace == "" {
		entry.Namespace = ""
	}
	return unversioned(entry) == unversioned(object)
}

// Declaration returns what a debt with the given operation is judged against. See Manifests.FindOwed.
func (s *Snapshot) Declaration(object v1alpha1.ObjectReference, operation v1alpha1.Operation) Declaration {
	if s.Unseen[unversioned(object)] {
		return Declaration{}
	}
	declaration := Declaration{Known: true, Revision: s.Revision, Opaque: s.Opaque}
	if manifest := s.Manifests.FindOwed(object, operation); manifest != nil {
		object.Name = manifest.GetName()
		declaration.Manifest, declaration.Hidden = manifest.Object, s.Hidden[unversioned(object)]
	} else if s.Partial {
		return Declaration{}
	}
	return declaration
}

// Declaration is what Git has of one object at one revision. The zero value is unknown.
type Declaration struct {
	// Known is false if the engine cannot tell whether, or how, Git declares the object.
	Known    bool
	Revision string
	// Manifest is nil if Git does not declare the object. Its namespace may be missing.
	Manifest map[string]any
	// Hidden are the paths under which Manifest does not show Git's values, such as a Secret's data.
	Hidden []string
	// Opaque is set if it shows none.
	Opaque bool
}

// Shows tells whether it is known what Git has at a path, be that a value or nothing.
func (d Declaration) Shows(path string) bool {
	return d.Known && !d.Opaque && !slices.ContainsFunc(d.Hidden, func(hidden string) bool {
		return field.Under(path, hidden) || field.Under(hidden, path)
	})
}

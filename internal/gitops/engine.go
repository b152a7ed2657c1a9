// Package gitops is what glassgate knows of a GitOps engine, such as Argo CD:
// the marks that it leaves on objects, its Applications and manifests as plain
// data, and the Engine interface. It imports no engine and does no I/O.
package gitops

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// ErrForbidden matches an error that means that an Application does not exist, or may not be read.
var ErrForbidden = errors.New("the Application does not exist, or may not be read")

// Engine is what the controller needs of a GitOps tool. Its calls can be slow,
// but each ends by itself.
type Engine interface {
	// List returns every Application that glassgate may read, as they were at some
	// time or later. All callers share one list, and must not change it.
	List(ctx context.Context, notBefore time.Time) ([]Application, error)
	// Declared returns what Git now has for an Application. It only reads.
	Declared(ctx context.Context, ref v1alpha1.ApplicationReference) (*Snapshot, error)
	// Applied returns an object's manifest at the revision that the engine had
	// last applied to it before a time. That is unknown once the engine has
	// forgotten the sync, or can no longer render it. It only reads.
	Applied(ctx context.Context, ref v1alpha1.ApplicationReference, object v1alpha1.ObjectReference, before time.Time) (Declaration, error)
	// Preview renders an Application anew at some revisions, one for each of its
	// Sources, with the engine's own plugins and keys. It only reads.
	Preview(ctx context.Context, ref v1alpha1.ApplicationReference, revisions []string) ([]*unstructured.Unstructured, error)
	// Generator returns the spec of an Application's Generator. It only reads.
	Generator(ctx context.Context, ref v1alpha1.ObjectReference) (map[string]any, error)
	// Unblock takes one step to get an Application past the hold, and is the only
	// call that starts or ends a sync. Given a release, it lets Git's version of
	// that object land. Given nil, it keeps other commits deploying while the hold lasts.
	Unblock(ctx context.Context, ref v1alpha1.ApplicationReference, release *Release) (Progress, error)
}

// Release says that the hold has let go of an object, or of some of its fields.
type Release struct {
	Object v1alpha1.ObjectReference
	// Held is set if the hold has changed or denied a write of the engine's to the object.
	Held bool
	// Partial is set if other fields stay held. The object then stays out of
	// sync, so the caller must stop asking once the state is final.
	Partial bool
	// Discarded is set if Git has not taken the change, which is therefore still to be undone.
	Discarded bool
}

// Progress is how far Unblock has come.
type Progress struct {
	State ProgressState
	// Message says it to a person, where there is something to say.
	Message string
}

// ProgressState is one of the constants below. All but Waiting are final.
type ProgressState int

const (
	// Waiting means that Unblock is to be called again.
	Waiting ProgressState = iota
	// NothingToDo means that the engine needs no help.
	NothingToDo
	// SyncStarted means that the sync that was needed has begun.
	SyncStarted
	// SyncRefused means that a sync is needed, and that a person has to start it.
	SyncRefused
)

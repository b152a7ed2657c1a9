package settle

import (
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// LiveTimeout bounds the reading of a live object, so that a broken conversion
// webhook or aggregated API takes up no worker.
const LiveTimeout = 5 * time.Second

// Live is an object as it is in the cluster.
type Live struct {
	// Its Object is nil also if it was not read.
	debt.Live
	// Unreadable says why it was not read. Failure is set too if another try may do better.
	Unreadable string
	Failure    error
}

// The reasons of the InGit condition for which it is not known what Git has.
const (
	ReasonNoEngine      = "ArgoCDNotConfigured"
	ReasonNoApplication = "NoApplication"
	ReasonUnreachable   = "Unreachable"
	ReasonAsking        = "Asking"
	ReasonUnseen        = "NotSeen"
)

// ReasonResuming is that of the Resumed condition while the Application may still need a sync.
const ReasonResuming = "Waiting"

// Git is what Git has of one object, as its engine renders it.
type Git struct {
	gitops.Declaration

	// Unknown is the reason for which nothing is known, and Why says it in words.
	Unknown, Why string
	// Ref is the object's Application, where that is known.
	Ref *v1alpha1.ApplicationReference
	// Snapshot is nil if nothing is known.
	Snapshot *gitops.Snapshot
	// Kind is that of the manifest, which may be at another API version than the changes.
	Kind *kind.Kind
	// Synced has what the engine had last applied before some of the changes. Unrendered says which.
	Synced map[*debt.Change]gitops.Declaration
}

// absent tells that no Application is to be expected, as opposed to one that cannot be asked now.
func (g Git) absent() bool {
	return g.Unknown == ReasonNoEngine || g.Unknown == ReasonNoApplication
}

package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
)

// The reasons for which it is not known what Git has.
const (
	reasonNoArgoCD      = "ArgoCDNotConfigured"
	reasonNoApplication = "NoApplication"
	reasonUnreachable   = "Unreachable"
	reasonAsking        = "Asking"
)

// gitState is what Git has of one object, as Argo CD renders it.
type gitState struct {
	// unknown is the reason for which nothing is known, and why says it in words.
	unknown, why string
	// forbidden is set if the Application does not exist, or may not be read.
	forbidden bool
	// ref is the object's Application, where that is known.
	ref         *v1alpha1.ApplicationReference
	application *argocd.Application
	// manifest is nil if Git does not declare the object.
	manifest map[string]any
}

func (g gitState) known() bool { return g.unknown == "" }

// absent tells that no Application is to be expected, as opposed to one that cannot be asked now.
func (g gitState) absent() bool {
	return g.unknown == reasonNoArgoCD || g.unknown == reasonNoApplication
}

// gitQuestion asks what Git has of an object.
type gitQuestion struct {
	object objectKey
	// hint is the Application that the object is thought to belong to.
	hint *v1alpha1.ApplicationReference
	// operation is what the changes did to the object.
	operation v1alpha1.Operation
	// notBefore rules out an answer from before the changes that it would judge.
	notBefore time.Time
}

// gitReader learns what Git has through Argo CD's API.
type gitReader struct {
	argo      *argocd.Client
	cluster   []string
	now       func() time.Time
	snapshots *fetcher[v1alpha1.ApplicationReference, snapshot]
	directory *fetcher[struct{}, directory]
}

func newGitReader(options Options, wake func(objectKey)) *gitReader {
	g := &gitReader{argo: options.ArgoCD, cluster: options.Cluster, now: options.Now}
	g.snapshots = &fetcher[v1alpha1.ApplicationReference, snapshot]{fetch: g.fetchSnapshot, wake: wake, maxAge: lookEvery - time.Second, now: g.now}
	g.directory = &fetcher[struct{}, directory]{fetch: g.fetchDirectory, wake: wake, maxAge: refreshEvery, now: g.now}
	return g
}

// read never waits. Without an answer yet, the reason is reasonAsking.
func (g *gitReader) read(ctx context.Context, q gitQuestion) gitState {
	if g.argo == nil {
		return gitState{ref: q.hint, unknown: reasonNoArgoCD, why: "glassgate is not connected to Argo CD, so it cannot see Git. Once Git has the change, discard the debt and name the commit."}
	}
	var hinted gitState
	if q.hint != nil {
		if hinted = g.inApplication(ctx, *q.hint, q); hinted.manifest != nil || hinted.unknown == reasonAsking {
			return hinted
		}
	}
	// The object may be in no Application, or may have moved to another.
	listing, err := g.directory.get(ctx, struct{}{}, q.object, q.notBefore)
	if err != nil && (q.hint == nil || hinted.known()) {
		return unanswered(q.hint, err)
	}
	if ref, listed := listing.byObject[q.object]; listed {
		return g.inApplication(ctx, ref, q)
	}
	// A hint can be a label that only looks like Argo CD's, and names nothing.
	if q.hint != nil && (!hinted.forbidden || err != nil) {
		return hinted
	}
	// No Application lists a new object. Where a namespace has only one, it belongs there.
	if neighbours := listing.byNamespace[q.object.Namespace]; q.operation == v1alpha1.OperationCreate && q.object.Namespace != "" && len(neighbours) == 1 {
		return g.inApplication(ctx, neighbours[0], q)
	}
	return gitState{unknown: reasonNoApplication, why: fmt.Sprintf("No Application for the cluster %s that glassgate may read deploys this object.", strings.Join(g.cluster, " or "))}
}

func (g *gitReader) inApplication(ctx context.Context, ref v1alpha1.ApplicationReference, q gitQuestion) gitState {
	snapshot, err := g.snapshots.get(ctx, ref, q.object, q.notBefore)
	if err != nil {
		return unanswered(&ref, err)
	}
	if application := snapshot.application; !deploysTo(application, g.cluster) {
		destination := cmp.Or(application.Spec.Destination.Server, application.Spec.Destination.Name)
		return gitState{unknown: reasonUnreachable, why: fmt.Sprintf("The Application %s deploys to %s. If that is this cluster, add it to the setting argocd.cluster.", ref, destination)}
	}
	state := gitState{ref: &ref, application: snapshot.application, manifest: snapshot.manifests[q.object]}
	if state.manifest == nil && q.operation == v1alpha1.OperationUpdate {
		state.manifest = snapshot.successor(q.object)
	}
	return state
}

func unanswered(ref *v1alpha1.ApplicationReference, err error) gitState {
	if errors.Is(err, errPending) {
		return gitState{ref: ref, unknown: reasonAsking, why: "Argo CD has not answered yet."}
	}
	return gitState{ref: ref, unknown: reasonUnreachable, forbidden: argocd.IsForbidden(err), why: "The debt stays open, because it cannot be compared with Git: " + err.Error()}
}

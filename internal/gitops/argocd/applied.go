package argocd

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

// Applied implements gitops.Engine. Argo CD keeps times to the second, so a
// sync that ended within the same second counts as before.
func (e *Engine) Applied(ctx context.Context, ref v1alpha1.ApplicationReference, object v1alpha1.ObjectReference, before time.Time) (gitops.Declaration, error) {
	application, err := e.get(ctx, ref)
	if err != nil {
		return gitops.Declaration{}, err
	}
	revisions := application.revisionsApplied(object, before)
	if revisions == nil {
		return gitops.Declaration{}, nil
	}
	snapshot, err := e.render(ctx, application, revisions)
	if err != nil {
		return gitops.Declaration{}, err
	}
	// With no operation, only the object's own name is looked for.
	return snapshot.Declaration(object, ""), nil
}

// revisionsApplied returns the revisions that had last been applied to an object
// before a time, or nil if those are unknown or can no longer be rendered.
//
// Say that commit A was synced from 10:00 to 10:01, and commit B from 10:10 to
// 10:15, because it waited for a hook. At 10:05 the object had A, and at 10:20
// it had B. At 10:12 it may have had either, so that is unknown.
func (a *Application) revisionsApplied(object v1alpha1.ObjectReference, before time.Time) []string {
	var last *PastSync
	for _, sync := range a.syncsOf(object) {
		switch {
		case !sync.DeployedAt.IsZero() && !sync.DeployedAt.After(before):
			last = &sync
		case sync.DeployStartedAt.IsZero() || sync.DeployStartedAt.After(before):
			// It came later.
		case last != nil && !slices.Equal(sync.AllRevisions(), last.AllRevisions()):
			return nil
		}
	}
	if last == nil || !a.hasSources(last.Sourced) || !last.pinsEach(last.Sourced) {
		return nil
	}
	if _, err := a.toRender(last.AllRevisions()); err != nil {
		return nil
	}
	return last.AllRevisions()
}

// syncsOf returns the syncs that Argo CD remembers having applied to an object,
// oldest first. The history lacks those that are partial, failed or still
// running, so the latest one is added. DeployedAt is zero if it has not ended.
func (a *Application) syncsOf(object v1alpha1.ObjectReference) []PastSync {
	state := a.Status.OperationState
	if state == nil || state.SyncResult == nil || state.Operation.Sync.DryRun {
		return a.Status.History
	}
	synced := func(r Resource) bool { return r.is(object) && r.Status == "Synced" }
	if !slices.ContainsFunc(state.SyncResult.Resources, synced) {
		return a.Status.History
	}
	latest := PastSync{Sourced: state.SyncResult.Sourced, Revised: state.SyncResult.Revised, DeployStartedAt: state.StartedAt}
	if state.FinishedAt != nil {
		latest.DeployedAt = *state.FinishedAt
	}
	if len(state.Operation.Sync.Manifests) > 0 {
		latest.Revised = Revised{} // A local sync applies no revision.
	}
	return append(slices.Clone(a.Status.History), latest)
}

// hasSources tells whether the Application still has the sources of a sync,
// whatever revisions they now track. Argo CD renders only the current ones.
func (a *Application) hasSources(synced Sourced) bool {
	if hydrator := a.Spec.SourceHydrator; hydrator != nil {
		return len(synced.AllSources()) == 1 && synced.AllSources()[0].Path == hydrator.SyncSource.Path
	}
	return slices.EqualFunc(a.Spec.AllSources(), synced.AllSources(), func(now, then Source) bool {
		now.TargetRevision, then.TargetRevision = "", ""
		return reflect.DeepEqual(now, then)
	})
}

// pinsEach tells whether there is a revision for each source.
func (r Revised) pinsEach(sources Sourced) bool {
	revisions := r.AllRevisions()
	return len(revisions) == len(sources.AllSources()) && !slices.Contains(revisions, "")
}

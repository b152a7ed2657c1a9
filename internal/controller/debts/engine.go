package debts

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/controller/settle"
	"github.com/glassgate/glassgate/internal/gitops"
)

// question asks what Git has of an object.
type question struct {
	// object has the name that it has now, and asker that of its debt.
	object, asker objectKey
	// hint is the Application that the object is thought to belong to.
	hint *v1alpha1.ApplicationReference
	// operation is what the changes did to the object.
	operation v1alpha1.Operation
	// notBefore rules out an answer from before the changes that it would judge.
	notBefore time.Time
}

// appliedKey has the arguments of gitops.Engine's Applied.
type appliedKey struct {
	application v1alpha1.ApplicationReference
	object      objectKey
	// before is in UTC, so that equal times are equal keys.
	before time.Time
}

// engineCache has the engine's latest answers. Its reads never wait: a missing
// answer is fetched in the background, and the object is then reconciled again.
type engineCache struct {
	// engine is nil where there is none.
	engine    gitops.Engine
	cluster   []string
	snapshots *fetcher[v1alpha1.ApplicationReference, *gitops.Snapshot]
	directory *fetcher[struct{}, gitops.Directory]
	baselines *fetcher[appliedKey, gitops.Declaration]
}

func newEngineCache(options Options, wake func(objectKey)) *engineCache {
	c := &engineCache{engine: options.Engine, cluster: options.Cluster}
	c.snapshots = newFetcher(c.readAndUnblock, wake, options.Now)
	c.directory = newFetcher(c.readDirectory, wake, options.Now)
	c.baselines = newFetcher(c.readApplied, wake, options.Now)
	return c
}

// run keeps the answers up to date until the context ends.
func (c *engineCache) run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		c.snapshots.poll(ctx)
		c.directory.poll(ctx)
		c.baselines.poll(ctx)
	}, fetchGap/2)
}

func (c *engineCache) forget(asker objectKey) {
	c.snapshots.forget(asker)
	c.directory.forget(asker)
	c.baselines.forget(asker)
}

// readAndUnblock is one look at an Application that has debts: it reads what Git
// declares, and then keeps the hold from stopping the Application's other commits.
func (c *engineCache) readAndUnblock(ctx context.Context, ref v1alpha1.ApplicationReference, _ *gitops.Snapshot) (*gitops.Snapshot, error) {
	snapshot, err := c.engine.Declared(ctx, ref)
	if err != nil || !snapshot.Blocked {
		return snapshot, err
	}
	// A step that fails is tried again at the next look.
	logger := log.FromContext(ctx).WithValues("application", ref.String())
	if progress, err := c.engine.Unblock(ctx, ref, nil); err != nil {
		logger.Error(err, "new commits may wait until the debt is settled")
	} else if progress.Message != "" {
		logger.Info(progress.Message)
	}
	return snapshot, nil
}

func (c *engineCache) readDirectory(ctx context.Context, _ struct{}, _ gitops.Directory) (gitops.Directory, error) {
	applications, err := c.engine.List(ctx, time.Now())
	return gitops.NewDirectory(applications), err
}

// readApplied keeps an answer that is known, because the past does not change and the engine forgets it.
func (c *engineCache) readApplied(ctx context.Context, key appliedKey, previous gitops.Declaration) (gitops.Declaration, error) {
	if previous.Known {
		return previous, nil
	}
	return c.engine.Applied(ctx, key.application, key.object.ref(), key.before)
}

// applied returns an object's manifest as it was last applied before a change. The
// error is errPending until the engine has answered.
func (c *engineCache) applied(ctx context.Context, ref v1alpha1.ApplicationReference, change *v1alpha1.EmergencyChange, asker objectKey) (gitops.Declaration, error) {
	before := change.Spec.Time.UTC()
	return c.baselines.get(ctx, appliedKey{ref, keyOf(change.Spec.Object), before}, asker, before)
}

// declared finds the object's Application, and what Git has of the object there.
func (c *engineCache) declared(ctx context.Context, q question) settle.Git {
	if c.engine == nil {
		return settle.Git{Ref: q.hint, Unknown: settle.ReasonNoEngine,
			Why: "glassgate is not connected to Argo CD and has found no Flux, so it cannot see Git. Once Git has the change, discard the debt and name the commit."}
	}
	var hinted settle.Git
	var hintErr error
	if q.hint != nil {
		hinted, hintErr = c.inApplication(ctx, *q.hint, q)
		if hinted.Manifest != nil || errors.Is(hintErr, errPending) {
			return hinted
		}
	}
	// The object may be in no Application, or may have moved to another.
	directory, err := c.directory.get(ctx, struct{}{}, q.asker, q.notBefore)
	switch {
	case err != nil && hinted.Unknown != "":
		return hinted
	case err != nil:
		return unanswered(q.hint, err)
	case errors.Is(hintErr, gitops.ErrForbidden):
		q.hint = nil // A hint can be a label that only looks like the engine's, and names nothing.
	}
	owner := directory.Owner(q.object.ref(), q.hint, q.operation)
	if owner == nil {
		return settle.Git{Unknown: settle.ReasonNoApplication,
			Why: fmt.Sprintf("No Application for the cluster %s that glassgate may read deploys this object.", strings.Join(c.cluster, " or "))}
	}
	git, _ := c.inApplication(ctx, *owner, q)
	return git
}

// inApplication always returns a state. The error is the engine's, where that is why nothing is known.
func (c *engineCache) inApplication(ctx context.Context, ref v1alpha1.ApplicationReference, q question) (settle.Git, error) {
	snapshot, err := c.snapshots.get(ctx, ref, q.asker, q.notBefore)
	if err != nil {
		return unanswered(&ref, err), err
	}
	if !snapshot.Here {
		return settle.Git{Unknown: settle.ReasonUnreachable,
			Why: fmt.Sprintf("The %s deploys to %s. If that is this cluster, add it to the setting argocd.cluster.", gitops.Title(ref), snapshot.Cluster)}, nil
	}
	declaration := snapshot.Declaration(q.object.ref(), q.operation)
	if !declaration.Known {
		return settle.Git{Ref: &ref, Unknown: settle.ReasonUnseen, Why: fmt.Sprintf("The %s has not shown what Git declares for this object.", gitops.Title(ref))}, nil
	}
	return settle.Git{Ref: &ref, Snapshot: snapshot, Declaration: declaration}, nil
}

func unanswered(ref *v1alpha1.ApplicationReference, err error) settle.Git {
	if errors.Is(err, errPending) {
		return settle.Git{Ref: ref, Unknown: settle.ReasonAsking, Why: "The engine has not answered yet."}
	}
	return settle.Git{Ref: ref, Unknown: settle.ReasonUnreachable, Why: "The debt stays open, because it cannot be compared with Git: " + err.Error()}
}

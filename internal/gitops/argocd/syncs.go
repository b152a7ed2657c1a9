package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

const pollEvery = 500 * time.Millisecond

// Applications reads the named Applications, or all, as seen from the cluster that has the given names.
func (c *Client) Applications(ctx context.Context, names, cluster []string) ([]gitops.Application, error) {
	if len(names) == 0 {
		applications, err := retry(ctx, c, func() ([]Application, error) { return c.List(ctx) })
		return plainAll(applications, cluster), err
	}
	var applications []gitops.Application
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		ref, err := gitops.ParseApplication(name)
		if err != nil {
			return nil, err
		}
		application, err := c.getPatiently(ctx, ref)
		if err != nil {
			return nil, err
		}
		applications = append(applications, application.plain(cluster))
	}
	return applications, nil
}

// Caller is a hook that asks about the sync that it runs in.
type Caller struct {
	Application v1alpha1.ApplicationReference
	Hook        gitops.Hook
	// Patience is how long Argo CD may take to show the hook, which it does a few seconds after the start.
	Patience time.Duration
	// CheckOwner returns an error if the hook is not the Application's.
	CheckOwner func(context.Context, *gitops.Application, gitops.Hook) error
}

// maxReadings is how often a sync is read whose Application keeps changing meanwhile.
const maxReadings = 3

// RunningSync returns the sync that waits for a hook. Where it is not certain what that applies, it says so, or returns an error.
func (c *Client) RunningSync(ctx context.Context, caller Caller) (*gitops.Sync, error) {
	c = new(*c)
	c.attempts = hookAttempts
	application, err := c.awaitHook(ctx, caller)
	if err != nil {
		return nil, err
	}
	caller.Patience = 0
	for range maxReadings {
		sync, readErr := c.readRunning(ctx, application)
		// The render was of the spec as it was then, which must not have moved.
		after, err := c.awaitHook(ctx, caller)
		if err != nil {
			return nil, cmp.Or(readErr, err)
		} else if sameSync(application, after) {
			return sync, readErr
		}
		application = after
	}
	return nil, unsure(caller.Application, errors.New("it keeps changing while it is rendered"))
}

func (c *Client) readRunning(ctx context.Context, application *Application) (_ *gitops.Sync, err error) {
	operation := application.Status.OperationState.Operation
	sync := newSync(application, operation)
	if sync.Local {
		sync.Rendered, err = decodeLocal(operation.Sync.Manifests)
	} else if sync.Revisions, sync.Edited, err = pinned(application); err != nil {
		return nil, unsure(sync.Ref, err)
	} else {
		sync.Rendered, err = c.manifestsPatiently(ctx, application, sync.Revisions)
	}
	if err == nil {
		err = c.readLive(ctx, sync)
	}
	if err == nil && !sync.Automated {
		sync.ClosedBy, err = retry(ctx, c, func() ([]gitops.Window, error) { return c.ClosedBy(ctx, sync.Ref) })
	}
	return sync, err
}

// NextSync returns a sync of what an Application tracks, as Argo CD last saw it. With a
// branch, which may be nil, it has that in place of each source in the branch's repository.
func (c *Client) NextSync(ctx context.Context, ref v1alpha1.ApplicationReference, branch *Branch) (*gitops.Sync, error) {
	application, err := c.getPatiently(ctx, ref)
	if err != nil {
		return nil, err
	}
	sync := newSync(application, nextOperation(application))
	if sync.Rendered, sync.Revisions, err = c.renderNext(ctx, application, branch); err != nil {
		return nil, err
	}
	return sync, c.readLive(ctx, sync)
}

// NextManifests is the manifests of NextSync.
func (c *Client) NextManifests(ctx context.Context, ref v1alpha1.ApplicationReference, branch *Branch) ([]*unstructured.Unstructured, error) {
	application, err := c.getPatiently(ctx, ref)
	if err != nil {
		return nil, err
	}
	manifests, _, err := c.renderNext(ctx, application, branch)
	return manifests, err
}

func (c *Client) renderNext(ctx context.Context, application *Application, branch *Branch) (manifests []*unstructured.Unstructured, revisions []string, err error) {
	if revisions = branch.revisionsFor(application); revisions != nil {
		manifests, err = retry(ctx, c, func() ([]*unstructured.Unstructured, error) { return c.render(ctx, application, revisions, true) })
		return manifests, revisions, err
	}
	// What a hydrated Application syncs next is the head of its dry source.
	if application.Spec.SourceHydrator == nil {
		revisions = application.head()
	}
	manifests, err = c.manifestsPatiently(ctx, application, revisions)
	return manifests, revisions, err
}

// head has the revision of each source as Argo CD last saw it, or is nil.
func (a *Application) head() []string {
	if sync := a.Status.Sync; sync.Status != "Unknown" && len(sync.AllRevisions()) == len(a.Spec.AllSources()) {
		return sync.AllRevisions()
	}
	return nil
}

func newSync(application *Application, operation Operation) *gitops.Sync {
	return &gitops.Sync{
		Application: application.plain(nil),
		Local:       len(operation.Sync.Manifests) > 0,
		Automated:   operation.InitiatedBy.Automated,
		StartedBy:   operation.InitiatedBy.Username,
		Prune:       operation.Sync.Prune,
		Force:       operation.Sync.SyncStrategy.Hook.Force,
		Options:     operation.Sync.SyncOptions,
		Manager:     gitops.ArgoCDManager,
	}
}

func (c *Client) manifestsPatiently(ctx context.Context, application *Application, revisions []string) ([]*unstructured.Unstructured, error) {
	return retry(ctx, c, func() ([]*unstructured.Unstructured, error) { return c.Manifests(ctx, application, revisions) })
}

func (c *Client) readLive(ctx context.Context, sync *gitops.Sync) (err error) {
	sync.Live, err = retry(ctx, c, func() ([]metav1.PartialObjectMetadata, error) { return c.LiveObjects(ctx, sync.Ref) })
	return err
}

// awaitHook returns the Application once its sync waits for the caller.
func (c *Client) awaitHook(ctx context.Context, caller Caller) (*Application, error) {
	deadline := time.Now().Add(caller.Patience)
	for {
		application, err := c.getPatiently(ctx, caller.Application)
		if err != nil {
			return nil, err
		}
		if err := caller.CheckOwner(ctx, new(application.plain(nil)), caller.Hook); err != nil {
			return nil, err
		}
		if err = waitsFor(application, caller.Hook); err == nil {
			return application, nil
		} else if !time.Now().Before(deadline) {
			return nil, unsure(caller.Application, err)
		}
		if err := pause(ctx, pollEvery); err != nil {
			return nil, err
		}
	}
}

func (c *Client) getPatiently(ctx context.Context, ref v1alpha1.ApplicationReference) (*Application, error) {
	return retry(ctx, c, func() (*Application, error) { return c.Get(ctx, ref) })
}

func unsure(ref v1alpha1.ApplicationReference, reason error) error {
	return fmt.Errorf("cannot be sure what the Application %s will apply: %w", ref, reason)
}

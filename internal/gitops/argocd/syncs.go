package argocd

import (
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
		applications, err := retry(ctx, func() ([]Application, error) { return c.List(ctx) })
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

// RunningSync returns the sync that waits for a hook. Where it is not certain what that applies, it returns an error.
func (c *Client) RunningSync(ctx context.Context, caller Caller) (*gitops.Sync, error) {
	ref := caller.Application
	application, err := c.awaitHook(ctx, caller)
	if err != nil {
		return nil, err
	}
	sync := newSync(application, application.Status.OperationState.Operation)
	if !sync.Local {
		if sync.Revisions, err = pinned(application); err != nil {
			return nil, unsure(ref, err)
		}
	}
	if err := c.readObjects(ctx, application, sync); err != nil {
		return nil, err
	}
	if !sync.Automated {
		if sync.ClosedBy, err = retry(ctx, func() ([]gitops.Window, error) { return c.ClosedBy(ctx, ref) }); err != nil {
			return nil, err
		}
	}
	// The render was of the spec as it was then, which must not have moved.
	caller.Patience = 0
	after, err := c.awaitHook(ctx, caller)
	if err != nil {
		return nil, err
	} else if !sameSync(application, after) {
		return nil, unsure(ref, errors.New("it changed while it was being rendered: sync again"))
	}
	return sync, nil
}

// NextSync returns a sync of what an Application tracks, as Argo CD last saw it.
func (c *Client) NextSync(ctx context.Context, ref v1alpha1.ApplicationReference) (*gitops.Sync, error) {
	application, err := c.getPatiently(ctx, ref)
	if err != nil {
		return nil, err
	}
	if err := renderable(application); err != nil {
		return nil, unsure(ref, err)
	}
	sync := newSync(application, nextOperation(application))
	if head := application.Status.Sync; head.Status != "Unknown" && len(head.AllRevisions()) == len(application.Spec.AllSources()) {
		sync.Revisions = head.AllRevisions()
	}
	if err := c.readObjects(ctx, application, sync); err != nil {
		return nil, err
	}
	return sync, nil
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
	}
}

// readObjects fills in a sync's manifests and live objects.
func (c *Client) readObjects(ctx context.Context, application *Application, sync *gitops.Sync) (err error) {
	if sync.Local {
		sync.Rendered, err = decodeLocal(application.Status.OperationState.Operation.Sync.Manifests)
	} else {
		sync.Rendered, err = retry(ctx, func() ([]*unstructured.Unstructured, error) { return c.Manifests(ctx, application, sync.Revisions) })
	}
	if err != nil {
		return err
	}
	sync.Live, err = retry(ctx, func() ([]metav1.PartialObjectMetadata, error) { return c.LiveObjects(ctx, sync.Ref) })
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
	return retry(ctx, func() (*Application, error) { return c.Get(ctx, ref) })
}

func unsure(ref v1alpha1.ApplicationReference, reason error) error {
	return fmt.Errorf("cannot be sure what the Application %s will apply: %w", ref, reason)
}

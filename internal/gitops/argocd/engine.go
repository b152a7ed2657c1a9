package argocd

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

const (
	// quickTimeout bounds a request that renders nothing. A refresh waits for
	// Argo CD's application controller, for ever if that is down.
	quickTimeout = 20 * time.Second
	rendersKept  = 64
	renderAge    = 10 * time.Minute
	// headAge outlasts the gap between two looks at an Application.
	headAge = 5 * time.Minute
)

// Engine is Argo CD as a gitops.Engine, for one cluster.
type Engine struct {
	client *Client
	// cluster has the cluster's server URL or name, or both, among Argo CD's destinations.
	cluster   []string
	refreshes *refreshPace
	// heads has the render of each Application's head, and renders those of earlier revisions.
	heads   *cache.Expiring
	renders *cache.LRUExpireCache

	// listing is held while the list is read, so that callers who wait share it.
	listing  sync.Mutex
	listed   []gitops.Application
	listedAt time.Time
}

// NewEngine makes no call. cluster has this cluster's server URL or name, or both, among Argo CD's destinations.
func NewEngine(client *Client, cluster []string) *Engine {
	return &Engine{client: client, cluster: cluster, refreshes: newRefreshPace(), heads: cache.NewExpiring(), renders: cache.NewLRUExpireCache(rendersKept)}
}

// List implements gitops.Engine. Argo CD's list has no paging, so it is costly.
func (e *Engine) List(ctx context.Context, notBefore time.Time) ([]gitops.Application, error) {
	e.listing.Lock()
	defer e.listing.Unlock()
	if e.listedAt.After(notBefore) {
		return e.listed, nil
	}
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	started := time.Now()
	applications, err := e.client.List(ctx)
	if err != nil {
		return nil, err
	}
	e.listed, e.listedAt = plainAll(applications, e.cluster), started
	return e.listed, nil
}

// Declared implements gitops.Engine.
func (e *Engine) Declared(ctx context.Context, ref v1alpha1.ApplicationReference) (*gitops.Snapshot, error) {
	application, err := e.getRefreshed(ctx, ref)
	if err != nil {
		return nil, err
	}
	if err := application.comparisonFailure(); err != nil {
		return nil, err
	}
	e.refreshes.saw(ref, application.Status.Sync.AllRevisions(), time.Now())
	snapshot, err := e.render(ctx, application, application.Status.Sync.AllRevisions())
	if err != nil {
		return nil, err
	}
	snapshot.OlderMayLand, snapshot.Syncs = application.olderMayLand(), application.syncsOfHead()
	snapshot.Blocked = application.nextStep(nil, e.cluster) != stepNone
	return snapshot, nil
}

func (e *Engine) getRefreshed(ctx context.Context, ref v1alpha1.ApplicationReference) (*Application, error) {
	if e.refreshes.isDue(ref, time.Now()) {
		quick, cancel := context.WithTimeout(ctx, quickTimeout)
		defer cancel()
		// A refresh that fails is no reason not to read what Argo CD has already.
		if application, err := e.client.Refresh(quick, ref); err == nil {
			return application, nil
		}
	}
	return e.get(ctx, ref)
}

func (e *Engine) get(ctx context.Context, ref v1alpha1.ApplicationReference) (*Application, error) {
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	return e.client.Get(ctx, ref)
}

// render returns the Application at some revisions, with nothing about its syncs.
func (e *Engine) render(ctx context.Context, application *Application, revisions []string) (*gitops.Snapshot, error) {
	objects, err := e.cachedManifests(ctx, application, revisions)
	if err != nil {
		return nil, err
	}
	snapshot := &gitops.Snapshot{
		Application: application.plain(e.cluster),
		Revision:    joinRevisions(revisions),
		Manifests:   gitops.NewManifests(objects, application.Spec.Destination.Namespace),
		Hidden:      map[v1alpha1.ObjectReference][]string{},
	}
	for _, object := range objects {
		// Argo CD masks a Secret's values.
		if ref := snapshot.Manifests.Reference(object); ref.APIGroup == "" && ref.Kind == "Secret" {
			snapshot.Hidden[ref] = []string{"data", "stringData"}
		}
	}
	return snapshot, nil
}

func (e *Engine) cachedManifests(ctx context.Context, application *Application, revisions []string) ([]*unstructured.Unstructured, error) {
	key, _ := json.Marshal([]any{application.Reference(), application.Spec, revisions}) // They came from JSON.
	isHead := slices.Equal(revisions, application.Status.Sync.AllRevisions())
	kept, _ := e.renders.Get(string(key))
	if isHead {
		kept, _ = e.heads.Get(application.Reference())
	}
	last, _ := kept.(rendered)
	if last.key != string(key) {
		objects, err := e.client.Manifests(ctx, application, revisions)
		if err != nil {
			return nil, err
		}
		last = rendered{string(key), objects}
	}
	if isHead {
		e.heads.Set(application.Reference(), last, headAge)
	} else {
		e.renders.Add(last.key, last, renderAge)
	}
	return last.objects, nil
}

type rendered struct {
	// key has all that the manifests depend on.
	key     string
	objects []*unstructured.Unstructured
}

// joinRevisions names each of the sources' revisions once.
func joinRevisions(revisions []string) string {
	var distinct []string
	for _, revision := range revisions {
		if revision != "" && !slices.Contains(distinct, revision) {
			distinct = append(distinct, revision)
		}
	}
	return strings.Join(distinct, ",")
}

// comparisonFailure says why Argo CD does not know the Application's head.
func (a *Application) comparisonFailure() error {
	sync := a.Status.Sync
	if sync.Status != "Unknown" && len(sync.AllRevisions()) > 0 {
		return nil
	}
	for _, condition := range a.Status.Conditions {
		if strings.HasSuffix(condition.Type, "Error") {
			return fmt.Errorf("the Application %s has a %s: %s", a.Name, condition.Type, condition.Message)
		}
	}
	return fmt.Errorf("the Application %s has not been compared with Git", a.Name)
}

// lastSyncAtHead is the latest sync, if that was of the head.
func (a *Application) lastSyncAtHead() *OperationState {
	state := a.Status.OperationState
	if state == nil || state.SyncResult == nil || !slices.Equal(state.SyncResult.AllRevisions(), a.Status.Sync.AllRevisions()) {
		return nil
	}
	return state
}

// olderMayLand tells that a sync, or its retry, is under way. The retries of the head itself do no harm.
func (a *Application) olderMayLand() bool {
	retriesHead := a.awaitsRetry() && a.lastSyncAtHead() != nil
	return a.Operation != nil && !retriesHead
}

// syncsOfHead has the objects of the latest sync, if that was of the head and succeeded.
func (a *Application) syncsOfHead() map[v1alpha1.ObjectReference]time.Time {
	last := a.lastSyncAtHead()
	if last == nil || last.Phase != "Succeeded" || last.Operation.Sync.DryRun {
		return nil
	}
	syncs := map[v1alpha1.ObjectReference]time.Time{}
	for _, resource := range last.SyncResult.Resources {
		syncs[resource.object()] = last.StartedAt.Time
	}
	return syncs
}

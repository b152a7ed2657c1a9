package controller

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
)

const (
	// refreshEvery is how often Argo CD is told to look at Git while something
	// is owed. Left alone, it looks every three minutes.
	refreshEvery = 30 * time.Second
	// argoTimeout bounds a request that renders nothing. A refresh waits for
	// Argo CD's application controller, for ever if that is down.
	argoTimeout = 20 * time.Second
)

// snapshot is an Application and its manifests at the head of what it tracks.
type snapshot struct {
	application *argocd.Application
	// manifests are by object, with the destination's namespace filled in.
	manifests map[objectKey]map[string]any
	refreshed time.Time
}

func (g *gitReader) fetchSnapshot(ctx context.Context, ref v1alpha1.ApplicationReference, previous snapshot) (snapshot, error) {
	next := snapshot{refreshed: previous.refreshed}
	var err error
	if g.now().Sub(previous.refreshed) >= refreshEvery {
		next.refreshed = g.now()
		// A refresh that fails is no reason not to read what Argo CD has already.
		next.application, _ = within(ctx, ref, g.argo.Refresh)
	}
	if next.application == nil {
		if next.application, err = within(ctx, ref, g.argo.Get); err != nil {
			return next, err
		}
	}
	if err := comparisonFailure(next.application); err != nil {
		return next, err
	}
	if deploysTo(next.application, g.cluster) {
		g.keepCommitsFlowing(ctx, next.application)
	}
	if previous.manifests != nil && sameRender(previous.application, next.application) {
		next.manifests = previous.manifests
		return next, nil
	}
	next.manifests, err = g.render(ctx, next.application)
	return next, err
}

func within(ctx context.Context, ref v1alpha1.ApplicationReference, read func(context.Context, v1alpha1.ApplicationReference) (*argocd.Application, error)) (*argocd.Application, error) {
	ctx, cancel := context.WithTimeout(ctx, argoTimeout)
	defer cancel()
	return read(ctx, ref)
}

// comparisonFailure says why Argo CD does not know an Application's head.
func comparisonFailure(application *argocd.Application) error {
	sync := application.Status.Sync
	if sync.Status != "Unknown" && len(sync.AllRevisions()) > 0 {
		return nil
	}
	for _, condition := range application.Status.Conditions {
		if strings.HasSuffix(condition.Type, "Error") {
			return fmt.Errorf("the Application %s has a %s: %s", application.Name, condition.Type, condition.Message)
		}
	}
	return fmt.Errorf("the Application %s has not been compared with Git", application.Name)
}

func sameRender(a, b *argocd.Application) bool {
	return reflect.DeepEqual(a.Spec, b.Spec) && slices.Equal(a.Status.Sync.AllRevisions(), b.Status.Sync.AllRevisions())
}

func (g *gitReader) render(ctx context.Context, application *argocd.Application) (map[objectKey]map[string]any, error) {
	objects, err := g.argo.Manifests(ctx, application, application.Status.Sync.AllRevisions())
	if err != nil {
		return nil, err
	}
	manifests := map[objectKey]map[string]any{}
	for _, object := range objects {
		key := objectKey{APIGroup: object.GroupVersionKind().Group, Kind: object.GetKind(), Name: object.GetName()}
		// A manifest does not tell whether its kind has namespaces, so it is filed both ways.
		manifests[key] = object.Object
		if key.Namespace = object.GetNamespace(); key.Namespace == "" {
			key.Namespace = application.Spec.Destination.Namespace
		}
		manifests[key] = object.Object
	}
	return manifests, nil
}

// kustomizeHash ends the name of a generated ConfigMap.
var kustomizeHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// successor is the manifest that Kustomize now generates in a ConfigMap's
// place: writing a change back to the generator changes the name.
func (s snapshot) successor(object objectKey) map[string]any {
	unhashed := func(key objectKey) objectKey {
		key.Name = kustomizeHash.ReplaceAllString(key.Name, "-#")
		return key
	}
	if object.APIGroup != "" || object.Kind != "ConfigMap" || unhashed(object) == object {
		return nil
	}
	for key, manifest := range s.manifests {
		if unhashed(key) == unhashed(object) {
			return manifest
		}
	}
	return nil
}

// directory tells which of this cluster's Applications deploys what.
type directory struct {
	byObject    map[objectKey]v1alpha1.ApplicationReference
	byNamespace map[string][]v1alpha1.ApplicationReference
}

func (g *gitReader) fetchDirectory(ctx context.Context, _ struct{}, _ directory) (directory, error) {
	ctx, cancel := context.WithTimeout(ctx, argoTimeout)
	defer cancel()
	applications, err := g.argo.List(ctx)
	if err != nil {
		return directory{}, err
	}
	return newDirectory(applications, g.cluster), nil
}

func newDirectory(applications []argocd.Application, cluster []string) directory {
	d := directory{map[objectKey]v1alpha1.ApplicationReference{}, map[string][]v1alpha1.ApplicationReference{}}
	for i := range applications {
		application := &applications[i]
		if !deploysTo(application, cluster) {
			continue
		}
		ref, namespace := application.ShortReference(), application.Spec.Destination.Namespace
		d.byNamespace[namespace] = append(d.byNamespace[namespace], ref)
		for _, resource := range application.Status.Resources {
			if _, taken := d.byObject[resourceKey(resource)]; !taken || !resource.RequiresPruning {
				d.byObject[resourceKey(resource)] = ref
			}
		}
	}
	return d
}

// deploysTo tells whether an Application's destination is one of a cluster's names.
func deploysTo(application *argocd.Application, cluster []string) bool {
	destination := application.Spec.Destination
	return slices.ContainsFunc(cluster, func(name string) bool {
		name = argocd.CanonicalCluster(strings.TrimSpace(name))
		return name != "" && (name == argocd.CanonicalCluster(destination.Server) || name == argocd.CanonicalCluster(destination.Name))
	})
}

func resourceKey(resource argocd.Resource) objectKey {
	return objectKey{APIGroup: resource.Group, Kind: resource.Kind, Namespace: resource.Namespace, Name: resource.Name}
}

// headCommit is the revision of an Application's head. Several sources give several.
func headCommit(application *argocd.Application) string {
	var revisions []string
	for _, revision := range application.Status.Sync.AllRevisions() {
		if revision != "" && !slices.Contains(revisions, revision) {
			revisions = append(revisions, revision)
		}
	}
	return strings.Join(revisions, ",")
}

// lastSyncAtHead is an Application's latest sync, if that was of its head.
func lastSyncAtHead(application *argocd.Application) *argocd.OperationState {
	state := application.Status.OperationState
	if state == nil || state.SyncResult == nil || !slices.Equal(state.SyncResult.AllRevisions(), application.Status.Sync.AllRevisions()) {
		return nil
	}
	return state
}

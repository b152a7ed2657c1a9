package debts

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/controller/settle"
)

// watcher tells when an object that has a debt changes. It has one watch of
// metadata for each kind, and keeps no object, so its memory does not grow with the cluster.
type watcher struct {
	client client.WithWatch
	wake   func(objectKey)

	mu sync.Mutex
	// owing has each object with open changes, under the name that it has now.
	owing map[objectKey]v1alpha1.ObjectReference
	kinds map[schema.GroupVersionKind]*watchedKind
}

type watchedKind struct {
	stop context.CancelFunc
	// debts has the debt of each object.
	debts map[client.ObjectKey]objectKey
}

func newWatcher(c client.WithWatch, wake func(objectKey)) *watcher {
	return &watcher{client: c, wake: wake, owing: map[objectKey]v1alpha1.ObjectReference{}, kinds: map[schema.GroupVersionKind]*watchedKind{}}
}

// follow wakes a debt whenever an object changes, and returns how many debts are followed.
func (w *watcher) follow(ctx context.Context, debt objectKey, object v1alpha1.ObjectReference) (count int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.owing[debt] == object {
		return len(w.owing)
	}
	w.drop(debt)
	w.owing[debt] = object
	if isSecret(object) {
		return len(w.owing) // Even its metadata can have its values.
	}
	gvk := object.GroupVersionKind()
	if w.kinds[gvk] == nil {
		ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
		w.kinds[gvk] = &watchedKind{stop: stop, debts: map[client.ObjectKey]objectKey{}}
		go w.run(ctx, gvk, w.kinds[gvk])
	}
	w.kinds[gvk].debts[client.ObjectKey{Namespace: object.Namespace, Name: object.Name}] = debt
	return len(w.owing)
}

func (w *watcher) forget(debt objectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drop(debt)
}

func (w *watcher) drop(debt objectKey) {
	object := w.owing[debt]
	delete(w.owing, debt)
	if kind := w.kinds[object.GroupVersionKind()]; kind != nil {
		if delete(kind.debts, client.ObjectKey{Namespace: object.Namespace, Name: object.Name}); len(kind.debts) == 0 {
			kind.stop()
			delete(w.kinds, object.GroupVersionKind())
		}
	}
}

// run watches a kind until the context ends. Where that is forbidden, its debts are only looked at in their turn.
func (w *watcher) run(ctx context.Context, gvk schema.GroupVersionKind, kind *watchedKind) {
	for version := ""; ctx.Err() == nil; {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		started := time.Now()
		var err error
		if version == "" {
			err = w.client.List(ctx, list, client.Limit(1))
			version = list.ResourceVersion
		}
		if err == nil {
			version, err = w.watch(ctx, list, version, kind)
		}
		rest := settle.LookEvery - time.Since(started)
		if apierrors.IsForbidden(err) {
			rest = debtPace.longest
		}
		select {
		case <-ctx.Done():
		case <-time.After(rest):
		}
	}
}

// watch returns the version to go on from. It is empty if there is none.
func (w *watcher) watch(ctx context.Context, list *metav1.PartialObjectMetadataList, version string, kind *watchedKind) (string, error) {
	options := &metav1.ListOptions{ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(debtPace.longest.Seconds()))}
	events, err := w.client.Watch(ctx, list, &client.ListOptions{Raw: options})
	if err != nil {
		return "", err
	}
	defer events.Stop()
	if list.ResourceVersion != "" {
		w.wakeAll(kind) // They may have changed before the list.
	}
	for event := range events.ResultChan() {
		object, isObject := event.Object.(client.Object)
		if !isObject {
			return "", apierrors.FromObject(event.Object)
		}
		version = object.GetResourceVersion()
		w.mu.Lock()
		debt, owes := kind.debts[client.ObjectKeyFromObject(object)]
		w.mu.Unlock()
		if owes && event.Type != watch.Bookmark {
			w.wake(debt)
		}
	}
	return version, nil
}

func (w *watcher) wakeAll(kind *watchedKind) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, debt := range kind.debts {
		w.wake(debt)
	}
}

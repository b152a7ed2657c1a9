package store

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/incident"
)

const emergenciesInPage = 500

var nameSeed = maphash.MakeSeed()

func hashOf(key client.ObjectKey) uint64 { return maphash.Comparable(nameSeed, key) }

// recentEmergencies has the emergencies that a decision or a message can be about. Of older ones it has eight bytes each.
type recentEmergencies struct {
	client client.WithWatch
	now    func() time.Time

	byNamespace map[string][]v1alpha1.Emergency
	names       map[uint64]bool
	swept       time.Time
}

func (r *recentEmergencies) list(ctx context.Context) (replace func(), version string, err error) {
	fresh := &recentEmergencies{now: r.now, byNamespace: map[string][]v1alpha1.Emergency{}, names: map[uint64]bool{}}
	for next, more := "", true; more; more = next != "" {
		var page v1alpha1.EmergencyList
		if err := r.client.List(ctx, &page, client.Limit(emergenciesInPage), client.Continue(next)); err != nil {
			return nil, "", fmt.Errorf("listing emergencies: %w", err)
		}
		for i := range page.Items {
			fresh.see(&page.Items[i], false)
		}
		next, version = page.Continue, page.ResourceVersion
	}
	return func() { r.byNamespace, r.names = fresh.byNamespace, fresh.names }, version, nil
}

func (r *recentEmergencies) watch(ctx context.Context, options *client.ListOptions) (watch.Interface, error) {
	return r.client.Watch(ctx, &v1alpha1.EmergencyList{}, options)
}

func (r *recentEmergencies) see(object client.Object, deleted bool) {
	emergency, key := *object.(*v1alpha1.Emergency), client.ObjectKeyFromObject(object)
	if i := r.index(key); i >= 0 {
		r.byNamespace[key.Namespace] = slices.Delete(r.byNamespace[key.Namespace], i, i+1)
	}
	if deleted {
		delete(r.names, hashOf(key))
		return
	}
	r.names[hashOf(key)] = true
	if !r.isOld(emergency) {
		emergency.ObjectMeta = metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name, ResourceVersion: emergency.ResourceVersion, CreationTimestamp: emergency.CreationTimestamp,
		}
		r.byNamespace[key.Namespace] = append(r.byNamespace[key.Namespace], emergency)
	}
	r.sweep()
}

func (r *recentEmergencies) index(key client.ObjectKey) int {
	return slices.IndexFunc(r.byNamespace[key.Namespace], func(emergency v1alpha1.Emergency) bool { return emergency.Name == key.Name })
}

func (r *recentEmergencies) isOld(emergency v1alpha1.Emergency) bool {
	return r.now().Sub(emergency.End()) > incident.Lull
}

func (r *recentEmergencies) sweep() {
	if r.now().Sub(r.swept) < time.Hour {
		return
	}
	r.swept = r.now()
	for namespace, emergencies := range r.byNamespace {
		if r.byNamespace[namespace] = slices.DeleteFunc(emergencies, r.isOld); len(r.byNamespace[namespace]) == 0 {
			delete(r.byNamespace, namespace)
		}
	}
}

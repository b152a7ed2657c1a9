package store

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

// openChanges has the name and the version of each open change, by the ID of its object.
type openChanges struct {
	client  client.WithWatch
	objects map[string]*openObject
}

type openObject struct {
	namespace string
	// someName is that of one of its changes. They all start with its kind and name.
	someName string
	versions map[string]string
	// version changes with any of them.
	version string
	// introduced is set once every replica knows that it has some.
	introduced bool
}

func unsettledWith(set labels.Set) client.MatchingLabelsSelector {
	open, _ := labels.NewRequirement(v1alpha1.LabelSettled, selection.DoesNotExist, nil)
	return client.MatchingLabelsSelector{Selector: labels.SelectorFromSet(set).Add(*open)}
}

func (o *openChanges) list(ctx context.Context) (replace func(), version string, err error) {
	list := metadataList("EmergencyChangeList")
	if err := o.client.List(ctx, list, unsettledWith(nil)); err != nil {
		return nil, "", fmt.Errorf("listing the open changes: %w", err)
	}
	fresh := &openChanges{objects: map[string]*openObject{}}
	for i := range list.Items {
		fresh.see(&list.Items[i], false)
	}
	for _, object := range fresh.objects {
		object.version = list.ResourceVersion
	}
	return func() { o.objects = fresh.objects }, list.ResourceVersion, nil
}

func (o *openChanges) watch(ctx context.Context, options *client.ListOptions) (watch.Interface, error) {
	return o.client.Watch(ctx, metadataList("EmergencyChangeList"), options, unsettledWith(nil))
}

func (o *openChanges) see(change client.Object, deleted bool) {
	id := change.GetLabels()[v1alpha1.LabelObject]
	object := o.objects[id]
	if object == nil {
		object = &openObject{namespace: change.GetLabels()[v1alpha1.LabelNamespace], someName: change.GetName(), versions: map[string]string{}}
		o.objects[id] = object
	}
	object.version, object.versions[change.GetName()] = change.GetResourceVersion(), change.GetResourceVersion()
	if deleted {
		delete(object.versions, change.GetName())
	}
	if len(object.versions) == 0 {
		delete(o.objects, id)
	}
}

// about lists the IDs whose changes may be about an object. Those of a generated one can have any of its earlier names.
func (o *openChanges) about(object v1alpha1.ObjectReference) (ids []string) {
	family, generated := gitops.Unhashed(object)
	if id := object.ID(); o.objects[id] != nil {
		ids = append(ids, id)
	}
	if !generated {
		return ids
	}
	name := family.DebtName()
	prefix, own := name[:strings.LastIndexByte(name, '-')], object.ID()
	for id, other := range o.objects {
		if other.namespace == object.Namespace && id != own && strings.HasPrefix(other.someName, prefix) {
			ids = append(ids, id)
		}
	}
	return ids
}

// labelsAbout is about for a list from the API server.
func labelsAbout(object v1alpha1.ObjectReference) labels.Set {
	if _, generated := gitops.Unhashed(object); generated {
		return labels.Set{v1alpha1.LabelNamespace: object.Namespace}
	}
	return labels.Set{v1alpha1.LabelObject: object.ID()}
}

package sync

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/glassgate/glassgate/internal/gitops"
)

// Witnesser finds objects by which a cluster can be recognised.
type Witnesser interface {
	// Witnesses returns some objects of the cluster that a group of Applications deploys to.
	Witnesses(ctx context.Context, group []gitops.Application) []metav1.PartialObjectMetadata
}

// Selection is an engine's Applications, sorted by whether they deploy to this cluster.
type Selection struct {
	// Here are those that do, by name.
	Here []gitops.Application
	// Elsewhere names those that do not.
	Elsewhere []string
	// Unknown names the Applications of each destination that could be either.
	Unknown map[string][]string
}

// Select finds which Applications deploy to this cluster. With no witnesser, those
// are the ones marked Here. With one, any other destination is recognised by its
// objects: its address says little, since an engine and a person seldom reach a
// cluster by the same one.
func (r *Reader) Select(ctx context.Context, applications []gitops.Application, witnesser Witnesser) (Selection, error) {
	// A cluster that is down is said so once, and not for each Application.
	if _, _, err := r.resource(ctx, schema.GroupVersionKind{Version: "v1", Kind: "Namespace"}); err != nil {
		return Selection{}, err
	}
	groups := map[string][]gitops.Application{}
	for _, application := range applications {
		groups[application.ClusterKey] = append(groups[application.ClusterKey], application)
	}
	selection := Selection{Unknown: map[string][]string{}}
	for _, destination := range slices.Sorted(maps.Keys(groups)) {
		group := groups[destination]
		here, known, err := r.recognise(ctx, group, witnesser)
		switch {
		case err != nil:
			return Selection{}, err
		case here:
			selection.Here = append(selection.Here, group...)
		case known:
			selection.Elsewhere = append(selection.Elsewhere, namesOf(group)...)
		default:
			selection.Unknown[destination] = namesOf(group)
		}
	}
	slices.SortFunc(selection.Here, func(a, b gitops.Application) int { return cmp.Compare(a.Ref.String(), b.Ref.String()) })
	return selection, nil
}

func namesOf(applications []gitops.Application) []string {
	var all []string
	for _, application := range applications {
		all = append(all, application.Ref.String())
	}
	return all
}

// recognise looks for objects of a group's destination in this cluster. No two clusters share a UID.
func (r *Reader) recognise(ctx context.Context, group []gitops.Application, witnesser Witnesser) (here, known bool, err error) {
	if group[0].Here || witnesser == nil {
		return group[0].Here, true, nil
	}
	for _, witness := range witnesser.Witnesses(ctx, group) {
		resource, served, err := r.resource(ctx, witness.GroupVersionKind())
		if err != nil {
			return false, false, err
		} else if !served {
			known = true
			continue
		}
		object, err := r.cluster.Resource(resource).Namespace(witness.Namespace).Get(ctx, witness.Name, metav1.GetOptions{})
		if err == nil && object.GetUID() == witness.UID {
			return true, true, nil
		}
		known = known || err == nil || apierrors.IsNotFound(err)
	}
	return false, known, nil
}

// resource finds where the cluster serves a kind.
func (r *Reader) resource(ctx context.Context, kind schema.GroupVersionKind) (_ schema.GroupVersionResource, served bool, err error) {
	client, err := discovery.NewDiscoveryClientForConfig(r.config)
	if err != nil {
		return schema.GroupVersionResource{}, false, err
	}
	list, err := client.ServerResourcesForGroupVersionWithContext(ctx, kind.GroupVersion().String())
	if apierrors.IsNotFound(err) {
		return schema.GroupVersionResource{}, false, nil
	} else if err != nil {
		return schema.GroupVersionResource{}, false, fmt.Errorf("asking the cluster at %s about %s: %w", r.config.Host, kind.GroupVersion(), err)
	}
	for _, resource := range list.APIResources {
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			return kind.GroupVersion().WithResource(resource.Name), true, nil
		}
	}
	return schema.GroupVersionResource{}, false, nil
}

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

	"github.com/glassgate/glassgate/internal/gitops/argocd"
)

const (
	inCluster = "https://kubernetes.default.svc"
	// maxWitnesses is how many objects of one destination are looked up to recognise it.
	maxWitnesses = 20
)

// Selection is Argo CD's Applications, sorted by whether they deploy to this cluster.
type Selection struct {
	// Here are those that do, by name.
	Here []*argocd.Application
	// Elsewhere names those that do not.
	Elsewhere []string
	// Unknown names the Applications of each destination that could be either.
	Unknown map[string][]string
}

// Select finds which of the named Applications, or of all, deploy to this
// cluster. Destinations are the cluster's names and URLs in Argo CD. Without
// any, a destination is recognised by its objects: its address says little,
// since Argo CD and a person seldom reach a cluster by the same one.
func (r *Reader) Select(ctx context.Context, names, destinations []string) (Selection, error) {
	applications, err := r.applications(ctx, names)
	if err != nil {
		return Selection{}, err
	}
	// A cluster that is down is said so once, and not for each Application.
	if _, _, err := r.resource(ctx, schema.GroupVersionKind{Version: "v1", Kind: "Namespace"}); err != nil {
		return Selection{}, err
	}
	groups := map[string][]*argocd.Application{}
	for i := range applications {
		to := applications[i].Spec.Destination
		destination := argocd.CanonicalCluster(cmp.Or(to.Server, to.Name))
		groups[destination] = append(groups[destination], &applications[i])
	}
	selection := Selection{Unknown: map[string][]string{}}
	for _, destination := range slices.Sorted(maps.Keys(groups)) {
		group := groups[destination]
		here, known := slices.ContainsFunc(destinations, func(name string) bool { return argocd.CanonicalCluster(name) == destination }), true
		if len(destinations) == 0 {
			if here, known, err = r.recognise(ctx, destination, group); err != nil {
				return Selection{}, err
			}
		}
		switch {
		case here:
			selection.Here = append(selection.Here, group...)
		case known:
			selection.Elsewhere = append(selection.Elsewhere, namesOf(group)...)
		default:
			selection.Unknown[destination] = namesOf(group)
		}
	}
	slices.SortFunc(selection.Here, func(a, b *argocd.Application) int { return cmp.Compare(Name(a), Name(b)) })
	return selection, nil
}

func (r *Reader) applications(ctx context.Context, names []string) (applications []argocd.Application, err error) {
	if len(names) == 0 {
		err = retrying(ctx, func() (err error) {
			applications, err = r.argo.List(ctx)
			return err
		})
		return applications, err
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		ref, err := ParseApplication(name)
		if err != nil {
			return nil, err
		}
		application, err := retry(ctx, ref, r.argo.Get)
		if err != nil {
			return nil, err
		}
		applications = append(applications, *application)
	}
	return applications, nil
}

func namesOf(applications []*argocd.Application) []string {
	var all []string
	for _, application := range applications {
		all = append(all, Name(application))
	}
	return all
}

// Name gives an Application as the argocd command takes it.
func Name(application *argocd.Application) string { return application.ShortReference().String() }

// recognise looks for objects of the destination in this cluster. No two clusters share a UID.
func (r *Reader) recognise(ctx context.Context, destination string, group []*argocd.Application) (here, known bool, err error) {
	if destination == argocd.CanonicalCluster(r.config.Host) {
		return true, true, nil
	}
	for _, witness := range r.witnesses(ctx, destination, group) {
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

// witnesses are some objects that are in the destination. Argo CD's own cluster has the Applications themselves.
func (r *Reader) witnesses(ctx context.Context, destination string, group []*argocd.Application) []metav1.PartialObjectMetadata {
	var objects []metav1.PartialObjectMetadata
	if destination == inCluster {
		kind := metav1.TypeMeta{APIVersion: "argoproj.io/v1alpha1", Kind: "Application"}
		objects = append(objects, metav1.PartialObjectMetadata{TypeMeta: kind, ObjectMeta: group[0].ObjectMeta})
	}
	for _, application := range group[:min(len(group), maxWitnesses)] {
		// An Application that cannot be compared has no witnesses, and the next may.
		live, _ := r.argo.LiveObjects(ctx, application.Reference())
		live = slices.DeleteFunc(live, func(object metav1.PartialObjectMetadata) bool { return object.Kind == "Secret" })
		if objects = append(objects, live...); len(objects) >= maxWitnesses {
			return objects[:maxWitnesses]
		}
	}
	return objects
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

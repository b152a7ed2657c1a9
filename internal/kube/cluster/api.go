package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// API is what a cluster serves.
type API struct {
	// Version is the cluster's Kubernetes release.
	Version *version.Version
	// Resources has those of each group, with Group and Version set, the preferred version first.
	Resources map[string][]metav1.APIResource
	// Failures has, by apiVersion, why the kinds of an aggregated API are unknown.
	Failures map[string]string
}

// Group lists what the cluster serves in an API group, once for each version.
func (a API) Group(group string) []metav1.APIResource { return a.Resources[group] }

// Kind lists the versions at which the cluster serves a kind.
func (a API) Kind(kind schema.GroupKind) []metav1.APIResource {
	return slices.DeleteFunc(slices.Clone(a.Resources[kind.Group]), func(r metav1.APIResource) bool { return r.Kind != kind.Kind })
}

// Unavailable returns why the kinds of an aggregated API are unknown, or nil.
func (a API) Unavailable(gv schema.GroupVersion) error {
	if reason, failed := a.Failures[gv.String()]; failed {
		return errors.New(reason)
	}
	return nil
}

// Listable has each resource that can be listed once, at its preferred version.
func (a API) Listable() []metav1.APIResource {
	var listable []metav1.APIResource
	seen := map[schema.GroupResource]bool{}
	for _, group := range slices.Sorted(maps.Keys(a.Resources)) {
		for _, resource := range a.Resources[group] {
			if name := ResourceOf(resource).GroupResource(); !seen[name] && slices.Contains(resource.Verbs, "list") {
				seen[name] = true
				listable = append(listable, resource)
			}
		}
	}
	return listable
}

// ResourceOf is where an entry of API.Resources is served.
func ResourceOf(resource metav1.APIResource) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: resource.Group, Version: resource.Version, Resource: resource.Name}
}

func (c *Client) discover(ctx context.Context) error {
	client := discovery.NewDiscoveryClient(c.rest)
	info, err := client.ServerVersionWithContext(ctx)
	if err != nil {
		return err
	}
	if c.Version, err = version.ParseGeneric(info.GitVersion); err != nil {
		return fmt.Errorf("reading its version: %w", err)
	}
	c.Resources, c.Failures = map[string][]metav1.APIResource{}, map[string]string{}
	_, lists, err := client.ServerGroupsAndResourcesWithContext(ctx)
	if partial, isPartial := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); isPartial {
		for gv, failure := range partial.Groups {
			c.Failures[gv.String()] = failure.Error()
		}
	} else if err != nil {
		return err
	}
	for _, list := range lists {
		gv, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			if len(rest.IsValidPathSegmentName(resource.Name)) == 0 { // not a subresource
				resource.Group, resource.Version = gv.Group, gv.Version
				c.Resources[gv.Group] = append(c.Resources[gv.Group], resource)
			}
		}
	}
	return nil
}

package argocd

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

// LiveObjects returns the metadata of the objects in the cluster that an
// Application tracks or would apply, as Argo CD saw them last. Hooks are left out.
func (c *Client) LiveObjects(ctx context.Context, ref v1alpha1.ApplicationReference) ([]metav1.PartialObjectMetadata, error) {
	query := inNamespace(ref)
	// The whole reply has each object four times over.
	query.Set("fields", "items.liveState")
	var reply struct{ Items []struct{ LiveState string } }
	if err := c.call(ctx, http.MethodGet, []string{"applications", ref.Name, "managed-resources"}, query, nil, &reply); err != nil {
		return nil, fmt.Errorf("reading the live objects of the Application %s: %w", ref, err)
	}
	var objects []metav1.PartialObjectMetadata
	for _, item := range reply.Items {
		if item.LiveState == "" || item.LiveState == "null" {
			continue
		}
		var object metav1.PartialObjectMetadata
		if err := json.Unmarshal([]byte(item.LiveState), &object); err != nil {
			return nil, fmt.Errorf("reading the live objects of the Application %s: %w", ref, err)
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// maxWitnesses is how many objects of one destination are looked up to recognise it.
const maxWitnesses = 20

// Witnesses returns some objects, and no Secret, of the cluster that a group of Applications deploys to.
func (c *Client) Witnesses(ctx context.Context, group []gitops.Application) []metav1.PartialObjectMetadata {
	var objects []metav1.PartialObjectMetadata
	// Argo CD's own cluster has the Applications themselves.
	if first := group[0]; first.ClusterKey == gitops.OwnClusterServer {
		objects = append(objects, metav1.PartialObjectMetadata{
			TypeMeta:   metav1.TypeMeta{APIVersion: "argoproj.io/v1alpha1", Kind: "Application"},
			ObjectMeta: metav1.ObjectMeta{Namespace: cmp.Or(first.Ref.Namespace, first.Home), Name: first.Ref.Name, UID: first.UID},
		})
	}
	for _, application := range group[:min(len(group), maxWitnesses)] {
		// An Application that cannot be compared has no witnesses, and the next may.
		live, _ := c.LiveObjects(ctx, application.Ref)
		live = slices.DeleteFunc(live, func(object metav1.PartialObjectMetadata) bool { return object.Kind == "Secret" })
		objects = append(objects, live...)
		if len(objects) >= maxWitnesses {
			return objects[:maxWitnesses]
		}
	}
	return objects
}

// ClosedBy returns the sync windows that keep Argo CD from syncing an
// Application by itself now: the active deny windows, or else its allow windows
// if none of them is active. The API's own canSync is about manual syncs.
func (c *Client) ClosedBy(ctx context.Context, ref v1alpha1.ApplicationReference) ([]gitops.Window, error) {
	var reply struct{ ActiveWindows, AssignedWindows []gitops.Window }
	if err := c.call(ctx, http.MethodGet, []string{"applications", ref.Name, "syncwindows"}, inNamespace(ref), nil, &reply); err != nil {
		return nil, fmt.Errorf("reading the sync windows of the Application %s: %w", ref, err)
	}
	if len(reply.ActiveWindows) > 0 {
		return ofKind(reply.ActiveWindows, "deny"), nil
	}
	return ofKind(reply.AssignedWindows, "allow"), nil
}

func ofKind(windows []gitops.Window, kind string) []gitops.Window {
	return slices.DeleteFunc(windows, func(window gitops.Window) bool { return window.Kind != kind })
}

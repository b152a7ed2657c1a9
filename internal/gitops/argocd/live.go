package argocd

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/glassgate/glassgate/api/v1alpha1"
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

// Window is a sync window of an Application's project.
type Window struct {
	// Kind is allow or deny.
	Kind, Schedule, Duration string
}

// ClosedBy returns the sync windows that keep Argo CD from syncing an
// Application by itself now: the active deny windows, or else its allow windows
// if none of them is active. The API's own canSync is about manual syncs.
func (c *Client) ClosedBy(ctx context.Context, ref v1alpha1.ApplicationReference) ([]Window, error) {
	var reply struct{ ActiveWindows, AssignedWindows []Window }
	if err := c.call(ctx, http.MethodGet, []string{"applications", ref.Name, "syncwindows"}, inNamespace(ref), nil, &reply); err != nil {
		return nil, fmt.Errorf("reading the sync windows of the Application %s: %w", ref, err)
	}
	if len(reply.ActiveWindows) > 0 {
		return ofKind(reply.ActiveWindows, "deny"), nil
	}
	return ofKind(reply.AssignedWindows, "allow"), nil
}

func ofKind(windows []Window, kind string) []Window {
	return slices.DeleteFunc(windows, func(window Window) bool { return window.Kind != kind })
}

package argocd

import (
	"context"
	"fmt"
	"net/http"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// SyncObject syncs one object as self-heal does: at the tracked revisions, with
// no hooks, and pruning nothing.
func (c *Client) SyncObject(ctx context.Context, ref v1alpha1.ApplicationReference, object v1alpha1.ObjectReference) error {
	body := map[string]any{
		"appNamespace": ref.Namespace,
		"resources":    []map[string]string{{"group": object.APIGroup, "kind": object.Kind, "namespace": object.Namespace, "name": object.Name}},
	}
	if err := c.call(ctx, http.MethodPost, []string{"applications", ref.Name, "sync"}, nil, body, &struct{}{}); err != nil {
		return fmt.Errorf("syncing %s in the Application %s: %w", object, ref, err)
	}
	return nil
}

// Terminate ends the sync that is under way. The token needs `applications, sync`.
func (c *Client) Terminate(ctx context.Context, ref v1alpha1.ApplicationReference) error {
	if err := c.call(ctx, http.MethodDelete, []string{"applications", ref.Name, "operation"}, inNamespace(ref), nil, &struct{}{}); err != nil {
		return fmt.Errorf("ending the sync of the Application %s: %w", ref, err)
	}
	return nil
}

// AutomatedSyncAllowed tells whether an Application's sync windows let Argo CD sync it by itself now.
func (c *Client) AutomatedSyncAllowed(ctx context.Context, ref v1alpha1.ApplicationReference) (bool, error) {
	closedBy, err := c.ClosedBy(ctx, ref)
	return err == nil && len(closedBy) == 0, err
}

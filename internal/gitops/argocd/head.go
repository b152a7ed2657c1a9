package argocd

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

// Head has Argo CD look at Git again, and renders what an Application then tracks.
func (c *Client) Head(ctx context.Context, ref v1alpha1.ApplicationReference) (*gitops.Head, error) {
	application, err := c.Refresh(ctx, ref)
	if err != nil {
		return nil, err
	}
	manifests, err := c.Manifests(ctx, application, nil)
	if err != nil {
		return nil, err
	}
	return &gitops.Head{Application: application.plain(nil), Rendered: manifests, Committed: c.latestCommitTime(ctx, application)}, nil
}

// latestCommitTime is that of the latest source, or nil if one has none.
func (c *Client) latestCommitTime(ctx context.Context, application *Application) *time.Time {
	var latest *time.Time
	for i, revision := range application.Status.Sync.AllRevisions() {
		date, err := c.commitTime(ctx, application, i, revision)
		if err != nil || date.IsZero() {
			return nil
		}
		if latest == nil || date.After(*latest) {
			latest = &date
		}
	}
	return latest
}

// commitTime is the date of a revision of one of an Application's sources. A Helm chart has none.
func (c *Client) commitTime(ctx context.Context, application *Application, source int, revision string) (time.Time, error) {
	ref := application.Reference()
	query := inNamespace(ref)
	query.Set("sourceIndex", strconv.Itoa(source))
	var reply struct{ Date time.Time }
	if err := c.call(ctx, http.MethodGet, []string{"applications", ref.Name, "revisions", revision, "metadata"}, query, nil, &reply); err != nil {
		return time.Time{}, fmt.Errorf("reading revision %s of the Application %s: %w", revision, ref, err)
	}
	return reply.Date, nil
}

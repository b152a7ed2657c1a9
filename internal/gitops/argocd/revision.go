package argocd

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// CommitTime is the date of a revision of one of an Application's sources. A Helm chart has none.
func (c *Client) CommitTime(ctx context.Context, application *Application, source int, revision string) (time.Time, error) {
	ref := application.Reference()
	query := inNamespace(ref)
	query.Set("sourceIndex", strconv.Itoa(source))
	var reply struct{ Date time.Time }
	if err := c.call(ctx, http.MethodGet, []string{"applications", ref.Name, "revisions", revision, "metadata"}, query, nil, &reply); err != nil {
		return time.Time{}, fmt.Errorf("reading revision %s of the Application %s: %w", revision, ref, err)
	}
	return reply.Date, nil
}

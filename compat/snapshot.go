package compat

import (
	"context"
	"io"
	"time"

	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/compat/internal/snapshot"
	"github.com/glassgate/glassgate/internal/kube/cluster"
)

// WriteSnapshot streams all that the gate reads of a cluster to w, for Request.Snapshot. That
// is many of its objects, without the values of Secrets or of the settings' SensitiveFields.
// It returns the resources that the caller may not list. Progress may be nil.
func WriteSnapshot(ctx context.Context, config *rest.Config, w io.Writer, settings Config, progress func(resource string, objects int)) (lacks []string, err error) {
	redactor, err := settings.redactor()
	if err != nil {
		return nil, err
	}
	client, err := cluster.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	if progress == nil {
		progress = func(string, int) {}
	}
	isFact := func(err error) bool { return isConversionFailure(err) || stranded.MatchString(err.Error()) }
	return snapshot.Take(ctx, client, w, snapshot.Options{Redactor: redactor, Now: time.Now(), IsFact: isFact, Progress: progress})
}

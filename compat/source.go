package compat

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/compat/internal/builtin"
	"github.com/glassgate/glassgate/compat/internal/snapshot"
	"github.com/glassgate/glassgate/internal/kube/cluster"
	"github.com/glassgate/glassgate/policies"
)

// The values of policies.Cluster.Source.
const (
	sourceLive     = "live"
	sourceSnapshot = "snapshot"
	sourceOffline  = "offline"
)

// reader is where live objects come from: a cluster, a snapshot, or nowhere.
type reader interface {
	// Get returns nil if there is no such object.
	Get(ctx context.Context, resource schema.GroupVersionResource, namespace, name string) (*unstructured.Unstructured, error)
	List(ctx context.Context, resource schema.GroupVersionResource, visit func(object []byte)) error
	ListMetadata(ctx context.Context, resource schema.GroupVersionResource, visit func(object []byte)) error
	ProbeConversion(ctx context.Context, resource schema.GroupVersionResource) error
}

// isWithheld tells that the gate may not read something, or that its snapshot lacks it.
func isWithheld(err error) bool {
	return apierrors.IsForbidden(err) || errors.Is(err, snapshot.ErrLacking)
}

// open finds the source of facts. The caller calls done.
func (g *gatherer) open(ctx context.Context, config *rest.Config) (done func(), err error) {
	var target *version.Version
	if g.TargetVersion != "" {
		if target, err = version.ParseMajorMinor(g.TargetVersion); err != nil {
			return nil, fmt.Errorf("target version %q is not a Kubernetes release such as 1.36", g.TargetVersion)
		}
	}
	done = func() {}
	switch {
	case g.Offline && g.Snapshot != "":
		return nil, errors.New("a check is either offline or from a snapshot")
	case g.Offline:
		var kinds []schema.GroupVersionKind
		for _, it := range g.items {
			kinds = append(kinds, it.object.GroupVersionKind())
		}
		g.api, g.reader, g.cluster.Source = builtin.API(target, kinds), nothing{}, sourceOffline
	case g.Snapshot != "":
		file, err := snapshot.Open(g.Snapshot)
		if err != nil {
			return nil, err
		}
		g.api, g.reader, g.cluster.Source = file.API, file, sourceSnapshot
		g.cluster.SnapshotTime, done = file.Taken.UTC().Format(time.RFC3339), file.Close
	default:
		client, err := cluster.Connect(ctx, config)
		if err != nil {
			return nil, err
		}
		g.api, g.reader, g.cluster.Source = client.API, client, sourceLive
		if !g.NoDryRun {
			g.dryRuns = &dryRunner{client: client}
		}
	}
	g.cluster.Version, g.cluster.TargetVersion = release(g.api.Version), release(target)
	return done, nil
}

func release(v *version.Version) string {
	if v == nil {
		return ""
	}
	return fmt.Sprintf("%d.%d", v.Major(), v.Minor())
}

// nothing is a cluster with no objects. Every manifest is judged as a new one.
type nothing struct{}

func (nothing) Get(context.Context, schema.GroupVersionResource, string, string) (*unstructured.Unstructured, error) {
	return nil, nil
}
func (nothing) List(context.Context, schema.GroupVersionResource, func([]byte)) error { return nil }
func (nothing) ListMetadata(context.Context, schema.GroupVersionResource, func([]byte)) error {
	return nil
}
func (nothing) ProbeConversion(context.Context, schema.GroupVersionResource) error { return nil }

func notesOn(facts policies.Cluster, now time.Time) []string {
	const noDryRun = "what a dry run would show (the validation of built-in kinds' values, admission policies and webhooks)"
	switch facts.Source {
	case sourceSnapshot:
		taken, _ := time.Parse(time.RFC3339, facts.SnapshotTime)
		return []string{
			fmt.Sprintf("The facts are from a snapshot that is %s old, taken at %s.", duration.HumanDuration(max(now.Sub(taken), 0)), facts.SnapshotTime),
			"Not checked: what has changed in the cluster since, other Applications' Git, and " + noDryRun + ".",
		}
	case sourceOffline:
		assumed := "Kubernetes " + facts.Version
		if facts.Version == "" {
			assumed = "any Kubernetes from " + release(builtin.OldestRelease) + " on (see --target-version)"
		}
		return []string{
			"Checked offline, with no cluster, for " + assumed + ".",
			"Not checked: live objects (data loss, stored versions, immutable fields, field managers), conversion webhooks, which APIs are switched on, and " + noDryRun + ".",
		}
	}
	return nil
}

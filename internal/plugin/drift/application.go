package drift

import (
	"cmp"
	"context"
	"path"
	"slices"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/internal/kube/manifest"
)

const synced = "Synced"

// Application compares the head of an Application's sources with the cluster.
func (c *Cluster) Application(ctx context.Context, argo *argocd.Client, ref v1alpha1.ApplicationReference) ([]Object, error) {
	application, err := argo.Refresh(ctx, ref)
	if err != nil {
		return nil, err
	}
	manifests, err := argo.Manifests(ctx, application, nil)
	if err != nil {
		return nil, err
	}
	documents := make([]manifest.Document, len(manifests))
	for i, object := range manifests {
		documents[i].Object = object
	}
	objects := c.Manifests(ctx, documents, cmp.Or(application.Spec.Destination.Namespace, "default"))
	committed := commitTime(ctx, argo, application)
	for i := range objects {
		objects[i].Committed = committed
		objects[i].consult(application)
	}
	for _, resource := range application.Status.Resources {
		if resource.RequiresPruning && !resource.Hook {
			extra := Object{ObjectReference: referenceTo(resource), Debt: debtNone, Differences: []Difference{{Change: Extra, summary: "the object is live, and not in Git"}}}
			c.explain(ctx, &extra)
			objects = append(objects, extra)
		}
	}
	return objects, nil
}

// commitTime is that of the latest source, or nil if one has none.
func commitTime(ctx context.Context, argo *argocd.Client, application *argocd.Application) *time.Time {
	var latest *time.Time
	for i, revision := range application.Status.Sync.AllRevisions() {
		date, err := argo.CommitTime(ctx, application, i, revision)
		if err != nil || date.IsZero() {
			return nil
		}
		if latest == nil || date.After(*latest) {
			latest = &date
		}
	}
	return latest
}

func referenceTo(r argocd.Resource) v1alpha1.ObjectReference {
	return v1alpha1.ObjectReference{APIGroup: r.Group, Version: r.Version, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// consult adds what Argo CD knows of an object.
func (o *Object) consult(application *argocd.Application) {
	inSync := slices.ContainsFunc(application.Status.Resources, func(r argocd.Resource) bool {
		return r.Status == synced && referenceTo(r).ID() == o.ID()
	})
	if inSync && len(o.Differences) == 1 && o.Differences[0].Change == Missing && len(o.Differences[0].at) == 0 {
		o.Differences = nil
		o.Unknown = append(o.Unknown, "Argo CD sees it in sync, but it is not here: is your kubeconfig for the Application's cluster?")
	}
	// Argo CD masks a Secret's values, so only its own verdict tells whether they differ.
	before := len(o.Differences)
	o.Differences = slices.DeleteFunc(o.Differences, func(d Difference) bool { return d.Redacted && d.Change == Changed })
	if len(o.Differences) < before && !inSync {
		o.Unknown = append(o.Unknown, "Argo CD sees this Secret out of sync, and masks its values: compare it with -f")
	}
	for i := range o.Differences {
		d := &o.Differences[i]
		d.Ignored = slices.ContainsFunc(application.Spec.IgnoreDifferences, func(rule gitops.IgnoreRule) bool {
			return o.matches(rule) && slices.ContainsFunc(rule.JSONPointers, d.at.under)
		})
	}
}

func (o *Object) matches(rule gitops.IgnoreRule) bool {
	group, _ := path.Match(rule.Group, o.APIGroup)
	kind, _ := path.Match(rule.Kind, o.Kind)
	return group && kind && cmp.Or(rule.Name, o.Name) == o.Name && cmp.Or(rule.Namespace, o.Namespace) == o.Namespace
}

package drift

import (
	"cmp"
	"context"
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/manifest"
)

// Application compares the head of an Application's sources with the cluster.
func (c *Cluster) Application(ctx context.Context, head *gitops.Head) []Object {
	documents := make([]manifest.Document, len(head.Rendered))
	for i, object := range head.Rendered {
		documents[i].Object = object
	}
	objects := c.Manifests(ctx, documents, cmp.Or(head.Namespace, "default"))
	for i := range objects {
		objects[i].Committed = head.Committed
		objects[i].consult(&head.Application)
	}
	for _, member := range head.Inventory {
		if member.Dropped && !member.Hook {
			extra := Object{ObjectReference: member.Object, Debt: debtNone, Differences: []Difference{{Change: Extra, summary: "the object is live, and not in Git"}}}
			c.explain(ctx, &extra)
			objects = append(objects, extra)
		}
	}
	return objects
}

// Unknown is an object that could not be compared.
func Unknown(object v1alpha1.ObjectReference, why string) Object {
	return Object{ObjectReference: object, Debt: debtNone, Unknown: []string{why}}
}

// consult adds what the engine knows of an object.
func (o *Object) consult(application *gitops.Application) {
	if application.Ref.Kind != "" {
		return // Flux has no verdict of its own on an object, and masks nothing.
	}
	inSync := slices.ContainsFunc(application.Inventory, func(member gitops.Member) bool {
		return member.InSync && member.Object.ID() == o.ID()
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
		d.Ignored = slices.ContainsFunc(application.IgnoredPointers(o.ObjectReference), d.at.Under)
	}
}

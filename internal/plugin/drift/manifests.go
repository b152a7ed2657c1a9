package drift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/internal/kube/manifest"
)

const readers = 8

// The states of Object.Debt.
const (
	debtNone    = "none"
	debtOpen    = "open"
	debtUnknown = "unknown"
)

// Manifests compares manifests with their live objects. Namespace is for those
// that name none. Hooks are left out, because they come and go.
func (c *Cluster) Manifests(ctx context.Context, documents []manifest.Document, namespace string) []Object {
	documents = lastOfEach(slices.DeleteFunc(slices.Clone(documents), isHook), namespace)
	objects := make([]Object, len(documents))
	var group errgroup.Group
	group.SetLimit(readers)
	for i, document := range documents {
		group.Go(func() error {
			objects[i] = c.object(ctx, document, namespace)
			return nil
		})
	}
	_ = group.Wait()
	return objects
}

// lastOfEach keeps the last manifest of each object, which is the one that a sync leaves live.
func lastOfEach(documents []manifest.Document, namespace string) []manifest.Document {
	var kept []manifest.Document
	seen := map[[3]string]bool{}
	for _, document := range slices.Backward(documents) {
		object := document.Object
		key := [3]string{object.GroupVersionKind().GroupKind().String(), cmp.Or(object.GetNamespace(), namespace), object.GetName()}
		if !seen[key] {
			seen[key], kept = true, append(kept, document)
		}
	}
	return kept
}

func isHook(document manifest.Document) bool {
	return document.Object.GetName() == "" || gitops.IsHook(document.Object)
}

func (c *Cluster) object(ctx context.Context, document manifest.Document, namespace string) Object {
	gvk := document.Object.GroupVersionKind()
	object := Object{File: document.File, Line: document.Line, Debt: debtNone, ObjectReference: v1alpha1.ObjectReference{
		APIGroup: gvk.Group, Version: gvk.Version, Kind: gvk.Kind, Namespace: document.Object.GetNamespace(), Name: document.Object.GetName(),
	}}
	if err := c.compare(ctx, &object, document, namespace); err != nil {
		object.Unknown = append(object.Unknown, err.Error())
	}
	if slices.ContainsFunc(object.Differences, func(d Difference) bool { return !d.Default }) {
		c.explain(ctx, &object)
	}
	return object
}

func (c *Cluster) compare(ctx context.Context, object *Object, document manifest.Document, namespace string) error {
	gvk := object.GroupVersionKind()
	resource, err := c.resource(ctx, gvk)
	if err != nil {
		return err
	}
	if resource == nil {
		object.Differences = []Difference{{
			Change: APIVersion, at: apply.Fields("apiVersion"), Git: gvk.GroupVersion().String(),
			summary: fmt.Sprintf("Git has %s, at which the cluster serves no %s", gvk.GroupVersion(), gvk.Kind),
		}}
		return nil
	}
	if object.Namespace = cmp.Or(object.Namespace, namespace); !resource.Namespaced {
		object.Namespace = ""
	}
	live, err := c.dynamic.Resource(gvk.GroupVersion().WithResource(resource.Name)).Namespace(object.Namespace).Get(ctx, object.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		object.Differences = []Difference{{Change: Missing, summary: "the object is in Git, and not live"}}
		return nil
	} else if err != nil {
		return err
	}
	k, err := c.kinds.Kind(ctx, gvk)
	if err != nil && !errors.Is(err, kind.ErrNoSchema) {
		return err
	}
	object.Tracked = len(live.GetManagedFields()) > 0
	object.Differences = compareObjects(k, c.Redactor, document.Object, live)
	return nil
}

// explain adds what other objects know of the differences: HPAs and debts.
func (c *Cluster) explain(ctx context.Context, object *Object) {
	debt, err := c.debt(ctx, object.ObjectReference)
	switch {
	case err != nil:
		object.Debt, debt = debtUnknown, nil
	case debt != nil && debt.Status.Phase != v1alpha1.DebtSettled:
		object.Debt = debtOpen
	}
	for i := range object.Differences {
		d := &object.Differences[i]
		if debt != nil && accountsFor(debt, d) {
			d.Emergency = &Emergency{People: debt.Status.People, Reasons: debt.Status.Reasons, Since: debt.Status.Since}
		}
		if d.at.String() == "spec.replicas" && object.Namespace != "" && !d.Default {
			if d.Autoscaler, err = c.autoscaler(ctx, object.ObjectReference); err != nil {
				object.Unknown = append(object.Unknown, err.Error())
			}
		}
	}
}

// accountsFor tells whether a difference is one that the debt's emergencies made.
// A discarded debt still explains a value that has stayed since.
func accountsFor(debt *v1alpha1.Debt, d *Difference) bool {
	settled, path := debt.Status.Phase == v1alpha1.DebtSettled, d.at.String()
	if d.Default || path == "" {
		return !d.Default && !settled
	}
	return slices.ContainsFunc(debt.Status.Fields, func(f v1alpha1.OwedField) bool {
		if settled {
			return f.Path == path && !d.Redacted && field.IsNew(f.FieldChange, d.Live)
		}
		return field.Under(path, f.Path) || field.Under(f.Path, path)
	})
}

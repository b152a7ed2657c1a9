package sync

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/policies"
)

var (
	debtResource = v1alpha1.GroupVersion.WithResource("debts")
	crdResource  = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
)

// Debts returns the Application's open debts, and notes in plan.Sync where they
// could not be read. Those of cluster-scoped objects are in glassgate's namespace, home.
func (r *Reader) Debts(ctx context.Context, plan *Plan, home string, now time.Time) ([]policies.Debt, error) {
	all, err := r.listDebts(ctx, metav1.NamespaceAll)
	if apierrors.IsForbidden(err) {
		all, err = r.listDebtsOneByOne(ctx, plan, home)
	}
	if err != nil {
		return nil, fmt.Errorf("listing debts in the cluster at %s: %w", r.config.Host, err)
	}
	var debts []policies.Debt
	for i := range all {
		debt := &all[i]
		if !plan.owes(debt) {
			continue
		}
		var manifest map[string]any
		if declared := plan.manifestOf(debt); declared != nil {
			if manifest, err = r.withDefaults(ctx, plan, declared); err != nil {
				return nil, err
			}
		}
		debts = append(debts, plan.judge(debt, manifest, now))
	}
	slices.SortFunc(debts, func(a, b policies.Debt) int { return compareReferences(a.Object, b.Object) })
	return debts, nil
}

func (r *Reader) listDebts(ctx context.Context, namespace string) ([]v1alpha1.Debt, error) {
	list, err := r.cluster.Resource(debtResource).Namespace(namespace).List(ctx, metav1.ListOptions{LabelSelector: "!" + v1alpha1.LabelSettled})
	if apierrors.IsNotFound(err) {
		return nil, nil // The gate works without the rest of glassgate.
	} else if err != nil {
		return nil, err
	}
	var debts v1alpha1.DebtList
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(list.UnstructuredContent(), &debts)
	return debts.Items, err
}

// listDebtsOneByOne is for a gate that has rights in some namespaces only.
func (r *Reader) listDebtsOneByOne(ctx context.Context, plan *Plan, home string) ([]v1alpha1.Debt, error) {
	_, err := r.cluster.Resource(crdResource).Get(ctx, debtResource.GroupResource().String(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	var all []v1alpha1.Debt
	for _, namespace := range plan.debtNamespaces(home) {
		debts, err := r.listDebts(ctx, namespace)
		if apierrors.IsForbidden(err) {
			plan.Sync.DebtsUnreadable = append(plan.Sync.DebtsUnreadable, namespace)
		} else if err != nil {
			return nil, err
		}
		all = append(all, debts...)
	}
	return all, nil
}

// debtNamespaces are those in which the Application can have debts.
func (p *Plan) debtNamespaces(home string) []string {
	namespaces := map[string]bool{p.Sync.Namespace: true}
	for _, object := range p.live {
		namespaces[cmp.Or(object.Namespace, home)] = true
	}
	for _, manifest := range p.Manifests {
		namespaces[manifest.GetNamespace()] = true
	}
	delete(namespaces, "")
	return slices.Sorted(maps.Keys(namespaces))
}

// owes tells whether a debt is open, and is the Application's.
func (p *Plan) owes(debt *v1alpha1.Debt) bool {
	if debt.Status.Phase == v1alpha1.DebtSettled || debt.Spec.Discard != nil {
		return false
	}
	if owner := debt.Status.Application; owner != nil && p.application.Is(*owner) {
		return true
	}
	// The controller may have no way to ask Argo CD, and then knows no owner, or only a guess.
	object := referenceTo(debt.Spec.Object)
	// Another Application may generate an object of the same name, but for the hash.
	renamed := p.owned[object] && p.manifestOf(debt) != nil
	return p.declared.Find(debt.Spec.Object) != nil || renamed || slices.Contains(p.Pruned, object)
}

// manifestOf is nil if the sync has no manifest for the debt's object, or for its next hash.
func (p *Plan) manifestOf(debt *v1alpha1.Debt) *unstructured.Unstructured {
	return p.declared.FindOwed(debt.Spec.Object, debt.Status.Operation)
}

// judge sets a debt against the object's manifest, which is nil if the sync has none.
func (p *Plan) judge(debt *v1alpha1.Debt, manifest map[string]any, now time.Time) policies.Debt {
	status := debt.Status
	judged := policies.Debt{
		Object: referenceTo(debt.Spec.Object), Arguments: text.Quote(debt.Spec.Object.String()), Operation: string(status.Operation),
		People: status.People, Reasons: status.Reasons, PullRequest: status.PullRequest,
		Overdue: meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionOverdue),
	}
	if namespace := debt.Spec.Object.Namespace; namespace != "" {
		judged.Arguments = "-n " + text.Quote(namespace) + " " + judged.Arguments
	}
	// The deadline counts while the controller, which sets the condition, is down.
	if status.Deadline != nil {
		judged.Deadline, judged.Overdue = status.Deadline.UTC().Format(time.RFC3339), now.After(status.Deadline.Time)
	}
	switch status.Operation {
	case v1alpha1.OperationCreate:
		judged.Paid = manifest != nil
	case v1alpha1.OperationDelete:
		judged.Paid = manifest == nil
	case v1alpha1.OperationUpdate:
		// A generated object is pruned under its old name, and lives on under the next.
		if manifest != nil || !slices.Contains(p.Pruned, judged.Object) {
			judged.Unpaid = unpaid(status.Fields, manifest)
		}
		judged.Paid = len(judged.Unpaid) == 0
	}
	return judged
}

// unpaid leaves out a field with a third value, because there Git wins.
func unpaid(fields []v1alpha1.OwedField, manifest map[string]any) []string {
	var paths []string
	for _, f := range fields {
		if standing := field.Compare(f.FieldChange, manifest); standing == field.StillOld || standing == field.Masked {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// withDefaults fills in a custom resource's defaults, which the owed values have.
func (r *Reader) withDefaults(ctx context.Context, plan *Plan, manifest *unstructured.Unstructured) (map[string]any, error) {
	kind := manifest.GroupVersionKind()
	resource, served, err := r.resource(ctx, kind)
	if err != nil || !served {
		return manifest.Object, err
	}
	name := resource.GroupResource().String()
	crd := plan.declared.Find(v1alpha1.ObjectReference{APIGroup: crdResource.Group, Kind: "CustomResourceDefinition", Name: name})
	if crd == nil {
		crd, err = r.cluster.Resource(crdResource).Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return manifest.Object, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading the CRD %s: %w", name, err)
		}
	}
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	for _, version := range versions {
		if version, _ := version.(map[string]any); version["name"] == kind.Version {
			openAPI, _, _ := unstructured.NestedMap(version, "schema", "openAPIV3Schema")
			return field.WithSchemaDefaults(manifest.Object, openAPI), nil
		}
	}
	return manifest.Object, nil
}

package sync

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/kind"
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
		d := &all[i]
		if !plan.owes(d) {
			continue
		}
		manifest, err := r.declared(ctx, plan, d)
		if err != nil {
			return nil, err
		}
		debts = append(debts, plan.describe(d, manifest, now))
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
func (p *Plan) owes(d *v1alpha1.Debt) bool {
	if d.Status.Phase == v1alpha1.DebtSettled || d.Spec.Discard != nil {
		return false
	}
	if owner := d.Status.Application; owner != nil && p.application.Is(*owner) {
		return true
	}
	// The controller may have no way to ask Argo CD, and then knows no owner, or only a guess.
	object := referenceTo(d.CurrentObject())
	// Another Application may generate an object of the same name, but for the hash.
	renamed := p.owned[object] && p.manifestOf(d) != nil
	return p.declared.Find(d.CurrentObject()) != nil || renamed || slices.Contains(p.Pruned, object)
}

// manifestOf is nil if the sync has no manifest for the debt's object, or for its next hash.
func (p *Plan) manifestOf(d *v1alpha1.Debt) *unstructured.Unstructured {
	return p.declared.FindOwed(d.CurrentObject(), d.Status.Operation)
}

// describe sets a debt against what the sync has for its object.
func (p *Plan) describe(d *v1alpha1.Debt, manifest debt.Manifest, now time.Time) policies.Debt {
	status := d.Status
	judged := policies.Debt{
		Object: referenceTo(d.Spec.Object), Arguments: text.Quote(d.Spec.Object.String()), Operation: string(status.Operation),
		People: status.People, Reasons: status.Reasons, PullRequest: status.PullRequest,
		Overdue: meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionOverdue),
	}
	if namespace := d.Spec.Object.Namespace; namespace != "" {
		judged.Arguments = "-n " + text.Quote(namespace) + " " + judged.Arguments
	}
	// The deadline counts while the controller, which sets the condition, is down.
	if status.Deadline != nil {
		judged.Deadline, judged.Overdue = status.Deadline.UTC().Format(time.RFC3339), now.After(status.Deadline.Time)
	}
	// Git wins over a fix by removing its object. A generated one lives on under its next name.
	removed := p.manifestOf(d) == nil && slices.Contains(p.Pruned, referenceTo(d.CurrentObject()))
	isUpdate := status.Operation == v1alpha1.OperationUpdate
	judged.Paid = isUpdate && removed || !manifest.JudgeObject(&status).Owed()
	for _, owed := range status.Fields {
		if isUpdate && !judged.Paid && manifest.Judge(owed).Owed() {
			judged.Unpaid = append(judged.Unpaid, owed.Path)
		}
	}
	return judged
}

// declared is the sync's version of a debt's object.
func (r *Reader) declared(ctx context.Context, plan *Plan, d *v1alpha1.Debt) (debt.Manifest, error) {
	manifest := plan.manifestOf(d)
	if manifest == nil {
		return debt.Manifest{}, nil
	}
	k, err := r.kindOf(ctx, plan, manifest.GroupVersionKind())
	if err != nil {
		return debt.Manifest{}, err
	}
	return debt.Declared(k, manifest.Object, d.Spec.Object.Version), nil
}

// kindOf goes by the CRD that the sync brings, if it brings one.
func (r *Reader) kindOf(ctx context.Context, plan *Plan, gvk schema.GroupVersionKind) (*kind.Kind, error) {
	resource, served, err := r.resource(ctx, gvk)
	if err != nil || !served || kind.IsBuiltIn(gvk.Group) {
		return kind.Of(gvk), err
	}
	name := resource.GroupResource().String()
	found := plan.declared.Find(v1alpha1.ObjectReference{APIGroup: crdResource.Group, Kind: "CustomResourceDefinition", Name: name})
	if found == nil {
		found, err = r.cluster.Resource(crdResource).Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return kind.Of(gvk), nil
		} else if err != nil {
			return nil, fmt.Errorf("reading the CRD %s: %w", name, err)
		}
	}
	// A CRD that is no good has findings of its own.
	var definition apiextensionsv1.CustomResourceDefinition
	if runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, &definition) == nil {
		if k, err := kind.FromCRD(&definition, gvk.Version); err == nil {
			return k, nil
		}
	}
	return kind.Of(gvk), nil
}

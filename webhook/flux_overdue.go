package webhook

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/webhook/internal/decide"
	"github.com/glassgate/glassgate/webhook/internal/hold"
	"github.com/glassgate/glassgate/webhook/internal/review"
	"github.com/glassgate/glassgate/webhook/internal/store"
)

// overdueAge is how long the list of overdue debts is kept. Each is checked against its records before it stops anything.
const overdueAge = 10 * time.Second

// overdue has the overdue debts.
type overdue struct {
	mutex  sync.Mutex
	debts  []v1alpha1.Debt
	readAt time.Time
}

// stopForOverdue says why a Kustomization may not change another object, or is empty. It
// stops only real writes to namespaced objects. kustomize-controller makes those after all of its
// dry runs, so a commit that pays has shown that by then. When in doubt it stops nothing.
func (w *webhook) stopForOverdue(ctx context.Context, request *review.Request, write *decide.Write, decision hold.Decision) string {
	if !w.settings.OverdueStopsFlux || request.DryRun || request.FieldManager != gitops.KustomizeManager || write.Object.Namespace == "" {
		return ""
	}
	owner := fluxOwnerOf(write)
	if owner == nil || decision.Changes != nil || field.Equal(field.Declared(write.Current().Object), field.Declared(write.After)) && write.Before != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, store.LookupTimeout)
	defer cancel()
	for _, d := range w.overdueDebts(ctx) {
		if d.Status.Application != nil && *d.Status.Application == *owner && w.isStillOwed(ctx, &d) {
			return text.Line(fmt.Sprintf("%s in %s has an overdue debt, so the %s deploys nothing else. Put the change into Git, or give it up: kubectl glassgate discard %s -n %s --reason WHY",
				d.Spec.Object, d.Namespace, gitops.Title(*owner), text.Quote(d.Spec.Object.String()), d.Namespace))
		}
	}
	return ""
}

func (w *webhook) overdueDebts(ctx context.Context) []v1alpha1.Debt {
	w.overdue.mutex.Lock()
	defer w.overdue.mutex.Unlock()
	if w.now().Sub(w.overdue.readAt) < overdueAge {
		return w.overdue.debts
	}
	w.overdue.debts, w.overdue.readAt = nil, w.now()
	list, err := w.objects.Resource(v1alpha1.GroupVersion.WithResource("debts")).List(ctx, metav1.ListOptions{LabelSelector: "!" + v1alpha1.LabelSettled})
	if w.warner("could not look for overdue debts")(err); err != nil {
		return nil
	}
	for _, item := range list.Items {
		var d v1alpha1.Debt
		if runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &d) == nil && mayStop(&d) {
			w.overdue.debts = append(w.overdue.debts, d)
		}
	}
	return w.overdue.debts
}

// mayStop leaves out what a commit cannot be seen to pay before it is applied, and what write-back never writes.
func mayStop(d *v1alpha1.Debt) bool {
	isSecret := slices.ContainsFunc(d.Status.Fields, func(f v1alpha1.OwedField) bool { return f.Redacted })
	_, isGenerated := gitops.Unhashed(d.CurrentObject())
	return meta.IsStatusConditionTrue(d.Status.Conditions, v1alpha1.ConditionOverdue) && meta.IsStatusConditionFalse(d.Status.Conditions, v1alpha1.ConditionLost) &&
		d.Status.Operation == v1alpha1.OperationUpdate && d.Spec.Object.Kind != "Secret" && !isSecret && !isGenerated
}

// isStillOwed tells that a debt is open, and that no commit has just been seen to pay any of it.
func (w *webhook) isStillOwed(ctx context.Context, d *v1alpha1.Debt) bool {
	records, err := w.unsettled.Of(ctx, d.CurrentObject())
	if err != nil || len(records) == 0 {
		return false
	}
	changes := debt.Open(records)
	// A record from before glassgate knew Flux names no Kustomization.
	first := changes[0].Spec.Application
	return first != nil && first.Kind != "" && !slices.ContainsFunc(changes, func(change *debt.Change) bool {
		return change.Status.Seen.CaughtUp != nil && w.now().Sub(change.Status.Seen.CaughtUp.Time) < paidGrace
	})
}

// paidGrace is how long a commit that pays some of a debt may take to be applied, and the debt to be settled.
const paidGrace = 10 * time.Minute

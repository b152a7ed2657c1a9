package plugin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// foldTime is how long the controller usually takes to fold a change.
const foldTime = 2 * time.Second

// upToDate gives a write that was just made until a deadline to reach the debt.
// If the debt is still behind its object then, it says so.
func (s *session) upToDate(ctx context.Context, d *v1alpha1.Debt, deadline time.Time) (*v1alpha1.Debt, error) {
	behind := false
	latest, err := s.awaitDebt(ctx, client.ObjectKeyFromObject(d), time.Until(deadline), func(d *v1alpha1.Debt) bool {
		live, err := s.live(ctx, d.CurrentObject())
		if err != nil {
			return true // There is nothing to compare it with.
		}
		live = cmp.Or(live, &unstructured.Unstructured{})
		behind = isBehind(d, live)
		// Without a fingerprint, a second write in the same second would not show.
		justWritten := owes(d) && d.Status.Observed == "" && writtenAfter(live, s.now().Add(-foldTime))
		return !behind && !justWritten
	})
	if err != nil || latest == nil {
		return d, err
	}
	if behind {
		_, _ = fmt.Fprintf(s.ErrOut, "Warning: %s has changed since glassgate's controller last looked at it, so its debt may be behind. If that lasts, run: kubectl glassgate doctor\n",
			printable(latest.CurrentObject().String()))
	}
	return latest, nil
}

// isBehind tells that an object has changed in a way that its open debt does not account for yet.
func isBehind(d *v1alpha1.Debt, live *unstructured.Unstructured) bool {
	status := &d.Status
	switch {
	case !owes(d):
		return status.Settlement != nil && writtenByKubectlAfter(live, status.Settlement.Time.Time)
	case status.Observed != "":
		return status.Observed != debt.Fingerprint(live.Object)
	case status.LastChange != nil && writtenByKubectlAfter(live, status.LastChange.Time):
		return true
	case status.Operation != v1alpha1.OperationUpdate || meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionLost):
		return false
	}
	shown := debt.Written(kind.Of(live.GroupVersionKind()), live.Object, "")
	return slices.ContainsFunc(status.Fields, func(f v1alpha1.OwedField) bool { return !shown.Shows(f.FieldChange, false) })
}

func writtenAfter(live *unstructured.Unstructured, after time.Time) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource != "status" && !gitops.IsEngineManager(entry.Manager) && entry.Time != nil && entry.Time.After(after)
	})
}

// writtenByKubectlAfter leaves out the writes of controllers, which no debt ever accounts for.
func writtenByKubectlAfter(live *unstructured.Unstructured, after time.Time) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		// An entry has the time of storing, in whole seconds, and a change that of its admission.
		return strings.HasPrefix(entry.Manager, "kubectl") && entry.Time != nil && entry.Time.After(after.Add(time.Second))
	})
}

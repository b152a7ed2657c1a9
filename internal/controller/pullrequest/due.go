package pullrequest

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/writeback"
)

// due tells whether to write a debt back now. ends is when the last of its emergencies does.
func due(debt *v1alpha1.Debt, ends, now time.Time, configured bool) bool {
	s := debt.Status
	switch {
	case s.Phase != v1alpha1.DebtOpen && s.Phase != v1alpha1.DebtProposed, debt.Spec.Discard != nil, declined(debt):
		return false
	case s.Application == nil && !hasNoApplication(debt):
		return false
	case debt.Spec.WriteBackRequested != nil, s.PullRequest != "":
		return true
	}
	return configured && !ends.After(now)
}

// joins tells that a debt belongs in a pull request that another has, or has
// asked for. Then it does not wait for its emergency to end.
func joins(debt, other *v1alpha1.Debt) bool {
	a, b := debt.Status, other.Status
	return b.Phase != v1alpha1.DebtSettled && (b.PullRequest != "" || other.Spec.WriteBackRequested != nil) &&
		len(a.Reasons) > 0 && len(b.Reasons) > 0 && a.Reasons[0] == b.Reasons[0]
}

// declined tells that a person closed the debt's pull request, and that nobody
// has asked for another or changed the object since.
func declined(debt *v1alpha1.Debt) bool {
	c := meta.FindStatusCondition(debt.Status.Conditions, v1alpha1.ConditionStalled)
	return c != nil && c.Reason == string(writeback.PullRequestClosed) && c.ObservedGeneration == debt.Generation &&
		(debt.Status.LastChange == nil || !debt.Status.LastChange.Truncate(time.Second).After(c.LastTransitionTime.Time))
}

// finished tells that a debt can have left nothing in a forge. Its pull request
// may have been opened just before a crash, so a missing condition proves that only after a while.
func finished(debt *v1alpha1.Debt, now time.Time) bool {
	s := debt.Status
	return s.Settlement != nil && now.Sub(s.Settlement.Time.Time) > 24*time.Hour && meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionStalled) == nil
}

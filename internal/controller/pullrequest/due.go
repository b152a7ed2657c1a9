package pullrequest

import (
	"slices"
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
	hasOne := other.Status.PullRequest != "" || other.Spec.WriteBackRequested != nil
	return hasOne && other.Status.Phase != v1alpha1.DebtSettled && len(debt.Status.Reasons) > 0 && debt.Incident() == other.Incident()
}

// isBehind tells that an emergency permitted one of a debt's changes, or extends one that did.
func isBehind(emergency *v1alpha1.Emergency, debt *v1alpha1.Debt) bool {
	if slices.Contains(debt.Status.Emergencies, emergency.Name) {
		return true
	}
	isItsPerson := func(name string) bool { return emergency.Spec.Person.Is(v1alpha1.Person{Name: name}) }
	return emergency.Covers(debt.CurrentObject()) && slices.Contains(debt.Status.Reasons, emergency.Spec.Reason) &&
		slices.ContainsFunc(debt.Status.People, isItsPerson)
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

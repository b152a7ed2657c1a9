package controller

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

const (
	// lookEvery is how often an open debt is compared with the cluster and with Git.
	lookEvery = 15 * time.Second
	// lookSoon is how long an answer of Argo CD's, or a second look at a loss, is waited for.
	lookSoon = 2 * time.Second
	// quietStart is how long a change that probably owes nothing goes without a debt.
	quietStart = 8 * time.Second
)

// facts are all that the planner knows of one object.
type facts struct {
	now      time.Time
	deadline time.Duration
	// changes lack the settled label, and are in order. The planner sets their status.
	changes []*v1alpha1.EmergencyChange
	// witnesses were recorded while the facts were being gathered. The live
	// object may show them, so they are evidence, but they are judged next time.
	witnesses []*v1alpha1.EmergencyChange
	// debt is nil if there is none.
	debt *v1alpha1.Debt
	live liveState
	git  gitState
	// autoscaled is set if an autoscaler sets the object's replicas.
	autoscaled bool
	// verified is set if witnesses were looked for, and git is from after the
	// live object was first seen to differ from the changes.
	verified bool
}

// plan is what is to be written, beside the changes.
type plan struct {
	// status is nil if the debt, or the lack of one, stays as it is.
	status *v1alpha1.DebtStatus
	// fresh is set if status is that of a new debt, which replaces a settled one.
	fresh  bool
	events []event
	// differs is set if the live object is not as the changes left it. Nothing
	// follows from that until the facts are verified.
	differs bool
	// again is when to look again. Zero means not until something happens.
	again time.Duration
}

type event struct{ kind, reason, message string }

type planner struct {
	facts
	plan
}

// decide does no I/O. It changes only the status of the changes.
func decide(f facts) plan {
	p := &planner{facts: f}
	records := slices.Concat(p.changes, p.witnesses)
	sortChanges(records)
	confirm(records, p.live, p.now)
	for _, change := range p.changes {
		if why := whyNotOwed(change); why != "" && owing(change) {
			settleChange(change, settlementAt(p.now, v1alpha1.ResolutionNotOwed, why))
		}
	}
	catchUp(p.changes)
	settleReleased(p.changes)

	before := fold(p.changes)
	if p.discard() {
		p.closeDebt(before)
		p.lookAgain(lookSoon) // For a change that came after it.
		return p.plan
	}
	owed := before
	for len(owed.changes) > 0 && p.settleSome(owed) {
		settleReleased(p.changes)
		owed = fold(p.changes)
	}
	switch {
	case len(owed.changes) == 0:
		p.closeDebt(before)
	case p.autoscaled && p.git.unknown == reasonAsking && !p.hasOpenDebt() && p.now.Sub(owed.changes[0].Spec.Time.Time) < quietStart:
		p.lookAgain(lookSoon)
	default:
		p.describe(owed)
	}
	p.awaitAttempts()
	return p.plan
}

// discard applies a person's discard to the changes that the debt showed them.
func (p *planner) discard() bool {
	if !p.hasOpenDebt() || p.debt.Spec.Discard == nil || p.debt.Status.LastChange == nil {
		return false
	}
	settlement := settlementAt(p.now, v1alpha1.ResolutionDiscarded, p.debt.Spec.Discard.Reason)
	settlement.By = p.debt.Spec.Discard.By
	covered := false
	for _, change := range p.changes {
		if wasOwed(change) && !change.Spec.Time.After(p.debt.Status.LastChange.Time) {
			settleChange(change, settlement)
			covered = true
		}
	}
	return covered
}

func (p *planner) hasOpenDebt() bool { return p.debt != nil && !isSettled(p.debt) }

// isSettled goes by the label only where a restore has dropped the status.
func isSettled(debt *v1alpha1.Debt) bool {
	return debt.Status.Phase == v1alpha1.DebtSettled || debt.Status.Phase == "" && debt.Labels[v1alpha1.LabelSettled] != ""
}

// awaitAttempts looks often at first, because a record is stored just before its write.
func (p *planner) awaitAttempts() {
	for _, change := range p.changes {
		if isAttempt(change) {
			age := p.now.Sub(change.Spec.Time.Time)
			p.lookAgain(min(max(age/2, 100*time.Millisecond), 5*time.Second))
		}
	}
}

func (p *planner) lookAgain(after time.Duration) {
	if p.again == 0 || after < p.again {
		p.again = after
	}
}

// sure tells that a difference between the live object and the changes is not
// merely a write or a commit that has not been seen yet.
func (p *planner) sure() bool {
	return p.verified && len(p.witnesses) == 0 && p.git.unknown != reasonAsking && !slices.ContainsFunc(p.changes, isAttempt)
}

func (p *planner) tell(reason, format string, args ...any) {
	p.events = append(p.events, event{corev1.EventTypeNormal, reason, fmt.Sprintf(format, args...)})
}

func (p *planner) warn(reason, format string, args ...any) {
	p.events = append(p.events, event{corev1.EventTypeWarning, reason, fmt.Sprintf(format, args...)})
}

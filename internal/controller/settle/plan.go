// Package settle is the controller's planner. From the facts about one object it
// works out which of its changes were stored, which are settled, and what its
// debt says. It does no I/O, and knows no engine.
//
// It confirms attempts (confirm.go), folds them (ledger.go), settles what it can
// (settle.go) and describes the rest (status.go).
package settle

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

const (
	// LookEvery is how often an open debt is compared with the cluster and with Git.
	LookEvery = 15 * time.Second
	// LookSoon is how long an answer of the engine's, or a second look at a loss, is waited for.
	LookSoon = 2 * time.Second
	// quietStart is how long a change that probably owes nothing goes without a debt.
	quietStart = 8 * time.Second
)

// Facts are all that the planner knows of one object.
type Facts struct {
	Now      time.Time
	Deadline time.Duration
	// Changes lack the settled label, and are in order. The planner sets their status.
	Changes []*v1alpha1.EmergencyChange
	// Witnesses were recorded while the facts were being gathered. The live
	// object may show them, so they are evidence, but they are judged next time.
	Witnesses []*v1alpha1.EmergencyChange
	// Debt is nil if there is none.
	Debt *v1alpha1.Debt
	Live Live
	Git  Git
	// Autoscaled is set if an autoscaler sets the object's replicas.
	Autoscaled bool
	// Verified is set if witnesses were looked for, and git is from after the
	// Live object was first seen to differ from the changes.
	Verified bool
}

// Plan is what is to be written, beside the changes.
type Plan struct {
	// Status is nil if the debt, or the lack of one, stays as it is.
	Status *v1alpha1.DebtStatus
	// Fresh is set if status is that of a new debt, which replaces a settled one.
	Fresh  bool
	Events []Event
	// Differs is set if the live object is not as the changes left it. Nothing
	// follows from that until the facts are verified.
	Differs bool
	// Again is when to look again. Zero means not until something happens.
	Again time.Duration
}

// Event is a Kubernetes Event on the debt. Kind is Normal or Warning.
type Event struct{ Kind, Reason, Message string }

type planner struct {
	Facts
	Plan
}

// Decide does no I/O. It changes only the status of the changes.
func Decide(f Facts) Plan {
	p := &planner{Facts: f}
	records := slices.Concat(p.Changes, p.Witnesses)
	sortChanges(records)
	confirm(records, p.Live, p.Now)
	for _, change := range p.Changes {
		if why := WhyNotOwed(change); why != "" && owing(change) {
			settleChange(change, settlementAt(p.Now, v1alpha1.ResolutionNotOwed, why))
		}
	}
	catchUp(p.Changes)
	settleReleased(p.Changes)

	before := fold(p.Changes)
	if p.discard() {
		p.closeDebt(before)
		p.lookAgain(LookSoon) // For a change that came after it.
		return p.Plan
	}
	owed := before
	for len(owed.changes) > 0 && p.settleSome(owed) {
		settleReleased(p.Changes)
		owed = fold(p.Changes)
	}
	switch {
	case len(owed.changes) == 0:
		p.closeDebt(before)
	case p.Autoscaled && p.Git.Unknown == ReasonAsking && !p.hasOpenDebt() && p.Now.Sub(owed.changes[0].Spec.Time.Time) < quietStart:
		p.lookAgain(LookSoon)
	default:
		p.describe(owed)
	}
	p.awaitAttempts()
	return p.Plan
}

// discard applies a person's discard to the changes that the debt showed them.
func (p *planner) discard() bool {
	if !p.hasOpenDebt() || p.Debt.Spec.Discard == nil || p.Debt.Status.LastChange == nil {
		return false
	}
	settlement := settlementAt(p.Now, v1alpha1.ResolutionDiscarded, p.Debt.Spec.Discard.Reason)
	settlement.By = p.Debt.Spec.Discard.By
	covered := false
	for _, change := range p.Changes {
		if wasOwed(change) && !change.Spec.Time.After(p.Debt.Status.LastChange.Time) {
			settleChange(change, settlement)
			covered = true
		}
	}
	return covered
}

func (p *planner) hasOpenDebt() bool { return p.Debt != nil && !IsSettled(p.Debt) }

// IsSettled goes by the label only where a restore has dropped the status.
func IsSettled(debt *v1alpha1.Debt) bool {
	return debt.Status.Phase == v1alpha1.DebtSettled || debt.Status.Phase == "" && debt.Labels[v1alpha1.LabelSettled] != ""
}

// awaitAttempts looks often at first, because a record is stored just before its write.
func (p *planner) awaitAttempts() {
	for _, change := range p.Changes {
		if IsAttempt(change) {
			age := p.Now.Sub(change.Spec.Time.Time)
			p.lookAgain(min(max(age/2, 100*time.Millisecond), 5*time.Second))
		}
	}
}

func (p *planner) lookAgain(after time.Duration) {
	if p.Again == 0 || after < p.Again {
		p.Again = after
	}
}

// sure tells that a difference between the live object and the changes is not
// merely a write or a commit that has not been seen yet.
func (p *planner) sure() bool {
	return p.Verified && len(p.Witnesses) == 0 && p.Git.Unknown != ReasonAsking && !slices.ContainsFunc(p.Changes, IsAttempt)
}

func (p *planner) tell(reason, format string, args ...any) {
	p.Events = append(p.Events, Event{corev1.EventTypeNormal, reason, fmt.Sprintf(format, args...)})
}

func (p *planner) warn(reason, format string, args ...any) {
	p.Events = append(p.Events, Event{corev1.EventTypeWarning, reason, fmt.Sprintf(format, args...)})
}

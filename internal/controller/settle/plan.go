// Package settle is the controller's planner. From the facts about one object it
// works out which of its changes were stored, which are settled, and what its
// debt says. It does no I/O, and knows no engine.
//
// Package debt confirms, folds and judges. This package settles what can be
// settled (settle.go, fields.go), and describes the rest (status.go, loss.go, terms.go).
package settle

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

const (
	// LookEvery is how often an open debt is compared with the cluster and with Git, while there are few.
	LookEvery = 15 * time.Second
	// LookSoon is how long an answer of the engine's, or a second look at a loss, is waited for.
	LookSoon = 2 * time.Second
	// quietStart is how long a change that probably owes nothing goes without a debt.
	quietStart = 8 * time.Second
)

// Facts are all that the planner knows of one object.
type Facts struct {
	Now time.Time
	// Deadline is how long after its first change a debt is due, and MaxDeferral how far deferrals can move that.
	Deadline, MaxDeferral time.Duration
	// Changes lack the settled label, and are in order. The planner sets their status.
	Changes []*v1alpha1.EmergencyChange
	// Witnesses were recorded while the facts were being gathered. The live
	// object may show them, so they are evidence, but they are judged next time.
	Witnesses []*v1alpha1.EmergencyChange
	// Debt is nil if there is none.
	Debt *v1alpha1.Debt
	Kind *kind.Kind
	// Redactor says which of Git's values a debt or a record may not show.
	Redactor field.Redactor
	Live     Live
	Git      Git
	// Autoscaled is set if an autoscaler sets the object's replicas.
	Autoscaled bool
	// Witnessed is set if witnesses were looked for.
	Witnessed bool
	// Verified is set if also Git is from after the live object was first seen to differ from the changes.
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
	// git and live are the two versions of the object that its debt is judged by.
	git, live debt.Manifest
	// resume is set if the hold has let go of something that it had kept from landing.
	resume bool
}

// Decide does no I/O. It changes only the status of the changes.
func Decide(f Facts) Plan {
	if len(f.Changes) == 0 {
		return Plan{}
	}
	p := &planner{Facts: f}
	p.git = p.declared(p.Git.Manifest)
	p.live = debt.Written(p.Kind, p.Live.Object, p.object().Version)
	p.confirm()
	p.settleUnowed()
	debt.FinishReleases(p.Changes)
	before := p.fold()
	p.acceptDeferral(before.Changes)
	defer p.fixTerms()
	if p.discard() {
		p.closeDebt(before)
		p.lookAgain(LookSoon) // For a change that came after it.
		return p.Plan
	}
	p.noteRendered(before)
	owed := before
	for len(owed.Changes) > 0 && p.settleSome(owed) {
		owed = p.fold()
	}
	switch {
	case len(owed.Changes) == 0:
		p.closeDebt(before)
	case p.Autoscaled && p.Git.Unknown == ReasonAsking && !p.hasOpenDebt() && p.Now.Sub(owed.Changes[0].Spec.Time.Time) < quietStart:
		p.lookAgain(LookSoon)
	default:
		p.describe(owed)
	}
	p.awaitAttempts()
	return p.Plan
}

// object is what the changes are about, under the name that it has now.
func (p *planner) object() v1alpha1.ObjectReference { return debt.Current(p.Changes) }

func (p *planner) declared(manifest map[string]any) debt.Manifest {
	return debt.Declared(cmp.Or(p.Git.Kind, p.Kind), manifest, p.object().Version).Sealed(field.Sealer{Redactor: p.Redactor})
}

// fold first settles the changes that have no field left.
func (p *planner) fold() debt.Ledger {
	debt.SettleReleased(p.Kind, p.Changes)
	l := debt.Fold(p.Kind, p.Changes)
	l.FillIn(p.Live.Object)
	return l
}

// confirm takes a write to an object that cannot be read for stored, until the webhook has seen that it was not.
func (p *planner) confirm() {
	records := slices.Concat(p.Changes, p.Witnesses)
	debt.Sort(records)
	if p.Live.Unreadable == "" {
		debt.Confirm(records, p.Live.Live, p.Now)
	}
	for _, change := range records {
		age := p.Now.Sub(change.Spec.Time.Time)
		// A read that failed is tried again, but not for so long that the debt is late.
		if debt.IsAttempt(change) && p.Live.Unreadable != "" && (p.Live.Failure == nil || age > LiveTimeout) {
			change.Status.Outcome = v1alpha1.OutcomeUnknown
		}
		if isMissed(change) && age >= debt.InFlight {
			debt.SettleNeverStored(change, p.Now)
		}
	}
}

func isMissed(change *debt.Change) bool {
	return change.Status.Outcome == v1alpha1.OutcomeUnknown && change.Status.Missed && change.Status.Settlement == nil
}

// settleUnowed ends the changes that are no part of a debt.
func (p *planner) settleUnowed() {
	for _, change := range p.Changes {
		if debt.IsAttempt(change) || change.Status.Settlement != nil {
			continue
		}
		if why := debt.WhyNotOwed(change); why != "" {
			debt.Settle(debt.SettlementAt(p.Now, v1alpha1.ResolutionNotOwed, why), change)
		} else if debt.GaveWay(change) {
			p.supersede("Git's new version has taken the place of the deleted object.", change)
		}
	}
}

// discard applies a person's discard to the changes that the debt showed them.
func (p *planner) discard() bool {
	if !p.hasOpenDebt() || p.Debt.Spec.Discard == nil || p.Debt.Status.LastChange == nil {
		return false
	}
	settlement := debt.SettlementAt(p.Now, v1alpha1.ResolutionDiscarded, p.Debt.Spec.Discard.Reason)
	settlement.By = p.Debt.Spec.Discard.By
	covered := false
	for _, change := range p.Changes {
		if debt.WasOwed(change) && !change.Spec.Time.After(p.Debt.Status.LastChange.Time) {
			debt.Settle(settlement, change)
			covered = true
		}
	}
	return covered
}

func (p *planner) hasOpenDebt() bool { return p.Debt != nil && !IsSettled(p.Debt) }

// IsSettled goes by the label only where a restore has dropped the status.
func IsSettled(d *v1alpha1.Debt) bool {
	return d.Status.Phase == v1alpha1.DebtSettled || d.Status.Phase == "" && d.Labels[v1alpha1.LabelSettled] != ""
}

// awaitAttempts looks often at first, because a record is stored just before its write.
func (p *planner) awaitAttempts() {
	for _, change := range p.Changes {
		if debt.IsAttempt(change) {
			age := p.Now.Sub(change.Spec.Time.Time)
			p.lookAgain(min(max(age/2, 100*time.Millisecond), 5*time.Second))
		} else if isMissed(change) {
			p.lookAgain(LookEvery)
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
	return p.Verified && p.quiet() && p.Git.Unknown != ReasonAsking
}

// quiet tells that no write is known to be on its way into the debt.
func (p *planner) quiet() bool {
	return len(p.Witnesses) == 0 && !slices.ContainsFunc(p.Changes, debt.IsAttempt)
}

func (p *planner) tell(reason, format string, args ...any) {
	p.Events = append(p.Events, Event{corev1.EventTypeNormal, reason, fmt.Sprintf(format, args...)})
}

func (p *planner) warn(reason, format string, args ...any) {
	p.Events = append(p.Events, Event{corev1.EventTypeWarning, reason, fmt.Sprintf(format, args...)})
}

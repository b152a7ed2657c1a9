package settle

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
)

// maxDeferrals bounds the list that each change keeps. The admission policy refuses a further one.
const maxDeferrals = 20

// deadlines tells when some owed changes are due, and how far a deferral can move that.
// With a deadline of a day, a limit of a week, and a first change on the 1st:
//
//	no deferral              due on the 2nd
//	deferred until the 4th   due on the 4th
//	then until the 20th      due on the 9th, which is the latest
func (p *planner) deadlines(changes []*debt.Change) (due, latest time.Time) {
	due = changes[0].Spec.Time.Add(p.Deadline).Truncate(time.Second)
	latest = due.Add(p.MaxDeferral)
	for _, deferral := range deferralsOf(changes) {
		if deferral.Until.After(due) {
			due = deferral.Until.Time
		}
	}
	if due.After(latest) {
		due = latest
	}
	return due, latest
}

// deferralsOf takes the longest list, since a newer change may not have its copy yet.
func deferralsOf(changes []*debt.Change) (deferrals []v1alpha1.AcceptedDeferral) {
	for _, change := range changes {
		if terms := change.Status.Terms; terms != nil && len(terms.Deferrals) > len(deferrals) {
			deferrals = terms.Deferrals
		}
	}
	return deferrals
}

// acceptDeferral keeps the debt's deferrals on its changes, from which it can be rebuilt.
func (p *planner) acceptDeferral(owed []*debt.Change) {
	if len(owed) == 0 {
		return
	}
	deferrals := deferralsOf(owed)
	if due, latest := p.deadlines(owed); p.asksForLaterThan(due) && due.Before(latest) && len(deferrals) < maxDeferrals {
		asked := *p.Debt.Spec.Deferral
		accepted := v1alpha1.AcceptedDeferral{Deferral: asked, Time: metav1.NewTime(p.Now.Truncate(time.Second)), From: metav1.NewTime(due)}
		deferrals = append(slices.Clone(deferrals), accepted)
		p.tell("Deferred", "%s moved the deadline to %s (%q).", asked.By, asked.Until.UTC().Format(time.RFC3339), asked.Reason)
	}
	if len(deferrals) == 0 {
		return
	}
	for _, change := range owed {
		change.Status.Terms = &v1alpha1.Terms{Deferrals: deferrals}
	}
}

func (p *planner) asksForLaterThan(due time.Time) bool {
	return p.hasOpenDebt() && p.Debt.Spec.Deferral != nil && p.Debt.Spec.Deferral.Until.After(due)
}

// fixTerms leaves on each change that has just been settled what an auditor will ask about it.
func (p *planner) fixTerms() {
	changes := slices.DeleteFunc(slices.Clone(p.Changes), func(change *debt.Change) bool { return !debt.WasOwed(change) })
	if len(changes) == 0 {
		return
	}
	due, _ := p.deadlines(changes)
	terms := v1alpha1.Terms{Application: p.Git.Ref, Deadline: new(metav1.NewTime(due)), Deferrals: deferralsOf(changes)}
	if p.hasOpenDebt() {
		terms.Application = cmp.Or(terms.Application, p.Debt.Status.Application)
		terms.PullRequest = p.Debt.Status.PullRequest
	}
	for _, change := range changes {
		status := &change.Status
		isFixed := status.Terms != nil && status.Terms.Deadline != nil
		if status.Settlement != nil && status.Settlement.Resolution != v1alpha1.ResolutionNotOwed && !isFixed {
			status.Terms = &terms
		}
	}
}

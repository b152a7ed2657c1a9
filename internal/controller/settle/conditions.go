package settle

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/text"
)

// maxMessage is the length of a condition's message, in characters.
const maxMessage = 900

func (p *planner) describeDeadline() {
	if left := p.Status.Deadline.Sub(p.Now); left > 0 {
		p.setCondition(v1alpha1.ConditionOverdue, metav1.ConditionFalse, "WithinDeadline", "")
		p.lookAgain(left)
		return
	}
	message := fmt.Sprintf("It was due at %s. Put it into Git, revert it or discard it.", p.Status.Deadline.UTC().Format(time.RFC3339))
	if p.setCondition(v1alpha1.ConditionOverdue, metav1.ConditionTrue, "PastDeadline", message) {
		p.warn("Overdue", "The debt is overdue. %s", message)
	}
}

func (p *planner) describeLoss(l ledger) {
	loss := p.loss(l)
	p.Differs = p.Differs || loss != ""
	switch {
	case p.Live.Unreadable != "":
		p.setCondition(v1alpha1.ConditionLost, metav1.ConditionUnknown, "Unreadable", p.Live.Unreadable)
	case loss == "":
		p.setCondition(v1alpha1.ConditionLost, metav1.ConditionFalse, "Live", "")
	case !p.sure():
		p.lookAgain(LookSoon)
	default:
		message := loss + " No emergency did that: a GitOps controller may have, while glassgate's webhook was down. Make the change again, put it into Git, or discard the debt."
		if p.setCondition(v1alpha1.ConditionLost, metav1.ConditionTrue, "FixLost", message) {
			p.warn("FixLost", "THE EMERGENCY FIX IS NO LONGER LIVE. %s", message)
		}
	}
}

// loss says how the live object differs from what the changes left, if it does.
func (p *planner) loss(l ledger) string {
	switch operation := l.operation(); {
	case operation == v1alpha1.OperationDelete && p.Live.standing():
		return "The deleted object is back."
	case operation != v1alpha1.OperationDelete && p.gone():
		return "The object is gone."
	case operation != v1alpha1.OperationUpdate:
		return "" // Controllers fill in a new object, and that is no loss.
	}
	var paths []string
	for _, e := range l.entries {
		for _, part := range p.missing(e) {
			// What Git has overruled is superseded as soon as the sync ends, or the rest of the entry is paid.
			if !p.sure() || !p.Git.Known || !p.gaveWay(e, part) {
				paths = append(paths, part.Path)
			}
			p.Differs = true
		}
	}
	if paths == nil {
		return ""
	}
	return "The new value is gone from " + listed(paths) + "."
}

func (p *planner) describeGit(l ledger) {
	if p.Git.Unknown == ReasonAsking {
		p.lookAgain(LookSoon)
		if meta.FindStatusCondition(p.Status.Conditions, v1alpha1.ConditionInGit) != nil {
			return
		}
	}
	if !p.Git.Known {
		p.setCondition(v1alpha1.ConditionInGit, metav1.ConditionUnknown, p.Git.Unknown, p.Git.Why)
		return
	}
	reason, text := p.whyNotPaid(l)
	p.setCondition(v1alpha1.ConditionInGit, metav1.ConditionFalse, reason,
		fmt.Sprintf("Application %s, commit %s: %s", p.Git.Ref, p.Git.Revision, text))
}

func (p *planner) whyNotPaid(l ledger) (reason, text string) {
	paths := map[field.Standing][]string{}
	for _, e := range l.entries {
		if !e.undone() {
			for _, part := range e.parts() {
				standing := p.inGit(e, part)
				paths[standing] = append(paths[standing], part.Path)
			}
		}
	}
	switch deleted := l.operation() == v1alpha1.OperationDelete; {
	case deleted && p.Git.Manifest != nil:
		return "NotPaid", "Git still declares the object."
	case deleted:
	case paths[field.Masked] != nil:
		return "Secret", "a Secret's values cannot be compared. Store the new ones where the Secret comes from, then discard the debt and say where."
	case p.Git.Manifest == nil:
		return "NotPaid", "Git does not declare the object."
	case paths[field.ThirdValue] != nil:
		return "ThirdValue", "Git has a third value for " + listed(paths[field.ThirdValue]) + ", which wins when it is synced."
	case paths[field.StillOld] != nil:
		return "NotPaid", "Git lacks the change to " + listed(paths[field.StillOld]) + "."
	}
	return "SyncRunning", "Git has the change. It is held until the sync that is under way has ended, because that may be of an older commit."
}

// setCondition tells whether the condition's status is a new one.
func (p *planner) setCondition(kind string, status metav1.ConditionStatus, reason, message string) bool {
	changed := !meta.IsStatusConditionPresentAndEqual(p.Status.Conditions, kind, status)
	SetCondition(p.Status, metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message}, p.Now)
	return changed
}

// SetCondition sets a condition, with its message made safe and short.
func SetCondition(status *v1alpha1.DebtStatus, condition metav1.Condition, now time.Time) {
	condition.Message = text.Shorten(text.Line(strings.TrimSpace(condition.Message)), maxMessage)
	condition.LastTransitionTime = metav1.NewTime(now.Truncate(time.Second))
	meta.SetStatusCondition(&status.Conditions, condition)
}

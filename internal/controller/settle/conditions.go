package settle

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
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
	message := fmt.Sprintf("It was due at %s. Put it into Git, revert it, discard it or defer it.", p.Status.Deadline.UTC().Format(time.RFC3339))
	if p.setCondition(v1alpha1.ConditionOverdue, metav1.ConditionTrue, "PastDeadline", message) {
		p.warn("Overdue", "The debt is overdue. %s", message)
	}
}

func (p *planner) describeGit(l debt.Ledger) {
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
		fmt.Sprintf("%s, commit %s: %s", gitops.Title(*p.Git.Ref), p.Git.Revision, text))
}

func (p *planner) whyNotPaid(l debt.Ledger) (reason, text string) {
	var changed, lacking []string
	secret := false
	for _, owed := range l.Fields() {
		secret = secret || owed.Redacted && !p.Git.Opaque
		if standing := p.inGit(owed); standing == debt.Changed {
			changed = append(changed, owed.Path)
		} else if standing.Owed() {
			lacking = append(lacking, owed.Path)
		}
	}
	switch deleted := l.Operation() == v1alpha1.OperationDelete; {
	case deleted && p.Git.Manifest != nil && p.Git.Opaque && l.Latest().Status.Hold != nil:
		return "NotPaid", "Git still declares the object, and Flux stops at it: what comes after it is not deployed."
	case deleted && p.Git.Manifest != nil:
		return "NotPaid", "Git still declares the object."
	case deleted:
	case secret:
		return "Secret", "a Secret's values cannot be compared. Store the new ones where the Secret comes from, then discard the debt and say where."
	case p.Git.Manifest == nil:
		return "NotPaid", "Git does not declare the object."
	case changed != nil:
		return "ThirdValue", "Git has a third value for " + listed(changed) + ", which wins when it is synced."
	case lacking != nil:
		return "NotPaid", "Git lacks the change to " + listed(lacking) + "."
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

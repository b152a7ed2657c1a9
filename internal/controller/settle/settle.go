package settle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
)

// settleSome ends what it can of a ledger, and tells whether it ended anything.
func (p *planner) settleSome(l debt.Ledger) bool {
	if remade := l.Remade(); remade != nil {
		debt.Settle(debt.SettlementAt(p.Now, v1alpha1.ResolutionSuperseded, "Something else made the object again."), remade...)
		return true
	}
	switch operation := l.Operation(); {
	case operation == v1alpha1.OperationDelete:
		return p.settleDeletion(l)
	case operation == v1alpha1.OperationCreate:
		return p.settleCreation(l)
	case operation == "" || len(l.Differing()) == 0:
		debt.Settle(p.revertedBy(l.Latest()), l.Changes...)
		return true
	case p.gone() && p.Git.Known && p.Git.Manifest == nil && p.sure():
		p.supersede("The object is gone, and Git does not declare it.", l.Changes...)
		return true
	}
	return p.settleFields(l)
}

// mayRelease tells that Git's head is known, and that no sync is under way. One
// that is, or its retry, may be of an older commit, and would undo the fix.
func (p *planner) mayRelease() bool {
	return p.Git.Known && !p.Git.Snapshot.OlderMayLand
}

// mayTrustWebhook tells that what the webhook has seen can be acted on now. An
// engine that answers is waited for, because it names the commit.
func (p *planner) mayTrustWebhook() bool {
	return p.mayRelease() || !p.Git.Known && p.Git.Unknown != ReasonAsking
}

func (p *planner) byGit(resolution v1alpha1.Resolution, note string) v1alpha1.Settlement {
	settlement := debt.SettlementAt(p.Now, resolution, note)
	settlement.Commit = p.Git.Revision
	return settlement
}

func (p *planner) revertedBy(change *debt.Change) v1alpha1.Settlement {
	settlement := debt.SettlementAt(p.Now, v1alpha1.ResolutionReverted, "")
	settlement.By = change.Spec.Person.Name
	return settlement
}

// supersede ends whole changes over which Git wins, and says so.
func (p *planner) supersede(why string, changes ...*debt.Change) {
	p.warn("Superseded", "%s Git wins%s.", why, p.atCommit())
	debt.Settle(p.byGit(v1alpha1.ResolutionSuperseded, why), changes...)
}

func (p *planner) atCommit() string {
	if !p.Git.Known {
		return ""
	}
	return " at commit " + p.Git.Revision
}

func (p *planner) settleDeletion(l debt.Ledger) bool {
	switch owed := l.Status(); {
	case p.mayRelease() && p.git.JudgeObject(owed) == debt.Paid:
		debt.Settle(p.byGit(v1alpha1.ResolutionWrittenBack, ""), l.Changes...)
	case p.Live.Exists() && p.sure() && p.live.JudgeObject(owed) == debt.Changed:
		p.supersede("A new version has taken the place of the deleted object.", l.Changes...)
	default:
		return false
	}
	return true
}

// settleCreation ends a creation once Git declares the object. What was changed
// after it is then judged field by field.
func (p *planner) settleCreation(l debt.Ledger) bool {
	const another = "Git declares another version of the object."
	upTo, _ := l.Creation()
	creation := upTo[len(upTo)-1]
	standing := debt.Unchanged
	if p.mayRelease() {
		standing = p.git.JudgeObject(l.Status())
	}
	_, overwritten := debt.LossOf(creation, "")
	// A forced sync starts with a deletion, which the hold denies. It would never get to apply Git's version.
	denied := creation.Status.Hold != nil
	if p.Git.Opaque {
		// The engine has taken the object over. Only the webhook has seen whether that changed it.
		standing = debt.Unchanged
		if p.mayRelease() && p.Git.Manifest != nil && !overwritten {
			standing = debt.Paid
		}
	}
	switch {
	case standing == debt.Paid, standing == debt.Changed && p.git.JudgeObject(debt.Fold(p.Kind, upTo).Status()) == debt.Paid:
		debt.Settle(p.byGit(v1alpha1.ResolutionWrittenBack, ""), upTo...)
	case overwritten && p.mayTrustWebhook(), standing == debt.Changed && (denied || p.appliedSince(l.Latest())):
		p.supersede(another, upTo...)
	default:
		return false
	}
	return true
}

// appliedSince tells that the engine has applied its head to the object after a change.
func (p *planner) appliedSince(change *debt.Change) bool {
	return p.Git.Known && p.Git.Snapshot.AppliedSince(p.object(), change.Spec.Time.Time)
}

// gone tells that the object does not exist. Of one that cannot be read, only the webhook knows that.
func (p *planner) gone() bool {
	if p.Live.Unreadable != "" {
		return p.deletedBy() != ""
	}
	return p.Live.Object == nil
}

// deletedBy is the engine that the webhook has seen delete the object, if any.
func (p *planner) deletedBy() string {
	for _, change := range slices.Backward(p.Changes) {
		if engine := change.Status.Seen.DeletedBy; engine != "" || change.Spec.Operation == v1alpha1.OperationCreate {
			return engine
		}
	}
	return ""
}

// listed names the first few of many things.
func listed(items []string) string {
	const shown = 5
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

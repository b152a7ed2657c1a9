package settle

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
)

const (
	unseenWriter = "The hold did not see that: a controller may have done it, or a GitOps controller while glassgate's webhook was down."
	unconfirmed  = "glassgate never saw it live: either the write failed after admission, or something undid it at once or while glassgate's controller was away."
)

func (p *planner) describeLoss(l debt.Ledger) {
	loss := p.loss(l)
	p.Differs = p.Differs || loss != ""
	switch {
	case loss == "" && p.Live.Unreadable != "":
		p.setCondition(v1alpha1.ConditionLost, metav1.ConditionUnknown, "Unreadable", p.Live.Unreadable)
	case loss == "":
		p.setCondition(v1alpha1.ConditionLost, metav1.ConditionFalse, "Live", "")
	case !p.sure():
		p.lookAgain(LookSoon)
	default:
		message := loss + " Make the change again, put it into Git, or discard the debt."
		isNews := p.setCondition(v1alpha1.ConditionLost, metav1.ConditionTrue, "FixLost", message)
		if isNews {
			p.warn("FixLost", "THE EMERGENCY FIX IS NO LONGER LIVE. %s", message)
		}
	}
}

// loss says how the live object differs from what the changes left, and why, if it does.
func (p *planner) loss(l debt.Ledger) string {
	whole, _ := debt.LossOf(l.Latest(), "")
	switch operation := l.Operation(); {
	case operation == v1alpha1.OperationDelete && whole.Cause == v1alpha1.LossHazard && (p.Live.Exists() || p.Live.Unreadable != ""):
		return "The deleted object is back. glassgate let Flux create it, because " + whole.Detail + "."
	case operation == v1alpha1.OperationDelete && p.Live.Exists():
		return "The deleted object is back. " + byWhom(apply.OwnersOf(p.Live.Meta().GetManagedFields()).Largest())
	case operation == v1alpha1.OperationDelete:
		return ""
	case p.gone() && whole.Cause == v1alpha1.LossHazard:
		return "The object is gone. glassgate let Flux delete it, because " + whole.Detail + "."
	case p.gone() && p.deletedBy() != "":
		return fmt.Sprintf("The object is gone. %s deleted it, and has not created it again.", p.deletedBy())
	case p.gone() && !debt.IsStored(l.Latest()) && operation == v1alpha1.OperationCreate:
		return "The object is gone. " + unconfirmed
	case p.gone():
		return "The object is gone. " + unseenWriter
	case operation == v1alpha1.OperationCreate:
		return "" // Controllers fill in a new object, and that is no loss.
	}
	if name := (&unstructured.Unstructured{Object: p.Git.Manifest}).GetName(); p.hasMovedOn(l, name) {
		return fmt.Sprintf("%s has taken the object's place without the fix. %s", name, unseenWriter)
	}
	return p.lostFields(l)
}

// hasMovedOn tells that the engine has applied another hash of a generated object, and that the webhook has not seen it.
func (p *planner) hasMovedOn(l debt.Ledger, name string) bool {
	successor := p.object()
	if name == "" || name == successor.Name {
		return false
	}
	successor.Name = name
	lacksFix := p.git.JudgeObject(l.Status()) == debt.Unchanged
	return lacksFix && p.Git.Snapshot.AppliedSince(successor, l.Latest().Spec.Time.Time)
}

func (p *planner) lostFields(l debt.Ledger) string {
	var causes []string
	paths := map[string][]string{}
	for _, e := range slices.DeleteFunc(l.Differing(), func(e *debt.Entry) bool { return !p.isMissing(e) }) {
		p.Differs = true
		loss, _ := debt.LossOf(e.Latest(), e.Path)
		// What Git has overruled is superseded as soon as the sync ends.
		if debt.IsOverruled(loss) || p.sure() && p.inGit(l.Owed(e)) == debt.Changed {
			p.lookAgain(LookSoon)
			continue
		}
		cause := p.causeOf(e, loss)
		if paths[cause] == nil {
			causes = append(causes, cause)
		}
		paths[cause] = append(paths[cause], e.Path)
	}
	for i, cause := range causes {
		causes[i] = fmt.Sprintf("The new value is gone from %s. %s", listed(paths[cause]), cause)
	}
	return strings.Join(causes, " ")
}

func (p *planner) causeOf(e *debt.Entry, loss v1alpha1.Loss) string {
	switch {
	case loss.Cause == v1alpha1.LossNotCarried && e.Redacted:
		return "A sync created the object anew, and glassgate keeps no Secret's values to give it."
	case loss.Cause == v1alpha1.LossNotCarried && !field.Known(field.After(e.FieldChange)):
		return "A sync created the object anew, and the value was too large to record."
	case !debt.IsStored(e.Latest()):
		return unconfirmed
	}
	return byWhom(p.writerOf(e.Path))
}

// byWhom says why the hold has not stopped a field manager. Its name is the writer's own choice.
func byWhom(manager string) string {
	switch {
	case manager == "":
		return unseenWriter
	case gitops.IsEngineManager(manager):
		return manager + " wrote that, and the hold did not see it: glassgate's webhook was down, or the engine's identity is not in identities.gitOps."
	}
	return fmt.Sprintf("The field manager %q wrote that, outside any emergency. The hold stops only the identities in identities.gitOps, and only while glassgate's webhook is up.", manager)
}

// writerOf is the field manager that has set a live field last, or is empty.
func (p *planner) writerOf(path string) string {
	steps, err := field.Parse(path)
	if err != nil || p.live.At(path) == nil {
		return ""
	}
	owners := apply.OwnersOf(p.Live.Meta().GetManagedFields()).Of(p.Live.Object, steps)
	if len(owners) == 0 {
		return ""
	}
	return slices.MaxFunc(owners, func(a, b apply.Owner) int { return a.Time.Compare(b.Time) }).Manager
}

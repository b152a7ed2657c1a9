package settle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// settleSome ends what it can of a ledger, and tells whether it ended anything.
func (p *planner) settleSome(l ledger) bool {
	for i, change := range l.changes[1:] {
		if l.changes[i].Spec.Operation == v1alpha1.OperationDelete && change.Spec.Operation != v1alpha1.OperationCreate && !deletes(l.changes[i], change) {
			return settleAll(l.changes[:i+1], settlementAt(p.Now, v1alpha1.ResolutionSuperseded, "Something else made the object again."))
		}
	}
	switch l.operation() {
	case v1alpha1.OperationDelete:
		return p.mayRelease() && p.Git.Manifest == nil && settleAll(l.changes, p.byGit(v1alpha1.ResolutionWrittenBack, ""))
	case v1alpha1.OperationCreate:
		return p.settleCreation(l)
	case v1alpha1.OperationUpdate:
		return p.settleUpdate(l)
	}
	return settleAll(l.changes, p.revertedBy(l.latest()))
}

func settleAll(changes []*v1alpha1.EmergencyChange, settlement v1alpha1.Settlement) bool {
	for _, change := range changes {
		settleChange(change, settlement)
	}
	return true
}

// mayRelease tells that Git's head is known, and that no sync is under way. One
// that is, or its retry, may be of an older commit, and would undo the fix.
func (p *planner) mayRelease() bool {
	return p.Git.Known && !p.Git.Snapshot.OlderMayLand
}

func (p *planner) byGit(resolution v1alpha1.Resolution, note string) v1alpha1.Settlement {
	settlement := settlementAt(p.Now, resolution, note)
	if p.Git.Known {
		settlement.Commit = p.Git.Revision
	}
	return settlement
}

func (p *planner) revertedBy(change *v1alpha1.EmergencyChange) v1alpha1.Settlement {
	settlement := settlementAt(p.Now, v1alpha1.ResolutionReverted, "")
	settlement.By = change.Spec.Person.Name
	return settlement
}

// settleCreation ends a creation once Git declares the object. What was changed
// after it is then judged field by field.
func (p *planner) settleCreation(l ledger) bool {
	if !p.mayRelease() || p.Git.Manifest == nil || slices.ContainsFunc(l.entries, func(e *entry) bool { return e.Redacted }) {
		return false
	}
	end := len(l.changes)
	for l.changes[end-1].Spec.Operation != v1alpha1.OperationCreate {
		end--
	}
	// Labels and annotations are left out: tools add their own to a new object.
	paid := func(changes []*v1alpha1.EmergencyChange) bool {
		return !slices.ContainsFunc(fold(changes).entries, func(e *entry) bool {
			return !e.undone() && !field.Under(e.Path, "metadata") && p.standing(e) != field.Paid
		})
	}
	switch {
	case paid(l.changes), paid(l.changes[:end]):
		return settleAll(l.changes[:end], p.byGit(v1alpha1.ResolutionWrittenBack, ""))
	case p.appliedSince(l.latest()):
		p.warn("Superseded", "Git declares another version of the object at commit %s, and Git wins.", p.Git.Revision)
		return settleAll(l.changes, p.byGit(v1alpha1.ResolutionSuperseded, "Git declares another version of the object."))
	}
	return false
}

// appliedSince tells that the engine has applied its head to the object after a change.
func (p *planner) appliedSince(change *v1alpha1.EmergencyChange) bool {
	return p.Git.Snapshot.AppliedSince(change.Spec.Object, change.Spec.Time.Time)
}

func (p *planner) settleUpdate(l ledger) bool {
	if len(l.fields()) == 0 {
		return settleAll(l.changes, p.revertedBy(l.latest()))
	}
	if p.gone() && p.Git.Known && p.Git.Manifest == nil && p.sure() {
		p.warn("Superseded", "The object is gone, and Git does not declare it at commit %s.", p.Git.Revision)
		return settleAll(l.changes, p.byGit(v1alpha1.ResolutionSuperseded, "The object is gone, and Git does not declare it."))
	}
	ended := map[v1alpha1.Resolution][]string{}
	for _, e := range l.entries {
		if origins, settlement := p.endOf(e); len(origins) > 0 {
			release(origins, settlement)
			ended[settlement.Resolution] = append(ended[settlement.Resolution], e.Path)
		}
	}
	if paths := ended[v1alpha1.ResolutionSuperseded]; paths != nil {
		p.warn("Superseded", "%s a third value for %s, and that wins over the fix.", p.superseder(), listed(paths))
	}
	if paths := ended[v1alpha1.ResolutionWrittenBack]; paths != nil {
		p.tell("WrittenBack", "Git has %s at commit %s.", listed(paths), p.Git.Revision)
	}
	if len(ended) > 0 {
		return true
	}
	// A field on which Git agrees with the old value too came or went with the
	// others, as rollingUpdate does with a strategy's type. It is held as long as they are.
	if p.mayRelease() && !slices.ContainsFunc(l.entries, func(e *entry) bool { return p.standing(e) != field.Paid }) {
		for _, e := range l.entries {
			release(e.origins, p.byGit(v1alpha1.ResolutionNotOwed, "Git leaves the field to the API server."))
		}
		return true
	}
	return false
}

func (p *planner) superseder() string {
	if p.Git.Known {
		return fmt.Sprintf("Git has, at commit %s,", p.Git.Revision)
	}
	return "Something other than a person in an emergency has set"
}

// endOf gives the recorded fields of an entry that end now, and how.
func (p *planner) endOf(e *entry) ([]origin, v1alpha1.Settlement) {
	if e.undone() {
		return e.origins, p.revertedBy(e.latest())
	}
	if why := p.leftToController(e); why != "" {
		return e.origins, settlementAt(p.Now, v1alpha1.ResolutionNotOwed, why)
	}
	if p.Git.absent() && p.superseded(e) {
		return e.origins, p.byGit(v1alpha1.ResolutionSuperseded, "Something else set another value.")
	}
	if !p.mayRelease() {
		return nil, v1alpha1.Settlement{}
	}
	standing := p.standing(e)
	if standing == field.Paid {
		if p.indifferent(e) {
			return nil, v1alpha1.Settlement{}
		}
		return e.origins, p.byGit(v1alpha1.ResolutionWrittenBack, "")
	}
	if p.superseded(e) {
		return e.origins, p.byGit(v1alpha1.ResolutionSuperseded, "Git has another value.")
	}
	if standing == field.ThirdValue {
		return p.paidEarlier(e), p.byGit(v1alpha1.ResolutionWrittenBack, "")
	}
	return nil, v1alpha1.Settlement{}
}

// paidEarlier finds the start of an entry that Git has: the pull request for
// the first of two changes to a field may have been merged.
func (p *planner) paidEarlier(e *entry) []origin {
	for i, o := range slices.Backward(e.origins[:len(e.origins)-1]) {
		if o.field.Path == e.Path && field.Compare(o.field, p.Git.Manifest) == field.Paid {
			return e.origins[:i+1]
		}
	}
	return nil
}

func (p *planner) gone() bool { return p.Live.Object == nil && p.Live.Unreadable == "" }

// listed names the first few of many things.
func listed(items []string) string {
	const shown = 5
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

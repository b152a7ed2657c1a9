package settle

import (
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// mostRendered bounds how many earlier revisions one look at a debt asks for.
const mostRendered = 5

// Unrendered lists the changes for which the revision that was synced at their time would give a better baseline.
func Unrendered(k *kind.Kind, changes []*debt.Change) (starts []*debt.Change) {
	l := debt.Fold(k, changes)
	for _, e := range unrendered(l) {
		if start := l.Start(e); !slices.Contains(starts, start) && len(starts) < mostRendered {
			starts = append(starts, start)
		}
	}
	return starts
}

func unrendered(l debt.Ledger) []*debt.Entry {
	if l.Operation() != v1alpha1.OperationUpdate {
		return nil
	}
	return slices.DeleteFunc(l.Differing(), func(e *debt.Entry) bool {
		baseline := l.Owed(e).Baseline
		return e.Redacted || !debt.IsGuess(baseline) && baseline.Source != v1alpha1.BaselineFirstSync
	})
}

// noteRendered puts the baselines that the engine has rendered on the records, where the hold finds them too.
func (p *planner) noteRendered(l debt.Ledger) {
	if len(p.Git.Synced) == 0 {
		return
	}
	manifests := map[*debt.Change]debt.Manifest{}
	for start, synced := range p.Git.Synced {
		manifests[start] = p.declared(synced.Manifest)
	}
	for _, e := range unrendered(l) {
		start := l.Start(e)
		synced := p.Git.Synced[start]
		if synced.Manifest != nil && synced.Shows(e.Path) && manifests[start].SameVersion() {
			noteBaseline(e, manifests[start].Baseline(e.Path, v1alpha1.BaselineRendered))
		}
	}
}

func noteBaseline(e *debt.Entry, baseline v1alpha1.Baseline) {
	status := &e.Latest().Status
	status.Baselines = debt.Note(status.Baselines, baseline)
}

// ending is how a field ends for some of its changes.
type ending struct {
	changes    []*debt.Change
	settlement v1alpha1.Settlement
}

// settleFields ends the fields of an update that can be ended, and tells whether there were any.
func (p *planner) settleFields(l debt.Ledger) bool {
	var settlements []v1alpha1.Settlement
	paths := map[v1alpha1.Settlement][]string{}
	for _, e := range l.Entries {
		end := p.endOf(e, l.Owed(e))
		released := debt.Release(e.Path, end.settlement, end.changes...)
		if !released {
			continue
		}
		if paths[end.settlement] == nil {
			settlements = append(settlements, end.settlement)
		}
		paths[end.settlement] = append(paths[end.settlement], e.Path)
	}
	for _, settlement := range settlements {
		switch fields := listed(paths[settlement]); settlement.Resolution {
		case v1alpha1.ResolutionSuperseded:
			p.warn("Superseded", "The fix to %s has given way%s. %s", fields, p.atCommit(), settlement.Note)
		case v1alpha1.ResolutionWrittenBack:
			p.tell("WrittenBack", "Git has %s%s.", fields, p.atCommit())
		default:
		}
	}
	return len(settlements) > 0 || p.settleIndifferent(l)
}

// settleIndifferent ends the fields that came with the others, as a nodePort does
// with a Service's type. They are held as long as those are.
func (p *planner) settleIndifferent(l debt.Ledger) bool {
	matters := func(owed v1alpha1.OwedField) bool { return p.inGit(owed) != debt.Indifferent }
	if !p.mayRelease() || slices.ContainsFunc(l.Fields(), matters) {
		return false
	}
	debt.Settle(p.byGit(v1alpha1.ResolutionNotOwed, "Git leaves the field to the API server."), l.Changes...)
	return true
}

// inGit is what the engine's head makes of a field.
func (p *planner) inGit(owed v1alpha1.OwedField) debt.Standing {
	if !p.Git.Shows(owed.Path) {
		return debt.Masked
	}
	return p.git.Judge(owed)
}

// endOf says whether a field ends now, and how.
func (p *planner) endOf(e *debt.Entry, owed v1alpha1.OwedField) ending {
	if e.Undone() {
		return ending{e.Changes, p.revertedBy(e.Latest())}
	}
	if why := p.leftToController(e, owed); why != "" {
		return ending{e.Changes, debt.SettlementAt(p.Now, v1alpha1.ResolutionNotOwed, why)}
	}
	if !p.mayTrustWebhook() {
		return ending{}
	}
	standing, paid := p.inGit(owed), p.byGit(v1alpha1.ResolutionWrittenBack, "")
	if standing == debt.Paid {
		return ending{e.Changes, paid}
	}
	if standing == debt.PartlyPaid {
		noteBaseline(e, p.git.Baseline(e.Path, v1alpha1.BaselineCaughtUp))
		return ending{e.UpTo(func(value any) bool { return p.git.Gives(e.Path, value) }), paid}
	}
	// Where the engine cannot show Git's value, its own writes may have.
	caughtUp := owed.Baseline != nil && owed.Baseline.Source == v1alpha1.BaselineCaughtUp
	if caughtUp && standing == debt.Masked && (p.Git.Known || p.Git.absent()) {
		if changes := e.UpTo(func(value any) bool { return field.Is(field.Load(owed.Baseline.Value), value) }); changes != nil {
			return ending{changes, paid}
		}
	}
	if why := p.whySuperseded(e, owed, standing); why != "" {
		return ending{e.Changes, p.byGit(v1alpha1.ResolutionSuperseded, why)}
	}
	if standing == debt.Changed && p.keptFromLanding(e, owed) {
		p.resume = true
		return ending{e.Changes, p.byGit(v1alpha1.ResolutionSuperseded, gitHasAnother)}
	}
	return ending{}
}

const gitHasAnother = "Git has another value."

// whySuperseded says why a fix that is no longer live has given way, as opposed
// to being lost. While it is live, Git may only have been ahead of the cluster all along.
func (p *planner) whySuperseded(e *debt.Entry, owed v1alpha1.OwedField, standing debt.Standing) string {
	loss, _ := debt.LossOf(e.Latest(), e.Path)
	switch readable := p.canSee(e); {
	case !p.isMissing(e) && !readable && standing == debt.Changed && p.appliedSince(e.Latest()) && !p.wasHeld():
		return gitHasAnother
	case !p.isMissing(e) || !p.quiet():
		return ""
	case p.Git.Known && standing != debt.Changed && !p.sure():
		return "" // The engine's answer may be from before the commit that has won.
	case loss.Cause == v1alpha1.LossTied:
		return "It does not go with Git's new values: " + loss.Detail + "."
	case loss.Cause == v1alpha1.LossGitChanged, standing == debt.Changed && p.sure():
		return gitHasAnother
	case p.Git.absent() && p.sure() && (readable && p.hasThirdValue(owed) || !readable && loss.Cause == v1alpha1.LossReplaced):
		return "Something else set another value."
	}
	return ""
}

// hasThirdValue tells that the live value is neither a person's nor, as far as can be told, Git's.
func (p *planner) hasThirdValue(owed v1alpha1.OwedField) bool {
	if !debt.IsUnknown(owed.Baseline) {
		return p.live.Judge(owed) == debt.Changed
	}
	writer := p.writerOf(owed.Path)
	return writer != "" && !gitops.IsEngineManager(writer) && !field.IsOld(owed.FieldChange, p.live.At(owed.Path))
}

// keptFromLanding tells that the hold has taken a new value in Git for the baseline, before the engine had rendered that.
func (p *planner) keptFromLanding(e *debt.Entry, owed v1alpha1.OwedField) bool {
	rendered := owed.Baseline != nil && owed.Baseline.Source == v1alpha1.BaselineRendered
	firstSync := slices.ContainsFunc(e.Changes, func(change *debt.Change) bool {
		return slices.ContainsFunc(change.Status.Seen.Baselines, func(note v1alpha1.Baseline) bool {
			return note.Source == v1alpha1.BaselineFirstSync && field.Under(e.Path, note.Path)
		})
	})
	return rendered && firstSync && !p.isMissing(e) && p.appliedSince(e.Latest())
}

func (p *planner) wasHeld() bool {
	return slices.ContainsFunc(p.Changes, func(change *debt.Change) bool { return change.Status.Hold != nil })
}

// canSee tells whether the live object can show what became of an entry.
func (p *planner) canSee(e *debt.Entry) bool {
	return p.Live.Object != nil && e.Latest().Spec.Object.Version == p.Live.Version && field.Comparable(field.After(e.FieldChange), p.live.At(e.Path))
}

// isMissing tells that a fix is no longer live, as the object shows or else the webhook has seen.
func (p *planner) isMissing(e *debt.Entry) bool {
	_, seenToGo := debt.LossOf(e.Latest(), e.Path)
	if p.canSee(e) {
		return !p.live.Shows(e.FieldChange, seenToGo)
	}
	return seenToGo
}

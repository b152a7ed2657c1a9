package settle

import (
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/field"
)

const (
	// maxListed bounds a debt's lists of reasons, people and emergencies.
	maxListed = 50
	// gitValuesLimit is how many bytes of Git's values a debt shows.
	gitValuesLimit = 200 << 10
)

// startStatus begins with the open debt's status, of which the pull request and
// the Stalled condition belong to the write-back.
func (p *planner) startStatus() {
	p.Status, p.Fresh = &v1alpha1.DebtStatus{}, !p.hasOpenDebt()
	if !p.Fresh {
		p.Status = p.Debt.Status.DeepCopy()
	}
}

// describe plans the status of a debt that is still owed.
func (p *planner) describe(l debt.Ledger) {
	p.startStatus()
	opened := p.Status.Phase == ""
	p.Status.Phase = v1alpha1.DebtOpen
	if p.Status.PullRequest != "" {
		p.Status.Phase = v1alpha1.DebtProposed
	}
	p.describeChanges(l)
	if opened {
		p.tell("Opened", "%s changed %s in an emergency (%q). It is owed to Git by %s.",
			listed(p.Status.People), l.Latest().Spec.Object, p.Status.Reasons[0], p.Status.Deadline.UTC().Format(time.RFC3339))
	}
	if p.Git.Unknown != ReasonAsking && (p.Git.Ref != nil || p.Git.Unknown != ReasonUnreachable) {
		p.Status.Application = p.Git.Ref
	}
	if p.resume {
		p.awaitResume()
	}
	if IsResuming(p.Status) {
		p.lookAgain(LookSoon)
	}
	p.describeObserved()
	p.describeHold(l.Changes)
	p.describeDeadline()
	p.describeLoss(l)
	p.describeGit(l)
}

// closeDebt plans the status of a debt of which nothing is left. last is what was owed just before.
func (p *planner) closeDebt(last debt.Ledger) {
	var ended []*v1alpha1.EmergencyChange
	var settlements []v1alpha1.Settlement
	for _, change := range p.Changes {
		if debt.WasOwed(change) && change.Status.Settlement != nil {
			ended, settlements = append(ended, change), append(settlements, *change.Status.Settlement)
		}
	}
	if len(ended) == 0 {
		return
	}
	settlement := debt.SumUp(settlements)
	if !p.hasOpenDebt() && (len(last.Changes) == 0 || settlement.Resolution == v1alpha1.ResolutionNotOwed) {
		return // It was closed before, or there never was anything to show.
	}
	p.startStatus()
	if p.Status.Since == nil && len(last.Changes) > 0 {
		p.describeChanges(last)
		p.Status.Application = p.Git.Ref
	}
	p.describeHold(ended)
	MarkSettled(p.Status, settlement)
	p.awaitResume()
	p.tell("Settled", "Settled: %s.", SettlementText(settlement))
}

// awaitResume asks the reconciler to let Git's version land of what has been released.
func (p *planner) awaitResume() {
	if p.Status.Application != nil && p.Git.Unknown != ReasonNoEngine {
		p.setCondition(v1alpha1.ConditionResumed, metav1.ConditionUnknown, ReasonResuming, "")
	}
}

// IsResuming tells that the debt's Application may still need a sync to get over the hold.
func IsResuming(status *v1alpha1.DebtStatus) bool {
	condition := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionResumed)
	return condition != nil && condition.Reason == ReasonResuming && status.Application != nil
}

// MarkSettled makes a status that of a settled debt.
func MarkSettled(status *v1alpha1.DebtStatus, settlement v1alpha1.Settlement) {
	status.Phase, status.Settlement = v1alpha1.DebtSettled, &settlement
	for _, kind := range []string{v1alpha1.ConditionOverdue, v1alpha1.ConditionLost, v1alpha1.ConditionInGit} {
		meta.RemoveStatusCondition(&status.Conditions, kind)
	}
}

func (p *planner) describeChanges(l debt.Ledger) {
	owed := l.Status()
	DescribeOrigins(p.Status, l.Changes)
	p.Status.Operation, p.Status.Orphaning = owed.Operation, owed.Orphaning
	due, latest := p.deadlines(l.Changes)
	p.Status.Deadline, p.Status.LatestDeadline = new(metav1.NewTime(due)), new(metav1.NewTime(latest))
	p.Status.Deferrals = deferralsOf(l.Changes)
	p.Status.Fields = p.shownFields(owed.Fields)
	p.Status.CurrentName = ""
	if name := p.object().Name; name != debt.Subject(&l.Latest().Spec).Name {
		p.Status.CurrentName = name
	}
}

// describeObserved lets the plugin tell whether the debt has caught up with the object.
func (p *planner) describeObserved() {
	if p.Live.Unreadable != "" {
		p.Status.Observed = ""
	} else if p.Witnessed && p.quiet() {
		p.Status.Observed = debt.Fingerprint(p.Live.Object)
	}
}

// DescribeOrigins says who made the changes, why and when.
func DescribeOrigins(status *v1alpha1.DebtStatus, changes []*v1alpha1.EmergencyChange) {
	add := func(list *[]string, item string) {
		if item != "" && len(*list) < maxListed && !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
	status.Reasons, status.People, status.Emergencies = nil, nil, nil
	last := changes[0].Spec.Time
	for _, change := range changes {
		add(&status.Reasons, change.Spec.Reason)
		add(&status.People, change.Spec.Person.Name)
		add(&status.Emergencies, change.Spec.Emergency)
		if last.Before(&change.Spec.Time) {
			last = change.Spec.Time
		}
	}
	if len(status.Reasons) == 0 {
		status.Reasons = []string{"no reason given"}
	}
	status.Since, status.LastChange = new(metav1.NewTime(changes[0].Spec.Time.Truncate(time.Second))), &last
}

// shownFields adds Git's values, and keeps the debt small enough to store. If
// even the paths are too many, the rest shows as the first are paid.
func (p *planner) shownFields(owed []v1alpha1.OwedField) []v1alpha1.OwedField {
	changes := make([]v1alpha1.FieldChange, len(owed))
	for i := range owed {
		changes[i] = owed[i].FieldChange
	}
	for !field.Fit(changes, field.RecordLimit) {
		changes = changes[:len(changes)/2]
	}
	earlier := map[string]*apiextensionsv1.JSON{}
	for _, f := range p.Status.Fields {
		earlier[f.Path] = f.Git
	}
	manifest, room := p.Redactor.Redact(p.Git.Manifest), gitValuesLimit
	var shown []v1alpha1.OwedField
	for i, change := range changes {
		f := v1alpha1.OwedField{FieldChange: change}
		if change.Redacted {
			f.OldDigest, f.NewDigest = "", ""
			shown = append(shown, f)
			continue
		}
		if value := field.At(manifest, f.Path); value != nil {
			f.Git = field.Encode(value)
		} else if p.Git.Unknown == ReasonAsking {
			f.Git = earlier[f.Path]
		}
		f.Steps = owed[i].Steps
		if !debt.IsOldValue(owed[i].Baseline, change) {
			f.Baseline = owed[i].Baseline
		}
		size := len(field.Encode([]any{f.Git, f.Steps, f.Baseline}).Raw)
		if size > room {
			f = v1alpha1.OwedField{FieldChange: change}
		} else {
			room -= size
		}
		shown = append(shown, f)
	}
	return shown
}

// describeHold takes over the webhook's counts. One write can be counted on
// several changes, so the debt has the largest count, and never goes back.
func (p *planner) describeHold(changes []*v1alpha1.EmergencyChange) {
	var before v1alpha1.Hold
	if p.Status.Hold != nil {
		before = *p.Status.Hold
	}
	hold := before
	var kept []string
	for _, change := range changes {
		held := change.Status.Hold
		if held == nil || held.Count <= before.Count && !before.LastTime.Before(&held.LastTime) {
			continue
		}
		hold.Count = max(hold.Count, before.Count+1, held.Count)
		if hold.LastTime.Before(&held.LastTime) {
			hold.LastTime = held.LastTime
		}
		kept = append(kept, heldParts(change)...)
	}
	if hold.Count > before.Count {
		slices.Sort(kept)
		p.Status.Hold = &hold
		p.tell("Held", "Kept the GitOps controller from undoing %s. Writes held so far: %d.", listed(slices.Compact(kept)), hold.Count)
	}
}

func heldParts(change *v1alpha1.EmergencyChange) []string {
	switch fields := debt.Unreleased(change); {
	case change.Spec.Operation == v1alpha1.OperationCreate:
		return []string{"the creation"}
	case change.Spec.Operation == v1alpha1.OperationDelete:
		return []string{"the deletion"}
	case len(fields) == 0:
		return []string{"the change"}
	default:
		paths := make([]string, len(fields))
		for i, field := range fields {
			paths[i] = field.Path
		}
		return paths
	}
}

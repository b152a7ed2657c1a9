package compat

import (
	"cmp"
	"context"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/compat/internal/predict"
	"github.com/glassgate/glassgate/compat/internal/refusal"
	"github.com/glassgate/glassgate/internal/kube/cluster"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/policies"
)

// The values of policies.DryRun.Outcome.
const (
	outcomeAccepted = "accepted"
	outcomeInvalid  = "invalid"
	outcomeDenied   = "denied"
	outcomeUnproven = "unproven"
)

// maxDenial leaves room for a policy engine's list of reasons.
const maxDenial = 2000

// confirm puts each changed manifest to the API server, whose answer counts for more than the gate's prediction.
func (g *gatherer) confirm(ctx context.Context) error {
	if g.dryRuns == nil {
		return nil
	}
	var refused sync.Map
	err := each(g.items, func(it *item) error {
		answer, err := g.dryRun(ctx, it)
		if answer != nil && !g.settle(it, answer) {
			refused.Store(it, answer)
		}
		return cmp.Or(err, ctx.Err())
	})
	if err != nil {
		return err
	}
	rest := g.restOfSync(ctx)
	return each(g.items, func(it *item) error {
		if answer, isRefused := refused.Load(it); isRefused {
			g.weigh(ctx, it, answer.(*refusal.Refusal), rest)
		}
		return ctx.Err()
	})
}

// dryRun returns nil if it made none.
func (g *gatherer) dryRun(ctx context.Context, it *item) (*refusal.Refusal, error) {
	if it.resource.Empty() || !it.facts.Served || field.IsSecret(it.object.Object) || !g.dryRuns.mayTry(ctx, it) {
		return nil, nil
	}
	options := it.facts.Apply
	if predict.Recreates(options) {
		return g.tryAsNew(ctx, it), nil
	}
	if !it.isRead || it.live != nil && it.live.GetAPIVersion() != it.object.GetAPIVersion() {
		if err := g.readLive(ctx, it, it.resource, false); err != nil || !it.isRead {
			return nil, err
		}
	}
	if it.live == nil {
		return g.tryAsNew(ctx, it), nil
	}
	if !options.Replace && !it.hasFault() && it.facts.Unproven == nil && !g.changes(it) {
		return nil, nil
	}
	answer := g.dryRuns.try(ctx, it.resource, it.live, it.object, options)
	if answer != nil && answer.Cause == refusal.Invalid && it.resource != cluster.CRDs && predict.RecreatesIfRefused(it.object, options) {
		it.facts.Immutable = nil
		return g.tryAsNew(ctx, it), nil
	}
	return answer, nil
}

// tryAsNew goes on to the default namespace if the object's own is yet to be made.
// That shows whether it is valid, though not what admission will say.
func (g *gatherer) tryAsNew(ctx context.Context, it *item) *refusal.Refusal {
	answer := g.dryRuns.try(ctx, it.resource, nil, it.object, it.facts.Apply)
	if answer == nil || answer.Cause != refusal.NoNamespace {
		return answer
	}
	moved, options := shallowCopy(it.object), it.facts.Apply
	moved.SetNamespace(metav1.NamespaceDefault)
	options.Hook = true // so that it is not merged with a namesake
	if elsewhere := g.dryRuns.try(ctx, it.resource, nil, moved, options); elsewhere != nil && elsewhere.Cause == refusal.Invalid {
		return elsewhere
	}
	return answer
}

func (it *item) hasFault() bool {
	f := it.facts
	return len(f.Invalid)+len(f.Immutable)+len(f.Unmergeable)+len(f.UnknownFields) > 0
}

// changes tells whether the sync makes any difference to an object that has been read.
func (g *gatherer) changes(it *item) bool {
	if it.live == nil {
		return true
	}
	k := kind.Of(it.object.GroupVersionKind())
	if s := g.kinds[it.object.GroupVersionKind().GroupKind()]; s != nil && s.next != nil {
		k = cmp.Or(s.nextKinds()[it.object.GroupVersionKind().Version], k)
	}
	_, changes := predict.Changes(k, it.live, it.object, it.facts.Apply)
	return len(changes) > 0
}

// meetsNewCRD tells that a dry run was validated by a CRD that the sync replaces first.
func (g *gatherer) meetsNewCRD(it *item) bool {
	s := g.kinds[it.object.GroupVersionKind().GroupKind()]
	return s != nil && s.next != s.live && s.comesBefore(it)
}

// settle records an answer that holds whatever else the sync does, and tells whether it was one.
func (g *gatherer) settle(it *item, answer *refusal.Refusal) bool {
	facts := &it.facts
	switch {
	case answer.Cause != refusal.None && answer.Cause != refusal.Invalid, answer.Taken:
		return false
	case g.meetsNewCRD(it):
		// The gate's own validation, under the new CRD, stands.
	case answer.Cause == refusal.Invalid:
		it.noteInvalid(answer)
	default:
		facts.DryRun = &policies.DryRun{Outcome: outcomeAccepted}
		facts.Invalid, facts.Immutable, facts.Unmergeable = nil, nil, nil
		facts.Unproven = nil
		if predict.RefusesUnknownFields(facts.Apply) {
			facts.UnknownFields = nil
		}
	}
	return true
}

// noteInvalid keeps the gate's own account where it has one, which is the more exact.
func (it *item) noteInvalid(answer *refusal.Refusal) {
	facts := &it.facts
	facts.DryRun = &policies.DryRun{Outcome: outcomeInvalid}
	isBlocked := len(facts.Invalid)+len(facts.Unmergeable) > 0 || facts.UnknownFields != nil && !facts.Apply.SkipValidation
	if isBlocked {
		return
	}
	if facts.Immutable == nil {
		facts.Invalid, facts.Immutable = shortened(answer.Invalid), shortened(answer.Immutable)
	} else if answer.Immutable == nil && kind.IsBuiltIn(facts.Group) {
		facts.Invalid = shortened(answer.Invalid)
	}
	facts.Unmergeable, facts.UnknownFields = shortened(answer.Unmergeable), append(facts.UnknownFields, answer.UnknownFields...)
	facts.Unproven = nil
}

func shortened(problems []policies.Problem) []policies.Problem {
	var short []policies.Problem
	for _, problem := range problems {
		if !hasOwnFact(problem) {
			short = append(short, policies.Problem{Field: problem.Field, Message: shortenMiddle(problem.Message)})
		}
	}
	return sorted(short)
}

// weigh records a refusal as a denial, or else says why the sync may fare otherwise.
func (g *gatherer) weigh(ctx context.Context, it *item, answer *refusal.Refusal, rest *restOfSync) {
	doubt := rest.doubt(it, answer)
	if doubt == "" && answer.Cause == refusal.Admission {
		doubt = g.doubtCaller(ctx, it, answer)
	}
	message := text.Shorten(strings.TrimSpace(answer.Message), maxDenial)
	switch {
	case doubt != "" && answer.Taken:
		it.facts.DryRun = &policies.DryRun{Outcome: outcomeUnproven, Message: "An address or a port of it is taken.", Doubt: doubt}
	case doubt != "":
		it.facts.DryRun = &policies.DryRun{Outcome: outcomeUnproven, Message: message, Doubt: doubt}
	case answer.Taken:
		it.noteInvalid(answer)
	default:
		it.facts.DryRun = &policies.DryRun{Outcome: outcomeDenied, Message: message}
	}
}

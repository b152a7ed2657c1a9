package writeback

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

// EngineRenders are an Application's manifests as the engine renders them, with its own plugins and keys.
type EngineRenders struct {
	// Before and Again are two renders without the edits, which show what is random. After has the edits.
	Before, Again, After []*unstructured.Unstructured
}

// Verdict is what the engine's renders show of some edits.
type Verdict struct {
	// Stalls has an entry for each change that is not paid, by its position.
	Stalls map[int]*Stall
	// Effects name what else differs. They have no values, which the engine may have decrypted.
	Effects []string
}

// NeedsConfirming tells whether some edit was proved on a part of its source only.
func (r *Result) NeedsConfirming() bool {
	return slices.ContainsFunc(r.Outcomes, func(o Outcome) bool { return len(o.Omitted) > 0 })
}

// Confirm puts a plan's edits to the same proof again, with the engine's renders.
func (r *Result) Confirm(changes []Change, renders EngineRenders) Verdict {
	before, after := engineView(renders.Before), engineView(renders.After)
	s := &source{}
	s.noteRandom(before, engineView(renders.Again))
	verdict := Verdict{Stalls: map[int]*Stall{}}
	changes = slices.Clone(changes)
	for i, c := range changes {
		changes[i] = c.cleaned(before.object(c.Object).Object)
		unpaid := changes[i].unpaid(after)
		if omitted := r.Outcomes[i].Omitted; len(omitted) > 0 && len(unpaid) > 0 {
			what := c.Object.String()
			if !unpaid[0].Whole() {
				what = unpaid[0].Path
			}
			verdict.Stalls[i] = stall(NoProvableEdit, "Argo CD rendered an edit to %s with %s, and %s was not as it is live. Make the change by hand where that is set.",
				r.Outcomes[i].Files[0].Path, some(omitted), what)
		}
	}
	verdict.Effects = s.prove(changes, before, after).effectNames()
	return verdict
}

// Reject is the verdict that no edit which needed confirming stands.
func (r *Result) Reject(why *Stall) Verdict {
	verdict := Verdict{Stalls: map[int]*Stall{}}
	for i, o := range r.Outcomes {
		if len(o.Omitted) > 0 {
			verdict.Stalls[i] = why
		}
	}
	return verdict
}

// AddEffects tells of those that only the engine saw, with the first edit that it confirmed.
func (r *Result) AddEffects(effects []string) {
	first := &r.Outcomes[slices.IndexFunc(r.Outcomes, func(o Outcome) bool { return len(o.Omitted) > 0 })]
	for _, effect := range effects {
		if !slices.ContainsFunc(r.Outcomes, func(o Outcome) bool { return slices.Contains(o.Effects, effect) }) {
			first.Effects = append(first.Effects, effect)
		}
	}
}

func engineView(manifests []*unstructured.Unstructured) view {
	// Which source an object comes from is not known, so the proof allows what it allows a chart.
	v := view{source: render.Source{Kind: render.Helm}}
	for _, m := range manifests {
		_, generated := gitops.Unhashed(v1alpha1.ObjectReference{APIGroup: m.GroupVersionKind().Group, Kind: m.GetKind(), Name: m.GetName()})
		v.objects = append(v.objects, render.Object{Unstructured: *m, File: render.File{Path: m.GetKind()}, Generated: generated})
	}
	return v
}

package hold

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// Each trial of a mixture validates the object, so their number is bounded.
const (
	mostFixesTriedAlone  = 100
	mostFixesTriedInTwos = 12
)

// mixture is the incoming object with some of the live one in it.
type mixture struct {
	*decider
	ctx   context.Context
	fixes []fix
	// dropped has, for each fix that Git wins, the rule that it would have broken.
	dropped map[int]string
	// partners are fields that are not owed, and without which a fix would not work.
	partners []field.Path
	// old is the object that the API server validates the write against.
	old map[string]any
	// tolerated are the ties that are broken in the live object too.
	tolerated []string
}

// mix puts the fixes into the write, as far as the result is sound. With a
// request of 256Mi and a limit of 512Mi in Git, raised to 1Gi and 2Gi in an emergency:
//
//	Git's new limit   the write gets
//	512Mi             1Gi and 2Gi: Git has not changed
//	3Gi               1Gi and 3Gi: the limit is Git's, and the request fits it
//	768Mi             256Mi and 768Mi: the request would not fit, so Git wins both
func (d *decider) mix(ctx context.Context, fixes []fix, v versions, creating bool) {
	if len(fixes) == 0 {
		return
	}
	slices.SortStableFunc(fixes, func(a, b fix) int { return len(a.path) - len(b.path) })
	m := &mixture{decider: d, ctx: ctx, fixes: fixes, dropped: map[int]string{}}
	if !creating {
		m.old = d.Live
	}
	if d.remade || !field.Equal(field.Declared(d.Live), field.Declared(m.build())) {
		m.mend(v)
	}
	for i, f := range fixes {
		if rule, dropped := m.dropped[i]; dropped {
			d.lose(f.entry.Latest(), v1alpha1.Loss{Path: f.entry.Path, Cause: v1alpha1.LossTied, Detail: rule})
		} else if !f.untouched {
			d.keep(f.entry, v)
		}
	}
	if held := m.build(); !field.Equal(held, d.Incoming) {
		d.Held = held
	}
}

// keep counts a fix as held. If the final write still lacks it, it is too late for that.
func (d *decider) keep(e *debt.Entry, v versions) {
	d.Kept = append(d.Kept, e)
	if d.Final && !v.incoming.Shows(e.FieldChange, false) {
		noteLoss(e.Latest(), v1alpha1.Loss{Path: e.Path, Cause: v1alpha1.LossUndone})
	}
}

func (m *mixture) build() map[string]any {
	object := runtime.DeepCopyJSON(m.Incoming)
	for i, f := range m.fixes {
		switch _, dropped := m.dropped[i]; {
		case dropped && f.untouched:
			field.Remove(object, f.path)
		case !dropped && !f.untouched:
			field.Take(object, m.Live, f.path)
		}
	}
	for _, path := range m.partners {
		field.Take(object, m.Live, path)
	}
	return object
}

func (m *mixture) broken() []string {
	return slices.DeleteFunc(m.Kind.BrokenTies(m.ctx, m.build(), m.old), func(rule string) bool { return slices.Contains(m.tolerated, rule) })
}

// mend changes the mixture until it is sound, or until nothing helps because Git's own version is not.
func (m *mixture) mend(v versions) {
	if len(m.broken()) == 0 {
		return
	}
	if !m.remade {
		m.tolerated = m.Kind.BrokenTies(m.ctx, m.Live, m.Live)
	}
	broken := m.broken()
	if len(broken) == 0 {
		return
	}
	m.NeedsHistory = true
	m.keepPartners(v, len(broken))
	for broken = m.broken(); len(broken) > 0; broken = m.broken() {
		if !m.dropFewest(broken) {
			return
		}
	}
}

// keepPartners mends a mixture that is broken only because the write removes
// drift. A fix to a mount needs its volume, even if that is left over from an
// earlier emergency and is no longer owed.
func (m *mixture) keepPartners(v versions, broken int) {
	for _, difference := range field.DiffBy(m.Kind.ListKeys, m.Live, m.build()) {
		if path, err := field.Parse(difference.Path); err == nil && m.isDrift(difference.Path, v) {
			m.partners = append(m.partners, path)
		}
	}
	best := len(m.broken())
	if best >= broken || len(m.partners) > mostFixesTriedAlone {
		m.partners = nil
	}
	for i := range slices.Backward(m.partners) {
		needed := m.partners
		if m.partners = slices.Delete(slices.Clone(needed), i, i+1); len(m.broken()) > best {
			m.partners = needed
		}
	}
}

// isDrift tells that the write changes a field that is not owed, although Git has not changed it.
func (m *mixture) isDrift(path string, v versions) bool {
	if slices.ContainsFunc(m.ledger.Differing(), func(e *debt.Entry) bool { return field.Overlap(e.Path, path) }) {
		return false
	}
	if v.byEngine && field.Is(v.synced.At(path), v.incoming.At(path)) {
		return true
	}
	unowed, known := m.ledger.Unowed(path, v.live.At(path))
	return known && v.incoming.HasBaseline(unowed)
}

// dropFewest gives up as few fixes as it can find that leave less broken. It fails if there are none.
func (m *mixture) dropFewest(broken []string) bool {
	var left []int
	for i := range m.fixes {
		if _, dropped := m.dropped[i]; !dropped {
			left = append(left, i)
		}
	}
	for _, group := range groupsOf(left) {
		if m.tryWithout(group, broken) {
			return true
		}
	}
	if len(left) == 0 || !m.tryWithout(left, broken) {
		return false
	}
	best := len(m.broken())
	for _, i := range left[:min(len(left), mostFixesTriedAlone)] {
		rule := m.dropped[i]
		if delete(m.dropped, i); len(m.broken()) > best {
			m.dropped[i] = rule
		}
	}
	return true
}

// groupsOf lists each fix alone, and then each two.
func groupsOf(fixes []int) (groups [][]int) {
	for _, i := range fixes[:min(len(fixes), mostFixesTriedAlone)] {
		groups = append(groups, []int{i})
	}
	for n := 0; n < len(fixes) && len(fixes) <= mostFixesTriedInTwos; n++ {
		for _, j := range fixes[n+1:] {
			groups = append(groups, []int{fixes[n], j})
		}
	}
	return groups
}

// tryWithout drops some fixes, if that leaves less broken.
func (m *mixture) tryWithout(group []int, before []string) bool {
	for _, i := range group {
		m.dropped[i] = ""
	}
	after := m.broken()
	helps := len(after) < len(before)
	mended := slices.IndexFunc(before, func(rule string) bool { return !slices.Contains(after, rule) })
	for _, i := range group {
		if helps {
			m.dropped[i] = before[max(mended, 0)]
		} else {
			delete(m.dropped, i)
		}
	}
	return helps
}

package drift

import (
	"slices"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// pairing matches the items of Git's list with those of the live one.
type pairing struct {
	git, live, stored []any
	// partner has the live index for each of Git's items, or -1.
	partner []int
	taken   []bool
	// gitKeys and liveKeys are zero for items that have no key.
	gitKeys, liveKeys []field.Step
}

func (p *pairing) views(i, j int) views {
	v := views{git: p.git[i], live: p.live[j]}
	if i < len(p.stored) {
		v.stored = p.stored[i]
	}
	return v
}

// pair gives each of Git's items that has no partner the first free one that
// fits. It starts at the item's own place, so a list in order takes one try each.
func (p *pairing) pair(fits func(i, j int) bool) {
	for i := range p.git {
		for n := 0; p.partner[i] < 0 && n < len(p.live); n++ {
			if j := (i + n) % len(p.live); !p.taken[j] && fits(i, j) {
				p.partner[i], p.taken[j] = j, true
			}
		}
	}
}

func (p *pairing) inOrder() bool {
	return slices.IsSorted(slices.DeleteFunc(slices.Clone(p.partner), func(j int) bool { return j < 0 }))
}

func (c *comparison) lists(at location, git, live, stored []any) {
	p := &pairing{git: git, live: live, stored: stored, partner: slices.Repeat([]int{-1}, len(git)), taken: make([]bool, len(live))}
	if !slices.ContainsFunc(slices.Concat(git, live), isMap) {
		c.plainLists(at, p)
		return
	}
	c.pairItems(at, p)
	if !p.inOrder() {
		c.add(Reordered, at, views{})
	}
	for i, j := range p.partner {
		if j < 0 {
			c.add(Missing, at.item(p.gitKeys[i], i, git[i]), views{git: git[i]})
		} else {
			c.compare(at.item(p.liveKeys[j], j, live[j]), p.views(i, j), nil)
		}
	}
	for j, taken := range p.taken {
		if !taken {
			c.add(Extra, at.item(p.liveKeys[j], j, live[j]), views{live: live[j]})
		}
	}
}

func isMap(value any) bool {
	_, ok := value.(map[string]any)
	return ok
}

// pairItems pairs by key. Items without one are paired if they are the same,
// then if the live one only has more, and the rest in their order.
func (c *comparison) pairItems(at location, p *pairing) {
	names := at.names()
	var keyed bool
	if p.gitKeys, p.liveKeys, keyed = field.ItemSteps(names[len(names)-1], p.git, p.live); keyed {
		p.pair(func(i, j int) bool { return slices.Equal(p.gitKeys[i].Item, p.liveKeys[j].Item) })
		return
	}
	p.gitKeys, p.liveKeys = make([]field.Step, len(p.git)), make([]field.Step, len(p.live))
	p.pair(func(i, j int) bool { return field.Equal(p.git[i], p.live[j]) })
	p.pair(func(i, j int) bool {
		trial := comparison{manifest: c.manifest}
		trial.compare(at.item(field.Step{}, j, p.live[j]), p.views(i, j), nil)
		return !slices.ContainsFunc(trial.differences, func(d Difference) bool { return d.Change != Extra && d.Change != Reordered })
	})
	p.pair(func(int, int) bool { return true })
}

// plainLists compares lists of plain values, each as a whole.
func (c *comparison) plainLists(at location, p *pairing) {
	p.pair(func(i, j int) bool { return field.Equal(p.git[i], p.live[j]) })
	lacks, adds := slices.Contains(p.partner, -1), slices.Contains(p.taken, false)
	both, name := views{git: p.git, live: p.live}, at[len(at)-1].Key
	switch {
	case lacks && len(p.live) == 0:
		c.add(Missing, at, views{git: p.git})
	case adds && len(p.git) == 0:
		c.add(Extra, at, views{live: p.live})
	case adds && !lacks && name == "finalizers":
		c.add(Extra, at, both)
	case adds || lacks:
		c.add(Changed, at, both)
	case !p.inOrder():
		c.add(Reordered, at, both)
	}
}

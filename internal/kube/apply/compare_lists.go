package apply

import (
	"slices"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// pairing matches the items of a manifest's list with those of the live one.
type pairing struct {
	declared, stored, live []any
	// partner has the live index for each declared item, or -1.
	partner []int
	taken   []bool
	// declaredKeys and liveKeys are zero for items that have no key.
	declaredKeys, liveKeys []field.Step
}

// storedItems are the declared items with their defaults, which may be among their keys.
func (p *pairing) storedItems() []any {
	if len(p.stored) == len(p.declared) {
		return p.stored
	}
	return p.declared
}

func (p *pairing) views(i, j int) views {
	return views{declared: p.declared[i], stored: p.storedItems()[i], live: p.live[j]}
}

// pair gives each declared item that has no partner the first free one that
// fits. It starts at the item's own place, so a list in order takes one try each.
func (p *pairing) pair(fits func(i, j int) bool) {
	for i := range p.declared {
		for n := 0; p.partner[i] < 0 && n < len(p.live); n++ {
			if j := (i + n) % len(p.live); !p.taken[j] && fits(i, j) {
				p.partner[i], p.taken[j] = j, true
			}
		}
	}
}

func (p *pairing) pairEqual() {
	p.pair(func(i, j int) bool { return field.Equal(p.storedItems()[i], p.live[j]) })
}

func (p *pairing) inOrder() bool {
	return slices.IsSorted(slices.DeleteFunc(slices.Clone(p.partner), func(j int) bool { return j < 0 }))
}

func (c *comparison) lists(at Location, p *pairing) {
	p.partner, p.taken = slices.Repeat([]int{-1}, len(p.declared)), make([]bool, len(p.live))
	switch {
	case len(p.declared) == 0 && len(p.stored) > 0 && sameLists(c.kind, at.Names(), p.live, p.stored):
		c.add(Extra, at, views{stored: p.stored, live: p.live})
	case slices.ContainsFunc(slices.Concat(p.declared, p.live), isMap):
		c.objectLists(at, p)
	default:
		c.plainLists(at, p)
	}
}

func isMap(value any) bool {
	_, ok := value.(map[string]any)
	return ok
}

func (c *comparison) objectLists(at Location, p *pairing) {
	c.pairObjects(at, p)
	if !p.inOrder() {
		c.add(Reordered, at, views{declared: p.declared, live: p.live})
	}
	for i, j := range p.partner {
		if j < 0 {
			c.add(Missing, at.Item(p.declaredKeys[i], i), views{declared: p.declared[i]})
		} else {
			c.values(at.Item(p.liveKeys[j], j), p.views(i, j))
		}
	}
	for j, taken := range p.taken {
		if !taken {
			c.add(Extra, at.Item(p.liveKeys[j], j), views{live: p.live[j]})
		}
	}
}

// pairObjects pairs by key. Items without one are paired if they are the same,
// then if the live one only has more, and the rest in their order.
func (c *comparison) pairObjects(at Location, p *pairing) {
	names := at.Names()
	var keyed bool
	p.declaredKeys, p.liveKeys, keyed = field.ItemSteps(names[len(names)-1], c.kind.ListKeys(names), p.storedItems(), p.live)
	if keyed {
		p.pair(func(i, j int) bool { return slices.Equal(p.declaredKeys[i].Item, p.liveKeys[j].Item) })
		return
	}
	p.declaredKeys, p.liveKeys = make([]field.Step, len(p.declared)), make([]field.Step, len(p.live))
	p.pairEqual()
	p.pair(func(i, j int) bool {
		trial := comparison{kind: c.kind}
		trial.values(at.Item(field.Step{}, j), p.views(i, j))
		return !slices.ContainsFunc(trial.differences, func(d Difference) bool { return d.Change != Extra && d.Change != Reordered })
	})
	p.pair(func(int, int) bool { return true })
}

// plainLists compares lists of plain values, each as a whole.
func (c *comparison) plainLists(at Location, p *pairing) {
	p.pairEqual()
	lacks, adds := slices.Contains(p.partner, -1), slices.Contains(p.taken, false)
	both := views{declared: p.declared, stored: p.storedItems(), live: p.live}
	switch {
	case lacks && len(p.live) == 0:
		c.add(Missing, at, views{declared: p.declared})
	case adds && len(p.declared) == 0:
		c.add(Extra, at, views{stored: p.stored, live: p.live})
	case adds && !lacks && at[len(at)-1].Key == "finalizers":
		c.add(Extra, at, both)
	case adds || lacks:
		c.add(Changed, at, both)
	case !p.inOrder():
		c.add(Reordered, at, both)
	}
}

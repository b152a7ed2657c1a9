package survey

import (
	"cmp"
	"slices"

	"github.com/glassgate/glassgate/policies"
)

const (
	maxGroups = 200
	maxNames  = 20
)

// trait is something that objects can have in common.
type trait struct{ version, field, message, manager, deployer string }

func (t trait) compare(g policies.Group) int {
	return cmp.Or(cmp.Compare(t.version, g.Version), cmp.Compare(t.field, g.Field), cmp.Compare(t.message, g.Message),
		cmp.Compare(t.manager, g.Manager), cmp.Compare(t.deployer, g.Deployer))
}

// tally keeps the groups and names that sort first, so that what it holds does
// not depend on the order in which workers finish.
type tally []policies.Group

func (groups *tally) add(name string, traits []trait) {
	seen := make(map[trait]bool, len(traits))
	for _, t := range traits {
		at, found := slices.BinarySearchFunc(*groups, t, func(g policies.Group, t trait) int { return -t.compare(g) })
		if seen[t] || at == maxGroups {
			continue
		}
		if seen[t] = true; !found {
			*groups = insert(*groups, at, policies.Group{Version: t.version, Field: t.field, Message: t.message, Manager: t.manager, Deployer: t.deployer}, maxGroups)
		}
		group := &(*groups)[at]
		group.Count++
		if at, _ := slices.BinarySearch(group.Names, name); at < maxNames {
			group.Names = insert(group.Names, at, name, maxNames)
		}
	}
}

func insert[S ~[]E, E any](s S, at int, value E, limit int) S {
	return slices.Insert(s[:min(len(s), limit-1)], at, value)
}

type totals struct {
	count, unconverted, hidden                      int
	lost, invalid, alreadyInvalid, status, managers tally
	unmergeable, releases, applications             tally
}

func (t *totals) add(name string, r result) {
	if r.counted {
		t.count++
	}
	if r.unconverted {
		t.unconverted++
	}
	if r.hidden {
		t.hidden++
	}
	t.lost.add(name, r.lost)
	t.invalid.add(name, r.invalid)
	t.alreadyInvalid.add(name, r.alreadyInvalid)
	t.status.add(name, r.status)
	t.managers.add(name, r.managers)
	t.unmergeable.add(name, r.unmergeable)
	t.releases.add(name, r.releases)
	t.applications.add(name, r.applications)
}

func (t *totals) objects() policies.Objects {
	return policies.Objects{
		Count: t.count, Unconverted: t.unconverted, Hidden: t.hidden,
		Lost: t.lost, Invalid: t.invalid, AlreadyInvalid: t.alreadyInvalid, Status: t.status, Managers: t.managers,
		Unmergeable: t.unmergeable, Releases: t.releases, Applications: t.applications,
	}
}

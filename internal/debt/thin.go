package debt

import (
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// Thin returns open records that come to the same debt as the given ones, and
// are few however often a script has changed one field. It is for the hold,
// which ends nothing. The arguments are left alone.
//
// Of an unbroken chain of changes to a field, only the first, which knows the
// baseline, and the last steps matter. If three steps were kept:
//
//	1->2  2->3  3->4  4->5  5->6  6->7
//	1->2              2->5  5->6  6->7
func Thin(stored []*Change) []Change {
	changes, byName := make([]*Change, len(stored)), make(map[string]*Change, len(stored))
	for i, change := range stored {
		changes[i], byName[change.Name] = workingCopy(*change), change
	}
	Sort(changes)
	t := thinner{changes: changes, chains: map[string]*chain{}, seen: newPathIndex(), cuts: map[link]cut{}}
	for i, change := range changes {
		if !isPlain(change) {
			t.endAll()
			continue
		}
		for j := range change.Spec.Fields {
			t.add(link{i, j})
		}
	}
	t.endAll()
	var thinned []Change
	for i, change := range changes {
		record := *byName[change.Name]
		if record.Spec.Fields = t.fieldsLeft(i); len(record.Spec.Fields) > 0 || len(change.Spec.Fields) == 0 {
			thinned = append(thinned, record)
		}
	}
	return thinned
}

// isPlain tells an update of which nothing is known that its fields do not say.
func isPlain(change *Change) bool {
	status, seen := &change.Status, &change.Status.Seen
	notes := len(status.Released) + len(status.Baselines) + len(seen.Baselines) + len(seen.Losses) + len(seen.DeletedBy) + len(seen.CurrentName)
	failed := status.Missed || status.Outcome == v1alpha1.OutcomeNotStored
	return isUpdate(change) && change.Spec.NotOwed == "" && status.Settlement == nil && notes == 0 && !failed
}

// link is one field of one change, by their positions.
type link struct{ change, field int }

// chain is the changes to one field, of which each found what the one before had left.
type chain struct {
	links []link
	// beaten are attempts that lost to one of the links.
	beaten []link
}

// cut drops a link, or gives it the new value of an earlier one for its old value.
type cut struct{ follows *link }

type thinner struct {
	changes []*Change
	chains  map[string]*chain
	// seen has the position in paths of each path that has had a chain.
	seen  pathIndex
	paths []string
	cuts  map[link]cut
}

func (t *thinner) fieldOf(l link) v1alpha1.FieldChange {
	return t.changes[l.change].Spec.Fields[l.field]
}

func (t *thinner) add(next link) {
	f := t.fieldOf(next)
	for _, i := range t.seen.overlapping(f.Path) {
		if t.paths[i] != f.Path {
			t.end(t.paths[i])
		}
	}
	if t.seen.at[f.Path] == nil {
		t.seen.add(f.Path, len(t.paths))
		t.paths = append(t.paths, f.Path)
	}
	if c := t.chains[f.Path]; c != nil {
		last := c.links[len(c.links)-1]
		change := t.changes[next.change]
		switch {
		case IsAttempt(change) && sawSameVersion(t.changes[last.change], change):
			c.beaten = append(c.beaten, next)
			return
		case f.Operation == v1alpha1.OperationUpdate && field.IsNew(t.fieldOf(last), field.Before(f)):
			c.links = append(c.links, next)
			return
		}
		t.end(f.Path)
	}
	t.chains[f.Path] = &chain{links: []link{next}}
}

func (t *thinner) endAll() {
	for path := range t.chains {
		t.end(path)
	}
}

func (t *thinner) end(path string) {
	c := t.chains[path]
	delete(t.chains, path)
	// The last few may yet turn out not to have been stored.
	const kept = maxSteps + 5
	if c == nil || len(c.links) <= kept+1 {
		return
	}
	resume := len(c.links) - kept
	for _, l := range slices.Concat(c.links[1:resume], c.beaten) {
		if l.change < c.links[resume].change {
			t.cuts[l] = cut{}
		}
	}
	t.cuts[c.links[resume]] = cut{follows: &c.links[0]}
}

func (t *thinner) fieldsLeft(change int) (fields []v1alpha1.FieldChange) {
	for i, f := range t.changes[change].Spec.Fields {
		c, isCut := t.cuts[link{change, i}]
		if isCut && c.follows == nil {
			continue
		}
		if isCut {
			first := t.fieldOf(*c.follows)
			f.Old, f.OldDigest = first.New, first.NewDigest
		}
		fields = append(fields, f)
	}
	return fields
}

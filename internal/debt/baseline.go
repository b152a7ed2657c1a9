package debt

import (
	"cmp"
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

const (
	// maxSteps is how many of a field's earlier values are told from a change in Git.
	maxSteps = 20
	// maxValue is the size in bytes above which a step or a baseline is kept as a digest.
	maxValue = 16 << 10
	// notesLimit is how many bytes of baselines fit into one list of a record.
	notesLimit = 100 << 10
)

// IsUnknown tells that the live value had drifted, and that Git's has not been seen yet.
func IsUnknown(baseline *v1alpha1.Baseline) bool {
	return baseline != nil && baseline.Source == v1alpha1.BaselineUnknown
}

// IsGuess tells a baseline that rests on the live object alone. Older records, or the engine, may know better.
func IsGuess(baseline *v1alpha1.Baseline) bool {
	return baseline == nil || IsUnknown(baseline) || baseline.Source == v1alpha1.BaselineLive
}

// Fields are all that is owed.
func (l Ledger) Fields() (fields []v1alpha1.OwedField) {
	for _, e := range l.Differing() {
		fields = append(fields, l.Owed(e))
	}
	return fields
}

// Status has what a Manifest needs to judge the whole debt.
func (l Ledger) Status() *v1alpha1.DebtStatus {
	deletion := Deletion(l.Changes)
	return &v1alpha1.DebtStatus{Operation: l.Operation(), Fields: l.Fields(), Orphaning: deletion != nil && deletion.Spec.Orphaning}
}

// Owed adds to an entry its baseline, and the values that people wrote on the way.
//
// It follows the field's value back through the records, for as long as each
// found what the one before had left. The oldest of them knows what Git had:
//
//	8 <- 5   open        the person owned the field, so it knows nothing; 5 is a step
//	5 <- 4   open        the same; had the chain ended here, the baseline would be unknown
//	4 <- 2   discarded   no sign of drift, so the baseline is 2
//
// What the webhook or the controller has noted on a record since goes before that.
func (l Ledger) Owed(e *Entry) v1alpha1.OwedField {
	t := l.follow(e.Path, field.After(e.FieldChange), e.Changes)
	owed := v1alpha1.OwedField{FieldChange: e.FieldChange}
	if t.steps != nil {
		owed.Steps = &t.steps
	}
	if baseline := t.baseline(); !IsGuess(baseline) || !IsOldValue(baseline, e.FieldChange) {
		owed.Baseline = baseline
	}
	return owed
}

// IsOldValue tells a baseline that says no more than a field's old value does.
func IsOldValue(baseline *v1alpha1.Baseline, f v1alpha1.FieldChange) bool {
	return baseline == nil || !IsUnknown(baseline) && baseline.Path == f.Path && len(baseline.Unknown) == 0 && field.IsOld(f, field.Load(baseline.Value))
}

// Start is the change whose baseline counts for an entry: the first, unless Git has had its way since.
func (l Ledger) Start(e *Entry) *Change {
	return cmp.Or(l.follow(e.Path, field.After(e.FieldChange), e.Changes).start, e.Changes[0])
}

// UpTo returns an entry's changes as far as the last that gave the field a wanted value, or nil.
func (e *Entry) UpTo(wanted func(value any) bool) []*Change {
	path, value := parse(e.Path), field.After(e.FieldChange)
	for i, change := range slices.Backward(e.Changes) {
		if touches(change, e.Path) && !isDeletion(change) && wanted(value) {
			return e.Changes[:i+1]
		}
		before, _ := rewindField(change, path, value)
		value = before.value
	}
	return nil
}

// Unowed is Owed for a field that no open change has touched, with its live
// value. It fails unless a settled change left that value, and knew Git's.
func (l Ledger) Unowed(path string, live any) (v1alpha1.OwedField, bool) {
	baseline := l.follow(path, live, nil).baseline()
	if baseline == nil || IsUnknown(baseline) {
		return v1alpha1.OwedField{}, false
	}
	baseline.Drifted = true
	return v1alpha1.OwedField{FieldChange: v1alpha1.FieldChange{Path: path}, Baseline: baseline}, true
}

// trail is one field being followed back through the records.
type trail struct {
	path field.Path
	// value is what the field was after the record that is being looked at.
	value any
	steps []v1alpha1.Value
	// recorded is what the oldest record so far says of Git, and noted the best note so far.
	recorded, noted *v1alpha1.Baseline
	// drifted tells that the entry's old value is not one of Git's.
	drifted bool
	// start is the oldest of the entry's own changes so far.
	start *Change
}

func (l Ledger) follow(path string, value any, own []*Change) *trail {
	t, end := &trail{path: parse(path), value: value}, len(l.history)
	isOwn := map[*Change]bool{}
	for _, change := range own {
		isOwn[change] = endOf(change, path) == ""
		if position, isFolded := l.positions[change]; isFolded {
			end = position + 1
		} else {
			end = 0
		}
	}
	scope := path
	for left := l.about(scope, own, end); len(left) > 0; {
		position := left[len(left)-1]
		change := l.history[position]
		left = left[:len(left)-1]
		switch {
		case !WasOwed(change) || GaveWay(change):
		case touches(change, scope):
			if !t.stepBack(change, isOwn[change]) {
				return t
			}
		case isOwn[change]:
			t.takeNotes(change)
		}
		if next := t.scope(path); next != scope {
			scope, left = next, l.about(next, own, position)
		}
	}
	return t
}

// scope is wider than the field while its baseline is unknown. An earlier write
// to another part of what holds it may be why the person owned that.
func (t *trail) scope(path string) string {
	if IsUnknown(t.recorded) {
		return t.recorded.Path
	}
	return path
}

// about lists, in order, the positions before end of the given changes and of those that touch a field.
func (l Ledger) about(path string, changes []*Change, end int) []int {
	positions := l.touched.overlapping(path)
	for _, change := range changes {
		if position, isFolded := l.positions[change]; isFolded {
			positions = append(positions, position)
		}
	}
	slices.Sort(positions)
	return slices.DeleteFunc(slices.Compact(positions), func(position int) bool { return position >= end })
}

// stepBack takes in one more record, and tells whether older ones can add anything.
func (t *trail) stepBack(change *Change, own bool) bool {
	before, left := rewindField(change, t.path, t.value)
	switch {
	case !left && !IsStored(change) && field.Is(before.value, t.value):
		return true // The write was not stored.
	case !left && !own:
		return false
	case !left && t.recorded != nil && !IsUnknown(t.recorded):
		t.drifted = true // Git has had its way in between, and the later record started from that.
		return false
	case !own && (t.noted != nil || !IsGuess(t.recorded)):
		return false
	}
	switch endOf(change, t.path.String()) {
	case v1alpha1.ResolutionWrittenBack, v1alpha1.ResolutionSuperseded:
		t.recorded = &v1alpha1.Baseline{Path: t.path.String(), Source: v1alpha1.BaselineLive, Value: field.Store(t.value, field.RecordLimit)}
		return false
	}
	t.takeNotes(change)
	caughtUp := t.noted != nil && t.noted.Source == v1alpha1.BaselineCaughtUp
	if own && t.recorded != nil && !isDeletion(change) && !caughtUp && len(t.steps) < maxSteps {
		t.steps = append(t.steps, field.Store(t.value, maxValue))
	}
	t.value = before.value
	if !isCreation(change) {
		t.recorded = recordedBaseline(change, t.path, before)
	}
	if own && t.recorded != nil {
		t.drifted, t.start = t.recorded.Drifted, change
	}
	return true
}

// noteWeights ranks the sources of notes. Any other comes last.
var noteWeights = map[v1alpha1.BaselineSource]int{v1alpha1.BaselineCaughtUp: 2, v1alpha1.BaselineRendered: 1}

func (t *trail) takeNotes(change *Change) {
	for _, note := range slices.Concat(change.Status.Baselines, change.Status.Seen.Baselines) {
		narrowed, ok := narrowTo(note, t.path)
		if ok && (t.noted == nil || noteWeights[note.Source] > noteWeights[t.noted.Source]) {
			t.noted = narrowed
		}
	}
}

func (t *trail) baseline() *v1alpha1.Baseline {
	baseline := t.recorded
	if t.noted != nil {
		baseline = t.noted
	}
	if baseline != nil {
		baseline.Drifted = t.drifted || baseline.Source == v1alpha1.BaselineCaughtUp
	}
	return baseline
}

// finding is a field's value. Where that is absent, path is the outermost thing that is.
type finding struct {
	path  field.Path
	value any
}

// inside finds a field in the value of what holds it. It fails if that value was not kept.
func inside(outer field.Path, value any, path field.Path) (finding, bool) {
	rest := path[len(outer):]
	switch {
	case len(rest) == 0 || value == nil:
		return finding{outer, value}, true
	case !field.Known(value):
		return finding{path, value}, false
	}
	lacking := field.Lacking(value, rest)
	return finding{path[:len(outer)+len(lacking)], field.In(value, rest)}, true
}

// rewindField gives a field's value before a write, from its value some time
// after. It also tells whether that is the value which the write left.
func rewindField(change *Change, path field.Path, value any) (before finding, left bool) {
	before, left = finding{path, value}, true
	isStill := func(recorded, actual any) bool {
		return field.Is(recorded, actual) || !field.Comparable(recorded, actual)
	}
	printed := path.String()
	for _, f := range slices.Backward(change.Spec.Fields) {
		if field.Under(printed, f.Path) {
			at := parse(f.Path)
			after, known := inside(at, field.After(f), path)
			before, _ = inside(at, field.Before(f), path)
			return before, !known || isStill(after.value, value)
		}
		if field.Under(f.Path, printed) && field.Known(before.value) {
			rest := parse(f.Path)[len(path):]
			left = left && isStill(field.After(f), field.In(before.value, rest))
			before.value, _ = field.With(before.value, rest, field.Before(f), f.Index)
		}
	}
	return before, left
}

// recordedBaseline is what a record says that Git had, of a field that it found as given.
func recordedBaseline(change *Change, path field.Path, found finding) *v1alpha1.Baseline {
	baseline := &v1alpha1.Baseline{Path: found.path.String(), Source: v1alpha1.BaselineLive}
	value := found.value
	for _, note := range change.Spec.Baselines {
		if narrowed, ok := narrowTo(note, path); ok {
			return narrowed
		}
		if !field.Under(note.Path, path.String()) || value == nil || !field.Known(value) {
			continue
		}
		baseline.Drifted = baseline.Drifted || note.Drifted
		if inner := field.Load(note.Value); IsUnknown(&note) || !field.Known(inner) {
			baseline.Unknown = append(baseline.Unknown, note.Path)
		} else {
			value, _ = field.With(value, parse(note.Path)[len(path):], inner, nil)
		}
	}
	baseline.Value = field.Store(value, field.RecordLimit)
	return baseline
}

// narrowTo gives the baseline of a field from that of the field or of what holds it.
func narrowTo(note v1alpha1.Baseline, path field.Path) (*v1alpha1.Baseline, bool) {
	if !field.Under(path.String(), note.Path) {
		return nil, false
	}
	found, known := inside(parse(note.Path), field.Load(note.Value), path)
	note.Path, note.Value = found.path.String(), field.Store(found.value, field.RecordLimit)
	if !known {
		note.Source, note.Value = v1alpha1.BaselineUnknown, v1alpha1.Value{}
	}
	return &note, true
}

// Baseline is what the manifest declares for a field, as a note for a record. A sensitive value that is not sealed is unknown.
func (m Manifest) Baseline(path string, source v1alpha1.BaselineSource) v1alpha1.Baseline {
	steps := parse(path)
	value := field.In(m.object, steps)
	if value != nil && field.Known(value) && m.mask().Hides(steps) {
		return unknownAt(steps)
	}
	return v1alpha1.Baseline{Path: field.Lacking(m.object, steps).String(), Source: source, Value: field.Store(value, maxValue)}
}

// Note adds a known baseline to some notes, in place of any for the same field. If they are full, they stay as they are.
func Note(notes []v1alpha1.Baseline, baseline v1alpha1.Baseline) []v1alpha1.Baseline {
	added := replaceNote(slices.Clone(notes), baseline)
	if IsUnknown(&baseline) || sizeOf(added) > notesLimit {
		return notes
	}
	return added
}

func replaceNote(notes []v1alpha1.Baseline, baseline v1alpha1.Baseline) []v1alpha1.Baseline {
	i := slices.IndexFunc(notes, func(note v1alpha1.Baseline) bool { return note.Path == baseline.Path })
	if i < 0 {
		return append(notes, baseline)
	}
	notes[i] = baseline
	return notes
}

func sizeOf(notes []v1alpha1.Baseline) (bytes int) {
	const overhead = 150
	for _, note := range notes {
		if bytes += overhead + len(note.Path); note.JSON != nil {
			bytes += len(note.JSON.Raw)
		}
	}
	return bytes
}

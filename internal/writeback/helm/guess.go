package helm

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// slot is a Helm value as it is now. One that only a template names is nil.
type slot struct {
	path valuePath
	old  any
}

// assignment gives a slot a value, or with nil removes it.
type assignment struct {
	slot
	value  any
	marker int
}

// guess is a change of values that might pay a field.
type guess struct {
	set   []assignment
	score int
}

func (g guess) applyTo(values map[string]any) map[string]any {
	for _, a := range g.set {
		values = tree.Mapping(a.path.with(values, a.value))
	}
	return values
}

// String shows only what changes: the rest of a map may be a password.
func (g guess) String() string {
	var parts []string
	for _, a := range g.set {
		if tree.Mapping(a.value) == nil && tree.List(a.value) == nil {
			parts = append(parts, a.path.String()+" to "+tree.Describe(a.value))
			continue
		}
		for _, d := range field.Diff(map[string]any{"v": a.old}, map[string]any{"v": a.value}) {
			parts = append(parts, a.path.String()+d.Path[1:]+" to "+field.DescribeNew(d))
		}
	}
	return strings.Join(parts, " and ")
}

// guesser lists the ways in which charts turn values into fields. A value is
// printed in the field or in a part of its text; a map or a list is pasted into
// something that holds the field; a switch makes it come or go.
type guesser struct {
	slots   []slot
	context words
	guesses []guess
}

// guessValues returns the likeliest guess first.
func guessValues(values map[string]any, references []string, goal edit.Goal) []guess {
	g := &guesser{slots: slotsOf(values, references), context: contextOf(goal)}
	object, f := goal.Target, goal.Field
	old := tree.At(object.Object, f.Steps)
	switch {
	case goal.Creates():
		g.extraObject(f.Value)
	case goal.Deletes():
		g.switches(wordsOf(goal.Ref.Kind), false)
		g.listed(goal.Ref)
	default:
		name := fieldName(f.Steps)
		g.scalars(name, old, f.Value)
		g.image(name, tree.Text(old), tree.Text(f.Value))
		g.pasted(object.Object, f)
		g.printed(name, old, f.Value)
		g.items(name, tree.List(old), tree.List(f.Value))
		g.variable(f, old)
		if old == nil || f.Value == nil {
			g.switches(name, f.Value != nil)
		}
	}
	slices.SortStableFunc(g.guesses, func(a, b guess) int { return cmp.Compare(b.score, a.score) })
	seen := map[string]bool{}
	return slices.DeleteFunc(g.guesses, func(g guess) bool {
		key := ""
		for _, a := range g.set {
			key += a.path.String() + string(field.Encode(a.value).Raw)
		}
		duplicate := seen[key]
		seen[key] = true
		return duplicate
	})
}

func slotsOf(values map[string]any, references []string) []slot {
	for _, reference := range references {
		values = withSlot(values, strings.Split(reference, "."))
	}
	var slots []slot
	var visit func(path valuePath, value any)
	visit = func(path valuePath, value any) {
		slots = append(slots, slot{path, value})
		for _, key := range slices.Sorted(maps.Keys(tree.Mapping(value))) {
			visit(path.child(key), tree.Mapping(value)[key])
		}
		for i, item := range tree.List(value) {
			visit(path.child(i), item)
		}
	}
	visit(nil, values)
	return slots[1:]
}

// withSlot returns values that have an entry, if only a nil one, at a path of keys.
func withSlot(values map[string]any, keys []string) map[string]any {
	child, present := values[keys[0]]
	if present && (len(keys) == 1 || child != nil && tree.Mapping(child) == nil) {
		return values
	}
	if len(keys) > 1 {
		child = withSlot(tree.Mapping(child), keys[1:])
	}
	result := map[string]any{}
	maps.Copy(result, values)
	result[keys[0]] = child
	return result
}

// The evidence for a guess, beside what the value is called.
const (
	noEvidence   = 0
	someEvidence = 4
	sameValue    = 8
)

func (g *guesser) add(s slot, value any, name words, evidence int) {
	if value = withoutNulls(value); !field.Equal(withoutNulls(s.old), value) {
		g.guesses = append(g.guesses, guess{[]assignment{{slot: s, value: value}}, g.context.score(s.path, name, evidence)})
	}
}

// withoutNulls takes out the entries that slotsOf made up, and maps that held only those.
func withoutNulls(value any) any {
	if tree.Mapping(value) == nil {
		return value
	}
	fields := map[string]any{}
	for key, child := range tree.Mapping(value) {
		if kept := withoutNulls(child); kept != nil && (!tree.IsEmpty(kept) || len(tree.Mapping(child)) == 0) {
			fields[key] = kept
		}
	}
	return fields
}

func vacant(value any) bool { return tree.IsEmpty(value) || value == "" }

// typedLike keeps a number a number, though a variable or an argument holds it as text.
func typedLike(old, value any) any {
	switch old.(type) {
	case int64, float64:
		if n, err := strconv.ParseInt(tree.Text(value), 10, 64); err == nil && tree.Text(n) == tree.Text(value) {
			return n
		}
	case bool:
		if value == "true" || value == "false" {
			return value == "true"
		}
	}
	return value
}

// scalars guesses values that are printed as the field, or as a part of it.
func (g *guesser) scalars(name words, old, value any) {
	if !tree.IsScalar(old) && !tree.IsScalar(value) {
		return
	}
	for _, s := range g.slots {
		switch {
		case tree.IsScalar(old) && tree.IsScalar(s.old) && tree.SameAmount(s.old, old):
			g.add(s, typedLike(s.old, value), name, sameValue)
		case vacant(s.old) && len(tree.Mapping(s.old)) == 0 && tree.List(s.old) == nil && tree.IsScalar(value):
			g.add(s, value, name, noEvidence)
		case tree.IsScalar(s.old) && old == nil && g.context.score(s.path, name, noEvidence) > 0:
			g.add(s, typedLike(s.old, value), name, noEvidence) // A template may leave out a default.
		}
	}
	g.parts(name, tree.Text(old), tree.Text(value))
}

// parts guesses values that are printed within a text. In a file, each line that
// changed can have a value of its own.
func (g *guesser) parts(name words, old, value string) {
	if old == "" || value == "" {
		return
	}
	g.part(name, old, value)
	oldLines, lines := strings.Split(old, "\n"), strings.Split(value, "\n")
	if len(lines) == 1 || len(lines) != len(oldLines) {
		return
	}
	var all guess
	for i, line := range lines {
		one := &guesser{slots: g.slots, context: g.context}
		if line != oldLines[i] {
			one.part(wordsOf(line), oldLines[i], line)
		}
		if len(one.guesses) > 0 {
			best := slices.MaxFunc(one.guesses, func(a, b guess) int { return a.score - b.score })
			all, g.guesses = guess{append(all.set, best.set...), max(all.score, best.score+1)}, append(g.guesses, one.guesses...)
		}
	}
	if len(all.set) > 1 {
		g.guesses = append(g.guesses, all)
	}
}

func (g *guesser) part(name words, old, value string) {
	for _, s := range g.slots {
		whole := tree.Text(s.old)
		printed := strings.TrimSpace(whole)
		for from := 0; printed != "" && strings.Contains(old[from:], printed); from++ {
			from += strings.Index(old[from:], printed)
			before, after := old[:from], old[from+len(printed):]
			middle, starts := strings.CutPrefix(value, before)
			if middle, ends := strings.CutSuffix(middle, after); starts && ends && apart(before, printed) && apart(printed, after) {
				g.add(s, typedLike(s.old, strings.Replace(whole, printed, middle, 1)), name, sameValue-1)
			}
		}
	}
}

// apart tells whether two texts can be joined without running two numbers together.
func apart(left, right string) bool {
	const digits = "0123456789"
	return left == "" || right == "" || !strings.Contains(digits, left[len(left)-1:]) || !strings.Contains(digits, right[:1])
}

// switches guesses values that turn something on or off.
func (g *guesser) switches(name words, on bool) {
	for _, s := range g.slots {
		if s.old == !on && g.context.score(s.path, name, noEvidence) > 0 {
			g.add(s, on, name, noEvidence)
		}
	}
}

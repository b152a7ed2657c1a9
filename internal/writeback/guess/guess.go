// Package guess ranks the values that might stand behind a field of what a
// template renders: a chart's values, or an ApplicationSet's parameters. It goes
// by their names and their content, and never reads a template.
package guess

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// Assignment gives a slot a value, or with nil removes it.
type Assignment struct {
	Slot
	Value any
}

// Guess is a change of values that might pay a field.
type Guess struct {
	Set []Assignment
	// Score is above 0 if anything speaks for the guess.
	Score int
}

// IsLikely tells that the values are named after the field, or have its content.
func (g Guess) IsLikely() bool { return g.Score >= likely }

// ApplyTo returns the values as the guess has them.
func (g Guess) ApplyTo(values map[string]any) map[string]any {
	for _, a := range g.Set {
		values = tree.Mapping(a.Path.With(values, a.Value))
	}
	return values
}

// String shows only what changes: the rest of a map may be a password.
func (g Guess) String() string {
	var parts []string
	for _, a := range g.Set {
		if tree.Mapping(a.Value) == nil && tree.List(a.Value) == nil {
			parts = append(parts, a.Path.String()+" to "+tree.Describe(a.Value))
			continue
		}
		for _, d := range field.Diff(map[string]any{"v": a.Old}, map[string]any{"v": a.Value}) {
			parts = append(parts, a.Path.String()+d.Path[1:]+" to "+field.DescribeNew(d))
		}
	}
	return strings.Join(parts, " and ")
}

// guesser lists the ways in which charts turn values into fields. A value is
// printed in the field or in a part of its text; a map or a list is pasted into
// something that holds the field; a switch makes it come or go.
type guesser struct {
	slots   []Slot
	context context
	guesses []Guess
}

// Values returns the likeliest guess first. references are the values that the templates name, as in image.tag.
func Values(values map[string]any, references []string, goal edit.Goal) []Guess {
	g := &guesser{slots: slotsOf(values, references, goal.Ref.Name), context: contextOf(goal)}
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
		g.inside(name, old, f.Value)
		g.items(name, tree.List(old), tree.List(f.Value))
		g.variable(f, old)
		if old == nil || f.Value == nil {
			g.switches(name, f.Value != nil)
		}
	}
	slices.SortStableFunc(g.guesses, func(a, b Guess) int { return cmp.Compare(b.Score, a.Score) })
	seen := map[string]bool{}
	return slices.DeleteFunc(g.guesses, func(g Guess) bool {
		key := ""
		for _, a := range g.Set {
			key += a.Path.String() + string(field.Encode(a.Value).Raw)
		}
		duplicate := seen[key]
		seen[key] = true
		return duplicate
	})
}

// The evidence for a guess, beside what the value is called.
const (
	noEvidence   = 0
	someEvidence = 4
	sameValue    = 8
)

func (g *guesser) add(s Slot, value any, name words, evidence int) {
	if field.Equal(s.Old, value) {
		return
	}
	score := g.context.score(s, name, evidence)
	g.guesses = append(g.guesses, Guess{[]Assignment{{s, value}}, score})
	// Helm prints a number from a million up as 1e+06, unless the template converts it.
	if n, isNumber := value.(int64); isNumber && max(n, -n) >= 1_000_000 {
		g.guesses = append(g.guesses, Guess{[]Assignment{{s, tree.Text(n)}}, score})
	}
}

// each guesses for several parts of a field, and adds one guess that has the best for each.
func (g *guesser) each(parts []func(*guesser)) {
	var all Guess
	guessed := 0
	for _, guessPart := range parts {
		one := &guesser{slots: g.slots, context: g.context}
		if guessPart(one); len(one.guesses) == 0 {
			continue
		}
		best := slices.MaxFunc(one.guesses, func(a, b Guess) int { return a.Score - b.Score })
		all, guessed = Guess{append(all.Set, best.Set...), max(all.Score, best.Score+1)}, guessed+1
		g.guesses = append(g.guesses, one.guesses...)
	}
	if guessed > 1 {
		g.guesses = append(g.guesses, all)
	}
}

func vacant(value any) bool { return tree.IsEmpty(value) || value == "" }

// typedLike keeps a number a number, though a variable or an argument holds it as text, and a text a text.
func typedLike(old, value any) any {
	switch old.(type) {
	case string:
		if tree.IsScalar(value) && old != "" {
			return tree.Text(value)
		}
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
		case tree.IsScalar(old) && tree.IsScalar(s.Old) && tree.SameAmount(s.Old, old):
			g.add(s, typedLike(s.Old, value), name, sameValue)
		case vacant(s.Old) && len(tree.Mapping(s.Old)) == 0 && tree.List(s.Old) == nil && tree.IsScalar(value):
			g.add(s, value, name, noEvidence)
		case tree.IsScalar(s.Old) && old == nil && g.context.score(s, name, noEvidence) > 0:
			g.add(s, typedLike(s.Old, value), name, noEvidence) // A template may leave out a default.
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
	var changed []func(*guesser)
	for i, line := range lines {
		if line != oldLines[i] {
			changed = append(changed, func(one *guesser) { one.part(wordsOf(line), oldLines[i], line) })
		}
	}
	g.each(changed)
}

func (g *guesser) part(name words, old, value string) {
	for _, s := range g.slots {
		whole := tree.Text(s.Old)
		printed := strings.TrimSpace(whole)
		for from := 0; printed != "" && strings.Contains(old[from:], printed); from++ {
			from += strings.Index(old[from:], printed)
			before, after := old[:from], old[from+len(printed):]
			middle, starts := strings.CutPrefix(value, before)
			if middle, ends := strings.CutSuffix(middle, after); starts && ends && apart(before, printed) && apart(printed, after) {
				g.add(s, typedLike(s.Old, strings.Replace(whole, printed, middle, 1)), name, sameValue-1)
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
		if s.Old == !on && g.context.score(s, name, noEvidence) > 0 {
			g.add(s, on, name, noEvidence)
		}
	}
}

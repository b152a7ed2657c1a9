package guess

import (
	"regexp"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// words is a set of the words in some names. Chart authors mostly call a value
// after the field that it sets, which puts the right guess near the top.
type words map[string]bool

var (
	word = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	// fillers say nothing about what a value is for.
	fillers  = []string{"extra", "additional", "custom", "count", "enabled", "enable", "create", "var", "variable", "override", "value", "spec", "yaml"}
	synonyms = map[string]string{"environment": "env", "argument": "arg", "flag": "arg", "option": "arg", "cmd": "arg", "template": "pod", "configuration": "config", "data": "config"}
	// abbreviations are what charts call some kinds.
	abbreviations = map[string]string{"HorizontalPodAutoscaler": "hpa autoscaling", "PodDisruptionBudget": "pdb"}
)

func wordsOf(names ...string) words {
	set := words{}
	for _, name := range names {
		for _, w := range word.FindAllString(name+" "+abbreviations[name], 50) {
			w = strings.TrimSuffix(strings.ToLower(w), "s")
			if synonym := synonyms[w]; synonym != "" {
				w = synonym
			}
			if !slices.Contains(fillers, w) {
				set[w] = true
			}
		}
	}
	return set
}

// fieldName is what the end of a path is called. A variable's value goes by the variable's name.
func fieldName(path field.Path) words {
	for _, step := range slices.Backward(path) {
		name := wordsOf(step.Key)
		if step.IsItem() {
			name = wordsOf(step.Item[0].Value)
		}
		if len(name) > 0 {
			return name
		}
	}
	return nil
}

// context is what is around a field, and tells the components of a chart apart.
type context struct {
	words      words
	objectName string
}

func contextOf(goal edit.Goal) context {
	template := strings.ReplaceAll(goal.Target.File.Path, "templates/", "")
	component := goal.Target.GetLabels()["app.kubernetes.io/component"]
	return context{wordsOf(goal.Ref.Kind, goal.Ref.Name, template, component, goal.Field.Path), goal.Ref.Name}
}

const (
	baseScore = 20
	// likely is the score of a value that is named after the field, and after nothing else.
	likely = baseScore + 4
)

// score ranks a value as the one behind a field of some name. With neither
// evidence nor a word of that name, it is not above 0.
func (c context) score(s Slot, name words, evidence int) int {
	score, named := baseScore+evidence, false
	for word := range s.allWords {
		switch {
		case name[word] && s.lastWords[word]:
			score, named = score+4, true
		case name[word]:
			score, named = score+1, named || s.isEmptyUnder(word)
		case c.words[word]:
			score++
		default:
			score -= 3
		}
	}
	if len(s.names) > 2 && slices.Contains(s.names[1:], c.objectName) {
		score += 4 // It is in the object's own entry of a list or a map.
	}
	if !named && evidence < someEvidence {
		return min(score-2*baseScore, 0)
	}
	return max(score, 1)
}

// isEmptyUnder tells that a value is an empty map or list right below a key with some word, as in extraArgs.main.
func (s Slot) isEmptyUnder(word string) bool {
	return len(s.names) > 1 && tree.IsEmpty(s.Old) && wordsOf(s.names[len(s.names)-2])[word]
}

// covers tells whether the words include all that a value is called.
func (w words) covers(s Slot) bool {
	for word := range s.lastWords {
		if !w[word] {
			return false
		}
	}
	return len(s.lastWords) > 0
}

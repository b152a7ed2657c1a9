package helm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/edit"
)

// words is a set of the words in some names. Chart authors mostly call a value
// after the field that it sets, which puts the right guess near the top.
type words map[string]bool

var (
	word = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	// fillers say nothing about what a value is for.
	fillers  = []string{"extra", "additional", "custom", "count", "enabled", "enable", "create", "var", "variable", "override", "value", "spec", "yaml"}
	synonyms = map[string]string{"environment": "env", "argument": "arg", "flag": "arg", "template": "pod", "configuration": "config", "data": "config"}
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

// contextOf has the words around a field, which tell the components of a chart apart.
func contextOf(goal edit.Goal) words {
	template := strings.ReplaceAll(goal.Target.File.Path, "templates/", "")
	return wordsOf(goal.Ref.Kind, goal.Ref.Name, template, goal.Target.GetLabels()["app.kubernetes.io/component"], goal.Field.Path)
}

// words returns those of the whole path, and those of its last key that has any.
func (p valuePath) words() (all, last words) {
	var keys []string
	for _, step := range p {
		if key, ok := step.(string); ok {
			if keys = append(keys, key); len(wordsOf(key)) > 0 {
				last = wordsOf(key)
			}
		}
	}
	return wordsOf(keys...), last
}

const (
	baseScore = 20
	// likely is the score of a value that is named after the field, and after nothing else.
	likely = baseScore + 4
)

// score ranks a value as the one behind a field of some name. With neither
// evidence nor a word of that name, it is not above 0.
func (w words) score(path valuePath, name words, evidence int) int {
	all, last := path.words()
	score, named := baseScore+evidence, false
	for word := range all {
		switch {
		case name[word] && last[word]:
			score, named = score+4, true
		case name[word] || w[word]:
			score++
		default:
			score -= 3
		}
	}
	if !named && evidence < someEvidence {
		return min(score-2*baseScore, 0)
	}
	return max(score, 1)
}

// covers tells whether the words include all that a value is called.
func (w words) covers(path valuePath) bool {
	_, last := path.words()
	for word := range last {
		if !w[word] {
			return false
		}
	}
	return len(last) > 0
}

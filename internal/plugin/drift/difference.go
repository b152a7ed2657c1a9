package drift

import (
	"math"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// differenceOf adds to a difference what the rules need to know of its values.
func differenceOf(k *kind.Kind, found apply.Difference) Difference {
	d := Difference{Change: found.Change, Git: found.Declared, Live: found.Live, Default: found.Default, at: found.At}
	switch d.Change {
	case Changed:
		d.Percent = percent(d.Git, d.Live)
	case Reordered:
		git, live := d.Git.([]any), d.Live.([]any)
		names := d.at.Names()
		d.Ordered = k.Ordered(names) && (names[len(names)-1] != "env" || changesVariables(git, live))
		// The items of a list of objects are compared, and shown, one by one.
		if slices.ContainsFunc(git, isMap) {
			d.Git, d.Live = nil, nil
		}
	}
	return d
}

func isMap(value any) bool {
	_, ok := value.(map[string]any)
	return ok
}

// changesVariables tells whether another order of env gives a container other
// values. $(HOST) expands only after HOST, and the last of two HOSTs wins:
//
//	A=a B=b           to  B=b A=a            does not
//	HOST=db U=$(HOST) to  U=$(HOST) HOST=db  does
func changesVariables(git, live []any) bool {
	gitNames, liveNames := namesOf(git), namesOf(live)
	for i, item := range git {
		name := gitNames[i]
		if slices.Index(gitNames, name) != i {
			return true
		}
		variable, _ := item.(map[string]any)
		value, _ := variable["value"].(string)
		for j, other := range gitNames {
			user, used := slices.Index(liveNames, name), slices.Index(liveNames, other)
			swapped := user >= 0 && used >= 0 && (j < i) != (used < user)
			if swapped && strings.Contains(value, "$("+other+")") {
				return true
			}
		}
	}
	return false
}

func namesOf(variables []any) []string {
	names := make([]string, len(variables))
	for i, item := range variables {
		variable, _ := item.(map[string]any)
		names[i], _ = variable["name"].(string)
	}
	return names
}

// percent is how far live is from git, if both are numbers or quantities.
func percent(git, live any) *float64 {
	from, fromOK := number(git)
	to, toOK := number(live)
	if !fromOK || !toOK || from == 0 {
		return nil
	}
	// Rounded, so that exactly 5% is within 5%.
	distance := math.Round(math.Abs((to-from)/from)*1e8) / 1e6
	if math.IsNaN(distance) || math.IsInf(distance, 0) {
		return nil
	}
	return &distance
}

// longestNumber keeps text such as a commit's id, which may read as 12e3, from counting as a number.
const longestNumber = 24

func number(value any) (float64, bool) {
	if text, isText := value.(string); isText && (len(text) > longestNumber || strings.ContainsAny(text, "eE")) {
		return 0, false
	}
	quantity, ok := kind.ParseQuantity(value)
	return quantity.AsApproximateFloat64(), ok
}

// writerOf returns who wrote the live side of a difference, as far as managedFields tell.
func writerOf(owners apply.Owners, live map[string]any, d Difference) *Manager {
	var found []apply.Owner
	switch d.Change {
	case Missing, APIVersion:
	case Reordered:
		found = owners.OfOrder(live, d.at.Path())
	default:
		found = owners.Of(live, d.at.Path())
	}
	if len(found) == 0 {
		return nil
	}
	latest := slices.MaxFunc(found, func(a, b apply.Owner) int { return a.Time.Compare(b.Time) })
	if latest.Time.IsZero() {
		return &Manager{Name: latest.Manager}
	}
	return &Manager{Name: latest.Manager, Time: &latest.Time}
}

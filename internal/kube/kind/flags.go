package kind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// SameFlags tells whether two values of a container's args or command differ at
// most in the order of flags that have different names. A flag keeps the word after
// it, unless it has an =. Nothing moves past any other word, or past --:
//
//	serve --port=80 --log info     serve --log info --port=80     the same
//	--port=80 serve --debug        --port=80 --debug serve        not the same
//	--from=a --from=b              --from=b --from=a              not the same
func SameFlags(path field.Path, a, b any) bool {
	names := path.Names()
	if len(names) < 2 || !slices.Contains([]string{"args", "command"}, path[len(path)-1].Key) || !strings.HasSuffix(strings.ToLower(names[len(names)-2]), "containers") {
		return false
	}
	sortedA, sortedB := sortedFlags(a), sortedFlags(b)
	return len(sortedA) > 0 && slices.Equal(sortedA, sortedB)
}

// argument is a flag with its value, or any other word.
type argument struct {
	// run counts the words before it that nothing may move past.
	run               int
	name, text, value string
}

func sortedFlags(list any) (arguments []argument) {
	items, _ := list.([]any)
	run, ended, takesValue := 0, false, false
	for _, item := range items {
		word, isText := item.(string)
		name, _, hasValue := strings.Cut(word, "=")
		switch ended = ended || word == "--"; {
		case !isText:
			return nil
		case !ended && len(word) > 1 && word[0] == '-':
			arguments, takesValue = append(arguments, argument{run: run, name: strings.TrimPrefix(strings.TrimLeft(name, "-"), "no-"), text: word}), !hasValue
		case !ended && takesValue:
			arguments[len(arguments)-1].value, takesValue = " "+word, false
		default:
			run++
			arguments = append(arguments, argument{run: run, text: word})
		}
	}
	slices.SortStableFunc(arguments, func(a, b argument) int { return cmp.Or(a.run-b.run, cmp.Compare(a.name, b.name)) })
	return arguments
}

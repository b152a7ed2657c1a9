package debt

import (
	"iter"
	"slices"
)

// pathIndex finds what has to do with a field among very many, without comparing each path.
type pathIndex struct {
	// at has the numbers that were added with each path, and below those added with any path inside it.
	at, below map[string][]int
}

func newPathIndex() pathIndex { return pathIndex{at: map[string][]int{}, below: map[string][]int{}} }

func (x pathIndex) add(path string, number int) {
	x.at[path] = append(x.at[path], number)
	for outer := range outerPaths(path) {
		x.below[outer] = append(x.below[outer], number)
	}
}

// overlapping lists, in order, the numbers that were added with the path, with one inside it, or with one that holds it.
func (x pathIndex) overlapping(path string) []int {
	numbers := slices.Concat(x.at[path], x.below[path])
	for outer := range outerPaths(path) {
		numbers = append(numbers, x.at[outer]...)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// overlaps tells whether overlapping would find anything.
func (x pathIndex) overlaps(path string) bool {
	for outer := range outerPaths(path) {
		if x.at[outer] != nil {
			return true
		}
	}
	return x.at[path] != nil || x.below[path] != nil
}

// outerPaths yields every text that a path is field.Under.
func outerPaths(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 1; i < len(path); i++ {
			if (path[i] == '.' || path[i] == '[') && !yield(path[:i]) {
				return
			}
		}
	}
}

package field

import "slices"

// Declared is a shallow copy of the part of an object that Diff compares.
func Declared(object map[string]any) map[string]any { return declared(object) }

// ItemSteps returns the step to each item of two lists of one name, whatever
// their order. It fails if no key identifies the items of both.
func ItemSteps(name string, a, b []any) (stepsOfA, stepsOfB []Step, ok bool) {
	for _, fields := range slices.Concat(keysOfList[name], usualKeys) {
		first, firstOK := keyBy(a, fields)
		second, secondOK := keyBy(b, fields)
		if firstOK && secondOK {
			return first.steps, second.steps, true
		}
	}
	return nil, nil, false
}

// IsDefault tells whether a stored value is what a manifest gets by leaving the
// field out. Names are the field names that lead to it, and siblings the
// declared map that would hold it.
func IsDefault(manifest map[string]any, names []string, siblings map[string]any, stored any) bool {
	return newComparer(manifest).isDefault(names, siblings, stored)
}

// SameScalar tells two spellings of one quantity or port, at the field that names lead to.
func SameScalar(names []string, stored, declared any) bool {
	return sameScalar(names, stored, declared)
}

package field

// Declared is a shallow copy of the part of an object that Diff compares.
func Declared(object map[string]any) map[string]any { return declared(object) }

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

package field

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// Standing is what a rendered manifest makes of an owed field.
type Standing string

// The standings.
const (
	// Paid means that applying the manifest gives the new value.
	Paid Standing = "paid"
	// StillOld means that the manifest has the old value, or says nothing of the field.
	StillOld Standing = "still old"
	// ThirdValue means that it has neither the old value nor the new one.
	ThirdValue Standing = "third value"
	// Masked means that there is nothing to compare: the value is a Secret's.
	Masked Standing = "masked"
)

// Compare judges an owed field by the object's manifest, which is nil if Git
// does not declare the object. A change holds values as the API server stored
// them, so it allows for the defaults of built-in kinds, for equal quantities,
// and for a number written as a string where both are taken. For the defaults
// of a custom resource, pass the manifest through WithSchemaDefaults.
func Compare(change v1alpha1.FieldChange, manifest map[string]any) Standing {
	path, err := Parse(change.Path)
	switch {
	case change.Redacted:
		return Masked
	case err != nil || manifest == nil:
		return StillOld
	}
	declared, found := Get(manifest, path)
	switch {
	case IsNew(change, declared):
		return Paid
	case found && (IsOld(change, declared) || gives(manifest, path, Reverse(change))):
		return StillOld
	case !found && change.Operation == v1alpha1.OperationUpdate && path[len(path)-1].Key == "nodePort":
		return StillOld // The API server picks a port once. Another one is somebody's choice.
	case gives(manifest, path, change):
		return Paid
	case !found:
		return StillOld
	}
	return ThirdValue
}

// Pays tells whether a manifest, nil if there is none, has all of a debt.
func Pays(operation v1alpha1.Operation, changes []v1alpha1.FieldChange, manifest map[string]any) bool {
	if operation == v1alpha1.OperationDelete || manifest == nil {
		return operation == v1alpha1.OperationDelete && manifest == nil
	}
	return !slices.ContainsFunc(changes, func(change v1alpha1.FieldChange) bool { return Compare(change, manifest) != Paid })
}

// Agrees tells whether a live object has, at a path, what applying the manifest would give.
func Agrees(live, manifest map[string]any, path Path) bool {
	value, _ := Get(live, path)
	return manifest != nil && len(path) > 0 && agreesAt(manifest, path, value)
}

// gives tells whether the manifest leads to the change's new value.
func gives(manifest map[string]any, path Path, change v1alpha1.FieldChange) bool {
	if change.Operation == v1alpha1.OperationDelete {
		return agreesAt(manifest, path, nil)
	}
	value, err := Decode(change.New)
	return err == nil && agreesAt(manifest, path, value)
}

func agreesAt(manifest map[string]any, path Path, stored any) bool {
	var names []string
	for i, step := range path {
		if !step.IsItem() {
			names = append(names, step.Key)
		} else if _, found := Get(manifest, path[:i+1]); !found {
			return stored == nil // No default makes a list item.
		}
	}
	declared, _ := Get(manifest, path)
	holder, _ := Get(manifest, path[:len(path)-1])
	siblings, _ := holder.(map[string]any)
	return newComparer(manifest).agree(names, siblings, stored, declared)
}

// comparer compares values of one kind of object.
type comparer struct {
	kind    string
	builtIn bool
}

func newComparer(manifest map[string]any) comparer {
	kind, _ := manifest["kind"].(string)
	apiVersion, _ := manifest["apiVersion"].(string)
	group, _, named := strings.Cut(apiVersion, "/")
	return comparer{kind: kind, builtIn: !named || !strings.Contains(group, ".") || slices.Contains(dottedBuiltInGroups, group)}
}

var dottedBuiltInGroups = []string{
	"admissionregistration.k8s.io", "apiextensions.k8s.io", "discovery.k8s.io", "networking.k8s.io",
	"node.k8s.io", "rbac.authorization.k8s.io", "scheduling.k8s.io", "storage.k8s.io",
}

// agree compares a stored value with a declared one. Names are the field names
// that lead to them, and siblings the declared map that holds them.
func (c comparer) agree(names []string, siblings map[string]any, stored, declared any) bool {
	if stored == nil {
		return declared == nil || c.builtIn && isDropped(names, declared)
	}
	if declared == nil && c.isDefault(names, siblings, stored) {
		return true
	}
	switch stored := stored.(type) {
	case map[string]any:
		fields, ok := declared.(map[string]any)
		if !ok && (declared != nil || len(stored) == 0) {
			return false
		}
		return !slices.ContainsFunc(keysOf(stored, fields), func(key string) bool {
			return !c.agree(append(names, key), fields, stored[key], fields[key])
		})
	case []any:
		items, ok := declared.([]any)
		return (ok || declared == nil) && slices.EqualFunc(stored, items, func(a, b any) bool { return c.agree(names, nil, a, b) })
	}
	return Equal(stored, declared) || sameScalar(names, stored, declared)
}

// isDropped tells a declared value that a built-in kind does not store.
func isDropped(names []string, declared any) bool {
	if slices.ContainsFunc([]string{"labels", "annotations", "data", "nodeSelector"}, func(holder string) bool {
		return len(names) > 1 && names[len(names)-2] == holder
	}) {
		return false // An empty entry is an entry.
	}
	switch declared := declared.(type) {
	case map[string]any:
		return len(declared) == 0
	case []any:
		return len(declared) == 0
	}
	return declared == false || declared == "" || Equal(declared, 0)
}

var (
	quantityMaps   = []string{"limits", "requests", "hard", "capacity", "overhead", "max", "min", "default", "defaultRequest", "maxLimitRequestRatio", "target"}
	quantityFields = []string{"sizeLimit", "divisor"}
	numberOrName   = []string{"port", "targetPort", "maxSurge", "maxUnavailable", "minAvailable"}
)

// sameScalar allows for other spellings only where the field is known to take
// them: in a ConfigMap, 1000m is not 1.
func sameScalar(names []string, stored, declared any) bool {
	a, aIsText := keyText(stored)
	b, bIsText := keyText(declared)
	if !aIsText || !bIsText || len(names) < 2 || names[0] != "spec" {
		return false
	}
	holder, name := names[len(names)-2], names[len(names)-1]
	if slices.Contains(quantityMaps, holder) || slices.Contains(quantityFields, name) {
		x, xErr := resource.ParseQuantity(a)
		y, yErr := resource.ParseQuantity(b)
		return xErr == nil && yErr == nil && x.Cmp(y) == 0
	}
	return slices.Contains(numberOrName, name) && a == b
}

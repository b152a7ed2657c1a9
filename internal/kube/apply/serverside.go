package apply

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/merge"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/glassgate/glassgate/internal/kube/kind"
)

// Misfit is why server-side apply refuses: it reads the manifest at its own
// version, and the object at the version of each of its managers. It quotes no value.
type Misfit struct {
	// InManifest is false where the object does not fit.
	InManifest bool
	// APIVersion is the one whose schema it does not fit.
	APIVersion     string
	Field, Message string
}

func (m *Misfit) Error() string { return m.Field + ": " + m.Message }

// Unwrap gives ErrNoMerge.
func (*Misfit) Unwrap() error { return ErrNoMerge }

// Readable returns why no server-side apply to an object would work while it has managers at these apiVersions, or nil.
func Readable(k *kind.Kind, object map[string]any, apiVersions []string) *Misfit {
	for _, apiVersion := range apiVersions {
		if _, misfit := read(k.At(apiVersion), object, typed.AllowDuplicates); misfit != nil {
			return misfit
		}
	}
	return nil
}

func read(k *kind.Kind, object any, options ...typed.ValidationOptions) (*typed.TypedValue, *Misfit) {
	value, err := k.MergeType().FromUnstructured(object, options...)
	if err == nil {
		return value, nil
	}
	misfit := &Misfit{APIVersion: k.GroupVersionKind().GroupVersion().String(), Message: "does not fit the schema"}
	if faults, _ := errors.AsType[typed.ValidationErrors](err); len(faults) > 0 {
		first := slices.MinFunc(faults, func(a, b typed.ValidationError) int { return cmp.Compare(a.Path, b.Path) })
		misfit.Field = strings.TrimPrefix(first.Path, ".")
		misfit.Message, _, _ = strings.Cut(first.ErrorMessage, ", got")
	}
	return nil, misfit
}

// applier is the name under which the library knows the manager that applies. The others go by their index.
const applier = "applier"

// serverSide applies twice where kubectl does. After the first apply it hands
// the fields of client-side apply over, and the second removes those that the manifest lacks.
func serverSide(k *kind.Kind, live, manifest map[string]any, mode Mode) (map[string]any, error) {
	manifestValue, misfit := read(k, content(manifest))
	if misfit != nil {
		misfit.InManifest = true
		return nil, misfit
	}
	if live == nil {
		return content(manifest), nil
	}
	value, misfit := read(k, content(live), typed.AllowDuplicates)
	if misfit != nil {
		return nil, misfit
	}
	version := fieldpath.APIVersion((&unstructured.Unstructured{Object: manifest}).GetAPIVersion())
	managers, adopted := managersOf(live, mode)
	converter := &versions{kind: k}
	updater := (&merge.UpdaterBuilder{Converter: converter, ReturnInputOnNoop: true}).BuildUpdater()
	value, managers, err := updater.Apply(value, manifestValue, version, managers, applier, true)
	if err == nil && len(adopted) > 0 {
		handOver(managers, adopted, mode.Adopts)
		value, _, err = updater.Apply(value, manifestValue, version, managers, applier, true)
	}
	if converter.misfit != nil {
		return nil, converter.misfit
	} else if err != nil {
		return nil, ErrNoMerge
	}
	object, _ := value.AsValue().Unstructured().(map[string]any)
	return object, nil
}

// managersOf also names the managers whose fields the applier is to take over.
func managersOf(live map[string]any, mode Mode) (managers fieldpath.ManagedFields, adopted []string) {
	owners := OwnersOf((&unstructured.Unstructured{Object: live}).GetManagedFields())
	var clientSide []string
	for _, owner := range owners.Of(live, lastAppliedPath) {
		if owner.Operation == metav1.ManagedFieldsOperationUpdate {
			clientSide = append(clientSide, owner.Manager)
		}
	}
	if mode.Adopts {
		clientSide = append(clientSide, mode.Manager)
	}
	managers = fieldpath.ManagedFields{}
	for i, owner := range owners {
		name, applies := strconv.Itoa(i), owner.Operation == metav1.ManagedFieldsOperationApply
		switch {
		case owner.Subresource != "":
		case applies && owner.Manager == mode.Manager:
			name = applier
		case !applies && slices.Contains(clientSide, owner.Manager):
			adopted = append(adopted, name)
		}
		managers[name] = fieldpath.NewVersionedSet(owner.Fields, fieldpath.APIVersion(owner.APIVersion), applies)
	}
	return managers, adopted
}

// handOver drops the adopted managers. kubectl gives the applier only the fields that they had at its own version.
func handOver(managers fieldpath.ManagedFields, adopted []string, atAnyVersion bool) {
	for _, name := range adopted {
		ours, theirs := managers[applier], managers[name]
		if ours != nil && theirs != nil && (atAnyVersion || theirs.APIVersion() == ours.APIVersion()) {
			managers[applier] = fieldpath.NewVersionedSet(ours.Set().Union(theirs.Set()), ours.APIVersion(), true)
		}
		delete(managers, name)
	}
}

// versions converts as a CRD with no webhook does: the object stays as it is, and must fit.
type versions struct {
	kind *kind.Kind
	// misfit is kept here, because the library passes on only its text.
	misfit *Misfit
}

func (v *versions) Convert(object *typed.TypedValue, to fieldpath.APIVersion) (*typed.TypedValue, error) {
	k := v.kind.At(string(to))
	if k.MergeType().Schema == object.Schema() {
		return object, nil
	}
	converted, misfit := read(k, object.AsValue().Unstructured(), typed.AllowDuplicates)
	if misfit != nil {
		v.misfit = misfit
		return nil, misfit
	}
	return converted, nil
}

func (*versions) IsMissingVersionError(error) bool { return false }

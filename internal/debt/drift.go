package debt

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// The field managers of kubectl apply.
const (
	clientSideApply = "kubectl-client-side-apply"
	serverSideApply = "kubectl"
)

var lastAppliedPath = field.Keys("metadata", "annotations", corev1.LastAppliedConfigAnnotation)

// Found is an object as a write found it.
type Found struct {
	Kind   *kind.Kind
	Object map[string]any
	Owners apply.Owners
	Sealer field.Sealer
}

func isEngine(owner apply.Owner) bool { return gitops.IsEngineManager(owner.Manager) }

// deployer is the field manager that deploys the object: an engine's, or else the one that owns most.
func (f Found) deployer() func(apply.Owner) bool {
	if slices.ContainsFunc(f.Owners, isEngine) {
		return isEngine
	}
	largest := f.Owners.Largest()
	return func(owner apply.Owner) bool { return owner.Manager == largest }
}

// LastSynced is the manifest of the last sync, as client-side apply has left it
// in the object. It is nil where that annotation may say something else.
func (f Found) LastSynced() map[string]any {
	manifest := apply.LastApplied(f.Object)
	if manifest == nil {
		return nil
	}
	isDeployer := f.deployer()
	// kubectl replace and create can put an export of the live object there.
	isExport := field.At(manifest, "metadata.uid") != nil || field.At(manifest, "metadata.resourceVersion") != nil
	// An engine's server-side apply leaves the annotation behind, and kubectl's rewrites it without owning it.
	isOutdated := slices.ContainsFunc(f.Owners, func(owner apply.Owner) bool {
		return owner.Operation == metav1.ManagedFieldsOperationApply && (isDeployer(owner) || owner.Manager == serverSideApply)
	})
	isPersons := slices.ContainsFunc(f.LastAppliers(), func(owner apply.Owner) bool {
		return owner.Manager == clientSideApply && !isDeployer(owner)
	})
	if isExport || isOutdated || isPersons {
		return nil
	}
	return manifest
}

// SyncedByEngine tells that an engine's own field manager has written the last-applied annotation.
func (f Found) SyncedByEngine() bool { return slices.ContainsFunc(f.LastAppliers(), isEngine) }

// LastAppliers own the last-applied annotation.
func (f Found) LastAppliers() []apply.Owner { return f.Owners.Of(f.Object, lastAppliedPath) }

// Baselines lists where, among the fields that a write changes, Git's value need
// not be the one that the write found. With Git's 2 replicas moved to 4 by an autoscaler:
//
//	the object has                    baseline of spec.replicas
//	a last-applied annotation         2, and the old value has drifted
//	only the autoscaler as its owner  unknown
func (f Found) Baselines(changed []v1alpha1.FieldChange) []v1alpha1.Baseline {
	d := driftFinder{Found: f, isDeployer: f.deployer()}
	d.live = f.Sealer.Seal(f.Object, RedactedPaths(changed)...)
	synced := f.LastSynced()
	manifest := Declared(f.Kind, synced, "").Sealed(f.Sealer, RedactedPaths(changed)...)
	for _, change := range changed {
		if synced != nil {
			d.byManifest(manifest, parse(change.Path))
		} else if len(f.Owners) > 0 {
			d.byOwners(parse(change.Path))
		}
	}
	if sizeOf(d.notes) <= notesLimit {
		return d.notes
	}
	var coarse []v1alpha1.Baseline
	for _, note := range d.notes {
		coarse = replaceNote(coarse, unknownAt(parse(note.Path)[:1]))
	}
	return coarse
}

// RedactedPaths are those of the fields that hold a sensitive value.
func RedactedPaths(fields []v1alpha1.FieldChange) (paths []string) {
	for _, f := range fields {
		if f.Redacted {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

type driftFinder struct {
	Found
	isDeployer func(apply.Owner) bool
	// live is the object, with its sensitive fields sealed.
	live  map[string]any
	notes []v1alpha1.Baseline
}

// owners tells whether the deployer owns anything at a path, and names one other manager that does.
func (d *driftFinder) owners(path field.Path) (deployer bool, other string) {
	for _, owner := range d.Owners.Of(d.Object, path) {
		if d.isDeployer(owner) {
			deployer = true
		} else {
			other = cmp.Or(other, owner.Manager)
		}
	}
	return deployer, other
}

func (d *driftFinder) onlyOthersOwn(path field.Path) bool {
	deployer, other := d.owners(path)
	return !deployer && other != ""
}

func (d *driftFinder) byManifest(synced Manifest, path field.Path) {
	live, declared := field.In(d.live, path), field.In(synced.object, path)
	if !field.HasPlace(synced.object, path) || live == nil || declared == nil || !field.Known(live) || !field.Known(declared) {
		if !field.HasPlace(synced.object, path) || !field.Is(live, declared) {
			d.noteDeclared(synced, path)
		}
		return
	}
	for _, difference := range field.DiffAt(d.Kind.ListKeys, path, declared, live) {
		at := parse(difference.Path)
		// What nobody else has added to Git's value comes from the API server or a webhook, and will again.
		if difference.Operation != v1alpha1.OperationCreate || d.onlyOthersOwn(at) {
			d.noteDeclared(synced, at)
		}
	}
}

func (d *driftFinder) noteDeclared(synced Manifest, path field.Path) {
	note := synced.Baseline(path.String(), v1alpha1.BaselineLastApplied)
	removed := field.In(d.live, path) == nil && field.In(synced.object, path) != nil
	note.Drifted = note.Drifted || removed || d.onlyOthersOwn(path)
	d.notes = replaceNote(d.notes, note)
}

func (d *driftFinder) byOwners(path field.Path) {
	live := field.In(d.live, path)
	for _, holder := range path.Holders() {
		if len(holder) == 1 || !d.onlyOthersOwn(holder) {
			continue
		}
		// What kubectl wrote is in older records, and says nothing against a field that is absent.
		if _, other := d.owners(holder); live != nil || !strings.HasPrefix(other, "kubectl") {
			d.notes = replaceNote(d.notes, unknownAt(holder))
			return
		}
	}
	if live == nil {
		return
	}
	if len(d.Owners.Of(d.Object, path)) == 0 {
		// Git is silent, and the value is a default or a webhook's.
		d.notes = append(d.notes, v1alpha1.Baseline{Path: path.String(), Source: v1alpha1.BaselineLive})
		return
	}
	d.partsOwnedByOthers(path, live)
}

func (d *driftFinder) partsOwnedByOthers(path field.Path, value any) {
	switch deployer, other := d.owners(path); {
	case other == "":
	case !deployer:
		d.notes = append(d.notes, unknownAt(path))
	default:
		for step, inner := range field.Parts(path, value) {
			d.partsOwnedByOthers(append(slices.Clip(path), step), inner)
		}
	}
}

func unknownAt(path field.Path) v1alpha1.Baseline {
	return v1alpha1.Baseline{Path: path.String(), Source: v1alpha1.BaselineUnknown, Drifted: true}
}

// UnknownBaselines is Found.Baselines for a write that shows nothing of the object, as one to a Scale does.
func UnknownBaselines(changed []v1alpha1.FieldChange) (notes []v1alpha1.Baseline) {
	for _, change := range changed {
		notes = append(notes, unknownAt(parse(change.Path)))
	}
	return notes
}

package debt

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// Standing is what one version of Git makes of something that is owed. Where Git
// had 2 replicas, an autoscaler made them 4, and people scaled to 5 and then 8:
//
//	Git has   standing
//	2         Unchanged
//	5         PartlyPaid
//	8         Paid
//	4, 9      Changed
type Standing string

// The standings.
const (
	// Unchanged means that Git has the baseline, or that nobody knows that it has not.
	Unchanged Standing = "unchanged"
	// PartlyPaid means that Git has a value that a person wrote before the last.
	PartlyPaid Standing = "partly paid"
	// Paid means that applying the manifest gives the new value.
	Paid Standing = "paid"
	// Indifferent means that Git leaves the field to the cluster, so that the old value and the new both fit it.
	Indifferent Standing = "indifferent"
	// Changed means that Git has moved on to something else, which wins.
	Changed Standing = "changed"
	// Masked means that the values cannot be compared, as a Secret's cannot outside the webhook.
	Masked Standing = "masked"
)

// Owed tells whether Git has yet to learn of the change, so that it must be held.
func (s Standing) Owed() bool { return s == Unchanged || s == PartlyPaid || s == Masked }

// Pays tells whether Git needs no edit to give what is live.
func (s Standing) Pays() bool { return s == Paid || s == Indifferent }

// Manifest is one version of an object, to judge its debt by.
type Manifest struct {
	kind *kind.Kind
	// object is in the form in which the API server stores it. It is nil if Git lacks the object.
	object map[string]any
	// complete is set if object has all of its defaults.
	complete bool
	// otherVersion is set if the changes were made at another API version.
	otherVersion bool
	// mask tells which of its values may not be noted anywhere.
	mask func() field.Mask
}

// Declared is a manifest as Git has it, or nil for none. The changes were made at the given API version.
func Declared(k *kind.Kind, manifest map[string]any, version string) Manifest {
	m := Written(k, k.Stored(manifest), version)
	m.complete = k.HasSchema()
	return m
}

// Written is Declared for an object that has been through the API server, as in admission.
func Written(k *kind.Kind, object map[string]any, version string) Manifest {
	own := (&unstructured.Unstructured{Object: object}).GroupVersionKind().Version
	m := Manifest{kind: k, object: object, complete: true, otherVersion: version != "" && own != "" && own != version}
	return m.Sealed(field.Sealer{})
}

// Sealed makes the sensitive values at some paths comparable with the digests in their records.
func (m Manifest) Sealed(sealer field.Sealer, paths ...string) Manifest {
	plain := m.object
	m.mask = sync.OnceValue(func() field.Mask { return sealer.Mask(plain) })
	m.object = sealer.Seal(plain, paths...)
	return m
}

// SameVersion tells whether the manifest is at the API version of the changes, so that their paths fit it.
func (m Manifest) SameVersion() bool { return !m.otherVersion }

// At is the value that the manifest gives a field.
func (m Manifest) At(path string) any { return field.At(m.object, path) }

// Judge says what the manifest makes of an owed field.
func (m Manifest) Judge(owed v1alpha1.OwedField) Standing {
	path := parse(owed.Path)
	value, fix := field.In(m.object, path), field.After(owed.FieldChange)
	isStep := func(step v1alpha1.Value) bool { return m.gives(path, field.Load(step), value) }
	switch {
	case m.object == nil:
		return Unchanged
	case value == nil && m.otherVersion:
		return Unchanged // The field may only have another name there.
	case m.gives(path, fix, value):
		return m.judgePaid(owed, path, value)
	case m.hasDroppedHolder(owed, path):
		return Changed
	case m.HasBaseline(owed):
		return Unchanged
	case kind.SameFlags(path, fix, value):
		return Paid // A chart decides where a new flag goes.
	case owed.Steps != nil && slices.ContainsFunc(*owed.Steps, isStep):
		return PartlyPaid
	case !field.Comparable(fix, value), slices.ContainsFunc(baselinesOf(owed), func(baseline any) bool { return !field.Comparable(baseline, value) }):
		return Masked
	case IsUnknown(owed.Baseline):
		return Unchanged
	case value == nil && owed.Baseline == nil && !m.complete:
		return Unchanged // The old value may have been a default.
	}
	return Changed
}

// gives tells whether a value of the manifest's leads to one that was live.
func (m Manifest) gives(path field.Path, live, declared any) bool {
	if !field.Known(live) || !field.Known(declared) {
		return field.Is(live, declared)
	}
	return apply.Same(m.kind, path, live, declared)
}

// judgePaid looks again at a manifest that gives the new value, because one that is silent on an address gives any.
func (m Manifest) judgePaid(owed v1alpha1.OwedField, path field.Path, value any) Standing {
	if field.IsNew(owed.FieldChange, value) || !m.gives(path, field.Before(owed.FieldChange), value) {
		return Paid
	}
	if owed.Operation == v1alpha1.OperationUpdate && path[len(path)-1].Key == "nodePort" {
		return Unchanged // The API server picks a port once. Another one is somebody's choice.
	}
	return Indifferent
}

// hasDroppedHolder tells that Git has removed what held the field, such as the container of a variable.
func (m Manifest) hasDroppedHolder(owed v1alpha1.OwedField, path field.Path) bool {
	lacking := field.Lacking(m.object, path)
	mayBeDefault := !m.complete && !lacking[len(lacking)-1].IsItem()
	lackedBefore := owed.Baseline != nil && field.Under(lacking.String(), owed.Baseline.Path)
	return len(lacking) < len(path) && !mayBeDefault && !lackedBefore
}

// baselinesOf lists the values that mean that Git has not changed.
func baselinesOf(owed v1alpha1.OwedField) (values []any) {
	if owed.Baseline != nil && !IsUnknown(owed.Baseline) {
		values = append(values, field.Load(owed.Baseline.Value))
	}
	if owed.Baseline == nil || !owed.Baseline.Drifted {
		values = append(values, field.Before(owed.FieldChange))
	}
	return values
}

// HasBaseline tells whether the manifest is known to have for a field what Git had before the emergency.
func (m Manifest) HasBaseline(owed v1alpha1.OwedField) bool {
	path := parse(owed.Path)
	value := field.In(m.object, path)
	return slices.ContainsFunc(baselinesOf(owed), func(baseline any) bool {
		return m.agree(path, baseline, value) || m.differsHarmlessly(owed, path, baseline, value)
	})
}

// agree is gives for two values of which either may be the one that was live.
func (m Manifest) agree(path field.Path, a, b any) bool {
	return m.gives(path, a, b) || m.gives(path, b, a)
}

// differsHarmlessly tells that a map or a list differs from its baseline only
// where that is not known, or by what the fix added. An apply leaves such additions:
//
//	baseline [a, b]   fix [b, a, c]   after an apply of unchanged Git [a, b, c]
func (m Manifest) differsHarmlessly(owed v1alpha1.OwedField, path field.Path, baseline, value any) bool {
	if baseline == nil || value == nil || !field.Known(baseline) || !field.Known(value) {
		return false
	}
	fix := field.After(owed.FieldChange)
	for _, d := range field.DiffAt(m.kind.ListKeys, path, baseline, value) {
		at := parse(d.Path)
		unknown := owed.Baseline != nil && slices.ContainsFunc(owed.Baseline.Unknown, func(inner string) bool { return field.Under(d.Path, inner) })
		leftOver := d.Operation == v1alpha1.OperationCreate && field.IsNew(d, field.In(fix, at[len(path):]))
		if !unknown && !leftOver && !m.agree(at, field.Before(d), field.After(d)) {
			return false
		}
	}
	return true
}

// JudgeObject says what the manifest makes of a whole debt. For an update, that
// is the least that it makes of any field.
func (m Manifest) JudgeObject(status *v1alpha1.DebtStatus) Standing {
	has := map[Standing]bool{}
	for _, owed := range status.Fields {
		// Tools add labels and annotations of their own to a new object.
		if status.Operation != v1alpha1.OperationCreate || !field.Under(owed.Path, "metadata") {
			has[m.Judge(owed)] = true
		}
	}
	switch declared := m.object != nil; {
	case status.Operation == "":
		return Unchanged // The controller has not filled the debt in yet.
	case status.Operation == v1alpha1.OperationDelete && !declared:
		return Paid
	case status.Operation == v1alpha1.OperationDelete && status.Orphaning && has[Changed]:
		return Changed
	case status.Operation == v1alpha1.OperationDelete, !declared:
		return Unchanged
	case has[Masked]:
		return Masked
	case status.Operation == v1alpha1.OperationCreate && (has[Unchanged] || has[PartlyPaid]):
		return Changed
	}
	for _, standing := range []Standing{Unchanged, PartlyPaid, Changed} {
		if has[standing] {
			return standing
		}
	}
	return Paid
}

// Shows tells whether a live object still has the fix to a field. A map or a
// list item that was added may have been filled in since, and a value that cannot
// be compared is taken for the fix. Neither counts once the fix has been seen to go.
func (m Manifest) Shows(owed v1alpha1.FieldChange, seenToGo bool) bool {
	value, fix := m.At(owed.Path), field.After(owed)
	switch {
	case field.Is(fix, value):
		return true
	case seenToGo || value == nil:
		return false
	case !field.Comparable(fix, value):
		return true
	}
	_, isMap := fix.(map[string]any)
	notAdded := func(d v1alpha1.FieldChange) bool { return d.Operation != v1alpha1.OperationCreate }
	return isMap && owed.Operation == v1alpha1.OperationCreate && !slices.ContainsFunc(field.DiffAt(m.kind.ListKeys, parse(owed.Path), fix, value), notAdded)
}

// Gives tells whether applying the manifest gives a field some value that was live.
func (m Manifest) Gives(path string, live any) bool { return m.gives(parse(path), live, m.At(path)) }

// Fingerprint changes with all that Git could declare of an object, which is nil if it does not exist.
func Fingerprint(object map[string]any) string {
	if object != nil {
		object = field.Declared(object)
	}
	return field.Digest(object)
}

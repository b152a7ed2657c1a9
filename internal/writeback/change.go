package writeback

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// operations are in the order in which changes are written.
var operations = []v1alpha1.Operation{v1alpha1.OperationCreate, v1alpha1.OperationUpdate, v1alpha1.OperationDelete}

// Change is what one object owes.
type Change struct {
	Object    v1alpha1.ObjectReference
	Operation v1alpha1.Operation
	// Fields are as the debt has them.
	Fields []v1alpha1.FieldChange

	kind   *kind.Kind
	status *v1alpha1.DebtStatus
	// fields are what there is to pay. A creation or a deletion is a single one.
	fields []owedField
	// unknown is a field whose value is neither recorded nor live.
	unknown string
	// isCarried is set for a change to an Application that only serves another change.
	isCarried bool
	// refusal is set if the change is not to be written.
	refusal *Stall
}

// owedField is one thing to pay.
type owedField struct {
	edit.Field
	// owed is the field as the debt has it, or all the fields of a created object.
	owed []v1alpha1.OwedField
	// mayShuffle is set if the change is to more than the order or the layout.
	mayShuffle bool
}

// NeedsLive tells whether a debt has values that were too large to record.
func NeedsLive(d *v1alpha1.Debt) bool {
	return slices.ContainsFunc(d.Status.Fields, func(f v1alpha1.OwedField) bool { return f.NewDigest != "" })
}

// ChangeOf reads a debt on an object of some kind. Values that were too large to
// record come from the live object, which can be nil, provided that it still has them.
func ChangeOf(d *v1alpha1.Debt, k *kind.Kind, live map[string]any) Change {
	c := Change{Object: d.CurrentObject(), Operation: d.Status.Operation, kind: k, status: d.Status.DeepCopy()}
	for i := range c.status.Fields {
		owed := &c.status.Fields[i]
		steps, err := field.Parse(owed.Path)
		if value := field.At(live, owed.Path); owed.NewDigest != "" && field.IsNew(owed.FieldChange, value) {
			owed.New, owed.NewDigest = field.Encode(value), ""
		}
		f := owedField{Field: edit.Field{FieldChange: owed.FieldChange, Steps: steps}, owed: []v1alpha1.OwedField{*owed}}
		if value := field.After(owed.FieldChange); err == nil && field.Known(value) {
			f.Value = value
		} else {
			c.unknown = f.Path
		}
		c.Fields, c.fields = append(c.Fields, f.FieldChange), append(c.fields, f)
	}
	switch {
	case c.deletes():
		c.fields = []owedField{{}}
	case c.creates():
		c.fields = []owedField{{Field: edit.Field{Value: c.manifest()}, owed: c.status.Fields}}
	}
	return c
}

// updateBetween is the change that turns one manifest of an Application or an ApplicationSet into another.
func updateBetween(ref v1alpha1.ObjectReference, before, after map[string]any) Change {
	d := &v1alpha1.Debt{Spec: v1alpha1.DebtSpec{Object: ref}, Status: v1alpha1.DebtStatus{Operation: v1alpha1.OperationUpdate}}
	for _, f := range field.Diff(before, after) {
		d.Status.Fields = append(d.Status.Fields, v1alpha1.OwedField{FieldChange: f})
	}
	c := ChangeOf(d, kind.Of(ref.GroupVersionKind()), after)
	c.isCarried = true
	return c
}

// Refused returns the change such that Plan gives it a stall, and no edit.
func (c Change) Refused(why *Stall) Change {
	c.refusal = why
	return c
}

// declared is a rendered manifest of the object, to judge the change by.
func (c Change) declared(manifest map[string]any) debt.Manifest {
	k := c.kind
	if gvk := (&unstructured.Unstructured{Object: manifest}).GroupVersionKind(); gvk != k.GroupVersionKind() {
		k = kind.Of(gvk)
	}
	return debt.Declared(k, manifest, c.Object.Version)
}

func (c Change) creates() bool { return c.Operation == v1alpha1.OperationCreate }
func (c Change) deletes() bool { return c.Operation == v1alpha1.OperationDelete }

// check tells why no source could take the change.
func (c Change) check() error {
	switch {
	case c.refusal != nil:
		return c.refusal
	case c.Object.APIGroup == "" && c.Object.Kind == "Secret":
		return stall(Secret, "glassgate never writes a Secret to Git. Put the change where the Secret comes from, then discard the debt and say where.")
	case slices.ContainsFunc(c.Fields, func(f v1alpha1.FieldChange) bool { return f.Redacted }) && !c.deletes():
		return stall(Secret, "The change has a Secret's value or a sensitive field, which glassgate never writes to Git. Put it there yourself, then discard the debt and say where.")
	case c.unknown != "":
		return stall(ValueUnknown, "The value of %s was too large to record, and the live object no longer has it or cannot be read.", c.unknown)
	}
	return nil
}

// manifest is a created object as a person would have written it.
func (c Change) manifest() map[string]any {
	metadata := map[string]any{"name": c.Object.Name}
	if c.Object.Namespace != "" {
		metadata["namespace"] = c.Object.Namespace
	}
	manifest := map[string]any{"apiVersion": c.Object.GroupVersionKind().GroupVersion().String(), "kind": c.Object.Kind, "metadata": metadata}
	for _, f := range c.fields {
		_ = f.ApplyTo(manifest) // What does not fit stays unpaid, so the proof fails.
	}
	live := tree.Clone(manifest)
	for _, key := range slices.Collect(maps.Keys(manifest)) {
		dropDefaults(manifest[key], func() bool { return c.declared(manifest).Gives(field.Keys(key).String(), live[key]) })
	}
	for _, key := range []string{"annotations", "labels"} {
		if tree.IsEmpty(metadata[key]) {
			delete(metadata, key)
		}
	}
	return manifest
}

// cleaned returns the change with no defaults in the values that it writes to a manifest.
func (c Change) cleaned(manifest map[string]any) Change {
	c.fields = slices.Clone(c.fields)
	for i, f := range c.fields {
		c.fields[i].mayShuffle = !f.shuffled(manifest)
		if f.Whole() || f.Value == nil || tree.IsScalar(f.Value) || c.isCarried {
			continue
		}
		if edited := tree.Clone(manifest); f.ApplyTo(edited) == nil {
			c.fields[i].Value = tree.At(edited, f.Steps)
			dropDefaults(c.fields[i].Value, func() bool { return c.declared(edited).Gives(f.Path, f.Value) })
		}
	}
	c.fields = c.impliedLast(manifest)
	return c
}

// mostImplied bounds the fields among which implied ones are looked for, which takes quadratic time.
const mostImplied = 100

// impliedLast puts the fields last that the API server sets once Git has the others,
// so that they are paid by then. A Service's new type brings its externalTrafficPolicy.
func (c Change) impliedLast(manifest map[string]any) []owedField {
	if c.Operation != v1alpha1.OperationUpdate || len(c.fields) > mostImplied {
		return c.fields
	}
	var own, implied []owedField
	for _, f := range c.fields {
		withOthers := tree.Clone(manifest)
		for _, other := range c.fields {
			if other.Path != f.Path {
				_ = other.ApplyTo(withOthers) // One that does not fit is a conflict, and is reported as that.
			}
		}
		if f.paid(c.declared(withOthers)) {
			implied = append(implied, f)
		} else {
			own = append(own, f)
		}
	}
	return slices.Concat(own, implied)
}

// spelledOut are defaults that a reader expects to see, and choices that the cluster would otherwise make.
var spelledOut = []string{"replicas", "minReplicas", "podSelector", "policyTypes", "apiGroup", "targetPort", "storageClassName", "volumeName", "claimRef"}

// maxCleaned bounds the size of a value that is cleaned, which takes quadratic time.
const maxCleaned = 64 << 10

// dropDefaults takes out each entry without which the value still means the same.
func dropDefaults(value any, same func() bool) {
	if len(field.Encode(value).Raw) > maxCleaned {
		return
	}
	for _, item := range tree.List(value) {
		dropDefaults(item, same)
	}
	fields := tree.Mapping(value)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		child := fields[key]
		if delete(fields, key); slices.Contains(spelledOut, key) || !same() {
			fields[key] = child
			dropDefaults(child, same)
		}
	}
}

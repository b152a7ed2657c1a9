package writeback

import (
	"maps"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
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

	// fields are what there is to pay. A creation or a deletion is a single one.
	fields []owedField
	// unknown is a field whose value is neither recorded nor live.
	unknown string
}

// owedField is one thing to pay.
type owedField struct {
	edit.Field
	// parts are the fields of a created object.
	parts []v1alpha1.FieldChange
}

// NeedsLive tells whether a debt has values that were too large to record.
func NeedsLive(debt *v1alpha1.Debt) bool {
	return slices.ContainsFunc(debt.Status.Fields, func(f v1alpha1.OwedField) bool { return f.NewDigest != "" })
}

// ChangeOf reads a debt. Values that were too large to record come from the
// live object, which can be nil, provided that it still has them.
func ChangeOf(debt *v1alpha1.Debt, live map[string]any) Change {
	c := Change{Object: debt.Spec.Object, Operation: debt.Status.Operation}
	for _, owed := range debt.Status.Fields {
		f := owedField{Field: edit.Field{FieldChange: owed.FieldChange}}
		var err error
		if f.Steps, err = field.Parse(f.Path); err == nil && f.NewDigest != "" && field.IsNew(f.FieldChange, tree.At(live, f.Steps)) {
			f.New, f.NewDigest = field.Encode(tree.At(live, f.Steps)), ""
		}
		if err == nil && f.Operation != v1alpha1.OperationDelete {
			f.Value, err = field.Decode(f.New)
		}
		if err != nil {
			c.unknown = f.Path
		}
		c.Fields, c.fields = append(c.Fields, f.FieldChange), append(c.fields, f)
	}
	switch {
	case c.deletes():
		c.fields = []owedField{{}}
	case c.creates():
		c.fields = []owedField{{Field: edit.Field{Value: c.manifest()}, parts: c.Fields}}
	}
	return c
}

func (c Change) creates() bool { return c.Operation == v1alpha1.OperationCreate }
func (c Change) deletes() bool { return c.Operation == v1alpha1.OperationDelete }

// check tells why no source could take the change.
func (c Change) check() error {
	switch {
	case c.Object.APIGroup == "" && c.Object.Kind == "Secret":
		return stall(Secret, "glassgate never writes a Secret to Git. Put the change where the Secret comes from, then discard the debt and say where.")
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
		dropDefaults(manifest[key], func() bool { return field.Agrees(live, manifest, field.Keys(key)) })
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
		if f.Whole() || f.Value == nil || tree.IsScalar(f.Value) {
			continue
		}
		if edited := tree.Clone(manifest); f.ApplyTo(edited) == nil {
			live := tree.Clone(edited)
			c.fields[i].Value = tree.At(edited, f.Steps)
			dropDefaults(c.fields[i].Value, func() bool { return field.Agrees(live, edited, f.Steps) })
		}
	}
	return c
}

// spelledOut are defaults that a reader expects to see.
var spelledOut = []string{"replicas", "minReplicas", "podSelector", "policyTypes", "apiGroup", "targetPort"}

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

// paid is decided as the controller decides it, so what is written will settle the debt.
func (f owedField) paid(manifest map[string]any) bool {
	if f.Whole() {
		return field.Pays(v1alpha1.OperationCreate, f.parts, manifest)
	}
	return field.Compare(f.FieldChange, manifest) == field.Paid
}

// conflicts tells whether a manifest that has not paid the field has moved from
// the old value: to another, or by dropping the field or what held it.
func (f owedField) conflicts(manifest map[string]any) bool {
	if field.Compare(f.FieldChange, manifest) == field.ThirdValue || f.ApplyTo(tree.Clone(manifest)) != nil {
		return true
	}
	// The old value of a custom resource's field may be a default of its schema.
	group, _, grouped := strings.Cut(tree.Text(manifest["apiVersion"]), "/")
	builtIn := !grouped || !strings.Contains(group, ".") || group == "networking.k8s.io"
	return builtIn && f.Operation == v1alpha1.OperationUpdate && tree.At(manifest, f.Steps) == nil &&
		field.Compare(field.Reverse(f.FieldChange), manifest) != field.Paid
}

// shuffled tells whether a manifest has the same items of a list, or the same
// settings of a configuration file, in whatever order.
func (f owedField) shuffled(manifest map[string]any) bool {
	if want := tree.Settings(f.Value); want != nil {
		return field.Equal(want, tree.Settings(tree.At(manifest, f.Steps)))
	}
	want, got := tree.List(f.Value), tree.List(tree.At(manifest, f.Steps))
	return len(want) > 0 && len(want) == len(got) && !slices.ContainsFunc(want, func(item any) bool { return !tree.Has(got, item) })
}

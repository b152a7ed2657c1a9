package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

const probesKept = 4096

// translate gives each owner at an old version the paths that its fields have
// at the storage version, where a conversion webhook renames them.
//
// Nobody but the webhook knows that spec.size became spec.replicas. So for each
// field that no owner names, it applies another value as a dry run, and reads
// the owners from the conflict. It returns the fields for which that failed.
func (m *Migration) translate(ctx context.Context, object *unstructured.Unstructured, owners []owner) (untraced []string) {
	present, named := fieldpath.NewSet(), fieldpath.NewSet()
	var leaves []leaf
	content := maps.Clone(object.Object)
	maps.DeleteFunc(content, func(key string, _ any) bool { return key == "apiVersion" || key == "kind" || key == "metadata" })
	walk(nil, content, m.schemas[m.storage], present, &leaves)

	var renamed []*owner
	var signature strings.Builder
	for i := range owners {
		o := &owners[i]
		named = named.Union(o.fields)
		if o.APIVersion != m.apiVersion(m.storage) && !absent(o.fields, present).Empty() {
			renamed = append(renamed, o)
			fmt.Fprintln(&signature, o.Manager, o.APIVersion, o.fields)
		}
	}
	if len(renamed) == 0 {
		return nil
	}
	for _, leaf := range leaves {
		if named.Has(leaf.path) {
			continue
		}
		conflicts, err := m.probes.get(signature.String()+leaf.path.String(), func() ([]metav1.StatusCause, error) {
			return m.probe(ctx, object, leaf)
		})
		if err != nil {
			untraced = append(untraced, strings.TrimPrefix(leaf.path.String(), "."))
		}
		for _, o := range renamed {
			if slices.ContainsFunc(conflicts, o.causes) {
				o.own(leaf.path)
			}
		}
	}
	for _, o := range renamed {
		o.fields = o.fields.Difference(absent(o.fields, present))
	}
	return untraced
}

// absent are the fields, outside metadata, that an object does not have.
func absent(fields, present *fieldpath.Set) *fieldpath.Set {
	return fields.Difference(present).RecursiveDifference(fieldpath.NewSet(fieldpath.MakePathOrDie("metadata")))
}

// causes tells whether a conflict is with this owner.
func (o *owner) causes(conflict metav1.StatusCause) bool {
	if !strings.HasPrefix(conflict.Message, "conflict with "+strconv.Quote(o.Manager)) {
		return false
	}
	for path := range o.fields.All() {
		if path.String() == conflict.Field {
			return true
		}
	}
	return false
}

// own adds a field, and the list items that it is in with their keys.
func (o *owner) own(path fieldpath.Path) {
	o.fields.Insert(path)
	for i, step := range path {
		if step.Key == nil {
			continue
		}
		o.fields.Insert(path[:i+1])
		for _, key := range *step.Key {
			o.fields.Insert(append(path[:i+1].Copy(), fieldpath.PathElement{FieldName: &key.Name}))
		}
	}
}

// probe returns the conflicts that a change to one field would meet. They are
// found before the change is validated or admitted.
func (m *Migration) probe(ctx context.Context, object *unstructured.Unstructured, leaf leaf) ([]metav1.StatusCause, error) {
	if err := m.limiter.Wait(ctx); err != nil {
		return nil, err
	}
	change := &unstructured.Unstructured{Object: skeleton(leaf.path, another(leaf.value))}
	change.SetGroupVersionKind(object.GroupVersionKind())
	change.SetName(object.GetName())
	var subresource []string
	if m.hasStatus && *leaf.path[0].FieldName == "status" {
		subresource = []string{"status"}
	}
	_, err := m.quiet.Resource(m.resource(m.storage)).Namespace(object.GetNamespace()).Apply(ctx, object.GetName(), change,
		metav1.ApplyOptions{FieldManager: fieldManager, DryRun: []string{metav1.DryRunAll}}, subresource...)
	var status *apierrors.StatusError
	switch {
	case apierrors.IsConflict(err) && errors.As(err, &status) && status.ErrStatus.Details != nil:
		return status.ErrStatus.Details.Causes, nil
	case apierrors.IsInvalid(err):
		return nil, nil
	}
	return nil, err
}

// another is a value of the same type. Text keeps its shape if it has a digit,
// so that a converter can still read a duration or a quantity.
func another(old any) any {
	switch old := old.(type) {
	case bool:
		return !old
	case int64:
		return old + 1
	case float64:
		return old + 1
	case string:
		switch i := strings.IndexAny(old, "0123456789"); {
		case i < 0:
			return old + "x"
		case old[i] == '1':
			return old[:i] + "2" + old[i+1:]
		default:
			return old[:i] + "1" + old[i+1:]
		}
	case []any:
		return []any{}
	}
	return map[string]any{}
}

// leaf is a value that server-side apply does not look into.
type leaf struct {
	path  fieldpath.Path
	value any
}

// walk finds every path of a value, and its leaves, as server-side apply names them.
func walk(path fieldpath.Path, node any, schema *structural.Structural, present *fieldpath.Set, leaves *[]leaf) {
	if schema == nil {
		schema = &structural.Structural{}
	}
	if len(path) > 0 {
		present.Insert(path)
	}
	below := func(step fieldpath.PathElement) fieldpath.Path { return append(path.Copy(), step) }
	fields, isMap := node.(map[string]any)
	items, isList := node.([]any)
	switch {
	case isMap && (len(path) == 0 || !is(schema.XMapType, "atomic")):
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			walk(below(fieldpath.PathElement{FieldName: &key}), fields[key], schemaOf(schema, key), present, leaves)
		}
	case isList && is(schema.XListType, "map"):
		for _, item := range items {
			walk(below(keyOf(item, schema.XListMapKeys)), item, schema.Items, present, leaves)
		}
	case isList && is(schema.XListType, "set"):
		for _, item := range items {
			present.Insert(below(fieldpath.PathElement{Value: new(value.NewValueInterface(item))}))
		}
	default:
		*leaves = append(*leaves, leaf{path, node})
	}
}

func is(setting *string, want string) bool { return setting != nil && *setting == want }

func schemaOf(parent *structural.Structural, key string) *structural.Structural {
	if property, ok := parent.Properties[key]; ok {
		return &property
	}
	if parent.AdditionalProperties != nil {
		return parent.AdditionalProperties.Structural
	}
	return nil
}

func keyOf(item any, names []string) fieldpath.PathElement {
	fields, _ := item.(map[string]any)
	var key value.FieldList
	for _, name := range names {
		key = append(key, value.Field{Name: name, Value: value.NewValueInterface(fields[name])})
	}
	key.Sort()
	return fieldpath.PathElement{Key: &key}
}

// probeCache spares objects of one shape from being probed each.
type probeCache struct {
	mutex   sync.Mutex
	answers map[string][]metav1.StatusCause
}

func (c *probeCache) get(key string, probe func() ([]metav1.StatusCause, error)) ([]metav1.StatusCause, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if answer, ok := c.answers[key]; ok {
		return answer, nil
	}
	answer, err := probe()
	if err != nil {
		return nil, err
	}
	if c.answers == nil || len(c.answers) == probesKept {
		c.answers = map[string][]metav1.StatusCause{}
	}
	c.answers[key] = answer
	return answer, nil
}

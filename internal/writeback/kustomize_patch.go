package writeback

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// maxStubs is how many name-only items a patch may gain to keep a list in
// order. Past that, a JSON patch reads better.
const maxStubs = 2

// patch is one document of an existing patch that may be for the object.
type patch struct {
	name  string
	value any
	save  func(value any) (render.Workspace, error)
}

// patches returns the overlay's patches for the object, the one that wins first.
func (o overlay) patches() []patch {
	var found []patch
	for _, key := range []string{"patchesStrategicMerge", "patches", "patchesJson6902"} {
		for i, entry := range tree.List(o.k[key]) {
			target := tree.Mapping(tree.Mapping(entry)["target"])
			for _, p := range o.patchesIn(key, i, entry) {
				if o.targets(target, tree.Mapping(p.value)) {
					found = append(found, p)
				}
			}
		}
	}
	slices.Reverse(found)
	return found
}

func (o overlay) targets(target, body map[string]any) bool {
	if target == nil {
		return body["kind"] == o.target.GetKind() && o.names(tree.Name(body))
	}
	name := tree.Text(target["name"])
	return (target["kind"] == nil || target["kind"] == o.target.GetKind()) && (name == "" || o.names(name) || strings.ContainsAny(name, "*|(["))
}

// patchesIn reads an entry, which names a file or has the patch as text.
func (o overlay) patchesIn(key string, index int, entry any) (found []patch) {
	if file := o.source.Folder.Join(tree.Text(entry) + tree.Text(tree.Mapping(entry)["path"])); o.owns(file) {
		documents, _ := readDocuments(o.w, file) // It rendered, so only a document that Kustomize ignores can be bad.
		for _, d := range documents {
			found = append(found, patch{file.Path, d.value, func(value any) (render.Workspace, error) {
				return document{d.file, d.index, value}.write(o.w)
			}})
		}
		return found
	}
	inline := tree.Text(entry) + tree.Text(tree.Mapping(entry)["patch"])
	documents, _ := yamledit.Documents([]byte(inline))
	for i, value := range documents {
		found = append(found, patch{"a patch in " + o.file.Path, value, func(value any) (render.Workspace, error) {
			edited, err := yamledit.Update([]byte(inline), i, value)
			if err != nil {
				return o.w, err
			}
			return o.editIn(o.w, func(k map[string]any) {
				if fields := tree.Mapping(tree.List(k[key])[index]); fields != nil {
					fields["patch"] = string(edited)
				} else {
					tree.List(k[key])[index] = string(edited)
				}
			})
		}})
	}
	return found
}

// existingPatches proposes edits to the patches that set the field, and to the others.
func (o overlay) existingPatches() (setting, others []proposal) {
	for _, p := range o.patches() {
		add := func(to *[]proposal, change func(any) (any, error)) {
			if value, err := change(tree.Clone(p.value)); err == nil {
				*to = append(*to, proposal{"Editing " + p.name, func() (render.Workspace, error) { return p.save(value) }})
			}
		}
		switch p.value.(type) {
		case []any:
			add(&setting, o.editOperation)
			add(&others, o.appendOperations)
		case map[string]any:
			add(&setting, o.editMergePatch)
			add(&others, o.extendMergePatch(false))
			add(&others, o.extendMergePatch(true))
		}
	}
	return setting, others
}

// editMergePatch changes a field that the patch has.
func (o overlay) editMergePatch(value any) (any, error) {
	if tree.At(tree.Mapping(value), o.f.path) == nil {
		return nil, errNotThere
	}
	return value, o.f.applyTo(tree.Mapping(value))
}

// extendMergePatch adds the field to a strategic merge patch. Kustomize moves the
// items that a patch names to the front of their list, so with inOrder those
// that come before them are named too.
func (o overlay) extendMergePatch(inOrder bool) func(any) (any, error) {
	return func(value any) (any, error) {
		body, want := tree.Mapping(value), tree.Clone(o.target.Object)
		if o.f.value != nil {
			_ = o.f.applyTo(want) // One that does not fit is a conflict, and was reported as that.
		}
		stubs := 0
		for i, step := range o.f.path {
			if !step.IsItem() {
				continue
			}
			items, added := withItem(tree.List(tree.At(body, o.f.path[:i])), tree.List(tree.At(want, o.f.path[:i])), step, inOrder)
			if stubs += added; stubs > maxStubs {
				return nil, errors.New("too many stubs")
			}
			if err := field.Set(body, o.f.path[:i], items, nil); err != nil {
				return nil, err
			}
		}
		if last := o.f.path[len(o.f.path)-1]; o.f.value == nil && last.IsItem() {
			removal := stub(tree.At(want, o.f.path), last)
			removal["$patch"] = "delete"
			return body, field.Set(body, o.f.path, removal, nil)
		}
		return body, field.Set(body, o.f.path, tree.Clone(o.f.value), nil)
	}
}

// withItem returns a patch's list with an entry for the item that the step leads
// to, and how many entries were added only for the order's sake.
func withItem(patched, full []any, step field.Step, inOrder bool) (result []any, stubs int) {
	at := slices.IndexFunc(full, step.Matches)
	for i, item := range full[:at+1] {
		own := stub(item, step)
		switch known := slices.IndexFunc(patched, func(p any) bool { return field.Equal(stub(p, step), own) }); {
		case known >= 0 && inOrder:
			result, patched = append(result, patched[known]), slices.Delete(patched, known, known+1)
		case known >= 0:
		case i == at:
			result = append(result, own)
		case inOrder:
			result, stubs = append(result, own), stubs+1
		}
	}
	if inOrder {
		return append(result, patched...), stubs
	}
	return append(patched, result...), 0
}

// stub is an item with only the fields that identify it.
func stub(item any, step field.Step) map[string]any {
	fields := map[string]any{}
	for _, key := range step.Item {
		fields[key.Field] = tree.Mapping(item)[key.Field]
	}
	return fields
}

func (o overlay) newMergePatch() (proposals []proposal) {
	names, namespace := o.declared()
	for _, name := range names {
		metadata := map[string]any{"name": name}
		if namespace != "" {
			metadata["namespace"] = namespace
		}
		var body any = map[string]any{"apiVersion": o.target.GetAPIVersion(), "kind": o.target.GetKind(), "metadata": metadata}
		var err error
		if o.f.whole() {
			tree.Mapping(body)["$patch"] = "delete"
		} else if body, err = o.extendMergePatch(true)(body); err != nil {
			return nil
		}
		// With a target, a patch finds the object whatever namespace a base gave it.
		proposals = append(proposals, o.newPatch("-patch", body, nil), o.newPatch("-patch", body, o.selector(name)))
	}
	return proposals
}

func (o overlay) newJSONPatch() (proposals []proposal) {
	operations, _ := o.appendOperations([]any{})
	names, _ := o.declared()
	for _, name := range names {
		proposals = append(proposals, o.newPatch("-json-patch", operations, o.selector(name)))
	}
	return proposals
}

func (o overlay) selector(name string) map[string]any {
	return map[string]any{"kind": o.target.GetKind(), "name": name}
}

func (o overlay) newPatch(suffix string, body any, target map[string]any) proposal {
	file := o.freeFile(o.source.Folder, suffix)
	entry := map[string]any{"path": path.Base(file.Path)}
	if target != nil {
		entry["target"] = target
	}
	return proposal{"Adding the patch " + file.Path, func() (render.Workspace, error) {
		w, err := addFile(o.w, file, body)
		if err != nil {
			return w, err
		}
		return o.editIn(w, appendTo("patches", entry))
	}}
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// pointers returns the JSON pointer of each step of the field that the object
// has. That of a missing item is where it should go.
func (o overlay) pointers() []string {
	var pointers []string
	at := ""
	for i, step := range o.f.path {
		token := pointerEscapes.Replace(step.Key)
		if items := tree.List(tree.At(o.target.Object, o.f.path[:i])); step.IsItem() {
			token = "-"
			if index := slices.IndexFunc(items, step.Matches); index >= 0 {
				token = fmt.Sprint(index)
			} else if o.f.Index != nil && int(*o.f.Index) < len(items) {
				token = fmt.Sprint(*o.f.Index)
			}
		}
		at += "/" + token
		if pointers = append(pointers, at); tree.At(o.target.Object, o.f.path[:i+1]) == nil {
			break
		}
	}
	return pointers
}

// editOperation changes the operation of a JSON patch that sets the field, or something that holds it.
func (o overlay) editOperation(value any) (any, error) {
	operations, pointers := tree.List(value), o.pointers()
	for i, item := range slices.Backward(operations) {
		operation := tree.Mapping(item)
		depth := slices.Index(pointers, tree.Text(operation["path"]))
		if holder, appends := strings.CutSuffix(tree.Text(operation["path"]), "/-"); appends {
			if depth = slices.Index(pointers, holder) + 1; depth == 0 || depth == len(o.f.path) || !o.f.path[depth].Matches(operation["value"]) {
				continue
			}
		}
		if depth < 0 || operation["op"] != "add" && operation["op"] != "replace" || tree.At(o.target.Object, o.f.path[:depth+1]) == nil {
			continue
		}
		if depth == len(o.f.path)-1 && o.f.value == nil {
			return slices.Delete(operations, i, i+1), nil
		}
		inside := o.f
		inside.path = append(field.Keys("value"), o.f.path[depth+1:]...)
		return operations, inside.applyTo(operation)
	}
	return nil, errNotThere
}

// appendOperations adds the field to a JSON patch. A pointer counts list items,
// so each is tested first: if the base is reordered, the build fails and does
// not change the wrong one.
func (o overlay) appendOperations(value any) (any, error) {
	operations, pointers := tree.List(value), o.pointers()
	for i, pointer := range pointers {
		if item := tree.Mapping(tree.At(o.target.Object, o.f.path[:i+1])); o.f.path[i].IsItem() && item != nil {
			key := o.f.path[i].Item[0].Field
			test := map[string]any{"op": "test", "path": pointer + "/" + pointerEscapes.Replace(key), "value": item[key]}
			if !slices.ContainsFunc(operations, func(other any) bool { return field.Equal(other, test) }) {
				operations = append(operations, test)
			}
		}
	}
	want := tree.Clone(o.target.Object)
	err := o.f.applyTo(want)
	reached := o.f.path[:len(pointers)]
	operation := map[string]any{"op": "add", "path": pointers[len(pointers)-1], "value": tree.At(want, reached)}
	if o.f.value == nil {
		operation["op"] = "remove"
		delete(operation, "value")
	} else if tree.At(o.target.Object, reached) != nil {
		operation["op"] = "replace"
	}
	return append(operations, operation), err
}

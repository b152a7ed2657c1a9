package kustomize

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/edit"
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
		return body["kind"] == o.Target.GetKind() && o.names(tree.Name(body))
	}
	name := tree.Text(target["name"])
	return (target["kind"] == nil || target["kind"] == o.Target.GetKind()) && (name == "" || o.names(name) || strings.ContainsAny(name, "*|(["))
}

// patchesIn reads an entry, which names a file or has the patch as text.
func (o overlay) patchesIn(key string, index int, entry any) (found []patch) {
	if file := o.Source.Folder.Join(tree.Text(entry) + tree.Text(tree.Mapping(entry)["path"])); o.owns(file) {
		documents, _ := edit.ReadDocuments(o.Workspace, file) // It rendered, so only a document that Kustomize ignores can be bad.
		for _, d := range documents {
			found = append(found, patch{file.Path, d.Value, func(value any) (render.Workspace, error) {
				d.Value = value
				return d.Write(o.Workspace)
			}})
		}
		return found
	}
	inline := tree.Text(entry) + tree.Text(tree.Mapping(entry)["patch"])
	documents, _ := yamledit.Documents([]byte(inline))
	for i, value := range documents {
		found = append(found, patch{"a patch in " + o.where(), value, func(value any) (render.Workspace, error) {
			edited, err := yamledit.Update([]byte(inline), i, value)
			if err != nil {
				return o.Workspace, err
			}
			return o.editIn(o.Workspace, func(k map[string]any) {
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
func (o overlay) existingPatches() (setting, others []edit.Proposal) {
	for _, p := range o.patches() {
		add := func(to *[]edit.Proposal, change func(any) (any, error)) {
			if value, err := change(tree.Clone(p.value)); err == nil {
				*to = append(*to, edit.Proposal{What: "Editing " + p.name, Make: func() (render.Workspace, error) { return p.save(value) }})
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
	if tree.At(tree.Mapping(value), o.Field.Steps) == nil {
		return nil, errNotThere
	}
	return value, o.Field.ApplyTo(tree.Mapping(value))
}

// extendMergePatch adds the field to a strategic merge patch. Kustomize moves the
// items that a patch names to the front of their list, so with inOrder those
// that come before them are named too.
func (o overlay) extendMergePatch(inOrder bool) func(any) (any, error) {
	return func(value any) (any, error) {
		body, want := tree.Mapping(value), tree.Clone(o.Target.Object)
		if o.Field.Value != nil {
			_ = o.Field.ApplyTo(want) // One that does not fit is a conflict, and was reported as that.
		}
		stubs := 0
		for i, step := range o.Field.Steps {
			if !step.IsItem() {
				continue
			}
			items, added := withItem(tree.List(tree.At(body, o.Field.Steps[:i])), tree.List(tree.At(want, o.Field.Steps[:i])), step, inOrder)
			if stubs += added; stubs > maxStubs {
				return nil, errors.New("too many stubs")
			}
			if err := field.Set(body, o.Field.Steps[:i], items, nil); err != nil {
				return nil, err
			}
		}
		if last := o.Field.Steps[len(o.Field.Steps)-1]; o.Field.Value == nil && last.IsItem() {
			removal := stub(tree.At(want, o.Field.Steps), last)
			removal["$patch"] = "delete"
			return body, field.Set(body, o.Field.Steps, removal, nil)
		}
		return body, field.Set(body, o.Field.Steps, tree.Clone(o.Field.Value), nil)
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

func (o overlay) newMergePatch() (proposals []edit.Proposal) {
	names, namespace := o.declared()
	for _, name := range names {
		metadata := map[string]any{"name": name}
		if namespace != "" {
			metadata["namespace"] = namespace
		}
		var body any = map[string]any{"apiVersion": o.Target.GetAPIVersion(), "kind": o.Target.GetKind(), "metadata": metadata}
		var err error
		if o.Field.Whole() {
			tree.Mapping(body)["$patch"] = "delete"
		} else if body, err = o.extendMergePatch(true)(body); err != nil {
			return nil
		}
		// With a target, a patch finds the object whatever namespace a base gave it.
		proposals = append(proposals, o.newPatch("-patch", body, nil), o.newPatch("-patch", body, o.selector(name)))
	}
	return proposals
}

func (o overlay) newJSONPatch() (proposals []edit.Proposal) {
	operations, _ := o.appendOperations([]any{})
	names, _ := o.declared()
	for _, name := range names {
		proposals = append(proposals, o.newPatch("-json-patch", operations, o.selector(name)))
	}
	return proposals
}

func (o overlay) selector(name string) map[string]any {
	return map[string]any{"kind": o.Target.GetKind(), "name": name}
}

func (o overlay) newPatch(suffix string, body any, target map[string]any) edit.Proposal {
	if o.place.At != nil {
		return o.newInlinePatch(body, target)
	}
	file := o.FreeFile(o.Source.Folder, suffix)
	entry := map[string]any{"path": path.Base(file.Path)}
	if target != nil {
		entry["target"] = target
	}
	return edit.Proposal{What: "Adding the patch " + file.Path, Make: func() (render.Workspace, error) {
		w, err := edit.AddFile(o.Workspace, file, body)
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
	for i, step := range o.Field.Steps {
		token := pointerEscapes.Replace(step.Key)
		if items := tree.List(tree.At(o.Target.Object, o.Field.Steps[:i])); step.IsItem() {
			token = "-"
			if index := slices.IndexFunc(items, step.Matches); index >= 0 {
				token = fmt.Sprint(index)
			} else if o.Field.Index != nil && int(*o.Field.Index) < len(items) {
				token = fmt.Sprint(*o.Field.Index)
			}
		}
		at += "/" + token
		if pointers = append(pointers, at); tree.At(o.Target.Object, o.Field.Steps[:i+1]) == nil {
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
			if depth = slices.Index(pointers, holder) + 1; depth == 0 || depth == len(o.Field.Steps) || !o.Field.Steps[depth].Matches(operation["value"]) {
				continue
			}
		}
		if depth < 0 || operation["op"] != "add" && operation["op"] != "replace" || tree.At(o.Target.Object, o.Field.Steps[:depth+1]) == nil {
			continue
		}
		if depth == len(o.Field.Steps)-1 && o.Field.Value == nil {
			return slices.Delete(operations, i, i+1), nil
		}
		inside := o.Field
		inside.Steps = append(field.Keys("value"), o.Field.Steps[depth+1:]...)
		return operations, inside.ApplyTo(operation)
	}
	return nil, errNotThere
}

// appendOperations adds the field to a JSON patch. A pointer counts list items,
// so each is tested first: if the base is reordered, the build fails and does
// not change the wrong one.
func (o overlay) appendOperations(value any) (any, error) {
	operations, pointers := tree.List(value), o.pointers()
	for i, pointer := range pointers {
		if item := tree.Mapping(tree.At(o.Target.Object, o.Field.Steps[:i+1])); o.Field.Steps[i].IsItem() && item != nil {
			key := o.Field.Steps[i].Item[0].Field
			test := map[string]any{"op": "test", "path": pointer + "/" + pointerEscapes.Replace(key), "value": item[key]}
			if !slices.ContainsFunc(operations, func(other any) bool { return field.Equal(other, test) }) {
				operations = append(operations, test)
			}
		}
	}
	want := tree.Clone(o.Target.Object)
	err := o.Field.ApplyTo(want)
	reached := o.Field.Steps[:len(pointers)]
	operation := map[string]any{"op": "add", "path": pointers[len(pointers)-1], "value": tree.At(want, reached)}
	if o.Field.Value == nil {
		operation["op"] = "remove"
		delete(operation, "value")
	} else if tree.At(o.Target.Object, reached) != nil {
		operation["op"] = "replace"
	}
	return append(operations, operation), err
}

package kustomize

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

const generators = "configMapGenerator"

// dataKey returns the key of a ConfigMap that the field is.
func (o overlay) dataKey() (string, bool) {
	if o.Target.GetKind() != "ConfigMap" || len(o.Field.Steps) != 2 || o.Field.Steps[0].Key != "data" {
		return "", false
	}
	return o.Field.Steps[1].Key, true
}

// existingGenerator edits the literal, file or env file behind a key, or adds a literal.
func (o overlay) existingGenerator() []edit.Proposal {
	key, ok := o.dataKey()
	var edits, additions []edit.Proposal
	for i, entry := range slices.Backward(tree.List(o.k[generators])) {
		generator := tree.Mapping(entry)
		if !ok || !o.names(generator["name"]) {
			continue
		}
		if at := slices.IndexFunc(tree.List(generator["literals"]), func(l any) bool { return strings.HasPrefix(tree.Text(l), key+"=") }); at >= 0 {
			edits = append(edits, o.editGenerator(i, "literals", func(items []any) []any {
				return slices.Replace(items, at, at+1, o.literal(key, tree.Text(items[at]))...)
			}))
		}
		for at, item := range tree.List(generator["files"]) {
			file, found := o.generatorFile(tree.Text(item), key)
			if found && o.Field.Value != nil && o.owns(file) {
				edits = append(edits, o.rewrite(file, func(string) string { return tree.Text(o.Field.Value) }))
			} else if found && o.Field.Value == nil {
				edits = append(edits, o.editGenerator(i, "files", func(items []any) []any { return slices.Delete(items, at, at+1) }))
			}
		}
		for _, item := range slices.Concat(tree.List(generator["envs"]), []any{generator["env"]}) {
			if file := o.Source.Folder.Join(tree.Text(item)); o.owns(file) {
				edits = append(edits, o.rewrite(file, func(old string) string { return o.setVariable(old, key) }))
			}
		}
		if o.Field.Value != nil {
			additions = append(additions, o.editGenerator(i, "literals", func(items []any) []any { return append(items, o.literal(key, "")...) }))
		}
	}
	return append(edits, additions...)
}

func (o overlay) editGenerator(index int, key string, change func([]any) []any) edit.Proposal {
	return o.edit("Editing "+generators, func(k map[string]any) {
		generator := tree.Mapping(tree.List(k[generators])[index])
		if generator[key] = change(tree.List(generator[key])); len(tree.List(generator[key])) == 0 {
			delete(generator, key)
		}
	})
}

// literal is the entry for the key, or none if it is removed. Kustomize takes
// one pair of quotes off a value.
func (o overlay) literal(key, old string) []any {
	if o.Field.Value == nil {
		return nil
	}
	value := tree.Text(o.Field.Value)
	if strings.HasPrefix(old, key+`="`) || strings.IndexAny(value, `"'`) == 0 {
		value = `"` + value + `"`
	}
	return []any{key + "=" + value}
}

// generatorFile reads an entry of files, [KEY=]PATH.
func (o overlay) generatorFile(entry, key string) (render.File, bool) {
	name, file, named := strings.Cut(entry, "=")
	if !named {
		name, file = path.Base(entry), entry
	}
	return o.Source.Folder.Join(file), name == key
}

func (o overlay) rewrite(file render.File, change func(string) string) edit.Proposal {
	return edit.Proposal{What: "Editing " + file.Path, Make: func() (render.Workspace, error) {
		content, err := o.Workspace.Read(file)
		if edited := change(string(content)); err == nil && edited != string(content) {
			return o.Workspace.With(file, append([]byte{}, edited...)), nil
		}
		return o.Workspace, err
	}}
}

// setVariable changes, removes or adds a line of an env file.
func (o overlay) setVariable(content, key string) string {
	line := regexp.MustCompile(`(?m)^(\x{feff}?[ \t]*` + regexp.QuoteMeta(key) + `=)([^\r\n]*)(\r?\n)?`)
	newline := "\n"
	if strings.Contains(content, "\r\n") {
		newline = "\r\n"
	}
	switch at := line.FindStringSubmatchIndex(content); {
	case at != nil && o.Field.Value == nil:
		return content[:at[0]] + content[at[1]:]
	case at != nil:
		return content[:at[4]] + tree.Text(o.Field.Value) + content[at[5]:]
	case o.Field.Value == nil:
		return content
	case content != "" && !strings.HasSuffix(content, "\n"):
		content += newline
	}
	return content + key + "=" + tree.Text(o.Field.Value) + newline
}

// newGenerator lays a key over the ConfigMap of a base.
func (o overlay) newGenerator() []edit.Proposal {
	key, ok := o.dataKey()
	if !ok || !o.Target.Generated || o.Field.Value == nil {
		return nil
	}
	names, _ := o.declared()
	var proposals []edit.Proposal
	for _, name := range names {
		entry := map[string]any{"name": name, "behavior": "merge", "literals": o.literal(key, "")}
		proposals = append(proposals, o.edit("Adding to "+generators, appendTo(generators, entry)))
	}
	return proposals
}

func (o overlay) removeGenerator() (proposals []edit.Proposal) {
	for i, entry := range tree.List(o.k[generators]) {
		if o.Target.Generated && o.names(tree.Mapping(entry)["name"]) {
			proposals = append(proposals, o.edit("Editing "+generators, func(k map[string]any) {
				k[generators] = slices.Delete(tree.List(k[generators]), i, i+1)
			}))
		}
	}
	return proposals
}

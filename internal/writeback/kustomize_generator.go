package writeback

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

const generators = "configMapGenerator"

// dataKey returns the key of a ConfigMap that the field is.
func (o overlay) dataKey() (string, bool) {
	if o.target.GetKind() != "ConfigMap" || len(o.f.path) != 2 || o.f.path[0].Key != "data" {
		return "", false
	}
	return o.f.path[1].Key, true
}

// existingGenerator edits the literal, file or env file behind a key, or adds a literal.
func (o overlay) existingGenerator() []proposal {
	key, ok := o.dataKey()
	var edits, additions []proposal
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
			if found && o.f.value != nil && o.owns(file) {
				edits = append(edits, o.rewrite(file, func(string) string { return tree.Text(o.f.value) }))
			} else if found && o.f.value == nil {
				edits = append(edits, o.editGenerator(i, "files", func(items []any) []any { return slices.Delete(items, at, at+1) }))
			}
		}
		for _, item := range slices.Concat(tree.List(generator["envs"]), []any{generator["env"]}) {
			if file := o.source.Folder.Join(tree.Text(item)); o.owns(file) {
				edits = append(edits, o.rewrite(file, func(old string) string { return o.setVariable(old, key) }))
			}
		}
		if o.f.value != nil {
			additions = append(additions, o.editGenerator(i, "literals", func(items []any) []any { return append(items, o.literal(key, "")...) }))
		}
	}
	return append(edits, additions...)
}

func (o overlay) editGenerator(index int, key string, change func([]any) []any) proposal {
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
	if o.f.value == nil {
		return nil
	}
	value := tree.Text(o.f.value)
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
	return o.source.Folder.Join(file), name == key
}

func (o overlay) rewrite(file render.File, change func(string) string) proposal {
	return proposal{"Editing " + file.Path, func() (render.Workspace, error) {
		content, err := o.w.Read(file)
		if edited := change(string(content)); err == nil && edited != string(content) {
			return o.w.With(file, append([]byte{}, edited...)), nil
		}
		return o.w, err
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
	case at != nil && o.f.value == nil:
		return content[:at[0]] + content[at[1]:]
	case at != nil:
		return content[:at[4]] + tree.Text(o.f.value) + content[at[5]:]
	case o.f.value == nil:
		return content
	case content != "" && !strings.HasSuffix(content, "\n"):
		content += newline
	}
	return content + key + "=" + tree.Text(o.f.value) + newline
}

// newGenerator lays a key over the ConfigMap of a base.
func (o overlay) newGenerator() []proposal {
	key, ok := o.dataKey()
	if !ok || !o.target.Generated || o.f.value == nil {
		return nil
	}
	names, _ := o.declared()
	var proposals []proposal
	for _, name := range names {
		entry := map[string]any{"name": name, "behavior": "merge", "literals": o.literal(key, "")}
		proposals = append(proposals, o.edit("Adding to "+generators, appendTo(generators, entry)))
	}
	return proposals
}

func (o overlay) removeGenerator() (proposals []proposal) {
	for i, entry := range tree.List(o.k[generators]) {
		if o.target.Generated && o.names(tree.Mapping(entry)["name"]) {
			proposals = append(proposals, o.edit("Editing "+generators, func(k map[string]any) {
				k[generators] = slices.Delete(tree.List(k[generators]), i, i+1)
			}))
		}
	}
	return proposals
}

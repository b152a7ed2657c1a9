package appset

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/gobwas/glob"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// git returns a set for each folder that matches, or for each entry in a file that does.
func (g generators) git(options map[string]any) (sets []set, err error) {
	repo, known := g.source.Refs[repositoryOf(options).Key()]
	if !known {
		return nil, unknownGenerator("its git generator, whose repository is not configured for write-back")
	}
	var folders []string
	files, err := g.w.Walk(render.File{Repo: repo, Path: "."}, func(folder render.File, link bool) bool {
		folders = append(folders, folder.Path)
		return !link
	})
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		if chosen(options["directories"], folder, matchesFolder) {
			sets = append(sets, set{parameters: g.pathParameters(options, folder, "")})
		}
	}
	for _, file := range files {
		if !chosen(options["files"], file.Path, matchesFile) {
			continue
		}
		entries, err := g.entries(file)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			sets = append(sets, entry.under(set{parameters: g.pathParameters(options, path.Dir(file.Path), path.Base(file.Path))}))
		}
	}
	for i := 0; i < len(sets) && options["values"] != nil; i++ {
		values, err := g.templates.fill(options["values"], sets[i].parameters)
		if err != nil {
			return nil, err
		}
		sets[i] = sets[i].under(set{parameters: map[string]any{"values": values}})
	}
	return sets, nil
}

// entries reads a file that has one set of parameters, or a list of them.
func (g generators) entries(file render.File) (sets []set, err error) {
	value, _, err := render.ReadValue(g.w, file)
	if err != nil {
		return nil, err
	}
	// Argo CD reads every number as a float, and prints it as one.
	var floats any
	if err := yaml.Unmarshal(field.Encode(value).Raw, &floats); err != nil {
		return nil, err
	}
	if fields := tree.Mapping(floats); fields != nil {
		return []set{{fields, []render.Place{{File: file}}}}, nil
	}
	for i, item := range tree.List(floats) {
		sets = append(sets, set{tree.Mapping(item), []render.Place{{File: file, At: tree.Path{i}}}})
	}
	return sets, nil
}

// chosen tells whether some entry includes a path, and none excludes it.
func chosen(entries any, name string, matches func(pattern, name string) bool) bool {
	has := func(excludes bool) bool {
		return slices.ContainsFunc(tree.List(entries), func(entry any) bool {
			fields := tree.Mapping(entry)
			return (fields["exclude"] == true) == excludes && matches(tree.Text(fields["path"]), name)
		})
	}
	return has(false) && !has(true)
}

func matchesFolder(pattern, name string) bool {
	matches, _ := path.Match(pattern, name) // A bad pattern matches nothing.
	return matches
}

// matchesFile takes both of Argo CD's ways. By default a star also matches a slash, as it does for git ls-files.
func matchesFile(pattern, name string) bool {
	greedy, err := glob.Compile(pattern)
	return err == nil && greedy.Match(name) || doublestar.MatchUnvalidated(pattern, name)
}

func (g generators) pathParameters(options map[string]any, folder, filename string) map[string]any {
	about := map[string]any{"basename": path.Base(folder), "basenameNormalized": normalize(path.Base(folder))}
	if filename != "" {
		about["filename"], about["filenameNormalized"] = filename, normalize(filename)
	}
	parameters, segments := map[string]any{}, strings.Split(folder, "/")
	if g.templates.isGo {
		about["path"], about["segments"] = folder, segments
		parameters["path"] = about
	} else {
		parameters["path"] = folder
		for key, value := range about {
			parameters["path."+key] = value
		}
		for i, segment := range segments {
			parameters[fmt.Sprintf("path[%d]", i)] = segment
		}
	}
	if prefix := tree.Text(options["pathParamPrefix"]); prefix != "" {
		return map[string]any{prefix: parameters}
	}
	return parameters
}

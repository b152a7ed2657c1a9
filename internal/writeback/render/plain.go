package render

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

var manifestExtensions = []string{".yaml", ".yml", ".json"}

func plain(ctx context.Context, w Workspace, s Source) ([]Object, error) {
	options := cmp.Or(s.Directory, &DirectoryOptions{})
	files, err := w.Walk(s.Folder, func(folder File, link bool) bool {
		return options.Recurse && !link && (!options.PlainOnly || isPlain(w, folder))
	})
	if err != nil {
		return nil, err
	}
	var objects []Object
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if s.selects(file) {
			more, err := readManifests(w, file)
			if err != nil {
				return nil, err
			}
			objects = append(objects, more...)
		}
	}
	return objects, nil
}

func isPlain(w Workspace, folder File) bool {
	_, kustomized := Kustomization(w, folder)
	return !kustomized && !IsChart(w, folder) && !strings.HasPrefix(path.Base(folder.Path), ".")
}

// selects tells whether a file is among the manifests of a plain source.
func (s *Source) selects(file File) bool {
	options := cmp.Or(s.Directory, &DirectoryOptions{})
	relative := strings.TrimPrefix(file.Path, s.Folder.Path+"/")
	matches := func(pattern string) bool {
		g, err := glob.Compile(pattern)
		return err == nil && g.Match(relative)
	}
	return file.Within(s.Folder) && (options.Recurse || !strings.Contains(relative, "/")) &&
		slices.Contains(manifestExtensions, path.Ext(relative)) &&
		(options.Include == "" || matches(options.Include)) && (options.Exclude == "" || !matches(options.Exclude))
}

func readManifests(w Workspace, file File) ([]Object, error) {
	content, err := w.Read(file)
	if err != nil {
		return nil, err
	}
	text, _ := yamledit.Text(content)
	if strings.Contains(text, "+argocd:skip-file-rendering") || !strings.Contains(text, "apiVersion") || !strings.Contains(text, "metadata") {
		return nil, nil
	}
	documents, err := yamledit.Documents(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	if file, err = w.Resolve(file); err != nil {
		return nil, err
	}
	return objectsIn(documents, file), nil
}

package render

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// inChart stands for the repository of a file that comes with a remote chart.
const inChart = "the chart"

// resolveValues lists the value files, and then the place of the inline values, which may still be empty.
func (s *Source) resolveValues(w Workspace) error {
	for _, name := range s.Helm.ValueFiles {
		files, err := s.valueFiles(w, name)
		if err != nil {
			return err
		}
		for _, file := range files {
			s.Values = append(s.Values, Place{File: file})
		}
	}
	inline := Place{At: tree.Path{"helm", "valuesObject"}}
	if s.Helm.ValuesObject == nil && s.Helm.Values != "" {
		inline = Place{At: tree.Path{"helm", "values"}, AsText: true}
	}
	inline.File = s.OptionFile(w, inline.At)
	s.Values = append(s.Values, inline)
	return nil
}

// valueFiles returns the files that one entry of valueFiles stands for.
func (s *Source) valueFiles(w Workspace, name string) ([]File, error) {
	local, isLocal := withoutScheme(name)
	if !isLocal {
		scheme, _, _ := strings.Cut(name, "://")
		s.omitted = append(s.omitted, "a value file at a "+scheme+" address")
		return nil, nil
	}
	file := s.locate(local)
	if file.Repo == inChart {
		return []File{file}, nil
	}
	file, err := w.Resolve(file)
	switch {
	case err != nil:
		return nil, err
	case w.Exists(file):
		// Its keys are in the clear, so it shows which values it sets. Where there is an engine, that is asked as well.
		if IsEncrypted(w, file) && s.Env != nil {
			s.omitted = append(s.omitted, "the encrypted values in "+file.Path)
		}
		return []File{file}, nil
	}
	matches := s.matches(w, file)
	switch {
	case len(matches) == 0 && !s.Helm.IgnoreMissingValueFiles:
		return nil, fmt.Errorf("the value file %s does not exist", name)
	case len(matches) > 0 && s.Helm.IgnoreMissingValueFiles:
		// Before 3.4, Argo CD takes a pattern for a missing file.
		s.omitted = append(s.omitted, "knowing whether Argo CD expands "+name)
	}
	return matches, nil
}

// withoutScheme returns the path of a value file. helm-secrets puts a scheme, and perhaps a key, before it.
func withoutScheme(name string) (local string, isLocal bool) {
	scheme, rest, hasScheme := strings.Cut(name, "://")
	if !hasScheme {
		return name, true
	}
	rest = rest[strings.LastIndexByte(rest, '?')+1:]
	return rest, strings.HasPrefix(scheme, "secrets") && !strings.Contains(rest, "://")
}

// matches returns the files of a pattern in lexical order, less those that are listed by name.
func (s *Source) matches(w Workspace, pattern File) []File {
	if !strings.ContainsAny(pattern.Path, "*?[") {
		return nil
	}
	top, _ := doublestar.SplitPattern(pattern.Path)
	files, _ := w.Walk(File{pattern.Repo, top}, func(_ File, link bool) bool { return !link }) // A missing folder has no matches.
	return slices.DeleteFunc(files, func(file File) bool {
		listed := slices.ContainsFunc(s.Helm.ValueFiles, func(name string) bool { return s.locate(name) == file })
		return listed || !doublestar.MatchUnvalidated(pattern.Path, file.Path)
	})
}

// locate finds a file by Argo CD's rules.
func (s *Source) locate(name string) File {
	first, rest, _ := strings.Cut(name, "/")
	if repo, found := s.Refs[strings.TrimPrefix(first, "$")]; found && strings.HasPrefix(first, "$") {
		return File{repo, path.Clean(strings.TrimLeft(s.expand(rest), "/"))}
	}
	switch name = s.expand(name); {
	case s.RemoteChart != nil:
		return File{inChart, path.Clean(strings.TrimLeft(name, "/"))}
	case strings.HasPrefix(name, "/"):
		return File{s.Folder.Repo, path.Clean(strings.TrimLeft(name, "/"))}
	}
	return s.Folder.Join(name)
}

package render

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// maxFileSize bounds any one file of a source.
	maxFileSize = 32 << 20
	// maxDepth bounds nested folders, which links can make endless.
	maxDepth = 40
)

// File names a file or a folder of a repository.
type File struct {
	Repo string
	// Path has forward slashes, and starts at the top of the repository.
	Path string
}

// Join returns the file at a path relative to a folder.
func (f File) Join(relative string) File {
	return File{f.Repo, path.Join(f.Path, filepath.ToSlash(relative))}
}

// Within tells whether the file is the folder or is below it.
func (f File) Within(folder File) bool {
	return f.Repo == folder.Repo && (folder.Path == "." || f.Path == folder.Path || strings.HasPrefix(f.Path, folder.Path+"/"))
}

// Workspace is some checkouts, with edits laid over them. It never writes.
type Workspace struct {
	// Roots has the folder of each repository.
	Roots map[string]string
	// Edits has the new content of files. That of a deleted file is nil.
	Edits map[File][]byte
}

// With returns a workspace with one more edit.
func (w Workspace) With(file File, content []byte) Workspace {
	if resolved, err := w.Resolve(file); err == nil {
		file = resolved
	}
	edits := map[File][]byte{}
	maps.Copy(edits, w.Edits)
	edits[file] = content
	return Workspace{Roots: w.Roots, Edits: edits}
}

// Resolve follows links, and fails for a file that is outside its repository.
// The file need not exist.
func (w Workspace) Resolve(file File) (File, error) {
	root, known := w.Roots[file.Repo]
	if !known {
		return file, fmt.Errorf("%s: %w", file.Path, fs.ErrNotExist)
	}
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return file, err
	}
	target, err := followLinks(filepath.Join(root, filepath.FromSlash(file.Path)))
	if err != nil {
		return file, err
	}
	inside, err := filepath.Rel(root, target)
	inside = filepath.ToSlash(inside)
	if err != nil || !filepath.IsLocal(inside) || slices.Contains(strings.Split(strings.ToLower(inside), "/"), ".git") {
		return file, unsupported("%s leads out of the repository", file.Path)
	}
	return File{file.Repo, inside}, nil
}

func followLinks(name string) (string, error) {
	target, err := filepath.EvalSymlinks(name)
	if !errors.Is(err, fs.ErrNotExist) || name == filepath.Dir(name) {
		return target, err
	}
	if _, err := os.Lstat(name); err == nil {
		return "", unsupported("%s is a link to nothing", filepath.Base(name))
	}
	parent, err := followLinks(filepath.Dir(name))
	return filepath.Join(parent, filepath.Base(name)), err
}

// OnDisk is where a file is, edits aside.
func (w Workspace) OnDisk(file File) string {
	return filepath.Join(w.Roots[file.Repo], filepath.FromSlash(file.Path))
}

// Read returns a file's content.
func (w Workspace) Read(file File) ([]byte, error) {
	file, err := w.Resolve(file)
	if content, edited := w.Edits[file]; edited && content != nil {
		return content, nil
	} else if err != nil {
		return nil, err
	} else if edited {
		return nil, fmt.Errorf("%s: %w", file.Path, fs.ErrNotExist)
	}
	switch info, err := os.Stat(w.OnDisk(file)); {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", file.Path, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", file.Path)
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s is larger than %d MiB", file.Path, maxFileSize>>20)
	}
	return os.ReadFile(w.OnDisk(file))
}

// Exists tells whether there is a file or a folder.
func (w Workspace) Exists(file File) bool {
	file, err := w.Resolve(file)
	if content, edited := w.Edits[file]; edited || err != nil {
		return content != nil
	}
	_, err = os.Stat(w.OnDisk(file))
	return err == nil
}

// IsFolder tells whether there is a folder.
func (w Workspace) IsFolder(file File) bool {
	file, err := w.Resolve(file)
	if err != nil {
		return false
	}
	info, err := os.Stat(w.OnDisk(file))
	return err == nil && info.IsDir()
}

// Walk lists the files in a folder in the order of their names, and those in
// each folder below it that enter accepts.
func (w Workspace) Walk(folder File, enter func(folder File, link bool) bool) ([]File, error) {
	if strings.Count(folder.Path, "/") > maxDepth {
		return nil, fmt.Errorf("%s is nested more than %d folders deep", folder.Path, maxDepth)
	}
	resolved, err := w.Resolve(folder)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(w.OnDisk(resolved))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder.Path, errors.Unwrap(err))
	}
	var files []File
	for _, entry := range entries {
		file, link := folder.Join(entry.Name()), entry.Type()&fs.ModeSymlink != 0
		content, edited := w.Edits[resolved.Join(entry.Name())]
		switch {
		case entry.Name() == ".git" || edited && content == nil:
		case !entry.IsDir() && (!link || !w.IsFolder(file)):
			files = append(files, file)
		case enter(file, link):
			more, err := w.Walk(file, enter)
			if err != nil {
				return nil, err
			}
			files = append(files, more...)
		}
	}
	for file, content := range w.Edits {
		if content != nil && file.Join("..") == resolved {
			files = append(files, folder.Join(path.Base(file.Path)))
		}
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(files), nil
}

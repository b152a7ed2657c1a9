package debian

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
)

// Tree holds files by their absolute paths. Folders are implied.
type Tree map[string]File

// File is a regular file, or a symbolic link.
type File struct {
	Content    []byte
	Executable bool
	// Link is the target of a link.
	Link string
	// From is the package that the file is from, if any.
	From *Package
}

// Paths returns the paths in order.
func (t Tree) Paths() []string { return slices.Sorted(maps.Keys(t)) }

// Under returns the files below a folder.
func (t Tree) Under(folder string) Tree {
	below := maps.Clone(t)
	maps.DeleteFunc(below, func(name string, _ File) bool { return !strings.HasPrefix(name, folder+"/") })
	return below
}

// Needed returns some files with all that they need to run: the targets of
// links, the loader and the shared libraries. Whatever is missing is an error,
// so a tree is known to be whole even for an architecture that cannot run here.
func (t Tree) Needed(names ...string) (Tree, error) {
	kept := Tree{}
	queue := slices.Clone(names)
	for next := 0; next < len(queue); next++ {
		name := queue[next]
		if _, done := kept[name]; done {
			continue
		}
		file, found := t[name]
		if !found {
			return nil, fmt.Errorf("no package has %s", name)
		}
		kept[name] = file
		needs, err := t.needs(name, file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		queue = append(queue, needs...)
	}
	return kept, nil
}

func (t Tree) needs(name string, file File) ([]string, error) {
	switch {
	case path.IsAbs(file.Link):
		return []string{merged(file.Link)}, nil
	case file.Link != "":
		return []string{path.Join(path.Dir(name), file.Link)}, nil
	case !bytes.HasPrefix(file.Content, []byte(elf.ELFMAG)):
		return nil, nil
	}
	program, err := elf.NewFile(bytes.NewReader(file.Content))
	if err != nil {
		return nil, err
	}
	libraries, err := program.ImportedLibraries()
	if err != nil {
		return nil, err
	}
	var needs []string
	for _, library := range libraries {
		found := t.library(library)
		if found == "" {
			return nil, fmt.Errorf("no package has its library %s", library)
		}
		needs = append(needs, found)
	}
	for _, segment := range program.Progs {
		if segment.Type == elf.PT_INTERP {
			loader, err := io.ReadAll(segment.Open())
			return append(needs, merged(strings.TrimRight(string(loader), "\x00"))), err
		}
	}
	return needs, nil
}

// library looks where the loader does when it has no cache.
func (t Tree) library(name string) string {
	for candidate := range t {
		if found, _ := path.Match("/usr/lib/*-linux-gnu*", path.Dir(candidate)); found && path.Base(candidate) == name {
			return candidate
		}
	}
	return ""
}

// merged is the path as packages have it: /bin, /lib and /lib64 are links into /usr.
func merged(name string) string {
	if strings.HasPrefix(name, "/bin/") || strings.HasPrefix(name, "/lib") {
		return "/usr" + name
	}
	return name
}

// Credit adds, for each package that a file is from, its licence out of all and its entry for scanners.
func (t Tree) Credit(all Tree) {
	for _, name := range t.Paths() {
		from := t[name].From
		if from == nil {
			continue
		}
		t["/var/lib/dpkg/status.d/"+from.Name()] = File{Content: from.Status()}
		docs := "/usr/share/doc/" + from.Name()
		// Packages of one source may share a folder through a link.
		source := path.Join(docs, "copyright")
		if link := all[docs].Link; link != "" {
			source = path.Join(path.Dir(docs), link, "copyright")
		}
		if licence, found := all[source]; found && licence.Link == "" {
			t[docs+"/copyright"] = File{Content: licence.Content}
		}
	}
}

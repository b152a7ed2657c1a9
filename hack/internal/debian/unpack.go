package debian

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"

	"pault.ag/go/debian/deb"
)

// Unpack returns the files of some packages, and of the libraries that they
// depend on. Other dependencies, such as Perl, are left out, and no script runs.
func (i *Index) Unpack(ctx context.Context, names ...string) (Tree, error) {
	tree := Tree{}
	queue := slices.Clone(names)
	for next := 0; next < len(queue); next++ {
		entry := i.packages[queue[next]]
		if entry == nil {
			return nil, fmt.Errorf("there is no Debian package %s", queue[next])
		}
		if err := i.unpack(ctx, entry, tree); err != nil {
			return nil, fmt.Errorf("unpacking the Debian package %s: %w", entry.Name(), err)
		}
		for _, library := range entry.libraries() {
			// One that is not in the index is a virtual package.
			if i.packages[library] != nil && !slices.Contains(queue, library) {
				queue = append(queue, library)
			}
		}
	}
	return tree, nil
}

var (
	// firstChoice finds the first alternative of each dependency.
	firstChoice = regexp.MustCompile(`,\s*([a-z0-9][a-z0-9.+-]*)`)
	// sharedLibrary tells a library by the version of its ABI, which Debian puts into its name.
	sharedLibrary = regexp.MustCompile(`^z?lib.*[0-9]`)
)

func (p *Package) libraries() []string {
	var names []string
	for _, match := range firstChoice.FindAllStringSubmatch(","+p.fields["Pre-Depends"]+","+p.fields["Depends"], -1) {
		if sharedLibrary.MatchString(match[1]) {
			names = append(names, match[1])
		}
	}
	return names
}

func (i *Index) unpack(ctx context.Context, entry *Package, into Tree) error {
	content, err := i.archive.fetch(ctx, entry.folder+"/"+entry.fields["Filename"], entry.fields["SHA256"])
	if err != nil {
		return err
	}
	archive, err := deb.Load(bytes.NewReader(content), entry.Name())
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	for {
		header, err := archive.Data.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		file := File{Executable: header.Mode&0o111 != 0, From: entry}
		switch header.Typeflag {
		case tar.TypeReg:
			if file.Content, err = io.ReadAll(archive.Data); err != nil {
				return err
			}
		case tar.TypeSymlink:
			file.Link = header.Linkname
		case tar.TypeLink:
			file.Link = path.Join("/", header.Linkname)
		default:
			continue
		}
		into[path.Join("/", header.Name)] = file
	}
}

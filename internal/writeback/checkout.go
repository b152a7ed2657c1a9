package writeback

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/glassgate/glassgate/internal/writeback/render"
)

// Checkout is a source in a person's own working tree.
type Checkout struct {
	Workspace render.Workspace
	Source    render.Source
}

// OpenCheckout finds the repository around a folder. Value files are named as
// on a command line, and make the source a chart.
func OpenCheckout(folder string, valueFiles []string) (*Checkout, error) {
	names, err := realPaths(append([]string{folder}, valueFiles...))
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(names[0]); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder: name the one that holds the manifests, the kustomization or the chart", folder)
	}
	root := repositoryOf(names[0])
	c := &Checkout{Workspace: render.Workspace{Roots: map[string]string{"": root}}}
	c.Source.Folder = fileIn("", root, names[0])
	switch _, kustomized := render.Kustomization(c.Workspace, c.Source.Folder); {
	case render.IsChart(c.Workspace, c.Source.Folder) && (!kustomized || len(valueFiles) > 0):
		c.Source.Helm = &render.HelmOptions{}
	case len(valueFiles) > 0:
		return nil, fmt.Errorf("value files are for a chart, and %s has no Chart.yaml", folder)
	case !kustomized:
		c.Source.Directory = &render.DirectoryOptions{Recurse: true, PlainOnly: true}
	}
	// A value file can be in another checkout, as it can be in another source.
	c.Source.Refs = map[string]string{}
	for i, name := range names[1:] {
		repo := ""
		if !filepath.IsLocal(fileIn("", root, name).Path) {
			repo = filepath.Dir(name)
			c.Workspace.Roots[repo] = repo
		}
		ref := fmt.Sprint("values", i)
		c.Source.Refs[ref] = repo
		c.Source.Helm.ValueFiles = append(c.Source.Helm.ValueFiles, "$"+ref+"/"+fileIn(repo, c.Workspace.Roots[repo], name).Path)
	}
	return c, nil
}

func realPaths(names []string) ([]string, error) {
	for i, name := range names {
		absolute, err := filepath.Abs(name)
		if err == nil {
			names[i], err = filepath.EvalSymlinks(absolute)
		}
		if errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("%s does not exist", name)
		}
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}

func fileIn(repo, root, name string) render.File {
	relative, _ := filepath.Rel(root, name) // Both are absolute.
	return render.File{Repo: repo, Path: filepath.ToSlash(relative)}
}

// repositoryOf returns the top of the Git working tree. Outside one, it is the
// nearest folder that holds all that the source names.
func repositoryOf(folder string) string {
	top := folder
	for ; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top
		}
	}
	w := render.Workspace{Roots: map[string]string{"": top}}
	s, _ := render.Source{Folder: fileIn("", top, folder)}.Resolve(w)
	root := s.Folder
	for _, input := range s.Inputs(w) {
		// A remote base, or the source's own options, are in no folder here.
		for input.Repo == root.Repo && !input.Within(root) {
			root = root.Join("..")
		}
	}
	return w.OnDisk(root)
}

// Others returns the repository's other kustomizations: the source is a base of
// any that reads its files. A chart with value files may have other releases too.
func (c *Checkout) Others() []Other {
	// If a folder cannot be read, the person cannot render from it either.
	files, _ := c.Workspace.Walk(render.File{Path: "."}, func(folder render.File, link bool) bool {
		_, err := os.ReadDir(c.Workspace.OnDisk(folder))
		return err == nil && !link && path.Base(folder.Path)[0] != '.' && path.Base(folder.Path) != "node_modules"
	})
	resolved, _ := c.Source.Resolve(c.Workspace) // Plan reports what is wrong with it.
	own := resolved.Inputs(c.Workspace)
	var others []Other
	namesDefaults := slices.ContainsFunc(resolved.Values, func(p render.Place) bool { return p.File == c.Source.Folder.Join("values.yaml") })
	if c.Source.Helm != nil && len(c.Source.Helm.ValueFiles) > 0 && !namesDefaults {
		others = append(others, Other{Name: "any other release of the chart", Source: render.Source{Folder: c.Source.Folder, Options: render.Options{Helm: &render.HelmOptions{}}}})
	}
	for _, file := range files {
		if !render.IsKustomization(file) || file.Join("..") == c.Source.Folder || slices.Contains(own, file) {
			continue
		}
		others = append(others, Other{Name: file.Path, Source: render.Source{Folder: file.Join("..")}})
	}
	return others
}

// Edited makes a result of edits that no debt is behind, to show and to save. Its diff shows no line of the Secrets among the objects.
func (c *Checkout) Edited(before, after map[render.File][]byte, objects []render.Object) *Result {
	return &Result{Edits: after, before: before, secrets: secretsIn(objects)}
}

// Save writes a result's edits. It refuses if a file has changed since it was read.
func (c *Checkout) Save(result *Result) error {
	for _, file := range result.Files() {
		if now, _ := c.Workspace.Read(file); string(now) != string(result.before[file]) {
			return fmt.Errorf("%s changed while the edit was being proved, so nothing was written: run the command again", file.Path)
		}
	}
	staged := map[string]string{}
	defer func() {
		for _, temporary := range staged {
			_ = os.Remove(temporary)
		}
	}()
	// Whatever can fail for want of space or permission is done before the first file is replaced.
	for _, file := range result.Files() {
		name := c.Workspace.OnDisk(file)
		var err error
		if staged[name], err = stage(name, result.Edits[file]); err != nil {
			return fmt.Errorf("nothing was written: %w", err)
		}
	}
	var errs []error
	for _, file := range result.Files() {
		if name := c.Workspace.OnDisk(file); result.Edits[file] == nil {
			errs = append(errs, os.Remove(name))
		} else {
			errs = append(errs, os.Rename(staged[name], name))
		}
	}
	return errors.Join(errs...)
}

// stage writes a file's new content beside it, with the same permissions.
func stage(name string, content []byte) (string, error) {
	mode := os.FileMode(0o644)
	if info, err := os.Stat(name); err == nil {
		mode = info.Mode().Perm()
	}
	temporary, err := os.CreateTemp(filepath.Dir(name), ".glassgate-")
	if err != nil {
		return "", err
	}
	_, err = temporary.Write(content)
	return temporary.Name(), errors.Join(err, temporary.Chmod(mode), temporary.Close())
}

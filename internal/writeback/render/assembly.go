package render

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// assembly prepares a build that needs no network and runs no program. In its
// own copy of each kustomization, a remote base becomes a folder, a chart becomes
// the files that Helm renders from it, and a plugin is left out.
type assembly struct {
	renderer *Renderer
	source   Source
	// w has the copies, and plain has the kustomizations as they are written. Both have the remote bases.
	w, plain Workspace
	repos    []string
	seen     map[File]bool
	// made tells, for each file that exists only in this build, where its objects really come from.
	made    map[File]Object
	omitted []string
}

func newAssembly(r *Renderer, w Workspace, s Source) *assembly {
	w = Workspace{Roots: maps.Clone(w.Roots), Edits: w.Edits}
	return &assembly{renderer: r, source: s, w: w, plain: w, repos: []string{s.Folder.Repo}, seen: map[File]bool{}, made: map[File]Object{}}
}

// add takes in a kustomization, and all that it builds on. It changes k.
func (a *assembly) add(ctx context.Context, file File, k map[string]any) error {
	a.seen[file] = true
	folder := file.Join("..")
	for _, key := range []string{"resources", "bases", "components"} {
		for i, entry := range tree.List(k[key]) {
			local, err := a.addBase(ctx, folder, tree.Text(entry))
			if err != nil {
				return err
			}
			tree.List(k[key])[i] = local
		}
	}
	for _, key := range []string{"generators", "transformers", "validators"} {
		if entries := tree.List(k[key]); entries != nil {
			k[key] = slices.DeleteFunc(entries, func(entry any) bool { return a.omitPlugin(folder, tree.Text(entry)) })
		}
	}
	if err := a.inflate(ctx, file, k); err != nil {
		return err
	}
	if written, _ := ReadMapping(a.plain, file); yamledit.Equal(written, k) {
		return nil
	}
	content, err := yaml.Marshal(k)
	a.w = a.w.With(file, content)
	return err
}

// addBase returns the entry under which the build finds a resource.
func (a *assembly) addBase(ctx context.Context, folder File, entry string) (string, error) {
	base := folder.Join(entry)
	if remote, isRemote := parseRemote(entry); isRemote && !a.w.Exists(base) {
		var err error
		if base, err = a.fetch(ctx, folder, remote); err != nil {
			return "", fmt.Errorf("fetching the remote base %s: %w", remote, err)
		}
		entry, _ = filepath.Rel(a.mounted(folder), a.mounted(base)) // Both are absolute.
	}
	base, _ = a.w.Resolve(base) // Kustomize says what is wrong with an entry.
	file, found := Kustomization(a.w, base)
	if !found || a.seen[file] {
		return entry, nil
	}
	k, err := ReadMapping(a.plain, file)
	if err != nil {
		return "", err
	}
	return entry, a.add(ctx, file, k)
}

// maxRemotes bounds the repositories of one build, since each can name more.
const maxRemotes = 30

func (a *assembly) fetch(ctx context.Context, folder File, remote remote) (File, error) {
	if remote.isFile {
		content, err := a.renderer.download(ctx, remote.url)
		return a.makeFile(folder, content, Object{File: File{Repo: remote.String(), Path: path.Base(remote.String())}}), err
	}
	repo := remote.url + " " + remote.revision
	if !slices.Contains(a.repos, repo) {
		if len(a.repos) > maxRemotes {
			return File{}, fmt.Errorf("there are more than %d", maxRemotes)
		}
		root, err := a.renderer.clone(ctx, remote.url, remote.revision)
		if err != nil {
			return File{}, err
		}
		a.w.Roots[repo], a.repos = root, append(a.repos, repo)
	}
	return File{repo, "."}.Join(remote.folder), nil
}

func (a *assembly) makeFile(folder File, content []byte, origin Object) File {
	file := folder.Join(fmt.Sprintf(".glassgate-%d.yaml", len(a.made)))
	a.w, a.made[file] = a.w.With(file, append([]byte{}, content...)), origin
	return file
}

// omitPlugin tells whether an entry configures a plugin, and notes that. An entry is a file, or the configuration itself.
func (a *assembly) omitPlugin(folder File, entry string) bool {
	content, err := a.w.Read(folder.Join(entry))
	if err != nil {
		content = []byte(entry)
	}
	documents, _ := yamledit.Documents(content) // Kustomize says what is wrong with it.
	for _, config := range Manifests(documents) {
		if config["apiVersion"] == "builtin" {
			continue
		}
		if plugin := "the Kustomize plugin " + tree.Text(config["kind"]); !slices.Contains(a.omitted, plugin) {
			a.omitted = append(a.omitted, plugin)
		}
		return true
	}
	return false
}

// mounted is the name by which Kustomize knows a file.
func (a *assembly) mounted(file File) string {
	return path.Join(mountOf(slices.Index(a.repos, file.Repo)), file.Path)
}

func (a *assembly) request() buildRequest {
	request := buildRequest{Mounts: a.repos, Roots: a.w.Roots, Edits: map[string]map[string][]byte{}, Folder: a.mounted(a.source.Folder)}
	for _, repo := range a.repos {
		request.Edits[repo] = map[string][]byte{}
	}
	for file, content := range a.w.Edits {
		if files, isMounted := request.Edits[file.Repo]; isMounted {
			files[file.Path] = content
		}
	}
	return request
}

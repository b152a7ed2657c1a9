package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// buildVariable makes any program that links this package do one Kustomize
// build and exit. The library has global state, cannot be cancelled, prints to
// standard error, and fetches what a kustomization names. A process of its own
// solves all four.
const buildVariable = "GLASSGATE_INTERNAL_KUSTOMIZE_BUILD"

// mounts are the repositories that Kustomize sees. The source's own comes first.
type mounts []string

func mountOf(index int) string { return fmt.Sprint("/repository-", index) }

// file returns the file that Kustomize knows by a name.
func (m mounts) file(w Workspace, name string) (File, error) {
	for i, repo := range m {
		if inside, found := strings.CutPrefix(path.Clean(filepath.ToSlash(name))+"/", mountOf(i)+"/"); found {
			return w.Resolve(File{repo, path.Clean(inside)})
		}
	}
	return File{}, unsupported("%s leads out of the repository", name)
}

var errNoNetwork = errors.New("rendering has no network")

type buildRequest struct {
	Mounts mounts
	// Roots and Edits are those of a workspace, by repository and path.
	Roots  map[string]string
	Edits  map[string]map[string][]byte
	Folder string
}

func init() {
	if os.Getenv(buildVariable) == "" {
		return
	}
	if err := serveBuild(); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serveBuild() error {
	http.DefaultTransport = offline{}
	var request buildRequest
	if err := json.NewDecoder(os.Stdin).Decode(&request); err != nil {
		return err
	}
	w := Workspace{Roots: request.Roots, Edits: map[File][]byte{}}
	for repo, files := range request.Edits {
		for name, content := range files {
			w.Edits[File{repo, name}] = content
		}
	}
	options := krusty.MakeDefaultOptions()
	// The repository is the limit, whatever build options Argo CD has.
	options.LoadRestrictions = types.LoadRestrictionsNone
	built, err := krusty.MakeKustomizer(options).Run(mounted{filesys.MakeFsInMemory(), w, request.Mounts}, request.Folder)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(built.Resources())
}

type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error) { return nil, errNoNetwork }

// mounted shows a workspace to Kustomize. What a build has no need of goes to
// an empty file system in memory.
type mounted struct {
	filesys.FileSystem
	w      Workspace
	mounts mounts
}

func (m mounted) file(name string) (File, error) { return m.mounts.file(m.w, name) }

func (m mounted) ReadFile(name string) ([]byte, error) {
	file, err := m.file(name)
	if err != nil {
		return nil, err
	}
	return m.w.Read(file)
}

func (m mounted) Exists(name string) bool {
	file, err := m.file(name)
	return err == nil && m.w.Exists(file)
}

func (m mounted) IsDir(name string) bool {
	file, err := m.file(name)
	return err == nil && m.w.IsFolder(file)
}

func (m mounted) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	file, err := m.file(name)
	full := filepath.Join(mountOf(slices.Index(m.mounts, file.Repo)), file.Path)
	switch {
	case err != nil:
		return "", "", err
	case m.w.IsFolder(file):
		return filesys.ConfirmedDir(full), "", nil
	case m.w.Exists(file):
		return filesys.ConfirmedDir(filepath.Dir(full)), filepath.Base(full), nil
	}
	return "", "", fmt.Errorf("%s does not exist", file.Path)
}

package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback/git"
)

// remote is a resource of a kustomization that is a file on the web, or a folder of another repository.
type remote struct {
	url              string
	isFile           bool
	folder, revision string
}

// String leaves out any login or token in the address.
func (r remote) String() string {
	address, _, _ := strings.Cut(r.url, "?")
	a, _ := gitops.ParseAddress(address)
	return path.Join(a.Host, a.Project, r.folder)
}

var (
	remoteStart = regexp.MustCompile(`^(?:(?:https?|ssh)://[^/]+/|\w[\w.-]*@[\w.-]+[:/])`)
	// repositoryEnds find where a repository's path ends and the folder starts. The first that matches counts.
	repositoryEnds = []*regexp.Regexp{
		regexp.MustCompile(`^(.*_git/[^/]+)(.*)$`),
		regexp.MustCompile(`^(.+?)//(.*)$`),
		regexp.MustCompile(`^(.+?\.git)(/.*)?$`),
		regexp.MustCompile(`^([^/]+/[^/]+)(.*)$`),
	}
)

// parseRemote reads the forms that Kustomize documents:
//
//	https://host/org/repo//folder?ref=v1     git@host:org/repo.git/folder
//	github.com/org/repo/folder?ref=v1        https://host/releases/install.yaml
func parseRemote(entry string) (remote, bool) {
	entry = strings.TrimPrefix(entry, "git::")
	if strings.HasPrefix(entry, "github.com/") {
		entry = "https://" + entry
	}
	site := remoteStart.FindString(entry)
	rest, query, _ := strings.Cut(entry[len(site):], "?")
	isManifest := slices.Contains(manifestExtensions, path.Ext(rest))
	if strings.HasPrefix(site, "http") && isManifest && !strings.Contains(rest, "//") {
		return remote{url: entry, isFile: true}, true
	}
	options, _ := url.ParseQuery(query) // What cannot be read is left out.
	for _, end := range repositoryEnds {
		if match := end.FindStringSubmatch(rest); match != nil && site != "" {
			return remote{url: site + match[1], folder: strings.Trim(match[2], "/"), revision: cmp.Or(options.Get("ref"), options.Get("version"))}, true
		}
	}
	return remote{}, false
}

// clone returns the folder of another repository at a revision.
func (r *Renderer) clone(ctx context.Context, address, revision string) (string, error) {
	key := address + " " + revision
	if clone := r.clones[key]; clone != nil {
		return clone.Folder, nil
	}
	a, ok := gitops.ParseAddress(address)
	if !ok {
		return "", unsupported("that is no address of a Git repository")
	}
	access := git.Remote{URL: a.PublicURL()}
	if r.GitAccess != nil {
		var err error
		if access, err = r.GitAccess(ctx, a); err != nil {
			return "", err
		}
	}
	clone, err := git.Open(ctx, access)
	if err != nil {
		return "", err
	}
	if err := clone.CheckoutRevision(ctx, revision); err != nil {
		_ = clone.Close()
		return "", err
	}
	if r.clones == nil {
		r.clones = map[string]*git.Clone{}
	}
	r.clones[key] = clone
	return clone.Folder, nil
}

// download remembers each file.
func (r *Renderer) download(ctx context.Context, address string) ([]byte, error) {
	if content, known := r.downloads[address]; known {
		return content, nil
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(r.Timeout, defaultTimeout))
	defer cancel()
	content, err := Download(ctx, address)
	if err != nil {
		return nil, err
	}
	if r.downloads == nil {
		r.downloads = map[string][]byte{}
	}
	r.downloads[address] = content
	return content, nil
}

// Download returns a file from the web, without credentials.
func Download(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, withoutAddress(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, withoutAddress(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answers %s", response.Status)
	}
	content, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxFileSize))
	if err != nil {
		return nil, fmt.Errorf("reading at most %d MiB: %w", maxFileSize>>20, err)
	}
	return content, nil
}

// withoutAddress keeps a token in a query out of a message.
func withoutAddress(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

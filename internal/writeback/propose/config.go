package propose

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/internal/writeback/forge"
)

// Config lists the repositories that pull requests may be opened in.
type Config struct {
	Repositories []Repository `json:"repositories"`
	// ChartRepositories are the private ones that charts are read from.
	ChartRepositories []ChartRepository `json:"chartRepositories,omitempty"`
}

// Repository is one repository, or all below a URL that ends in a slash.
type Repository struct {
	// URL is what Git fetches from and pushes to.
	URL string `json:"url"`
	// Forge is gitea, github, gitlab, or git for any other host.
	Forge string `json:"forge"`
	// APIURL is needed where it cannot be told from URL.
	APIURL string `json:"apiURL,omitempty"`
	// Credentials is a folder with a file for each key of a Secret. A relative
	// path starts at the configuration's folder.
	Credentials string `json:"credentials"`
	// Author is of the commits, as in "Deploy Bot <bot@example.com>".
	Author string `json:"author,omitempty"`
	// BranchPrefix starts the name of each branch.
	BranchPrefix string   `json:"branchPrefix,omitempty"`
	Reviewers    []string `json:"reviewers,omitempty"`
	Labels       []string `json:"labels,omitempty"`
}

// LoadConfig reads and checks a configuration. Credentials are read at each use, so that they can rotate.
func LoadConfig(name string) (Config, error) {
	var c Config
	content, err := text.ReadFile(name, 1<<20)
	if err == nil {
		err = text.UnmarshalYAML(content, &c)
	}
	for i := 0; err == nil && i < len(c.Repositories); i++ {
		r := &c.Repositories[i]
		if err = r.check(); err != nil {
			err = fmt.Errorf("repositories[%d]: %w", i, err)
		}
		r.Credentials = beside(name, r.Credentials)
	}
	for i := 0; err == nil && i < len(c.ChartRepositories); i++ {
		r := &c.ChartRepositories[i]
		if err = r.check(); err != nil {
			err = fmt.Errorf("chartRepositories[%d]: %w", i, err)
		}
		r.Credentials = beside(name, r.Credentials)
	}
	if err != nil {
		return Config{}, fmt.Errorf("reading the write-back configuration %s: %w", name, err)
	}
	return c, nil
}

func beside(file, folder string) string {
	if folder == "" || filepath.IsAbs(folder) {
		return folder
	}
	return filepath.Join(filepath.Dir(file), folder)
}

const defaultBranchPrefix = "glassgate/"

var (
	authorForm = regexp.MustCompile(`^([^<>\n]*[^<>\s]) <([^<>\s]+@[^<>\s]+)>$`)
	prefixForm = regexp.MustCompile(`^(\w+[-./]?)*$`)
)

func (r Repository) check() error {
	api, err := url.Parse(r.APIURL)
	switch a, ok := gitops.ParseAddress(r.URL); {
	case !ok || a.HasLogin || a.Project == "" && !r.isPrefix():
		return errors.New("url must look like https://HOST/OWNER/NAME.git or git@HOST:OWNER/NAME.git, with no credentials in it")
	case !slices.Contains(forge.Kinds, r.Forge):
		return fmt.Errorf("forge is %q, and must be one of %s", r.Forge, strings.Join(forge.Kinds, ", "))
	case r.APIURL != "" && (err != nil || api.User != nil || api.Host == "" || api.Scheme != "https" && api.Scheme != "http"):
		return errors.New("apiURL must look like https://HOST/PATH, with no credentials in it")
	case r.Credentials == "":
		return errors.New("credentials must name a folder")
	case r.Author != "" && !authorForm.MatchString(r.Author):
		return errors.New("author must look like NAME <USER@HOST>")
	case !prefixForm.MatchString(r.BranchPrefix) || strings.Contains(r.BranchPrefix, ".lock/"):
		return errors.New("branchPrefix must be words with a single -, . or / after each, such as hotfix/")
	case r.Forge == forge.GitOnly && len(r.Reviewers)+len(r.Labels) > 0:
		return errors.New("forge: git opens no pull request, so it takes neither reviewers nor labels")
	}
	return nil
}

func (r Repository) isPrefix() bool {
	return strings.HasSuffix(r.URL, "/") && !strings.HasSuffix(r.URL, ".git/")
}

// find returns the entry for a repository, the most specific first, with its URL
// made whole. Git and the forge are reached at the configured addresses, never at
// an Application's, so an Application cannot lead a credential elsewhere.
func (c Config) find(a gitops.Address) (found Repository, ok bool) {
	longest := -1
	for _, r := range c.Repositories {
		own, _ := gitops.ParseAddress(r.URL)
		below := own.Project == "" || strings.HasPrefix(strings.ToLower(a.Project), strings.ToLower(own.Project)+"/")
		switch {
		case own.Same(a):
			if r.Forge == "gitlab" {
				r.URL = strings.TrimSuffix(strings.TrimRight(r.URL, "/"), ".git") + ".git"
			}
			return r, true
		case r.isPrefix() && own.SameServer(a) && below && len(own.Project) > longest:
			r.URL = a.Below(r.URL, own.Project)
			found, longest = r, len(own.Project)
		}
	}
	return found, longest >= 0
}

func (r Repository) apiURL(a gitops.Address) string {
	switch {
	case r.APIURL != "":
		return r.APIURL
	case r.Forge != "github":
		return a.Site()
	case a.Host == "github.com" || strings.HasSuffix(a.Host, ".ghe.com"):
		return "https://api." + a.Host
	}
	return a.Site() + "/api/v3"
}

package propose

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/internal/writeback/forge"
	"github.com/glassgate/glassgate/internal/writeback/git"
)

// Config lists the repositories that pull requests may be opened in.
type Config struct {
	Repositories []Repository `json:"repositories"`
}

// Repository is one repository, or all below a URL that ends in a slash.
type Repository struct {
	// URL is what Git fetches from and pushes to.
	URL string `json:"url"`
	// Forge is gitea, github or gitlab.
	Forge string `json:"forge"`
	// APIURL is needed where it cannot be told from URL.
	APIURL string `json:"apiURL,omitempty"`
	// Credentials is a folder with a file for each key of a Secret. A relative
	// path starts at the configuration's folder.
	Credentials string `json:"credentials"`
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
		if !filepath.IsAbs(r.Credentials) {
			r.Credentials = filepath.Join(filepath.Dir(name), r.Credentials)
		}
	}
	if err != nil {
		return Config{}, fmt.Errorf("reading the write-back configuration %s: %w", name, err)
	}
	return c, nil
}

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
	}
	return nil
}

func (r Repository) isPrefix() bool {
	return strings.HasSuffix(r.URL, "/") && !strings.HasSuffix(r.URL, ".git/")
}

func siteOf(a gitops.Address) string {
	if a.Scheme == "ssh" {
		return "https://" + a.Host
	}
	return a.Scheme + "://" + strings.TrimSuffix(a.Host+":"+a.Port, ":")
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
			return r, true
		case r.isPrefix() && own.SameServer(a) && below && len(own.Project) > longest:
			r.URL += strings.TrimPrefix(a.Project[len(own.Project):], "/") + ".git"
			found, longest = r, len(own.Project)
		}
	}
	return found, longest >= 0
}

// access reads the credentials. The remote has no password yet: that comes from the forge.
func (r Repository) access() (forge.Config, git.Remote, error) {
	a, _ := gitops.ParseAddress(r.URL)
	read := func(key string) []byte {
		content, _ := os.ReadFile(filepath.Join(r.Credentials, key)) // Each key is optional by itself.
		return content
	}
	word := func(key string) string { return strings.TrimSpace(strings.TrimPrefix(string(read(key)), "\ufeff")) }
	c := forge.Config{Kind: r.Forge, APIURL: r.apiURL(a), Project: a.Project, Token: word("token"), AppKey: read("githubAppPrivateKey"), CA: read("ca.crt")}
	remote := git.Remote{URL: r.URL, CA: c.CA, SSHKey: read("sshPrivateKey"), KnownHosts: read("knownHosts")}
	c.AppID, _ = strconv.ParseInt(word("githubAppID"), 10, 64)
	var missing string
	switch {
	case c.Token == "" && r.Forge != "github":
		missing = "the key token"
	case c.Token == "" && (c.AppID == 0 || len(c.AppKey) == 0):
		missing = "the key token, or the keys githubAppID and githubAppPrivateKey"
	case a.Scheme == "ssh" && (len(remote.SSHKey) == 0 || len(remote.KnownHosts) == 0):
		missing = "the keys sshPrivateKey and knownHosts"
	default:
		return c, remote, nil
	}
	return c, remote, fmt.Errorf("the credentials %s need %s", filepath.Base(r.Credentials), missing)
}

func (r Repository) apiURL(a gitops.Address) string {
	switch {
	case r.APIURL != "":
		return r.APIURL
	case r.Forge != "github":
		return siteOf(a)
	case a.Host == "github.com" || strings.HasSuffix(a.Host, ".ghe.com"):
		return "https://api." + a.Host
	}
	return siteOf(a) + "/api/v3"
}

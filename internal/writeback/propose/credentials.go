package propose

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback/forge"
	"github.com/glassgate/glassgate/internal/writeback/git"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

// credentials is a folder with a file for each key of a Secret. Each key is optional by itself.
type credentials string

func (c credentials) read(key string) []byte {
	content, _ := os.ReadFile(filepath.Join(string(c), key))
	return content
}

func (c credentials) word(key string) string {
	return strings.TrimSpace(strings.TrimPrefix(string(c.read(key)), "\ufeff"))
}

func (c credentials) lack(what string) error {
	return fmt.Errorf("the credentials %s need %s", filepath.Base(string(c)), what)
}

// access reads the credentials. The remote has no password yet: that comes from the forge.
func (r Repository) access() (forge.Config, git.Remote, error) {
	a, _ := gitops.ParseAddress(r.URL)
	keys := credentials(r.Credentials)
	c := forge.Config{
		Kind: r.Forge, APIURL: r.apiURL(a), Project: a.Project, Reviewers: r.Reviewers, Labels: r.Labels,
		Username: keys.word("username"), Token: keys.word("token"), AppKey: keys.read("githubAppPrivateKey"), CA: keys.read("ca.crt"),
	}
	c.AppID, _ = strconv.ParseInt(keys.word("githubAppID"), 10, 64)
	remote := git.Remote{URL: r.URL, CA: c.CA, SSHKey: keys.read("sshPrivateKey"), KnownHosts: keys.read("knownHosts"), SigningKey: keys.read("sshSigningKey")}
	if author := authorForm.FindStringSubmatch(r.Author); author != nil {
		remote.AuthorName, remote.AuthorEmail = author[1], author[2]
	}
	needsToken := r.Forge != forge.GitOnly || a.Scheme != "ssh"
	switch {
	case c.Token == "" && r.Forge == "github" && (c.AppID == 0 || len(c.AppKey) == 0):
		return c, remote, keys.lack("the key token, or the keys githubAppID and githubAppPrivateKey")
	case c.Token == "" && r.Forge != "github" && needsToken:
		return c, remote, keys.lack("the key token")
	case a.Scheme == "ssh" && (len(remote.SSHKey) == 0 || len(remote.KnownHosts) == 0):
		return c, remote, keys.lack("the keys sshPrivateKey and knownHosts")
	}
	return c, remote, nil
}

// signIn returns a repository's forge, and its Git with a login.
func (r *run) signIn(ctx context.Context, configured Repository) (forge.Forge, git.Remote, error) {
	access, remote, err := configured.access()
	if err != nil {
		return nil, remote, err
	}
	access.Limit = r.Memory.limit(configured.Credentials)
	f, err := forge.Connect(ctx, access)
	if err == nil {
		remote.Username, remote.Password = f.GitLogin()
	}
	return f, remote, err
}

// gitAccess is for a remote base. One that is not configured must be public.
func (r *run) gitAccess(ctx context.Context, a gitops.Address) (git.Remote, error) {
	configured, found := r.Config.find(a)
	if !found {
		return git.Remote{URL: a.PublicURL()}, nil
	}
	_, remote, err := r.signIn(ctx, configured)
	return remote, err
}

// ChartRepository is a chart repository or a registry, with all that lies below its URL.
type ChartRepository struct {
	URL string `json:"url"`
	// Credentials is a folder, as for a Repository.
	Credentials string `json:"credentials,omitempty"`
	// PlainHTTP is for a registry without TLS.
	PlainHTTP bool `json:"plainHTTP,omitempty"`
}

func (r ChartRepository) check() error {
	u, err := url.Parse(r.URL)
	if err != nil || u.User != nil || u.Host == "" || !slices.Contains([]string{"http", "https", "oci"}, u.Scheme) {
		return errors.New("url must look like https://HOST/PATH or oci://HOST/PATH, with no credentials in it")
	}
	return nil
}

// chartAccess returns the login of the most specific entry that a chart lies below.
func (c Config) chartAccess(chart render.RemoteChart) (render.ChartLogin, error) {
	var found ChartRepository
	address := strings.TrimRight(chart.URL(), "/") + "/" + chart.Name + "/"
	for _, r := range c.ChartRepositories {
		isBelow := strings.HasPrefix(address, strings.TrimRight(r.URL, "/")+"/") && !strings.Contains(address, "/../")
		if isBelow && len(r.URL) > len(found.URL) {
			found = r
		}
	}
	login, keys := render.ChartLogin{PlainHTTP: found.PlainHTTP}, credentials(found.Credentials)
	if keys == "" {
		return login, nil
	}
	login.Username, login.Password, login.CA = keys.word("username"), keys.word("password"), keys.read("ca.crt")
	if (login.Username == "") != (login.Password == "") || login.Password == "" && len(login.CA) == 0 {
		return login, keys.lack("the keys username and password")
	}
	return login, nil
}

package propose

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/internal/gitops"
)

func TestOnlyConfiguredRepositoriesGetACredential(t *testing.T) {
	c := Config{Repositories: []Repository{
		{URL: "https://git.example/team/"},
		{URL: "git@git.example:team/private/"},
		{URL: "ssh://git@git.example:2222/team/deploy.git"},
		{URL: "https://lab.example/a/b", Forge: "gitlab"},
		{URL: "https://dev.azure.com/acme/"},
	}}
	for url, want := range map[string]string{
		"https://git.example/team/shop":                         "https://git.example/team/shop.git",
		"git@GIT.example:Team/shop.git":                         "https://git.example/team/shop.git",
		"http://git.example/team/shop/":                         "https://git.example/team/shop.git",
		"https://git.example:443/team/private/a":                "git@git.example:team/private/a.git",
		"https://git.example/team/deploy":                       "ssh://git@git.example:2222/team/deploy.git",
		"git@lab.example/a/b":                                   "https://lab.example/a/b.git",
		"https://acme@dev.azure.com/acme/My%20Shop/_git/deploy": "https://dev.azure.com/acme/My%20Shop/_git/deploy",
		"https://git.example/team-b/shop":                       "",
		"https://git.example/team/../other/shop":                "",
		"https://git.example/team/%2e%2e/other/x":               "",
		"https://git.example:8443/team/shop":                    "",
		"https://git.example.other.example/team/x":              "",
		"https://git.example@other.example/team/x":              "",
		"file:///team/shop":                                     "",
	} {
		var got Repository
		if a, ok := gitops.ParseAddress(url); ok {
			got, _ = c.find(a)
		}
		if got.URL != want {
			t.Errorf("%s is reached at %q, want %q", url, got.URL, want)
		}
	}
}

func TestAPIURL(t *testing.T) {
	for want, r := range map[string]Repository{
		"https://api.github.com":     {Forge: "github", URL: "git@github.com:a/b.git"},
		"https://git.example/api/v3": {Forge: "github", URL: "https://git.example/a/b"},
		"http://git.example:3000":    {Forge: "gitea", URL: "http://git.example:3000/a/"},
		"https://git.example":        {Forge: "gitlab", URL: "ssh://git@git.example:2222/a/b/c"},
	} {
		if a, _ := gitops.ParseAddress(r.URL); r.apiURL(a) != want {
			t.Errorf("%s: got %s, want %s", r.URL, r.apiURL(a), want)
		}
	}
}

func TestBadConfiguration(t *testing.T) {
	for entry, want := range map[string]string{
		"url: 'https://u:s3cret@git.example/a/b', forge: gitea, credentials: c":          "repositories[0]: url must look like",
		"url: git.example/a/b, forge: gitea, credentials: c":                             "url must look like",
		"url: 'https://git.example/a/b', forge: bitbucket, credentials: c":               "must be one of gitea, github, gitlab",
		"url: 'https://git.example/a/b', forge: gitea, apiURL: api, credentials: c":      "apiURL must look like",
		"url: 'https://git.example/a/b', forge: git, credentials: c, labels: [x]":        "neither reviewers nor labels",
		"url: 'https://git.example/a/b', forge: git, credentials: c, author: bot":        "author must look like",
		"url: 'https://git.example/a/b', forge: git, credentials: c, branchPrefix: a..b": "branchPrefix must be",
		"url: 'https://git.example/a/b', forge: gitea, token: s3cret":                    `unknown field "token"`,
		"url: 'https://git.example/a/b', forge: github, credentials: empty":              "empty need the key token, or the keys githubAppID",
		"url: 'git@git.example:a/b', forge: gitea, credentials: .":                       "need the keys sshPrivateKey and knownHosts",
	} {
		dir := t.TempDir()
		for name, content := range map[string]string{"config.yaml": "repositories: [{" + entry + "}]", "token": "s3cret\n"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		c, err := LoadConfig(filepath.Join(dir, "config.yaml"))
		if err == nil {
			_, _, err = c.Repositories[0].access()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}

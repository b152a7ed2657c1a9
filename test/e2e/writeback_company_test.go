//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"code.gitea.io/sdk/gitea"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/propose"
	"github.com/glassgate/glassgate/test/harness"
)

// configure gives the proposer one entry for its repository with more keys, and more lines. The folder dir is beside the file.
func (p *proposer) configure(dir, keys, lines string) {
	p.Helper()
	harness.Must(p, harness.WriteFiles(dir, map[string]string{
		"forge/token": env.Gitea.Token, "forge/username": env.Gitea.User,
		"config.yaml": fmt.Sprintf("repositories: [{url: %q, credentials: forge, %s}]\n%s", p.repoURL(), keys, lines),
	}))
	var err error
	p.config, err = propose.LoadConfig(filepath.Join(dir, "config.yaml"))
	harness.Must(p, err)
}

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	cmd, err := env.Command(t.Context(), program, args...)
	harness.Must(t, err)
	harness.Run(t, cmd).OK()
}

func TestWriteBackAsACompanyWantsIt(t *testing.T) {
	t.Parallel()
	p, dir, api := newProposer(t), t.TempDir(), env.Gitea.API
	reviewer, _, err := api.AdminCreateUser(gitea.CreateUserOption{Username: "reviewer", Email: "reviewer@example.com", Password: rand.Text()})
	harness.Must(t, err)
	_, err = api.AddCollaborator(env.Gitea.User, p.app.Repo.Name, reviewer.UserName, gitea.AddCollaboratorOption{Permission: new(gitea.AccessModeWrite)})
	harness.Must(t, err)
	_, _, err = api.CreateLabel(env.Gitea.User, p.app.Repo.Name, gitea.CreateLabelOption{Name: "emergency", Color: "#ff0000"})
	harness.Must(t, err)
	p.configure(dir, "forge: gitea, author: Deploy Bot <bot@example.com>, branchPrefix: hotfix/, reviewers: [reviewer], labels: [emergency, absent]", "")
	key := filepath.Join(dir, "forge", "sshSigningKey")
	run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)

	answer, err := p.run(t.Context(), "INC-7", 5)
	harness.Must(t, err)
	pr := p.open()[0]
	if !strings.HasPrefix(pr.Head.Name, "hotfix/store-") || len(pr.Labels) != 1 || len(pr.RequestedReviewers) != 1 || !strings.Contains(answer.Warning, `no label "absent"`) {
		t.Errorf("got the branch %s, %d labels, %d reviewers, and %q", pr.Head.Name, len(pr.Labels), len(pr.RequestedReviewers), answer.Warning)
	}
	public, err := os.ReadFile(key + ".pub")
	harness.Must(t, err)
	harness.Must(t, harness.WriteFiles(dir, map[string]string{"signers": "bot@example.com " + string(public)}))
	p.git("fetch")
	signed := p.git("-c", "gpg.ssh.allowedSignersFile="+filepath.Join(dir, "signers"), "log", "-1", "--format=%an %ce %G?", "origin/"+pr.Head.Name)
	if signed != "Deploy Bot bot@example.com G" {
		t.Errorf("the commit is by %q", signed)
	}

	_, err = p.run(t.Context(), "INC-7", 7)
	harness.Must(t, err)
	if !strings.Contains(p.changedLines(pr.Head.Name), "replicas: 7") || len(p.pullRequests()) != 1 {
		t.Error("glassgate did not know its own commit")
	}
}

func TestWriteBackToAnyGitHost(t *testing.T) {
	t.Parallel()
	p := newProposer(t)
	p.configure(t.TempDir(), "forge: git", "")
	for _, replicas := range []int{5, 7} {
		answer, err := p.run(t.Context(), "INC-7", replicas)
		harness.Must(t, err)
		repository, branch, _ := strings.Cut(answer.PullRequest, "#")
		if repository != p.repoURL() || !answer.IsBranch || !strings.Contains(p.changedLines(branch), fmt.Sprint("replicas: ", replicas)) {
			t.Errorf("got %+v", answer)
		}
	}
	_, err := p.run(t.Context(), "INC-7", 0)
	harness.Must(t, err)
	if len(p.pullRequests()) > 0 || strings.Contains(p.git("ls-remote", "origin"), "glassgate") {
		t.Error("there is a pull request, or the branch is left")
	}
}

// Gitea is a registry and a chart repository too. A private organisation's packages need a login.
func TestWriteBackWithAPrivateChart(t *testing.T) {
	helm, err := env.Tools.Path(t.Context(), "helm")
	harness.Must(t, err)
	t.Setenv("PATH", filepath.Dir(helm)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	dir, org := t.TempDir(), env.Namespace(t, "")
	_, _, err = env.Gitea.API.CreateOrg(gitea.CreateOrgOption{Name: org, Visibility: gitea.VisibleTypePrivate})
	harness.Must(t, err)
	harness.Must(t, harness.WriteFiles(dir, layout(storeChart).with(layout{"charts/username": env.Gitea.User, "charts/password": env.Gitea.Token})))
	run(t, "helm", "package", filepath.Join(dir, "app"), "--destination", dir)
	archive, registry, site := filepath.Join(dir, "store-1.0.0.tgz"), strings.Replace(env.Gitea.URL, "http", "oci", 1)+"/"+org, env.Gitea.URL+"/api/packages/"+org+"/helm"
	run(t, "helm", "push", archive, registry, "--plain-http", "--username", env.Gitea.User, "--password", env.Gitea.Token)
	run(t, "curl", "--fail", "--silent", "--user", env.Gitea.User+":"+env.Gitea.Token, "--request", "POST", "--upload-file", archive, site+"/api/charts")

	for _, address := range []string{registry, site} {
		p := newProposer(t)
		_, err = p.app.Repo.Push(t.Context(), "Add values", map[string]string{"prod.yaml": "replicaCount: 2\n"})
		harness.Must(t, err)
		p.sources = []gitops.Source{
			{
				RepoURL: strings.TrimPrefix(address, "oci://"), Chart: "store", TargetRevision: "1.0.0", Renders: true, Borrows: []int{1},
				Options: []byte(`{"helm": {"valueFiles": ["$values/prod.yaml"]}}`),
			},
			{RepoURL: p.repoURL(), Ref: "values", Options: []byte("{}")},
		}
		p.configure(dir, "forge: gitea", fmt.Sprintf("chartRepositories: [{url: %q, plainHTTP: true}, {url: %q, credentials: charts}]", address, address+"-other"))
		answer, err := p.run(t.Context(), "INC-7", 5)
		if harness.Must(t, err); answer.Stall == nil || answer.Stall.Reason != writeback.RenderFailed || !strings.Contains(answer.Stall.Message, "chartRepositories") {
			t.Errorf("without credentials for %s: %+v", address, answer.Stall)
		}
		p.configure(dir, "forge: gitea", fmt.Sprintf("chartRepositories: [{url: %q, plainHTTP: true, credentials: charts}]", address))
		answer, err = p.run(t.Context(), "INC-7", 5)
		if harness.Must(t, err); answer.Stall != nil || !strings.Contains(p.changedLines(p.open()[0].Head.Name), "+replicaCount: 5") {
			t.Errorf("with credentials for %s: %+v", address, answer.Stall)
		}
	}
}

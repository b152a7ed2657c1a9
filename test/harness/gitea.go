package harness

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"code.gitea.io/sdk/gitea"
)

// Gitea is a running forge with one user, who owns every repository.
type Gitea struct {
	URL, User, Token string
	// SSHAddress is where its own SSH server listens.
	SSHAddress string
	API        *gitea.Client

	env *Env
}

const giteaConfig = `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]s
ROOT_URL = http://127.0.0.1:%[1]s/
OFFLINE_MODE = true
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_DOMAIN = 127.0.0.1
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = %[2]s
SSH_LISTEN_PORT = %[2]s
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
[service]
DISABLE_REGISTRATION = true
[repository]
DEFAULT_BRANCH = main
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
`

// nobody is the user that Gitea runs as under root, which it refuses.
const nobody = 65534

func (e *Env) startGitea(ctx context.Context) error {
	address := e.FreeAddress()
	forge := &Gitea{URL: "http://" + address, User: "platform", SSHAddress: e.FreeAddress(), env: e}
	command, err := e.prepareGitea(ctx, fmt.Sprintf(giteaConfig, portOf(address), portOf(forge.SSHAddress)))
	if err != nil {
		return err
	}
	process, err := e.StartProcess("gitea", command("web"))
	if err != nil {
		return err
	}
	if err := process.waitReady(ctx, answersOK(http.DefaultClient, forge.URL+"/api/healthz")); err != nil {
		return err
	}
	created, err := output(command("admin", "user", "create", "--admin", "--username", forge.User, "--email", forge.User+"@example.com",
		"--password", rand.Text(), "--must-change-password=false", "--access-token", "--access-token-name=harness", "--access-token-scopes=all"))
	if err != nil {
		return err
	}
	if forge.Token = regexp.MustCompile(`\b[0-9a-f]{40}\b`).FindString(created); forge.Token == "" {
		return fmt.Errorf("gitea printed no token: %s", created)
	}
	forge.API, err = gitea.NewClient(forge.URL, gitea.SetToken(forge.Token), gitea.SetContext(e.life))
	e.Gitea = forge
	return err
}

// prepareGitea gives Gitea a folder of its own, with a copy of the program:
// another user may be unable to enter the harness's folder, or the checkout.
func (e *Env) prepareGitea(ctx context.Context, config string) (func(args ...string) *exec.Cmd, error) {
	dir, err := os.MkdirTemp("", "glassgate-gitea-")
	if err != nil {
		return nil, err
	}
	e.onStop(func() { _ = os.RemoveAll(dir) })
	program, err := os.ReadFile(e.program("gitea"))
	if err != nil {
		return nil, err
	}
	attributes := syscall.SysProcAttr{}
	// No fork may happen while the program is open for writing, or running it fails as busy.
	syscall.ForkLock.RLock()
	err = errors.Join(os.WriteFile(filepath.Join(dir, "gitea"), program, 0o755), os.WriteFile(filepath.Join(dir, "app.ini"), []byte(config), 0o600))
	syscall.ForkLock.RUnlock()
	if err == nil && os.Geteuid() == 0 {
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		err = errors.Join(os.Chown(dir, nobody, nobody), os.Chown(filepath.Join(dir, "app.ini"), nobody, nobody))
	}
	return func(args ...string) *exec.Cmd {
		args = append([]string{"--work-path", dir, "--config", filepath.Join(dir, "app.ini")}, args...)
		cmd := exec.CommandContext(context.WithoutCancel(ctx), filepath.Join(dir, "gitea"), args...)
		cmd.Dir, cmd.SysProcAttr = dir, new(attributes)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir}
		return cmd
	}, err
}

// Repo is a public repository in Gitea, and a clone of it.
type Repo struct {
	// Name is its name below Gitea's user.
	Name string
	// URL has no credentials, and PushURL has.
	URL, PushURL string
	// Dir is the clone.
	Dir string

	env *Env
}

// NewRepo creates a repository whose branch main has a README.
func (g *Gitea) NewRepo(ctx context.Context, name string) (*Repo, error) {
	created, _, err := g.API.CreateRepo(gitea.CreateRepoOption{Name: name, AutoInit: true, Readme: "Default", DefaultBranch: "main"})
	if err != nil {
		return nil, fmt.Errorf("creating the repository %s: %w", name, err)
	}
	repo := &Repo{
		Name: name, URL: created.CloneURL, env: g.env,
		PushURL: strings.Replace(created.CloneURL, "://", "://"+g.User+":"+g.Token+"@", 1),
	}
	if repo.Dir, err = os.MkdirTemp(g.env.Dir, "repo-"); err != nil {
		return nil, err
	}
	_, err = repo.Git(ctx, "clone", "--quiet", repo.PushURL, ".")
	return repo, err
}

// Git runs git in the clone, and returns what it printed.
func (r *Repo) Git(ctx context.Context, args ...string) (string, error) {
	cmd, err := r.env.Command(ctx, "git", append([]string{"-c", "user.name=platform", "-c", "user.email=platform@example.com"}, args...)...)
	if err != nil {
		return "", err
	}
	cmd.Dir = r.Dir
	printed, err := output(cmd)
	return strings.TrimSpace(printed), err
}

// Push commits files on top of main, removes the paths in deleted, and returns the commit.
func (r *Repo) Push(ctx context.Context, message string, files map[string]string, deleted ...string) (string, error) {
	if _, err := r.Git(ctx, "pull", "--quiet", "--ff-only"); err != nil {
		return "", err
	}
	for _, path := range deleted {
		if err := os.RemoveAll(filepath.Join(r.Dir, path)); err != nil {
			return "", err
		}
	}
	if err := WriteFiles(r.Dir, files); err != nil {
		return "", err
	}
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--quiet", "--allow-empty", "--message", message}, {"push", "--quiet"}} {
		if _, err := r.Git(ctx, args...); err != nil {
			return "", err
		}
	}
	return r.Git(ctx, "rev-parse", "HEAD")
}

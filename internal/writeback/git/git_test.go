package git

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// person runs a script in a repository as someone who is not glassgate.
func person(t *testing.T, repo, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = repo
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=p", "GIT_AUTHOR_EMAIL=p@example.com", "GIT_COMMITTER_NAME=p", "GIT_COMMITTER_EMAIL=p@example.com",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func repository(t *testing.T) string {
	repo := t.TempDir()
	person(t, repo, "git init -qb trunk; echo 1 >a; echo 1 >b; git add .; git commit -qm one; git tag -am v1 v1")
	return repo
}

func overHTTPS(t *testing.T, repo string) Remote {
	backend := &cgi.Handler{
		Path: must(exec.LookPath("git")), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + repo, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=u"},
	}
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "u" || password != "s3cret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw})
	return Remote{URL: site.URL + "/.git", Username: "u", Password: "s3cret", CA: ca}
}

func overSSH(t *testing.T, repo string) Remote {
	_, hostKey, _ := ed25519.GenerateKey(nil)
	public, userKey, _ := ed25519.GenerateKey(nil)
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if string(key.Marshal()) != string(must(ssh.NewPublicKey(public)).Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	host := must(ssh.NewSignerFromKey(hostKey))
	config.AddHostKey(host)
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serveSSH(t, conn, config, repo)
		}
	}()
	address := listener.Addr().String()
	return Remote{
		URL:        "ssh://git@" + address + "/repo",
		SSHKey:     []byte(strings.TrimSpace(string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(userKey, "")))))),
		KnownHosts: []byte(knownhosts.Line([]string{address}, host.PublicKey())),
	}
}

func serveSSH(t *testing.T, conn net.Conn, config *ssh.ServerConfig, repo string) {
	_, channels, global, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(global)
	for opened := range channels {
		channel, requests, _ := opened.Accept()
		for request := range requests {
			if _ = request.Reply(request.Type == "exec", nil); request.Type != "exec" {
				continue
			}
			cmd := exec.CommandContext(t.Context(), "git", "upload-pack", repo)
			if strings.Contains(string(request.Payload), "receive-pack") {
				cmd.Args[1] = "receive-pack"
			}
			stdin := must(cmd.StdinPipe())
			go func() { _, _ = io.Copy(stdin, channel); _ = stdin.Close() }()
			cmd.Stdout = channel
			_ = cmd.Run()
			_, _ = channel.SendRequest("exit-status", false, make([]byte, 4))
			_ = channel.Close()
		}
	}
}

func open(t *testing.T, remote Remote) *Clone {
	c := must(Open(t.Context(), remote))
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func TestCommitAndPush(t *testing.T) {
	for name, serve := range map[string]func(*testing.T, string) Remote{"https": overHTTPS, "ssh": overSSH} {
		t.Run(name, func(t *testing.T) { commitAndPush(t, serve) })
	}
}

func commitAndPush(t *testing.T, serve func(*testing.T, string) Remote) {
	repo, ctx := repository(t), t.Context()
	c := open(t, serve(t, repo))
	if err := c.Checkout(ctx, must(c.FetchBranch(ctx, "trunk"))); err != nil {
		t.Fatal(err)
	}
	first := must(c.Commit(ctx, map[string][]byte{"a": []byte("2\n"), "b": nil, "-c*": []byte("3\n")}, "Fix $(it)"))
	if err := c.Push(ctx, "fix", first, ""); err != nil {
		t.Fatal(err)
	}
	if got := person(t, repo, "git diff --name-status trunk fix"); got != "A\t-c*\nM\ta\nD\tb" {
		t.Errorf("the branch changes:\n%s", got)
	}
	if string(must(os.ReadFile(filepath.Join(c.Folder, "a")))) != "1\n" {
		t.Error("the commit changed the checkout")
	}
	if untouched, message, err := c.Untouched(ctx, must(c.FetchBranch(ctx, "fix"))); !untouched || message != "Fix $(it)" {
		t.Errorf("our own commit: %v, %q, %v", untouched, message, err)
	}

	theirs := person(t, repo, "git checkout -q fix; echo 4 >a; git commit -qa --amend --no-edit; git checkout -q trunk; git rev-parse fix")
	second := must(c.Commit(ctx, map[string][]byte{"a": []byte("5\n")}, "Again"))
	for _, push := range [][2]string{{second, first}, {second, ""}, {"", first}} {
		if err := c.Push(ctx, "fix", push[0], push[1]); !errors.Is(err, ErrRace) || person(t, repo, "git rev-parse fix") != theirs {
			t.Errorf("pushing %q over a person's commit: %v", push, err)
		}
	}
	if untouched, _, _ := c.Untouched(ctx, must(c.FetchBranch(ctx, "fix"))); untouched {
		t.Error("an amended commit counts as untouched")
	}
	if err := c.Push(ctx, "fix", "", theirs); err != nil || must(c.Refs(ctx)).Tip("fix") != "" {
		t.Errorf("deleting the branch: %v", err)
	}
}

func TestResolve(t *testing.T) {
	repo := repository(t)
	c := open(t, overHTTPS(t, repo))
	refs, id := must(c.Refs(t.Context())), person(t, repo, "git rev-parse trunk")
	for revision, want := range map[string]string{"": "trunk", "HEAD": "trunk", "trunk": "trunk", "refs/heads/trunk": "trunk", "v1": "", id: ""} {
		if ref, branch := refs.Resolve(revision); branch != want || must(c.Fetch(t.Context(), ref)) != id {
			t.Errorf("%q is %q on the branch %q", revision, ref, branch)
		}
	}
	if ref, _ := refs.Resolve("1.*"); ref != "" {
		t.Errorf("a version range is %q", ref)
	}
}

func TestRefusals(t *testing.T) {
	repo := repository(t)
	wrongPassword, unknownCA, unknownHost := overHTTPS(t, repo), overHTTPS(t, repo), overSSH(t, repo)
	wrongPassword.Password, unknownCA.CA, unknownHost.KnownHosts = "expired", nil, nil
	for want, remote := range map[string]Remote{
		"refused the credentials":      wrongPassword,
		"certificate":                  unknownCA,
		"Host key verification failed": unknownHost,
		"not allowed":                  {URL: "file://" + repo},
	} {
		if _, err := open(t, remote).Refs(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

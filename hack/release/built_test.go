//go:build images && linux

package main

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"code.gitea.io/sdk/gitea"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
	"golang.org/x/sys/unix"

	"github.com/glassgate/glassgate/hack/toolset"
	"github.com/glassgate/glassgate/internal/version"
	"github.com/glassgate/glassgate/test/harness"
)

// container is an image that `make images` built, unpacked into a folder.
type container struct {
	t      *testing.T
	root   string
	config v1.Config
}

func unpack(t *testing.T, name string) container {
	if os.Geteuid() != 0 {
		t.Fatal("changing the root folder and the user needs root: use make try-images")
	}
	image, err := tarball.ImageFromPath(filepath.Join(must(toolset.New()).Root, "dist", "images", name+"_linux_"+runtime.GOARCH+".tar"), nil)
	if err != nil {
		t.Fatalf("run make images first: %v", err)
	}
	c := container{t: t, root: t.TempDir(), config: must(image.ConfigFile()).Config}
	for _, layer := range must(image.Layers()) {
		extract := exec.Command("tar", "-xpf", "-", "-C", c.root)
		extract.Stdin = must(layer.Uncompressed())
		harness.Run(t, extract).OK()
	}
	check(os.Chmod(c.root, 0o755))
	check(os.Mkdir(filepath.Join(c.root, "dev"), 0o755))
	// A container runtime provides these.
	for name, minor := range map[string]uint32{"null": 3, "urandom": 9} {
		device := filepath.Join(c.root, "dev", name)
		check(unix.Mknod(device, unix.S_IFCHR, int(unix.Mkdev(1, minor))))
		check(os.Chmod(device, 0o666))
	}
	return c
}

// run runs a program on the image's PATH, as the image's user, with nothing but the image's files.
func (c container) run(program string, args ...string) harness.Result {
	c.t.Helper()
	cmd := &exec.Cmd{Args: append([]string{program}, args...), Dir: c.config.WorkingDir, Env: c.config.Env}
	for folder := range strings.SplitSeq(strings.TrimPrefix(c.config.Env[0], "PATH="), ":") {
		if _, err := os.Lstat(filepath.Join(c.root, folder, program)); err == nil {
			cmd.Path = filepath.Join(folder, program)
		}
	}
	var credential syscall.Credential
	must(fmt.Sscanf(c.config.User, "%d:%d", &credential.Uid, &credential.Gid))
	if credential.Uid == 0 {
		c.t.Fatal("the image runs as root")
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: c.root, Credential: &credential}
	return harness.Run(c.t, cmd)
}

func (c container) write(name string, content []byte) {
	check(os.WriteFile(filepath.Join(c.root, name), content, 0o600))
	check(os.Chown(filepath.Join(c.root, name), user, user))
}

func TestBuiltEntryPoints(t *testing.T) {
	for _, i := range images {
		c := unpack(t, i.name)
		t.Log(c.run(c.config.Entrypoint[0], "--version").OK(version.Release).Stdout)
		c.run(c.config.Entrypoint[0], append(c.config.Cmd, "--help")...).OK("Usage:")
	}
}

func TestBuiltControllerRendersCharts(t *testing.T) {
	c := unpack(t, "glassgate-controller")
	c.run("helm", "version").OK(helmVersion)
	c.run("helm", "create", "/tmp/shop").OK()
	c.run("helm", "template", "/tmp/shop").OK("kind: Deployment")
}

func TestBuiltControllerClonesAndPushes(t *testing.T) {
	c := unpack(t, "glassgate-controller")
	forge := harness.New(t, harness.Options{GitOps: true, NoControllerManager: true}).Gitea
	repo := must(forge.NewRepo(t.Context(), "shop"))

	front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(must(url.Parse(forge.URL))))
	defer front.Close()
	overTLS := strings.Replace(repo.PushURL, strings.TrimPrefix(forge.URL, "http://"), front.Listener.Addr().String(), 1)
	overTLS = strings.Replace(overTLS, "http:", "https:", 1)
	// The image's own CAs are read, and do not know this server.
	c.run("git", "ls-remote", overTLS).Exits(128, "CAfile: /etc/ssl/certs/ca-certificates.crt")
	c.write("/tmp/ca.crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}))

	_, key, err := ed25519.GenerateKey(nil)
	check(err)
	signer := must(ssh.NewSignerFromKey(key))
	_, _, err = forge.API.CreatePublicKey(gitea.CreateKeyOption{Title: "image", Key: string(ssh.MarshalAuthorizedKey(signer.PublicKey()))})
	check(err)
	c.write("/tmp/key", pem.EncodeToMemory(must(ssh.MarshalPrivateKey(key, ""))))
	check(must(ssh.Dial("tcp", forge.SSHAddress, &ssh.ClientConfig{
		User: "git", Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)},
		HostKeyCallback: func(host string, _ net.Addr, key ssh.PublicKey) error {
			c.write("/tmp/known_hosts", []byte(knownhosts.Line([]string{host}, key)+"\n"))
			return nil
		},
	})).Close())

	git := func(args ...string) {
		c.run("git", append([]string{
			"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "http.sslCAInfo=/tmp/ca.crt",
			"-c", `core.sshCommand=ssh -F /dev/null -i "$HOME/key" -o UserKnownHostsFile="$HOME/known_hosts"`,
		}, args...)...).OK()
	}
	for branch, remote := range map[string]string{"https": overTLS, "ssh": "ssh://git@" + forge.SSHAddress + "/" + forge.User + "/shop.git"} {
		git("clone", "--depth=1", "--template=", remote, "/tmp/"+branch)
		git("-C", "/tmp/"+branch, "commit", "--allow-empty", "--message", "Try "+branch)
		git("-C", "/tmp/"+branch, "push", "origin", "HEAD:refs/heads/"+branch)
		if must(repo.Git(t.Context(), "ls-remote", "origin", branch)) == "" {
			t.Errorf("nothing was pushed over %s", branch)
		}
	}
}

// Package git fetches and pushes with the git program. It reads none of the
// machine's Git or SSH configuration, and passes credentials in the
// environment and in private files, never in an address or an argument.
package git

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const timeout = 5 * time.Minute

// Remote is a repository, and how to get in.
type Remote struct {
	URL string
	// Username and Password are for HTTP.
	Username, Password string
	// CA is the PEM bundle for HTTPS. Without it the system's is used.
	CA []byte
	// SSHKey and KnownHosts are for SSH. A host that is not listed is refused.
	SSHKey, KnownHosts []byte
	// AuthorName and AuthorEmail are for commits, which are signed if there is a SigningKey for SSH.
	AuthorName, AuthorEmail string
	SigningKey              []byte
}

// Clone is a temporary, shallow copy of a repository.
type Clone struct {
	// Folder has the files of the commit that is checked out.
	Folder string

	home   string
	remote Remote
	env    []string
}

// Open makes an empty clone. The caller must close it.
func Open(ctx context.Context, remote Remote) (*Clone, error) {
	home, err := os.MkdirTemp("", "glassgate-git-")
	if err != nil {
		return nil, err
	}
	c := &Clone{Folder: filepath.Join(home, "work"), home: home, remote: remote}
	if err = errors.Join(os.Mkdir(c.Folder, 0o700), c.configure()); err == nil {
		_, err = c.git(ctx, nil, "init", "--quiet", "--template=")
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Close removes the clone.
func (c *Clone) Close() error { return os.RemoveAll(c.home) }

func (c *Clone) configure() error {
	// SSH refuses a key that others can read, as a mounted Secret is.
	files := map[string][]byte{
		"key": keyFile(c.remote.SSHKey), "signing_key": keyFile(c.remote.SigningKey), "known_hosts": c.remote.KnownHosts, "ca.crt": c.remote.CA,
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(c.home, name), content, 0o600); err != nil {
			return err
		}
	}
	c.env = []string{
		"HOME=" + c.home, "TMPDIR=" + c.home, "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "GIT_LITERAL_PATHSPECS=1",
		"GIT_ALLOW_PROTOCOL=http:https:ssh",
		`GIT_SSH_COMMAND=ssh -F /dev/null -i "$HOME/key" -o IdentitiesOnly=yes -o BatchMode=yes -o ConnectTimeout=30` +
			` -o StrictHostKeyChecking=yes -o UserKnownHostsFile="$HOME/known_hosts" -o GlobalKnownHostsFile=/dev/null`,
	}
	for _, name := range []string{"PATH", "HTTPS_PROXY", "https_proxy", "http_proxy", "NO_PROXY", "no_proxy"} {
		if value, set := os.LookupEnv(name); set {
			c.env = append(c.env, name+"="+value)
		}
	}
	config := [][2]string{
		{"user.name", cmp.Or(c.remote.AuthorName, authorName)}, {"user.email", cmp.Or(c.remote.AuthorEmail, authorEmail)},
		{"gpg.format", "ssh"}, {"user.signingKey", filepath.Join(c.home, "signing_key")},
		{"gc.auto", "0"}, {"maintenance.auto", "false"}, {"remote.origin.url", c.remote.URL},
	}
	if len(c.remote.CA) > 0 {
		config = append(config, [2]string{"http.sslCAInfo", filepath.Join(c.home, "ca.crt")})
	}
	if c.remote.Password != "" {
		// After a redirect, git would send the header to the new host.
		config = append(config, [2]string{"http.extraHeader", "Authorization: Basic " + c.basicAuth()}, [2]string{"http.followRedirects", "false"})
	}
	c.env = append(c.env, fmt.Sprint("GIT_CONFIG_COUNT=", len(config)))
	for i, pair := range config {
		c.env = append(c.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, pair[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, pair[1]))
	}
	return nil
}

// keyFile is a private key as SSH takes it: with plain line ends, and one after the last line.
func keyFile(key []byte) []byte {
	return append(bytes.ReplaceAll(bytes.TrimSpace(key), []byte("\r"), nil), '\n')
}

func (c *Clone) basicAuth() string {
	return base64.StdEncoding.EncodeToString([]byte(c.remote.Username + ":" + c.remote.Password))
}

// git returns what a command printed, even if it failed.
func (c *Clone) git(ctx context.Context, input []byte, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.Folder, c.env, 10*time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	err := cmd.Run()
	if err != nil {
		message := strings.Join(strings.Fields(stderr.String()), " ")
		if c.remote.Password != "" {
			message = strings.NewReplacer(c.basicAuth(), "***", c.remote.Password, "***").Replace(message)
		}
		if strings.Contains(message, "could not read Username") {
			message = "the server refused the credentials for " + c.remote.URL
		}
		err = fmt.Errorf("git %s: %s (%w)", args[0], message, err)
	}
	return strings.TrimSpace(stdout.String()), err
}

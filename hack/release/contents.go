package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/glassgate/glassgate/hack/internal/debian"
)

// user is numeric, so that a kubelet can tell that it is not root.
const user = 65532

// image says what one image holds and runs.
type image struct {
	name, description string
	// command is the program, and args are its default arguments.
	command string
	args    []string
	// writesBack adds git, ssh and helm.
	writesBack bool
}

var images = []image{
	{name: "glassgate-webhook", description: "glassgate's admission webhook", command: "glassgate", args: []string{"webhook"}},
	{name: "glassgate-controller", description: "glassgate's controller, with git, ssh and helm", command: "glassgate", args: []string{"controller"}, writesBack: true},
	{name: "glassgate-compat", description: "glassgate's compatibility gate", command: "glassgate-compat"},
}

var (
	debianPackages = []string{"base-files", "ca-certificates", "git", "openssh-client", "dash"}
	// gitPrograms are all that write-back runs. Git starts ssh through a shell, and signs with ssh-keygen.
	gitPrograms = []string{
		"/usr/bin/git", "/usr/lib/git-core/git-remote-http", "/usr/lib/git-core/git-remote-https", "/usr/bin/ssh", "/usr/bin/ssh-keygen", "/usr/bin/sh",
	}
)

// contents holds the files of the layers for one platform.
type contents struct {
	base, git, helm debian.Tree
	commands        map[string]debian.Tree
}

// layers go from what changes least to what changes most.
func (c contents) layers(i image) []debian.Tree {
	if i.writesBack {
		return []debian.Tree{c.base, c.git, c.helm, c.commands[i.command]}
	}
	return []debian.Tree{c.base, c.commands[i.command]}
}

func (r *release) gather(ctx context.Context, p platform) (contents, error) {
	c := contents{commands: map[string]debian.Tree{}}
	r.say("%s: fetching CA certificates, git and ssh from Debian", p)
	packages, err := r.packages(ctx, p, debianPackages...)
	if err != nil {
		return c, err
	}
	licence, err := os.ReadFile(filepath.Join(r.tools.Root, "LICENSE"))
	if err != nil {
		return c, err
	}
	if c.base, err = baseFiles(packages, licence); err != nil {
		return c, err
	}
	if c.git, err = gitFiles(packages); err != nil {
		return c, err
	}
	r.say("%s: building helm %s (minutes, the first time)", p, helmVersion)
	helm, err := r.helm(ctx, p)
	if err != nil {
		return c, err
	}
	c.helm = onPath("helm", helm)
	for _, i := range images {
		if c.commands[i.command] != nil {
			continue
		}
		r.say("%s: building %s", p, i.command)
		program, err := r.command(ctx, i.command, p)
		if err != nil {
			return c, err
		}
		c.commands[i.command] = onPath(i.command, program)
	}
	return c, nil
}

func onPath(name string, program []byte) debian.Tree {
	return debian.Tree{"/usr/local/bin/" + name: {Content: program, Executable: true}}
}

// baseFiles is what every image has: CA certificates, and a name for its user, without which ssh does not start.
func baseFiles(packages debian.Tree, licence []byte) (debian.Tree, error) {
	var bundle debian.File
	authorities := packages.Under("/usr/share/ca-certificates")
	for _, name := range authorities.Paths() {
		bundle.From = authorities[name].From
		bundle.Content = fmt.Appendf(bundle.Content, "%s\n", authorities[name].Content)
	}
	if bundle.Content == nil {
		return nil, errors.New("the package ca-certificates holds no certificates")
	}
	// Scanners tell the distribution by these.
	files, err := packages.Needed("/etc/os-release", "/etc/debian_version")
	if err != nil {
		return nil, err
	}
	files["/etc/ssl/certs/ca-certificates.crt"] = bundle
	files["/etc/passwd"] = debian.File{Content: fmt.Appendf(nil, "root:x:0:0::/:/sbin/nologin\nnonroot:x:%[1]d:%[1]d::/tmp:/sbin/nologin\n", user)}
	files["/etc/group"] = debian.File{Content: fmt.Appendf(nil, "root:x:0:\nnonroot:x:%d:\n", user)}
	files["/etc/nsswitch.conf"] = debian.File{Content: []byte("passwd: files\ngroup: files\nhosts: files dns\n")}
	files["/usr/share/doc/glassgate/LICENSE"] = debian.File{Content: licence}
	files.Credit(packages)
	return files, nil
}

func gitFiles(packages debian.Tree) (debian.Tree, error) {
	files, err := packages.Needed(gitPrograms...)
	if err != nil {
		return nil, err
	}
	// Git runs itself from here. The package has a second copy.
	files["/usr/lib/git-core/git"] = debian.File{Link: "/usr/bin/git"}
	for _, folder := range []string{"bin", "lib", "lib64"} {
		if len(files.Under("/usr/"+folder)) > 0 {
			files["/"+folder] = debian.File{Link: "usr/" + folder}
		}
	}
	// The packages' licences refer to these.
	for name, text := range packages.Under("/usr/share/common-licenses") {
		files[name] = text
	}
	files.Credit(packages)
	return files, nil
}

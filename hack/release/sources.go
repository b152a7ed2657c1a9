package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/glassgate/glassgate/hack/internal/debian"
	"github.com/glassgate/glassgate/hack/toolset"
)

// helmVersion is the Helm in the controller's image. It is the one that the tests run.
const helmVersion = "v4.2.0"

// buildTags are those of `make build`.
const buildTags = "kustomize_disable_go_plugin_support"

// sources supply what is packed.
type sources interface {
	// command returns one of glassgate's programs.
	command(ctx context.Context, name string, p platform) ([]byte, error)
	helm(ctx context.Context, p platform) ([]byte, error)
	// packages returns the files of Debian packages and of their libraries.
	packages(ctx context.Context, p platform, names ...string) (debian.Tree, error)
}

// upstream builds programs from source, and downloads packages.
type upstream struct {
	tools *toolset.Set
	// repository is where the plugin is to find the hook's chart. It may be empty.
	repository string
}

// Programs are static, and hold no path of the machine that built them.
func (u upstream) goCommand(ctx context.Context, p platform, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = u.tools.Root
	cmd.Env = append(append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch), env...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s, for %s: %w", strings.Join(args, " "), p, err)
	}
	return strings.TrimSpace(string(output)), nil
}

func (u upstream) command(ctx context.Context, name string, p platform) ([]byte, error) {
	// Go links again only if the program that is there is out of date.
	program := filepath.Join(u.tools.Root, "bin", p.os+"_"+p.arch, name)
	link := "-ldflags=-s -w"
	if name == plugin && u.repository != "" {
		link += " -X github.com/glassgate/glassgate/internal/version.Repository=" + u.repository
	}
	if _, err := u.goCommand(ctx, p, nil, "build", "-tags="+buildTags, "-trimpath", link, "-o", program, "./cmd/"+name); err != nil {
		return nil, err
	}
	return os.ReadFile(program)
}

func (u upstream) helm(ctx context.Context, p platform) ([]byte, error) {
	where, err := u.goCommand(ctx, p, nil, "env", "GOMODCACHE", "GOHOSTOS", "GOHOSTARCH")
	if err != nil {
		return nil, err
	}
	settings := strings.Split(where, "\n")
	// Go refuses GOBIN for another platform, so the program goes into a GOPATH of its own.
	gopath := filepath.Join(u.tools.Root, ".tools", "image-helm-"+helmVersion)
	_, err = u.goCommand(ctx, p, []string{"GOPATH=" + gopath, "GOBIN=", "GOMODCACHE=" + settings[0]}, "install", "-trimpath",
		"-ldflags=-s -w -X helm.sh/helm/v4/internal/version.version="+helmVersion, "helm.sh/helm/v4/cmd/helm@"+helmVersion)
	if err != nil {
		return nil, err
	}
	if p == (platform{settings[1], settings[2]}) {
		return os.ReadFile(filepath.Join(gopath, "bin", "helm"))
	}
	return os.ReadFile(filepath.Join(gopath, "bin", p.os+"_"+p.arch, "helm"))
}

func (u upstream) packages(ctx context.Context, p platform, names ...string) (debian.Tree, error) {
	index, err := u.tools.Debian().Open(ctx, p.arch)
	if err != nil {
		return nil, err
	}
	return index.Unpack(ctx, names...)
}

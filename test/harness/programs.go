package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/glassgate/glassgate/hack/toolset"
)

// findTools links the programs into one folder, so that a missing one is named before anything starts.
func (e *Env) findTools(ctx context.Context) error {
	names := []string{"etcd", "kube-apiserver", "kubectl", "helm", "git"}
	if !e.options.NoControllerManager {
		names = append(names, "kube-controller-manager")
	}
	if e.options.GitOps {
		names = append(names, "kustomize", "gitea", "redis-server", "argocd")
	}
	if e.options.Flux {
		names = append(names, "kustomize", "gitea", "source-controller", "kustomize-controller", "helm-controller")
	}
	for _, dir := range []string{"bin", "logs", "home", "tmp"} {
		if err := os.Mkdir(filepath.Join(e.Dir, dir), 0o700); err != nil {
			return err
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		path, err := e.Tools.Path(ctx, name)
		if err != nil {
			return err
		}
		if err := os.Symlink(path, e.program(name)); err != nil {
			return err
		}
	}
	return nil
}

func (e *Env) program(name string) string { return filepath.Join(e.Dir, "bin", name) }

// Build brings one of glassgate's commands in bin/ up to date, and returns its path.
func (e *Env) Build(ctx context.Context, name string) (string, error) {
	build, _ := e.built.LoadOrStore(name, sync.OnceValues(func() (string, error) {
		path := filepath.Join(e.Tools.Root, "bin", name)
		unlock, err := toolset.Lock(filepath.Join(e.Tools.Root, "bin", "."+name+".lock"))
		if err != nil {
			return "", err
		}
		defer unlock()
		// The flags are those of `make build`, so that neither links again after the other.
		cmd := exec.CommandContext(ctx, "go", "build", "-tags=kustomize_disable_go_plugin_support", "-ldflags=-s -w", "-o", path, "./cmd/"+name)
		cmd.Dir = e.Tools.Root
		if output, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s: %w\n%s", name, err, output)
		}
		return path, os.Symlink(path, e.program(name))
	}))
	return build.(func() (string, error))()
}

// resolve returns the path of a program: a command of glassgate, a tool, or anything on PATH.
func (e *Env) resolve(ctx context.Context, name string) (string, error) {
	if filepath.IsAbs(name) {
		return name, nil
	}
	if _, err := os.Stat(filepath.Join(e.Tools.Root, "cmd", name)); err == nil {
		return e.Build(context.WithoutCancel(ctx), name)
	}
	if _, err := os.Stat(e.program(name)); err == nil {
		return e.program(name), nil
	}
	if toolset.Has(name) {
		return e.Tools.Path(ctx, name)
	}
	return exec.LookPath(name)
}

// Program returns the path of a command of glassgate, which it builds, or of a tool.
func (e *Env) Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := e.resolve(tb.Context(), name)
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// Environ is the whole environment of a child process. Nothing is inherited but
// PATH, so that no proxy, credential or kubeconfig of the user's plays a part.
func (e *Env) Environ() []string {
	return []string{
		"PATH=" + filepath.Join(e.Dir, "bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + filepath.Join(e.Dir, "home"),
		"TMPDIR=" + filepath.Join(e.Dir, "tmp"),
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_TERMINAL_PROMPT=0",
	}
}

// Path returns the path of a file of the repository.
func (e *Env) Path(elements ...string) string {
	return filepath.Join(append([]string{e.Tools.Root}, elements...)...)
}

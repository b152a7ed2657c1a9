package toolset

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// installer puts programs into prefix/bin.
type installer func(ctx context.Context, s *Set, prefix string) error

func micromamba(packages []string) installer {
	return func(ctx context.Context, s *Set, prefix string) error {
		if err := os.RemoveAll(prefix); err != nil {
			return err
		}
		args := append([]string{"create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge"}, packages...)
		_, err := s.run(exec.CommandContext(ctx, "micromamba", args...))
		return err
	}
}

func goInstall(pkg string) installer {
	return func(ctx context.Context, s *Set, prefix string) error {
		cmd := exec.CommandContext(ctx, "go", "install", pkg)
		cmd.Env = append(os.Environ(), "GOBIN="+filepath.Join(prefix, "bin"))
		_, err := s.run(cmd)
		return err
	}
}

// setupEnvtest installs kube-apiserver and kubectl as controller-runtime publishes them.
func setupEnvtest(ctx context.Context, s *Set, prefix string) error {
	version := KubernetesVersion()
	minor := version[:strings.LastIndex(version, ".")+1] + "x"
	assets, err := s.run(exec.CommandContext(ctx, "go", "run", "sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3",
		"use", minor, "--bin-dir", filepath.Join(s.Root, ".tools", "envtest"), "--print", "path"))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(prefix, "bin"), 0o755); err != nil {
		return err
	}
	for _, name := range []string{"kube-apiserver", "kubectl"} {
		if err := os.Symlink(filepath.Join(assets, name), filepath.Join(prefix, "bin", name)); err != nil && !os.IsExist(err) {
			return err
		}
	}
	return nil
}

const releaseSite = "https://dl.k8s.io/release"

// kubernetesRelease downloads a program that setup-envtest lacks.
func kubernetesRelease(site, name string) installer {
	return func(ctx context.Context, _ *Set, prefix string) error {
		url := fmt.Sprintf("%s/v%s/bin/%s/%s/%s", site, KubernetesVersion(), runtime.GOOS, runtime.GOARCH, name)
		sum, err := download(ctx, url+".sha256")
		if err != nil {
			return err
		}
		program, err := download(ctx, url)
		if err != nil {
			return err
		}
		if !bytes.HasPrefix(sum, fmt.Appendf(nil, "%x", sha256.Sum256(program))) {
			return fmt.Errorf("%s does not match its checksum", url)
		}
		if err := os.MkdirAll(filepath.Join(prefix, "bin"), 0o755); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(prefix, "bin", name), program, 0o755)
	}
}

func download(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

// goIn runs the go command in one of the modules under test.
func (s *Set) goIn(ctx context.Context, module string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = filepath.Join(s.Root, "test", module)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	return s.run(cmd)
}

func buildEtcd(ctx context.Context, s *Set, prefix string) error {
	fmt.Fprintln(s.Progress, "  etcd is built from its Go module: about a minute, once.")
	_, err := s.goIn(ctx, "etcd", "build", "-ldflags=-s -w", "-o", filepath.Join(prefix, "bin", "etcd"), "go.etcd.io/etcd/server/v3")
	return err
}

// buildArgoCD builds the test module's Argo CD, and keeps its install manifest beside it.
func buildArgoCD(ctx context.Context, s *Set, prefix string) error {
	fmt.Fprintln(s.Progress, "  Argo CD is built from its Go module: 5 to 10 minutes, once.")
	// Without inlining and debug information it compiles faster, and tests need neither.
	if _, err := s.goIn(ctx, "argocd", "build", "-ldflags=-s -w", "-gcflags=all=-l -dwarf=false", "-o", filepath.Join(prefix, "bin", "argocd"), "."); err != nil {
		return err
	}
	module, err := s.goIn(ctx, "argocd", "list", "-m", "-f", "{{.Dir}}", "github.com/argoproj/argo-cd/v3")
	if err != nil {
		return err
	}
	manifest, err := os.ReadFile(filepath.Join(module, "manifests", "install.yaml"))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(prefix, "install.yaml"), manifest, 0o644)
}

// buildFlux builds the test module's three controllers, and keeps their CRDs beside them.
func buildFlux(ctx context.Context, s *Set, prefix string) error {
	fmt.Fprintln(s.Progress, "  Flux is built from its Go modules: 5 to 10 minutes, once.")
	if _, err := s.goIn(ctx, "flux", "build", "-ldflags=-s -w", "-gcflags=all=-l -dwarf=false", "-o", filepath.Join(prefix, "bin")+"/", "tool"); err != nil {
		return err
	}
	modules, err := s.goIn(ctx, "flux", "list", "-f", "{{.Dir}}", "tool")
	crds := filepath.Join(prefix, "crds")
	err = errors.Join(err, os.RemoveAll(crds))
	for module := range strings.Lines(modules) {
		err = errors.Join(err, os.CopyFS(crds, os.DirFS(filepath.Join(strings.TrimSpace(module), "config", "crd", "bases"))))
	}
	return err
}

// run returns a command's output, and shows signs of life while it takes long.
func (s *Set) run(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	done := make(chan error, 1)
	go func() { done <- cmd.Run() }()
	start, ticker := time.Now(), time.NewTicker(30*time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			fmt.Fprintf(s.Progress, "  still running %s %s (%s)\n", cmd.Args[0], cmd.Args[1], time.Since(start).Round(time.Second))
		case err := <-done:
			if err != nil {
				tail := stderr.Bytes()[max(0, stderr.Len()-1500):]
				return "", fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, bytes.TrimSpace(tail))
			}
			return strings.TrimSpace(stdout.String()), nil
		}
	}
}

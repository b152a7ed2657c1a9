package toolset

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// bareMachine has the given shell scripts on PATH, and nothing else.
func bareMachine(t *testing.T, programs map[string]string) (*Set, string) {
	t.Helper()
	bin := t.TempDir()
	for name, script := range programs {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin)
	t.Setenv("KUBEBUILDER_ASSETS", "")
	t.Setenv("KUBERNETES_VERSION", "")
	return &Set{Root: t.TempDir(), Progress: io.Discard}, bin
}

func TestAssetsWinOverPath(t *testing.T) {
	_, assets := bareMachine(t, map[string]string{"etcd": ""})
	set, bin := bareMachine(t, map[string]string{"etcd": ""})
	for _, dir := range []string{bin, assets} {
		if got, err := set.Path(t.Context(), "etcd"); got != filepath.Join(dir, "etcd") {
			t.Errorf("got %q, %v; want the one in %s", got, err, dir)
		}
		t.Setenv("KUBEBUILDER_ASSETS", assets)
	}
}

func TestWhatCannotBeInstalledIsNamed(t *testing.T) {
	for name, test := range map[string]struct {
		programs map[string]string
		tool     string
		want     []string
	}{
		"no micromamba":        {nil, "redis-server", []string{"micromamba is not on PATH", "apt-get install redis-server"}},
		"micromamba fails":     {map[string]string{"micromamba": "echo no such package >&2; exit 1"}, "gitea", []string{"no such package", "Gitea 1.25"}},
		"nothing is installed": {map[string]string{"micromamba": ""}, "gitea", []string{"has no bin/gitea"}},
		"setup-envtest fails":  {map[string]string{"go": "echo offline >&2; exit 1"}, "kubectl", []string{"setup-envtest", "offline", "kube-apiserver 1.34.3"}},
	} {
		t.Run(name, func(t *testing.T) {
			set, _ := bareMachine(t, test.programs)
			_, err := set.Path(t.Context(), test.tool)
			for _, want := range test.want {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want it to say %q", err, want)
				}
			}
		})
	}
}

func TestSetupEnvtestServesWithoutMicromamba(t *testing.T) {
	_, assets := bareMachine(t, map[string]string{"kube-apiserver": "", "kubectl": ""})
	set, _ := bareMachine(t, map[string]string{"go": "echo " + assets, "kubectl": "an old one"})
	path, err := set.Path(t.Context(), "kubectl")
	if target, _ := os.Readlink(path); err != nil || target != filepath.Join(assets, "kubectl") {
		t.Errorf("got %q -> %q, %v; want the API server's own kubectl", path, target, err)
	}
}

func TestAnInterruptedInstallationIsRedone(t *testing.T) {
	set, _ := bareMachine(t, map[string]string{"micromamba": `mkdir -p "$5/bin"; echo whole > "$5/bin/redis-server"`})
	half := filepath.Join(set.Root, ".tools", "redis", "bin")
	if err := os.MkdirAll(half, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(half, "redis-server"), []byte("half"), 0o755); err != nil {
		t.Fatal(err)
	}
	path, err := set.Path(t.Context(), "redis-server")
	if content, _ := os.ReadFile(path); string(content) != "whole\n" {
		t.Errorf("got %q, %v", content, err)
	}
}

func TestADownloadMustMatchItsChecksum(t *testing.T) {
	for served, want := range map[string]bool{"program": true, "tampered": false} {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, ".sha256") {
				fmt.Fprintf(w, "%x", sha256.Sum256([]byte("program")))
			} else {
				fmt.Fprint(w, served)
			}
		}))
		prefix := t.TempDir()
		err := kubernetesRelease(site.URL, "tool")(t.Context(), nil, prefix)
		site.Close()
		if got := exists(filepath.Join(prefix, "bin", "tool")); got != want || (err == nil) != want {
			t.Errorf("%s: installed is %v, error is %v", served, got, err)
		}
	}
}

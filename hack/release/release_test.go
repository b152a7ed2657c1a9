package main

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/hack/internal/debian"
	"github.com/glassgate/glassgate/hack/toolset"
	"github.com/glassgate/glassgate/internal/version"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// standIns takes the place of the compiler and of Debian, which take minutes.
// Its programs say what they are. `make try-images` runs the real ones.
type standIns struct{}

func (standIns) command(_ context.Context, name string, p platform) ([]byte, error) {
	return fmt.Appendf(nil, "#!/bin/sh\necho %s %s \"$@\"\n", name, p), nil
}

func (s standIns) helm(ctx context.Context, p platform) ([]byte, error) {
	return s.command(ctx, "helm", p)
}

func (standIns) packages(context.Context, platform, ...string) (debian.Tree, error) {
	files := debian.Tree{"/usr/share/ca-certificates/a.crt": {Content: []byte("A")}, "/etc/os-release": {}, "/etc/debian_version": {}}
	for _, program := range gitPrograms {
		files[program] = debian.File{Executable: true}
	}
	return files, nil
}

func newRelease(t *testing.T, repository string) *release {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	return &release{
		sources: standIns{}, tools: must(toolset.New()), out: t.TempDir(), repository: repository,
		platforms: []platform{{"linux", "amd64"}, {"linux", "arm64"}}, progress: io.Discard,
	}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://")
}

// filesOf returns an image's files, and fails if its user could change any outside /tmp.
func filesOf(t *testing.T, image v1.Image) map[string]string {
	files := map[string]string{}
	reader := tar.NewReader(mutate.Extract(image))
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		check(err)
		if header.Uid != 0 || header.Typeflag != tar.TypeSymlink && header.Name != "tmp" && header.Mode&^0o755 != 0 {
			t.Errorf("%s has the owner %d and the mode %o", header.Name, header.Uid, header.Mode)
		}
		files[header.Name] = string(must(io.ReadAll(reader)))
	}
}

func TestPushesEachImageForEachPlatform(t *testing.T) {
	repository := serve(t, registry.New(registry.Logger(log.New(io.Discard, "", 0)))) + "/team"
	r := newRelease(t, repository)
	check(r.images(t.Context(), "test"))
	for _, i := range images {
		tag := must(name.NewTag(repository + "/" + i.name + ":test"))
		index := must(remote.Index(tag))
		check(validate.Index(index))
		written := must(must(layout.ImageIndexFromPath(filepath.Join(r.out, i.name))).IndexManifest())
		if written.Manifests[0].Digest != must(index.Digest()) {
			t.Errorf("%s: what was written is not what was pushed", i.name)
		}
		for _, p := range r.platforms {
			image := must(remote.Image(tag, remote.WithPlatform(v1.Platform{OS: p.os, Architecture: p.arch})))
			config, files := must(image.ConfigFile()), filesOf(t, image)
			if config.Config.User != "65532:65532" || config.Architecture != p.arch || !strings.Contains(files["etc/passwd"], ":65532:") {
				t.Errorf("%s for %s has the configuration %+v", i.name, p, config)
			}
			if program := files["usr/local/bin/"+config.Config.Entrypoint[0]]; !strings.Contains(program, i.command+" "+p.String()) {
				t.Errorf("%s for %s runs %q", i.name, p, program)
			}
			if files["etc/ssl/certs/ca-certificates.crt"] != "A\n" {
				t.Errorf("%s has no CA certificates", i.name)
			}
			for _, tool := range []string{"usr/bin/git", "usr/bin/ssh", "usr/bin/sh", "usr/local/bin/helm"} {
				if _, has := files[tool]; has != (i.name == "glassgate-controller") {
					t.Errorf("%s has %s: %t", i.name, tool, has)
				}
			}
			archive := must(tarball.ImageFromPath(filepath.Join(r.out, i.name+"_linux_"+p.arch+".tar"), &tag))
			if must(archive.ConfigName()) != must(image.ConfigName()) {
				t.Errorf("%s for %s: the archive holds another image", i.name, p)
			}
		}
	}
}

func TestPushesChartsThatHelmInstallsFrom(t *testing.T) {
	repository := serve(t, registry.New(registry.Logger(log.New(io.Discard, "", 0)))) + "/team"
	r := newRelease(t, repository)
	check(r.charts(t.Context()))
	for chart, want := range map[string]string{
		"glassgate":            repository + "/glassgate-webhook:" + version.Release,
		"glassgate-hook":       repository + "/glassgate-compat:" + version.Release,
		"glassgate-hook-setup": "kind: ServiceAccount",
	} {
		helm := exec.Command(must(r.tools.Path(t.Context(), "helm")), "template", "oci://"+repository+"/charts/"+chart,
			"--version", version.Release, "--plain-http", "--kube-version", toolset.KubernetesVersion())
		if helm.Env = []string{"HOME=" + t.TempDir()}; chart == "glassgate-hook" {
			helm.Args = append(helm.Args, "--set", "application=shop")
		}
		if rendered, err := helm.CombinedOutput(); err != nil || !strings.Contains(string(rendered), want) {
			t.Errorf("%s lacks %s: %v\n%s", chart, want, err, rendered)
		}
	}
	if err := newRelease(t, "").charts(t.Context()); err == nil || !strings.Contains(err.Error(), "REPOSITORY") {
		t.Errorf("with no repository: got %v", err)
	}
}

func TestTheSameInputsGiveTheSameImage(t *testing.T) {
	var indexes [2]string
	for i := range indexes {
		r := newRelease(t, "")
		check(r.images(t.Context(), "test"))
		indexes[i] = string(must(os.ReadFile(filepath.Join(r.out, "glassgate-controller", "index.json"))))
	}
	if indexes[0] != indexes[1] {
		t.Errorf("two builds differ:\n%s\n%s", indexes[0], indexes[1])
	}
}

func TestRefusesABadDestinationBeforeBuilding(t *testing.T) {
	closed := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	for repository, want := range map[string]string{closed + "/team": "docker login", closed + "/Team A": "must look like"} {
		r := newRelease(t, repository)
		r.sources = nil
		if err := r.images(t.Context(), "test"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", repository, err, want)
		}
	}
	if _, err := parsePlatforms([]string{"arm64"}, []string{"linux/arm64"}); err == nil {
		t.Error("a platform with no system was accepted")
	}
}

func TestDist(t *testing.T) {
	r := newRelease(t, "registry.test/team")
	check(r.dist(t.Context(), "https://files.test/v1/"))
	checksums := string(must(os.ReadFile(filepath.Join(r.out, "checksums.txt"))))
	for _, entry := range must(os.ReadDir(r.out)) {
		line := fmt.Sprintf("%x  %s\n", sha256.Sum256(must(os.ReadFile(filepath.Join(r.out, entry.Name())))), entry.Name())
		if entry.Name() != "checksums.txt" && !strings.Contains(checksums, line) {
			t.Errorf("checksums.txt lacks %s", line)
		}
	}

	var krew struct {
		Spec struct {
			Platforms []struct {
				URI, Sha256, Bin string
				Selector         struct{ MatchLabels map[string]string }
			}
		}
	}
	check(yaml.Unmarshal(must(os.ReadFile(filepath.Join(r.out, "glassgate.yaml"))), &krew))
	if len(krew.Spec.Platforms) != len(r.platforms) {
		t.Fatalf("the krew manifest has %+v", krew)
	}
	for _, p := range krew.Spec.Platforms {
		file, dir := strings.TrimPrefix(p.URI, "https://files.test/v1/"), t.TempDir()
		if !strings.Contains(checksums, p.Sha256+"  "+file+"\n") {
			t.Errorf("the krew manifest has a wrong checksum for %s", p.URI)
		}
		check(exec.Command("tar", "-xzf", filepath.Join(r.out, file), "-C", dir).Run())
		complete := exec.Command(filepath.Join(dir, "kubectl_complete-glassgate"), "sta")
		complete.Env = []string{"PATH=" + dir}
		if got, want := string(must(complete.Output())), p.Bin+" linux/"+p.Selector.MatchLabels["arch"]+" __complete sta\n"; got != want {
			t.Errorf("the completer ran %q, want %q", got, want)
		}
	}

	chart := filepath.Join(r.out, "glassgate-"+version.Release+".tgz")
	rendered := must(exec.Command(must(r.tools.Path(t.Context(), "helm")), "template", chart, "--kube-version", toolset.KubernetesVersion()).Output())
	if want := "registry.test/team/glassgate-webhook:" + version.Release; !strings.Contains(string(rendered), want) {
		t.Errorf("the packaged chart does not use %s", want)
	}
}

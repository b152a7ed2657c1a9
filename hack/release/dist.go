package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/hack/internal/debian"
	"github.com/glassgate/glassgate/internal/version"
)

const plugin = "kubectl-glassgate"

// completer gives kubectl the plugin's completions. It is a script, because krew refuses an archive with a link in it.
const completer = "#!/bin/sh\nexec " + plugin + " __complete \"$@\"\n"

// dist writes the files of a release.
func (r *release) dist(ctx context.Context, downloadURL string) error {
	if _, err := r.tagOf(images[0], version.Release); err != nil {
		return err
	}
	if err := r.clear(); err != nil {
		return err
	}
	if err := r.packageCharts(ctx); err != nil {
		return err
	}
	var krewPlatforms []any
	for _, p := range r.platforms {
		for _, command := range []string{plugin, "glassgate-compat", "glassgate"} {
			if command == "glassgate" && p.os != "linux" {
				continue
			}
			file, sum, err := r.archive(ctx, command, p)
			if err != nil {
				return err
			}
			if command == plugin {
				krewPlatforms = append(krewPlatforms, map[string]any{
					"selector": map[string]any{"matchLabels": map[string]string{"os": p.os, "arch": p.arch}},
					"uri":      strings.TrimSuffix(downloadURL, "/") + "/" + file, "sha256": sum, "bin": plugin,
				})
			}
		}
	}
	if err := errors.Join(r.writeKrewManifest(krewPlatforms), r.writeChecksums()); err != nil {
		return err
	}
	r.say("Wrote %s", r.out)
	return nil
}

// archive writes one command's archive, and returns its name and checksum.
func (r *release) archive(ctx context.Context, command string, p platform) (file, sum string, err error) {
	r.say("%s: building %s (minutes, the first time)", p, command)
	program, err := r.command(ctx, command, p)
	if err != nil {
		return "", "", err
	}
	licence, err := os.ReadFile(filepath.Join(r.tools.Root, "LICENSE"))
	if err != nil {
		return "", "", err
	}
	files := debian.Tree{"/" + command: {Content: program, Executable: true}, "/LICENSE": {Content: licence}}
	if command == plugin {
		files["/kubectl_complete-glassgate"] = debian.File{Content: []byte(completer), Executable: true}
	}
	packed, err := pack(files)
	if err != nil {
		return "", "", err
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err = writer.Write(packed)
	file = fmt.Sprintf("%s_%s_%s_%s.tar.gz", command, version.Release, p.os, p.arch)
	err = errors.Join(err, writer.Close(), os.WriteFile(filepath.Join(r.out, file), compressed.Bytes(), 0o644))
	return file, fmt.Sprintf("%x", sha256.Sum256(compressed.Bytes())), err
}

func (r *release) writeKrewManifest(platforms []any) error {
	manifest, err := yaml.Marshal(map[string]any{
		"apiVersion": "krew.googlecontainertools.github.com/v1alpha2",
		"kind":       "Plugin",
		"metadata":   map[string]string{"name": "glassgate"},
		"spec": map[string]any{
			"version":          "v" + version.Release,
			"homepage":         homepage,
			"shortDescription": "Make emergency changes and write them back to Git",
			"description": "Opens and closes emergencies in namespaces that Git manages, shows what is\n" +
				"live and not yet in Git, writes it back, and checks the installation.\n",
			"caveats":   "glassgate must be installed in the cluster. To check: kubectl glassgate doctor\n",
			"platforms": platforms,
		},
	})
	if err != nil {
		return err
	}
	// krew wants the file to be named after the plugin.
	return os.WriteFile(filepath.Join(r.out, "glassgate.yaml"), manifest, 0o644)
}

// writeChecksums writes what `sha256sum --check` reads.
func (r *release) writeChecksums() error {
	entries, err := os.ReadDir(r.out)
	if err != nil {
		return err
	}
	var sums []byte
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(r.out, entry.Name()))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), entry.Name())
	}
	return os.WriteFile(filepath.Join(r.out, "checksums.txt"), sums, 0o644)
}

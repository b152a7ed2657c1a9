package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/glassgate/glassgate/internal/version"
)

// charts packages the charts, and pushes each as an OCI artifact below the repository.
func (r *release) charts(ctx context.Context) error {
	if r.repository == "" {
		return errors.New("say where to push: make charts REPOSITORY=HOST/PATH")
	}
	tags, err := r.destinations(version.Release)
	if err != nil {
		return err
	}
	if err := r.clear(); err != nil {
		return err
	}
	if err := r.packageCharts(ctx); err != nil {
		return err
	}
	packages, err := filepath.Glob(filepath.Join(r.out, "*.tgz"))
	if err != nil {
		return err
	}
	destination := "oci://" + r.repository + "/charts"
	var flags []string
	// Like the images, they go without TLS to a registry on loopback that has none.
	if tags[images[0].name].Scheme() == "http" {
		flags = append(flags, "--plain-http")
	}
	for _, file := range packages {
		if err := r.runHelm(ctx, append([]string{"push", file, destination}, flags...)...); err != nil {
			return fmt.Errorf("pushing %s: %w", filepath.Base(file), err)
		}
		r.say("Pushed %s to %s", filepath.Base(file), destination)
	}
	return nil
}

// packageCharts packages glassgate's chart, and those of the hook.
func (r *release) packageCharts(ctx context.Context) error {
	return filepath.WalkDir(filepath.Join(r.tools.Root, "manifests"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "Chart.yaml" {
			return err
		}
		if err := r.packageChart(ctx, filepath.Dir(path)); err != nil {
			return fmt.Errorf("packaging %s: %w", filepath.Dir(path), err)
		}
		return nil
	})
}

// packageChart packages a copy of a chart whose default repository is the release's.
func (r *release) packageChart(ctx context.Context, folder string) error {
	chart, err := os.MkdirTemp("", "glassgate-chart-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(chart)
	if err := os.CopyFS(chart, os.DirFS(folder)); err != nil {
		return err
	}
	if r.repository != "" {
		file := filepath.Join(chart, "values.yaml")
		values, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		values = bytes.ReplaceAll(values, []byte(version.PlaceholderRepository), []byte(r.repository))
		if err := os.WriteFile(file, values, 0o644); err != nil {
			return err
		}
	}
	return r.runHelm(ctx, "package", chart, "--destination", r.out)
}

func (r *release) runHelm(ctx context.Context, args ...string) error {
	helm, err := r.tools.Path(ctx, "helm")
	if err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, helm, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

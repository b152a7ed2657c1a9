package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	kyaml "k8s.io/apimachinery/pkg/util/yaml"
)

func (r *Renderer) helm(ctx context.Context, w Workspace, s Source) ([]Object, error) {
	chart, err := r.Chart(ctx, w, s)
	if err != nil {
		return nil, err
	}
	inputs, err := r.folder()
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(inputs) }()
	if err := chart.refresh(w, s); err != nil {
		return nil, err
	}
	values, err := chart.valueArguments(w, s, inputs)
	if err != nil {
		return nil, err
	}
	output, err := r.runHelm(ctx, nil, append(chart.arguments(s), values...)...)
	if err != nil {
		return nil, err
	}
	objects, err := chart.parseTemplates(string(output))
	for i := range objects {
		objects[i].Chart = &s
	}
	return objects, err
}

func (r *Renderer) runHelm(ctx context.Context, env []string, args ...string) ([]byte, error) {
	program, err := exec.LookPath(cmp.Or(r.Helm, "helm"))
	if err != nil {
		return nil, errors.New("this source is a chart, and helm is not on PATH: install it from https://helm.sh")
	}
	output, err := r.run(ctx, program, args, env, nil)
	if err != nil {
		return nil, fmt.Errorf("helm %s: %w", args[0], err)
	}
	return output, nil
}

func (c *Chart) arguments(s Source) []string {
	args := []string{
		"template", "--skip-tests",
		"--namespace=" + cmp.Or(s.Helm.Namespace, s.Namespace, "default"),
	}
	if version := cmp.Or(s.Helm.KubeVersion, s.Cluster.Version); version != "" {
		args = append(args, "--kube-version="+version)
	}
	versions := s.Helm.APIVersions
	if len(versions) == 0 {
		versions = s.Cluster.APIVersions
	}
	for _, version := range versions {
		args = append(args, "--api-versions="+version)
	}
	if s.Helm.SkipSchemaValidation || c.remoteSchema {
		args = append(args, "--skip-schema-validation")
	}
	if !s.Helm.SkipCRDs {
		args = append(args, "--include-crds")
	}
	if s.Helm.skipHooks {
		args = append(args, "--no-hooks")
	}
	// A leading dash would make the name a flag.
	return append(args, strings.TrimLeft(cmp.Or(s.Helm.ReleaseName, s.Application, "release-name"), "-"), c.folder)
}

// refresh brings the copy of a chart up to date with the workspace's edits, and undoes earlier ones.
func (c *Chart) refresh(w Workspace, s Source) error {
	if s.RemoteChart != nil {
		return nil
	}
	for file := range w.Edits {
		if file.Within(s.Folder) && !slices.Contains(c.edited, file) {
			c.edited = append(c.edited, file)
		}
	}
	for _, file := range c.edited {
		name := strings.TrimPrefix(file.Path, s.Folder.Path+"/")
		content, err := w.Read(file)
		if errors.Is(err, fs.ErrNotExist) {
			err = os.RemoveAll(filepath.Join(c.folder, filepath.FromSlash(name)))
		} else if err == nil {
			err = chartFiles{name: content}.write(c.folder)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var bareComma = regexp.MustCompile(`\\?,`)

// valueArguments copies the value files into a folder, and returns the flags for them.
func (c *Chart) valueArguments(w Workspace, s Source, folder string) ([]string, error) {
	layers, err := c.layers(w, s)
	if err != nil {
		return nil, err
	}
	var args []string
	add := func(flag string, content []byte) {
		name := filepath.Join(folder, fmt.Sprint(len(args)))
		args, err = append(args, flag+name), cmp.Or(err, os.WriteFile(name, content, 0o600))
	}
	for _, layer := range layers {
		add("--values=", layer)
	}
	for _, p := range s.Helm.Parameters {
		flag, value := "--set=", s.expand(p.Value)
		if p.ForceString {
			flag = "--set-string="
		}
		if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
			value = bareComma.ReplaceAllLiteralString(value, `\,`)
		}
		args = append(args, flag+p.Name+"="+value)
	}
	for _, p := range s.Helm.FileParameters {
		content, err := c.fileParameter(w, s, p)
		if err != nil {
			return nil, err
		}
		add("--set-file="+p.Name+"=", content)
	}
	return args, err
}

func (c *Chart) fileParameter(w Workspace, s Source, p HelmParameter) ([]byte, error) {
	if strings.Contains(p.Name, "=") { // Helm would take what follows for a path.
		return nil, unsupported("the name of the file parameter %q has an =", p.Name)
	}
	return c.read(w, s.locate(p.Path))
}

var (
	documentStart = regexp.MustCompile(`(?m)^---[ \t]*\r?\n`)
	sourceComment = regexp.MustCompile(`^# Source: (.*)`)
)

// parseTemplates remembers each document, since few differ from one render to the next.
func (c *Chart) parseTemplates(output string) ([]Object, error) {
	parsed := map[string][]Object{}
	var objects []Object
	var template File
	for _, text := range documentStart.Split(output, -1) {
		if match := sourceComment.FindStringSubmatch(text); match != nil {
			template.Path = match[1]
		}
		found, known := c.parsed[text]
		if !known {
			var document map[string]any
			if err := kyaml.Unmarshal([]byte(text), &document); err != nil {
				return nil, fmt.Errorf("%s: %w", template.Path, err)
			}
			found = objectsIn(document, template)
		}
		parsed[text], objects = found, append(objects, found...)
	}
	c.parsed = parsed
	return objects, nil
}

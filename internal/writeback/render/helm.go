package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/internal/writeback/yamledit"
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
	if err := chart.refreshValues(w, s); err != nil {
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
	return r.parseTemplates(string(output))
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
	// A leading dash would make the name a flag.
	return append(args, strings.TrimLeft(cmp.Or(s.Helm.ReleaseName, s.Application, "release-name"), "-"), c.folder)
}

// refreshValues brings the copy's values.yaml, the one file of a chart that
// write-back edits, up to date.
func (c *Chart) refreshValues(w Workspace, s Source) error {
	if s.RemoteChart != nil {
		return nil
	}
	content, err := w.Read(s.Folder.Join("values.yaml"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(filepath.Join(c.folder, "values.yaml"), content, 0o600)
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
	file, err := s.locate(p.Path)
	if err != nil {
		return nil, err
	}
	return c.read(w, file)
}

// layers returns the value files and the inline values, of which the last wins.
func (c *Chart) layers(w Workspace, s Source) ([][]byte, error) {
	var layers [][]byte
	for _, file := range s.ValueFiles {
		content, err := c.read(w, file)
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || !s.Helm.IgnoreMissingValueFiles) {
			return nil, err
		}
		layers = append(layers, content)
	}
	return append(layers, s.InlineValues), nil
}

func (c *Chart) read(w Workspace, file File) ([]byte, error) {
	if file.Repo != inChart {
		return w.Read(file)
	}
	if content, found := c.files[file.Path]; found {
		return content, nil
	}
	return nil, fmt.Errorf("%s in the chart: %w", file.Path, fs.ErrNotExist)
}

// Values returns the chart's defaults, its subcharts' too, with the source's
// value files and inline values merged in.
func (c *Chart) Values(w Workspace, s Source) (map[string]any, error) {
	layers, err := c.layers(w, s)
	if err != nil {
		return nil, err
	}
	own := c.files["values.yaml"]
	if s.RemoteChart == nil {
		own, _ = w.Read(s.Folder.Join("values.yaml")) // A chart need not have one.
	}
	values := c.subchartValues
	for _, layer := range append([][]byte{own}, layers...) {
		documents, err := yamledit.Documents(layer)
		if err != nil {
			return nil, fmt.Errorf("reading values: %w", err)
		}
		for _, document := range documents {
			fields, _ := document.(map[string]any)
			values = merged(values, fields)
		}
	}
	return values, nil
}

// merged lays values over others, and changes neither.
func merged(under, over map[string]any) map[string]any {
	result := make(map[string]any, len(under))
	maps.Copy(result, under)
	for key, value := range over {
		a, _ := under[key].(map[string]any)
		if b, ok := value.(map[string]any); ok {
			value = merged(a, b)
		}
		result[key] = value
	}
	return result
}

var (
	documentStart = regexp.MustCompile(`(?m)^---[ \t]*\r?\n`)
	sourceComment = regexp.MustCompile(`^# Source: (.*)`)
)

// parseTemplates remembers each document, since few differ from one render to the next.
func (r *Renderer) parseTemplates(output string) ([]Object, error) {
	parsed := map[string][]Object{}
	var objects []Object
	var template File
	for _, text := range documentStart.Split(output, -1) {
		if match := sourceComment.FindStringSubmatch(text); match != nil {
			template.Path = match[1]
		}
		found, known := r.parsed[text]
		if !known {
			var document map[string]any
			if err := kyaml.Unmarshal([]byte(text), &document); err != nil {
				return nil, fmt.Errorf("%s: %w", template.Path, err)
			}
			found = objectsIn(document, template)
		}
		parsed[text], objects = found, append(objects, found...)
	}
	r.parsed = parsed
	return objects, nil
}

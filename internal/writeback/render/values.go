package render

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// Defaults returns the chart's own values, with those of its subcharts.
func (c *Chart) Defaults(w Workspace, s Source) map[string]any {
	own := c.files["values.yaml"]
	if s.RemoteChart == nil {
		own, _ = w.Read(s.Folder.Join("values.yaml")) // A chart need not have one.
	}
	values, _ := c.parseValues(own) // Helm says what is wrong with them.
	return Merged(c.subchartValues, values)
}

// Values returns the defaults with the source's values and parameters merged in.
func (c *Chart) Values(w Workspace, s Source) (map[string]any, error) {
	layers, err := c.layers(w, s)
	if err != nil {
		return nil, err
	}
	values := c.Defaults(w, s)
	for _, layer := range layers {
		fields, err := c.parseValues(layer)
		if err != nil {
			return nil, fmt.Errorf("reading values: %w", err)
		}
		values = Merged(values, fields)
	}
	for _, p := range s.Helm.Parameters {
		if path := p.ValuePath(); path != nil {
			p.Value = s.expand(p.Value)
			values = tree.Mapping(path.With(values, p.typed()))
		}
	}
	return values, nil
}

// parseValues remembers each text, since a chart's defaults can have thousands of lines.
func (c *Chart) parseValues(content []byte) (map[string]any, error) {
	if values, known := c.values[string(content)]; known {
		return values, nil
	}
	documents, err := yamledit.Documents(content)
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	for _, document := range documents {
		values = Merged(values, tree.Mapping(document))
	}
	c.values[string(content)] = values
	return values, nil
}

// layers returns the content of each place of the values.
func (c *Chart) layers(w Workspace, s Source) ([][]byte, error) {
	var layers [][]byte
	for _, place := range s.Values {
		content, err := c.layer(w, place)
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || !s.Helm.IgnoreMissingValueFiles) {
			return nil, err
		}
		layers = append(layers, content)
	}
	return layers, nil
}

func (c *Chart) layer(w Workspace, place Place) ([]byte, error) {
	if place.At == nil && !IsEncrypted(w, place.File) {
		return c.read(w, place.File)
	}
	values, err := place.Read(w)
	if err != nil || len(values) == 0 {
		return nil, err
	}
	if place.At == nil {
		delete(values, "sops")
	}
	return field.Encode(withStandIns(values)).Raw, nil
}

var encryptedValue = regexp.MustCompile(`^ENC\[.*,type:(\w+)\]$`)

// withStandIns replaces each encrypted value with one of its type, for a chart that requires it.
func withStandIns(value any) any {
	for key, child := range tree.Mapping(value) {
		tree.Mapping(value)[key] = withStandIns(child)
	}
	for i, item := range tree.List(value) {
		tree.List(value)[i] = withStandIns(item)
	}
	match := encryptedValue.FindStringSubmatch(tree.Text(value))
	switch {
	case match == nil:
		return value
	case match[1] == "bool":
		return true
	case match[1] == "int", match[1] == "float":
		return int64(1)
	}
	return "encrypted"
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

// Merged lays values over others, and changes neither.
func Merged(under, over map[string]any) map[string]any {
	result := make(map[string]any, len(under))
	maps.Copy(result, under)
	for key, value := range over {
		if fields := tree.Mapping(value); fields != nil {
			value = Merged(tree.Mapping(under[key]), fields)
		}
		result[key] = value
	}
	return result
}

// parameterStep is a key, in which a backslash escapes a dot, or an index.
var parameterStep = regexp.MustCompile(`(?:\\.|[^.\[\\])+|\[\d{1,3}\]`)

// ValuePath leads to the value that a parameter sets: env[0].value, or podLabels.example\.com/team.
func (p HelmParameter) ValuePath() (path tree.Path) {
	for _, step := range parameterStep.FindAllString(p.Name, -1) {
		if index, err := strconv.Atoi(strings.Trim(step, "[]")); err == nil && step[0] == '[' && path != nil {
			path = append(path, index)
		} else {
			path = append(path, strings.ReplaceAll(step, `\`, ""))
		}
	}
	return path
}

// typed reads the value as helm --set does.
func (p HelmParameter) typed() any {
	n, err := strconv.ParseInt(p.Value, 10, 64)
	switch {
	case p.ForceString:
		return p.Value
	case err == nil && tree.Text(n) == p.Value:
		return n
	case p.Value == "true", p.Value == "false":
		return p.Value == "true"
	case p.Value == "null":
		return nil
	}
	return p.Value
}

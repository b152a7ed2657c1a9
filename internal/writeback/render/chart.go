package render

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// Chart is a private copy of a chart, with its dependencies.
type Chart struct {
	// References are the values that the templates name, as in image.tag. Many
	// charts have some that are not in values.yaml.
	References []string
	// UsesClock is set if a template can print the time.
	UsesClock bool

	folder         string
	files          chartFiles
	subchartValues map[string]any
	// remoteSchema is set if checking values would fetch a schema from elsewhere.
	remoteSchema bool
	// edited are the files of the copy that a workspace has had edits to.
	edited []File
	// parsed and values have the objects and the values of texts that were read before.
	parsed map[string][]Object
	values map[string]map[string]any
}

// chartFiles has the content of each file by its path in the chart.
type chartFiles map[string][]byte

type chartKey struct {
	folder File
	remote RemoteChart
}

type dependency struct {
	RemoteChart
	Alias string `json:"alias"`
}

type chartMetadata struct {
	Name         string       `json:"name"`
	Dependencies []dependency `json:"dependencies"`
}

// IsChart tells whether a folder is a Helm chart.
func IsChart(w Workspace, folder File) bool { return w.Exists(folder.Join("Chart.yaml")) }

// Chart returns the chart of a Helm source.
func (r *Renderer) Chart(ctx context.Context, w Workspace, s Source) (*Chart, error) {
	key := chartKey{folder: s.Folder}
	if s.RemoteChart != nil {
		key = chartKey{remote: *s.RemoteChart}
	}
	if chart := r.charts[key]; chart != nil {
		return chart, nil
	}
	chart := &Chart{values: map[string]map[string]any{}}
	var err error
	if s.RemoteChart == nil {
		chart.files, err = r.gather(ctx, Workspace{Roots: w.Roots}, s.Folder, 0)
	} else {
		chart.files, err = r.pull(ctx, *s.RemoteChart)
	}
	if err != nil {
		return nil, err
	}
	if chart.folder, err = r.folder(); err != nil {
		return nil, err
	}
	if err := chart.files.write(chart.folder); err != nil {
		return nil, err
	}
	chart.subchartValues = chart.study(chart.files, "", 0)
	slices.Sort(chart.References)
	chart.References = slices.Compact(chart.References)
	if r.charts == nil {
		r.charts = map[chartKey]*Chart{}
	}
	r.charts[key] = chart
	return chart, nil
}

// maxSubcharts bounds how deep charts nest.
const maxSubcharts = 8

// gather reads a chart from a repository, and adds the dependencies that it lacks.
func (r *Renderer) gather(ctx context.Context, w Workspace, folder File, depth int) (chartFiles, error) {
	if depth > maxSubcharts {
		return nil, fmt.Errorf("the chart in %s depends on itself", folder.Path)
	}
	files, err := readChart(w, folder)
	if err != nil {
		return nil, err
	}
	present := files.subcharts()
	for i, d := range files.metadata().Dependencies {
		if present[d.Name] != nil {
			continue
		}
		var sub chartFiles
		if relative, local := strings.CutPrefix(d.Repository, "file://"); local {
			sub, err = r.gather(ctx, w, folder.Join(relative), depth+1)
		} else {
			sub, err = r.pull(ctx, files.locked(d.RemoteChart))
		}
		if err != nil {
			return nil, fmt.Errorf("the chart's dependency %s is not in its charts folder, and could not be fetched: %w", d.Name, err)
		}
		for name, content := range sub {
			files[fmt.Sprintf("charts/dependency-%d/%s", i, name)] = content
		}
		present[d.Name] = sub
	}
	return files, nil
}

func readChart(w Workspace, folder File) (chartFiles, error) {
	found, err := w.Walk(folder, func(File, bool) bool { return true })
	if err != nil {
		return nil, err
	}
	files, size := chartFiles{}, 0
	for _, file := range found {
		content, err := w.Read(file)
		if err != nil {
			return nil, err
		}
		if size += len(content); size > maxOutput {
			return nil, fmt.Errorf("the chart in %s is larger than %d MiB", folder.Path, maxOutput>>20)
		}
		files[strings.TrimPrefix(file.Path, folder.Path+"/")] = content
	}
	return files, nil
}

func (f chartFiles) write(folder string) error {
	for name, content := range f {
		target := filepath.Join(folder, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(target, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// metadata leaves it to Helm to say what is wrong with a Chart.yaml.
func (f chartFiles) metadata() chartMetadata {
	var m chartMetadata
	_ = yaml.Unmarshal(f["Chart.yaml"], &m)
	_ = yaml.Unmarshal(f["requirements.yaml"], &m)
	return m
}

// locked returns a dependency at the version in the lock file, if there is one.
func (f chartFiles) locked(chart RemoteChart) RemoteChart {
	for _, d := range (chartFiles{"Chart.yaml": f["Chart.lock"], "requirements.yaml": f["requirements.lock"]}).metadata().Dependencies {
		if d.Name == chart.Name {
			chart.Version = d.Version
		}
	}
	return chart
}

// subcharts returns the charts in the charts folder by their names.
func (f chartFiles) subcharts() map[string]chartFiles {
	byFolder := map[string]chartFiles{}
	for name, content := range f {
		switch parts := strings.SplitN(name, "/", 3); {
		case parts[0] != "charts":
		case len(parts) == 3:
			if byFolder[parts[1]] == nil {
				byFolder[parts[1]] = chartFiles{}
			}
			byFolder[parts[1]][parts[2]] = content
		case path.Ext(name) == ".tgz":
			byFolder[parts[1]], _ = unpack(content, true) // Helm reports a broken one.
		}
	}
	byName := map[string]chartFiles{}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		byName[byFolder[folder].metadata().Name] = byFolder[folder]
	}
	return byName
}

var (
	valueReference  = regexp.MustCompile(`\.Values\.(\w+(?:\.\w+)*)`)
	clockFunction   = regexp.MustCompile(`\{\{[^}]*\bnow\b`)
	remoteReference = regexp.MustCompile(`"\$(ref|dynamicRef)"\s*:\s*"[^#"]`)
)

// study notes what a chart's templates use, and returns the defaults of its subcharts.
func (c *Chart) study(files chartFiles, prefix string, depth int) map[string]any {
	c.remoteSchema = c.remoteSchema || remoteReference.Match(files["values.schema.json"])
	for name, content := range files {
		if !strings.HasPrefix(name, "templates/") {
			continue
		}
		c.UsesClock = c.UsesClock || clockFunction.Match(content)
		for _, match := range valueReference.FindAllSubmatch(content, -1) {
			c.References = append(c.References, prefix+string(match[1]))
		}
	}
	values := map[string]any{}
	if depth > maxSubcharts {
		return values
	}
	declared := files.metadata().Dependencies
	for name, sub := range files.subcharts() {
		var keys []string
		for _, d := range declared {
			if d.Name == name {
				keys = append(keys, cmp.Or(d.Alias, name))
			}
		}
		if keys == nil {
			keys = []string{name}
		}
		own, _, _ := FirstMapping(sub["values.yaml"])
		for _, key := range keys {
			values[key] = Merged(c.study(sub, prefix+key+".", depth+1), own)
		}
	}
	return values
}

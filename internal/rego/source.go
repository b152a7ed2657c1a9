package rego

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/bundle"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/glassgate/glassgate/internal/text"
)

const maxFileBytes = 32 << 20

// sources collects modules and data before they are compiled.
type sources struct {
	parser  ast.ParserOptions
	tests   bool
	modules map[string]*ast.Module
	origins map[string]string // file name to the path that brought it
	data    map[string]any
	hasData map[string]bool // by path
}

func (s *sources) addFS(fsys fs.FS) error {
	return fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasSuffix(path, ".rego") || isTest(path) {
			return err
		}
		text, err := fs.ReadFile(fsys, path)
		if err != nil {
			return err
		}
		return s.addModule("", "built-in/"+path, text)
	})
}

func (s *sources) addPath(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return s.addDir(path, path, nil, []os.FileInfo{info})
	}
	known, err := s.addFile(path, path, nil)
	if err == nil && !known {
		return fmt.Errorf("%s: not a folder, a .rego file, a data file (.json, .yaml) or a bundle (.tar.gz)", path)
	}
	return err
}

// addDir follows symbolic links and skips hidden names. Together these read a
// mounted ConfigMap once: its keys are links into the hidden ..data folder.
func (s *sources) addDir(origin, dir string, at []string, parents []os.FileInfo) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case info.Mode().IsRegular():
			_, err = s.addFile(origin, path, at)
		case info.IsDir() && !slices.ContainsFunc(parents, func(p os.FileInfo) bool { return os.SameFile(p, info) }):
			err = s.addDir(origin, path, append(slices.Clip(at), entry.Name()), append(slices.Clip(parents), info))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sources) addFile(origin, path string, at []string) (known bool, err error) {
	ext := strings.ToLower(filepath.Ext(path))
	if ext == ".tgz" || strings.HasSuffix(path, ".tar.gz") {
		return true, s.addBundle(origin, path)
	}
	if !slices.Contains([]string{".rego", ".json", ".yaml", ".yml"}, ext) {
		return false, nil
	}
	if isTest(path) && !s.tests {
		return true, nil
	}
	content, err := text.ReadFile(path, maxFileBytes)
	if err != nil {
		return true, err
	}
	if err := checkAliases(path, content); err != nil {
		return true, err
	}
	if ext == ".rego" {
		return true, s.addModule(origin, path, content)
	}
	s.hasData[origin] = true
	return true, s.addData(path, at, content)
}

func isTest(path string) bool { return strings.HasSuffix(path, "_test.rego") }

func (s *sources) addModule(origin, name string, text []byte) error {
	module, err := ast.ParseModuleWithOpts(name, string(text), s.parser)
	if err != nil {
		return located(name, err)
	}
	s.modules[name], s.origins[name] = module, origin
	return nil
}

func (s *sources) addBundle(origin, path string) error {
	if err := checkBundleAliases(path); err != nil {
		return fmt.Errorf("bundle %s: %w", path, err)
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	loader := bundle.NewTarballLoaderWithBaseURL(f, path).WithSizeLimitBytes(maxFileBytes)
	b, err := bundle.NewCustomReader(loader).WithSkipBundleVerification(true).WithProcessAnnotations(true).
		WithCapabilities(s.parser.Capabilities).WithSizeLimitBytes(maxFileBytes).Read()
	if err != nil {
		return fmt.Errorf("bundle %s: %w", path, err)
	}
	for _, file := range b.Modules {
		if s.tests || !isTest(file.Path) {
			name := filepath.Join(path, file.Path)
			s.modules[name], s.origins[name] = file.Parsed, origin
		}
	}
	s.hasData[origin] = s.hasData[origin] || len(b.Data) > 0
	return merge(path, "data", s.data, b.Data)
}

// addData puts a file's content at the path of its folder, as OPA does.
func (s *sources) addData(path string, at []string, text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	var value any
	if err := util.Unmarshal(text, &value); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	// A kustomization.yaml or a sample manifest beside the rules is no parameter.
	if object, ok := value.(map[string]any); value == nil || ok && object["apiVersion"] != nil && object["kind"] != nil {
		return nil
	}
	for _, key := range slices.Backward(at) {
		value = map[string]any{key: value}
	}
	object, ok := value.(map[string]any)
	if !ok {
		return fmt.Errorf("%s: a data file at the top of a policy folder must hold a mapping", path)
	}
	return merge(path, "data", s.data, object)
}

func merge(file, at string, into, from map[string]any) error {
	for key, value := range from {
		existing, taken := into[key]
		left, leftIsMap := existing.(map[string]any)
		right, rightIsMap := value.(map[string]any)
		switch {
		case !taken:
			into[key] = value
		case leftIsMap && rightIsMap:
			if err := merge(file, at+"."+key, left, right); err != nil {
				return err
			}
		case !reflect.DeepEqual(existing, value):
			return fmt.Errorf("%s: %s.%s is already set by another data file", file, at, key)
		}
	}
	return nil
}

// located makes sure that an error names a file. OPA's own mostly do.
func located(name string, err error) error {
	var list ast.Errors
	if !errors.As(err, &list) {
		return fmt.Errorf("%s: %w", name, err)
	}
	lines := make([]string, len(list))
	for i, e := range list {
		lines[i] = e.Error()
		if e.Location == nil {
			lines[i] = name + ": " + lines[i]
		}
		if e.Code == ast.TypeErr && slices.ContainsFunc(networkBuiltins, func(b string) bool { return strings.HasSuffix(e.Message, " "+b) }) {
			lines[i] += " (network built-ins are off)"
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

// Package manifest reads Kubernetes objects from files, folders and streams,
// giving each value the meaning that kubectl gives it.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/internal/text"
)

const (
	// MaxBytes limits the size of all input together.
	MaxBytes = 128 << 20
	// MaxAliasBytes limits what YAML aliases may add to that.
	MaxAliasBytes = 32 << 20
)

// Document is one object and where it was found.
type Document struct {
	Object *unstructured.Unstructured
	File   string
	Line   int
}

// Read reads files, folders with all that is below them, and "-" for stdin.
// Input without any object is an error: it is what a failed render looks like.
func Read(paths []string, stdin io.Reader) ([]Document, error) {
	r := &reader{}
	for _, path := range paths {
		if err := r.path(path, stdin); err != nil {
			return nil, err
		}
	}
	if len(r.documents) == 0 {
		names := slices.Clone(paths)
		if i := slices.Index(names, "-"); i >= 0 {
			names[i] = "standard input"
		}
		return nil, fmt.Errorf("no Kubernetes objects in %s: the input is empty", strings.Join(names, ", "))
	}
	return r.documents, nil
}

type reader struct {
	documents         []Document
	bytes, aliasBytes int
}

func (r *reader) path(path string, stdin io.Reader) error {
	if path == "-" {
		content, err := text.Read("stdin", stdin, MaxBytes)
		if err != nil {
			return err
		}
		return r.parse(file{name: "stdin"}, content)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return r.folder(path, []os.FileInfo{info})
	}
	return r.file(file{name: path})
}

// file is a source of documents. One that was found in a folder, not named,
// may hold other data, which Argo CD passes over too.
type file struct {
	name  string
	found bool
}

func (r *reader) file(f file) error {
	content, err := text.ReadFile(f.name, MaxBytes)
	if err != nil {
		return err
	}
	return r.parse(f, content)
}

var renderers = map[string]string{
	"kustomization.yaml": "kustomize build",
	"kustomization.yml":  "kustomize build",
	"Kustomization":      "kustomize build",
	"Chart.yaml":         "helm template --include-crds",
}

func (r *reader) folder(dir string, parents []os.FileInfo) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if command, ok := renderers[entry.Name()]; ok {
			return fmt.Errorf("%s: this folder must be rendered first: pipe `%s` of it to -f -", filepath.Join(dir, entry.Name()), command)
		}
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if err := r.entry(filepath.Join(dir, entry.Name()), parents); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) entry(path string, parents []os.FileInfo) error {
	wanted := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist) && !wanted:
		return nil
	case err != nil:
		return err
	case info.IsDir() && !slices.ContainsFunc(parents, func(p os.FileInfo) bool { return os.SameFile(p, info) }):
		return r.folder(path, append(slices.Clip(parents), info))
	case info.Mode().IsRegular() && wanted:
		return r.file(file{name: path, found: true})
	}
	return nil
}

// add takes one decoded document, and unwraps Lists and arrays.
func (r *reader) add(f file, line int, at string, value any) error {
	fail := func(err error) error { return fmt.Errorf("%s:%d: %s%w", f.name, line, at, err) }
	object, isMap := value.(map[string]any)
	items, isArray := value.([]any)
	text, _ := value.(string) // what YAML makes of JSON after a stray word
	kind, _ := object["kind"].(string)
	switch _, hasItems := object["items"]; {
	case len(object) == 0 && (isMap || value == nil), isHelmPullNotice(object):
		return nil
	case hasItems && strings.HasSuffix(kind, "List") && metadataOf(object)["name"] == nil:
		if items, isArray = object["items"].([]any); !isArray && object["items"] != nil {
			return fail(errors.New("items is not a list"))
		}
		inheritType(object, items)
	case isArray:
	case f.found && object["apiVersion"] == nil && object["kind"] == nil && object["metadata"] == nil && !strings.Contains(text, "apiVersion"):
		return nil
	case !isMap:
		return fail(errors.New("not a Kubernetes object: expected a mapping with apiVersion and kind" + hint([]byte(text))))
	default:
		if err := validate(object); err != nil {
			return fail(err)
		}
		r.documents = append(r.documents, Document{Object: &unstructured.Unstructured{Object: object}, File: f.name, Line: line})
	}
	for i, item := range items {
		if err := r.add(f, line, fmt.Sprintf("%sitem %d: ", at, i+1), item); err != nil {
			return err
		}
	}
	return nil
}

// isHelmPullNotice recognises what Helm prints before a chart from a registry.
func isHelmPullNotice(object map[string]any) bool {
	return len(object) == 2 && object["Pulled"] != nil && object["Digest"] != nil
}

// inheritType fills in what the API server leaves out of a typed list's items.
func inheritType(list map[string]any, items []any) {
	kind := strings.TrimSuffix(list["kind"].(string), "List")
	for _, item := range items {
		if object, ok := item.(map[string]any); ok && kind != "" && object["kind"] == nil && object["apiVersion"] == nil {
			object["kind"], object["apiVersion"] = kind, list["apiVersion"]
		}
	}
}

func metadataOf(object map[string]any) map[string]any {
	metadata, _ := object["metadata"].(map[string]any)
	return metadata
}

// validate refuses what kubectl could not send. It quotes no values, because
// the object may be a Secret.
func validate(object map[string]any) error {
	for _, key := range []string{"apiVersion", "kind"} {
		if text, _ := object[key].(string); text == "" {
			return fmt.Errorf("not a Kubernetes object: %s is missing or is not a string", key)
		}
	}
	if apiVersion := object["apiVersion"].(string); strings.HasPrefix(apiVersion, "kustomize.config.k8s.io/") {
		return errors.New("a kustomization must be rendered first: pipe `kustomize build` of its folder to -f -")
	} else if strings.Count(apiVersion, "/") > 1 {
		return errors.New("apiVersion must be VERSION or GROUP/VERSION")
	}
	metadata := metadataOf(object)
	for _, key := range []string{"name", "generateName", "namespace"} {
		if !isText(metadata[key]) {
			return fmt.Errorf("metadata.%s is not a string: put it in quotes", key)
		}
	}
	name, _ := metadata["name"].(string)
	if prefix, _ := metadata["generateName"].(string); name == "" && prefix == "" {
		return fmt.Errorf("this %s has no metadata.name", object["kind"])
	}
	for _, field := range []string{"labels", "annotations"} {
		values, ok := metadata[field].(map[string]any)
		if !ok && metadata[field] != nil {
			return fmt.Errorf("metadata.%s is not a mapping", field)
		}
		for key, value := range values {
			if !isText(value) {
				return fmt.Errorf("metadata.%s[%q] is not a string: put it in quotes", field, key)
			}
		}
	}
	return nil
}

func isText(value any) bool {
	_, ok := value.(string)
	return ok || value == nil
}

package render

import (
	"fmt"

	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// Place is a mapping that a source reads: a whole file, or a part of one.
type Place struct {
	File File
	// At leads from the top of the file to the mapping.
	At tree.Path
	// AsText is set if the mapping is written there as a text of YAML.
	AsText bool
}

// Read returns the mapping. It is empty if the file lacks that part.
func (p Place) Read(w Workspace) (map[string]any, error) {
	whole, _, err := ReadValue(w, p.File)
	if err != nil || !p.AsText {
		return tree.Mapping(p.At.In(whole)), err
	}
	fields, _, err := FirstMapping([]byte(tree.Text(p.At.In(whole))))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.At, err)
	}
	return fields, nil
}

// ReadValue returns the first document of a file that is a mapping or a list, and
// its index. A file without one gives an empty mapping.
func ReadValue(w Workspace, file File) (any, int, error) {
	content, err := w.Read(file)
	if err != nil {
		return nil, 0, err
	}
	value, index, err := firstValue(content)
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", file.Path, err)
	}
	return value, index, nil
}

// ReadMapping is ReadValue for a file that should hold a mapping.
func ReadMapping(w Workspace, file File) (map[string]any, error) {
	value, _, err := ReadValue(w, file)
	if err == nil && tree.Mapping(value) == nil {
		err = fmt.Errorf("%s holds a list, not a mapping", file.Path)
	}
	return tree.Mapping(value), err
}

// FirstMapping returns the mapping that a text holds, and the index of its document.
func FirstMapping(content []byte) (map[string]any, int, error) {
	value, index, err := firstValue(content)
	return tree.Mapping(value), index, err
}

func firstValue(content []byte) (any, int, error) {
	documents, err := yamledit.Documents(content)
	for i, document := range documents {
		if document != nil && !tree.IsScalar(document) {
			return document, i, nil
		}
	}
	return map[string]any{}, len(documents) - 1, err
}

// IsEncrypted tells whether SOPS has encrypted a file.
func IsEncrypted(w Workspace, file File) bool {
	fields, _ := ReadMapping(w, file) // What is not YAML has no values to edit either.
	return tree.Mapping(fields["sops"])["mac"] != nil
}

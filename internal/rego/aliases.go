package rego

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/open-policy-agent/opa/v1/bundle"

	"github.com/glassgate/glassgate/internal/text"
)

// checkAliases refuses a file whose YAML would expand too far: a data file, or a module's METADATA.
func checkAliases(path string, content []byte) error {
	var documents [][]byte
	switch strings.ToLower(filepath.Ext(path)) {
	case ".rego":
		documents = metadataBlocks(content)
	case ".yaml", ".yml", ".json":
		documents = [][]byte{content}
	}
	for _, document := range documents {
		if err := text.CheckAliases(document); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// metadataBlocks are the comments that follow each line "# METADATA", without their marks.
func metadataBlocks(module []byte) (blocks [][]byte) {
	inBlock := false
	for line := range bytes.Lines(module) {
		comment, isComment := bytes.CutPrefix(bytes.TrimLeft(line, " \t"), []byte("#"))
		switch {
		case !isComment:
			inBlock = false
		case inBlock:
			blocks[len(blocks)-1] = append(blocks[len(blocks)-1], comment...)
		case bytes.HasPrefix(bytes.TrimSpace(comment), []byte("METADATA")):
			blocks, inBlock = append(blocks, nil), true
		}
	}
	return blocks
}

func checkBundleAliases(path string) error {
	archive, err := os.Open(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	loader := bundle.NewTarballLoaderWithBaseURL(archive, path).WithSizeLimitBytes(maxFileBytes)
	for {
		file, err := loader.NextFile()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var content bytes.Buffer
		if _, err := file.Read(&content, maxFileBytes); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err := checkAliases(file.Path(), content.Bytes()); err != nil {
			return err
		}
	}
}

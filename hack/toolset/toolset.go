// Package toolset finds the programs that tests, the demo and the linters run,
// and installs the missing ones into the ignored folder .tools.
package toolset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// Set finds and installs programs for one checkout.
type Set struct {
	// Root is the top of the checkout.
	Root string
	// Progress is told of every installation.
	Progress io.Writer
}

// New returns the Set of the checkout that holds the working directory.
func New() (*Set, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, "hack", "toolset")) {
			return &Set{Root: dir, Progress: os.Stderr}, nil
		}
	}
	return nil, errors.New("run this inside a checkout of glassgate")
}

// Has tells whether a program is one that Path can find or install.
func Has(name string) bool {
	_, known := catalog()[name]
	return known
}

// Path returns where a program is, after installing it if need be. It looks in
// KUBEBUILDER_ASSETS, among what it installed before, and on PATH, in that order.
func (s *Set) Path(ctx context.Context, name string) (string, error) {
	src, known := catalog()[name]
	if !known {
		return "", fmt.Errorf("%s is not in hack/toolset/catalog.go", name)
	}
	if name == "kubectl" {
		// The API server's own kubectl wins over one on PATH, which may be too old for it.
		if _, err := s.Path(ctx, "kube-apiserver"); err != nil {
			return "", err
		}
	}
	prefix := filepath.Join(s.Root, ".tools", src.folder)
	if path := find(name, prefix, src.pinned); path != "" {
		return path, nil
	}
	unlock, err := Lock(prefix + ".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if path := find(name, prefix, src.pinned); path != "" {
		return path, nil
	}
	if err := s.install(ctx, name, src, prefix); err != nil {
		return "", fmt.Errorf("%s is missing, and could not be installed: %w\n%s", name, err, advice(src))
	}
	return filepath.Join(prefix, "bin", name), nil
}

func find(name, prefix string, pinned bool) string {
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" && exists(filepath.Join(assets, name)) {
		return filepath.Join(assets, name)
	}
	if path := filepath.Join(prefix, "bin", name); exists(path) && exists(filepath.Join(prefix, finished)) {
		return path
	}
	if path, err := exec.LookPath(name); err == nil && !pinned {
		return path
	}
	return ""
}

// finished marks a folder whose installation was not cut short.
const finished = ".finished"

func (s *Set) install(ctx context.Context, name string, src source, prefix string) error {
	var ways []installer
	if _, err := exec.LookPath("micromamba"); err == nil && src.conda != nil {
		ways = append(ways, micromamba(src.conda))
	}
	if src.fallback != nil {
		ways = append(ways, src.fallback)
	}
	if ways == nil {
		return errors.New("micromamba is not on PATH")
	}
	fmt.Fprintf(s.Progress, "Installing %s into .tools/%s\n", name, src.folder)
	var failures error
	for _, way := range ways {
		err := way(ctx, s, prefix)
		if err == nil && !exists(filepath.Join(prefix, "bin", name)) {
			err = fmt.Errorf("the installation has no bin/%s", name)
		}
		if err == nil {
			return os.WriteFile(filepath.Join(prefix, finished), nil, 0o644)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func advice(src source) string {
	if src.conda == nil || src.pinned {
		return "It needs " + src.advice + "."
	}
	return "Put " + src.advice + " on PATH, or install micromamba (https://mamba.readthedocs.io) and this is done for you."
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

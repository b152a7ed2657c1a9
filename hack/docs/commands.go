package main

import (
	"context"
	"os/exec"
	"path/filepath"

	"github.com/glassgate/glassgate/hack/toolset"
)

// commands has each program write its own page.
func commands(ctx context.Context, _ *toolset.Set) (files, error) {
	const folder = "bin/reference/"
	if _, err := output(exec.CommandContext(ctx, "go", "build", "-tags=kustomize_disable_go_plugin_support,reference", "-ldflags=-s -w", "-o", folder, "./cmd/...")); err != nil {
		return nil, err
	}
	sources, err := filepath.Glob("cmd/*")
	if err != nil {
		return nil, err
	}
	pages := files{}
	for _, source := range sources {
		program := filepath.Base(source)
		cmd := exec.CommandContext(ctx, folder+program, "reference")
		// Defaults are to show nothing of this machine.
		cmd.Env = []string{"HOME=$HOME"}
		text, err := output(cmd)
		if err != nil {
			return nil, err
		}
		pages["docs/reference/"+program+".md"] = newPage(program, "the command's own help").String() + "\n" + text
	}
	return pages, nil
}

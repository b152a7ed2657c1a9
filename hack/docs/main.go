// Command docs writes what is derived from the chart, the CRDs and the commands:
// the reference pages, the chart's schema, and manifests/default.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/glassgate/glassgate/hack/toolset"
)

//go:generate go run .

// files holds what to write, by its path in the checkout.
type files map[string]string

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "hack/docs:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	tools, err := toolset.New()
	if err != nil {
		return err
	}
	if err := os.Chdir(tools.Root); err != nil {
		return err
	}
	// The schema is first, because the chart does not render against a stale one.
	for _, generate := range []func(context.Context, *toolset.Set) (files, error){values, hookSetup, kustomization, resources, metrics, commands} {
		generated, err := generate(ctx, tools)
		if err != nil {
			return err
		}
		for name, content := range generated {
			if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
				return err
			}
			if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

func output(cmd *exec.Cmd) (string, error) {
	cmd.Stderr = os.Stderr
	printed, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", strings.Join(cmd.Args, " "), err)
	}
	return string(printed), nil
}

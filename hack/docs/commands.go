package main

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/hack/toolset"
)

// commands writes a page for each program, from its own help.
func commands(ctx context.Context, _ *toolset.Set) (files, error) {
	// The flags are those of `make build`, so that neither links again after the other.
	if _, err := output(exec.CommandContext(ctx, "go", "build", "-tags=kustomize_disable_go_plugin_support", "-ldflags=-s -w", "-o", "bin/", "./cmd/...")); err != nil {
		return nil, err
	}
	folders, err := filepath.Glob("cmd/*")
	if err != nil {
		return nil, err
	}
	pages := files{}
	for _, folder := range folders {
		program := filepath.Base(folder)
		p := newPage(strings.Replace(program, "kubectl-", "kubectl ", 1), "`"+program+" --help`")
		if err := describeCommand(ctx, p, program, nil); err != nil {
			return nil, err
		}
		pages["docs/reference/"+program+".md"] = p.String()
	}
	return pages, nil
}

func describeCommand(ctx context.Context, p *page, program string, words []string) error {
	cmd := exec.CommandContext(ctx, filepath.Join("bin", program), slices.Concat(words, []string{"--help"})...)
	// Defaults are to show nothing of this machine.
	cmd.Env = []string{"HOME=$HOME"}
	help, err := output(cmd)
	if err != nil {
		return err
	}
	if len(words) > 0 {
		p.paragraph("## %s", strings.Join(words, " "))
	}
	// The global flags stand once, at the top.
	help, _, _ = strings.Cut(help, "\nGlobal Flags:\n")
	p.paragraph("```text\n%s\n```", strings.TrimSpace(help))
	for _, subcommand := range subcommands(help) {
		if err := describeCommand(ctx, p, program, slices.Concat(words, []string{subcommand})); err != nil {
			return err
		}
	}
	return nil
}

// subcommands reads the names in a help text, less cobra's own.
func subcommands(help string) []string {
	_, list, _ := strings.Cut(help, "\nAvailable Commands:\n")
	list, _, _ = strings.Cut(list, "\n\n")
	var names []string
	for line := range strings.Lines(list) {
		if name := strings.Fields(line)[0]; name != "help" && name != "completion" {
			names = append(names, name)
		}
	}
	return names
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/test/harness"
)

// narrator tells a story with real commands. After the first step that does not
// go as told, it does nothing more, and err says why.
type narrator struct {
	ctx context.Context
	// dir is where commands run.
	dir     string
	chapter int
	err     error
}

// say starts a chapter.
func (n *narrator) say(text string) {
	if n.err == nil {
		n.chapter++
		fmt.Printf("\n== %d. %s\n", n.chapter, text)
	}
}

// do takes a step that is not shown.
func (n *narrator) do(step func(context.Context) error) {
	if n.err == nil {
		n.err = step(n.ctx)
	}
}

// expect is how a command must end.
type expect struct {
	code int
	text string
}

// run shows a command, and what it printed.
func (n *narrator) run(who *harness.Identity, want expect, command ...string) {
	n.do(func(ctx context.Context) error {
		output, err := n.attempt(ctx, who, want, command)
		show(who, command, output, want.code)
		return err
	})
}

// await is run for a command that only reads: it is repeated until it prints the text.
func (n *narrator) await(who *harness.Identity, text string, command ...string) {
	n.do(func(ctx context.Context) error {
		var output string
		err := harness.Poll(ctx, func(ctx context.Context) (err error) {
			output, err = n.attempt(ctx, who, expect{text: text}, command)
			return err
		})
		show(who, command, output, 0)
		return err
	})
}

func (n *narrator) attempt(ctx context.Context, who *harness.Identity, want expect, command []string) (string, error) {
	cmd, err := who.Command(ctx, command[0], command[1:]...)
	if err != nil {
		return "", err
	}
	cmd.Dir = n.dir
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return "", err
	}
	if code := cmd.ProcessState.ExitCode(); code != want.code || !strings.Contains(string(output), want.text) {
		return string(output), fmt.Errorf("%s should print %q and exit with %d, and exited with %d", command[0], want.text, want.code, code)
	}
	return string(output), nil
}

func show(who *harness.Identity, command []string, output string, code int) {
	words := make([]string, len(command))
	for i, word := range command {
		words[i] = text.Quote(word)
	}
	fmt.Printf("\n%s$ %s\n", who.Name, strings.Join(words, " "))
	indent(output)
	if code != 0 {
		fmt.Printf("  (exit code %d)\n", code)
	}
}

func indent(text string) {
	for line := range strings.Lines(text) {
		fmt.Println(strings.TrimRight("  "+line, " \n"))
	}
}

package harness

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// Command prepares a program to run as this identity: kubectl, helm, git, or a
// command of glassgate. `kubectl glassgate` finds the plugin.
func (i *Identity) Command(ctx context.Context, name string, args ...string) (*exec.Cmd, error) {
	if name == "kubectl" && len(args) > 0 && args[0] == "glassgate" {
		if _, err := i.env.resolve(ctx, "kubectl-glassgate"); err != nil {
			return nil, err
		}
	}
	path, err := i.env.resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = append(i.env.Environ(), "KUBECONFIG="+i.Kubeconfig)
	return cmd, nil
}

// Run runs a program as this identity. Any exit code is a result.
func (i *Identity) Run(tb testing.TB, name string, args ...string) Result {
	tb.Helper()
	return i.RunWithInput(tb, "", name, args...)
}

// RunWithInput is Run with text on standard input.
func (i *Identity) RunWithInput(tb testing.TB, input, name string, args ...string) Result {
	tb.Helper()
	cmd, err := i.Command(tb.Context(), name, args...)
	Must(tb, err)
	cmd.Stdin = strings.NewReader(input)
	return Run(tb, cmd)
}

// Kubectl runs kubectl as this identity.
func (i *Identity) Kubectl(tb testing.TB, args ...string) Result {
	tb.Helper()
	return i.Run(tb, "kubectl", args...)
}

// Result is how a program ended.
type Result struct {
	Stdout, Stderr string
	Code           int

	tb      testing.TB
	command string
}

// Run runs cmd to its end.
func Run(tb testing.TB, cmd *exec.Cmd) Result {
	tb.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); !errors.As(err, &exit) {
		Must(tb, err)
	}
	return Result{
		Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode(),
		tb: tb, command: strings.Join(cmd.Args, " "),
	}
}

// Output is standard output, then standard error.
func (r Result) Output() string { return r.Stdout + r.Stderr }

// OK fails the test unless the program succeeded and printed each of the texts.
func (r Result) OK(texts ...string) Result {
	r.tb.Helper()
	return r.Exits(0, texts...)
}

// Exits fails the test unless the program ended with the code and printed each of the texts.
func (r Result) Exits(code int, texts ...string) Result {
	r.tb.Helper()
	if r.Code != code {
		r.tb.Fatalf("%s: exit code %d, want %d\n%s", r.command, r.Code, code, r.Output())
	}
	for _, text := range texts {
		if !strings.Contains(r.Output(), text) {
			r.tb.Fatalf("%s: the output lacks %q\n%s", r.command, text, r.Output())
		}
	}
	return r
}

// output runs cmd, and puts what it printed on standard error into its error.
func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, stderr.String())
	}
	return string(stdout), nil
}

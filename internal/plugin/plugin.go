// Package plugin holds the commands of `kubectl glassgate`, one to a file.
//
// A command registers itself with
//
//	func init() { register(statusCommand) }
//
// and reaches the cluster through the session that it is given. Those that an
// incident needs work with only Kubernetes' edit role, so they read debts and
// emergencies, and never the log of changes.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/glassgate/glassgate/internal/version"
)

// The exit codes, which are the gate's too.
const (
	exitOK      = 0
	exitWanting = 1
	exitError   = 2
)

// completerName is the program that kubectl asks for a plugin's completions.
const completerName = "kubectl_complete-glassgate"

var commands []func(*session) *cobra.Command

// register adds a command to the plugin. Call it from init.
func register(command func(*session) *cobra.Command) {
	commands = append(commands, command)
}

// wantingError ends a command that ran, and found something wanting.
type wantingError struct{ message string }

func (e wantingError) Error() string { return e.message }

// errWanting gives exit code 1 with no message, for a command that has printed its findings.
var errWanting error = wantingError{}

// wanting gives exit code 1 with a message. Any other error gives 2.
func wanting(format string, args ...any) error {
	return wantingError{fmt.Sprintf(format, args...)}
}

// Main runs the plugin with a program's arguments, and returns its exit code.
func Main(ctx context.Context, argv []string, streams genericiooptions.IOStreams) int {
	ctrllog.SetLogger(logr.Discard())
	args := append([]string{}, argv[1:]...)
	if strings.TrimSuffix(filepath.Base(argv[0]), ".exe") == completerName {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root := rootCommand(newSession(streams))
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return exitOK
	}
	if err.Error() != "" {
		_, _ = fmt.Fprintln(streams.ErrOut, "error:", printableLines(err.Error()))
	}
	if errors.As(err, &wantingError{}) {
		return exitWanting
	}
	return exitError
}

func rootCommand(s *session) *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-glassgate",
		Short:         "Change a Git-managed cluster in an emergency, and pay it back",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl glassgate"},
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// kubectl's own completion script reaches the plugin through completerName.
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.SetIn(s.In)
	root.SetOut(s.Out)
	root.SetErr(s.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee: %s --help", err, cmd.CommandPath())
	})
	root.Flags().Bool("version", false, "Print the version")
	s.addFlags(root.PersistentFlags())
	completeFlag(root, "namespace", s.completeNamespaces)
	completeFlag(root, "context", s.completeContexts)
	for _, command := range commands {
		root.AddCommand(command(s))
	}
	return root
}

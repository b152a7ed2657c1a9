// Command glassgate-compat is the gate: it stops a sync that would do harm.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/internal/version"
)

// commands holds the subcommands. Each registers itself from its own file.
var commands []func() *cobra.Command

// errWanting is exit code 1: the check ran, and its report says what is wrong.
// Any other error is exit code 2.
var errWanting = errors.New("found wanting")

func main() {
	klog.SetLogger(logr.Discard()) // client-go's errors are returned as well
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if errors.Is(err, errWanting) {
		os.Exit(1)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "glassgate-compat:", text.Lines(err.Error()))
		os.Exit(2)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "glassgate-compat",
		Short: "Check a sync against the live cluster before it is applied",
		Long: `Check a sync against the live cluster before it is applied.

Exit codes: 0 passed (also with warnings), 1 blocked, 2 could not check.`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}

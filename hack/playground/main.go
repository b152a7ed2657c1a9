// Command playground is behind `make up`, `make down` and `make demo`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/glassgate/glassgate/hack/toolset"
	"github.com/glassgate/glassgate/test/harness"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A reader that goes away, as in `make demo | head`, must not skip the clean-up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err := run(ctx, os.Args[1:])
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted; everything is stopped")
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "playground:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	usage := errors.New("usage: playground up|down|demo [--gitops | --flux] [--dir DIR]")
	if len(args) == 0 {
		return usage
	}
	tools, err := toolset.New()
	if err != nil {
		return err
	}
	flags := flag.NewFlagSet("playground", flag.ContinueOnError)
	var engines harness.Options
	flags.BoolVar(&engines.GitOps, "gitops", false, "add Argo CD and Gitea")
	flags.BoolVar(&engines.Flux, "flux", false, "add Flux and Gitea")
	dir := flags.String("dir", filepath.Join(tools.Root, ".playground"), "where the kubeconfigs go")
	if err := flags.Parse(args[1:]); err != nil {
		return err
	}
	if engines.GitOps && engines.Flux {
		return usage
	}
	switch args[0] {
	case "up":
		return up(ctx, folder(*dir), args[1:])
	case "serve":
		return serve(ctx, folder(*dir), engines)
	case "down":
		return down(ctx, folder(*dir))
	case "demo":
		return demo(ctx, engines)
	}
	return usage
}

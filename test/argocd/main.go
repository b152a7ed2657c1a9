// Command argocd is real Argo CD for the tests: its own commands, linked into
// one program that never listens beyond loopback. It is a module of its own
// because Argo CD needs replace lines, which would break `go install` of glassgate.
package main

import (
	"fmt"
	"os"
	"strings"

	controller "github.com/argoproj/argo-cd/v3/cmd/argocd-application-controller/commands"
	appset "github.com/argoproj/argo-cd/v3/cmd/argocd-applicationset-controller/commands"
	plugin "github.com/argoproj/argo-cd/v3/cmd/argocd-cmp-server/commands"
	askpass "github.com/argoproj/argo-cd/v3/cmd/argocd-git-ask-pass/commands"
	repo "github.com/argoproj/argo-cd/v3/cmd/argocd-repo-server/commands"
	server "github.com/argoproj/argo-cd/v3/cmd/argocd-server/commands"
	cli "github.com/argoproj/argo-cd/v3/cmd/argocd/commands"
	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"
)

var components = map[string]func() *cobra.Command{
	"":                                 cli.NewCommand,
	"argocd-application-controller":    controllerWithoutMetrics,
	"argocd-applicationset-controller": appset.NewCommand,
	"argocd-cmp-server":                plugin.NewCommand,
	"argocd-git-ask-pass":              askpass.NewCommand,
	"argocd-repo-server":               repo.NewCommand,
	"argocd-server":                    server.NewCommand,
}

func main() {
	name := os.Getenv("ARGOCD_BINARY_NAME")
	build, known := components[name]
	if !known {
		fmt.Fprintf(os.Stderr, "ARGOCD_BINARY_NAME=%s is not a component of this build\n", name)
		os.Exit(2)
	}
	if build().Execute() != nil {
		os.Exit(1)
	}
}

// controllerWithoutMetrics keeps the application controller from binding every
// address: its metrics listener has no address flag, so it gets a port that
// cannot be bound.
func controllerWithoutMetrics() *cobra.Command {
	logrus.AddHook(parkMetricsFailure{})
	command := controller.NewCommand()
	command.SetArgs(append(os.Args[1:], "--metrics-port=-1"))
	return command
}

// parkMetricsFailure blocks the goroutine that is about to exit the process
// over that port.
type parkMetricsFailure struct{}

func (parkMetricsFailure) Levels() []logrus.Level { return []logrus.Level{logrus.FatalLevel} }

func (parkMetricsFailure) Fire(entry *logrus.Entry) error {
	if strings.Contains(entry.Message, "invalid port") {
		select {}
	}
	return nil
}

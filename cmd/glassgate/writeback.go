package main

import (
	"errors"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/glassgate/glassgate/internal/controller"
	"github.com/glassgate/glassgate/internal/controller/pullrequest"
	"github.com/glassgate/glassgate/internal/writeback/propose"
)

func init() { controllerParts = append(controllerParts, writeBackPart) }

func writeBackPart(cmd *cobra.Command) controllerSetup {
	file := cmd.Flags().String("write-back-config", "", "A file that lists the repositories that pull requests are opened in")
	return func(mgr manager.Manager, options controller.Options) (err error) {
		var config propose.Config
		if *file != "" {
			if options.Engine == nil {
				return errors.New("--write-back-config needs --argocd-url, or Flux in the cluster")
			}
			if config, err = propose.LoadConfig(*file); err != nil {
				return err
			}
		}
		return pullrequest.Add(mgr, options.Engine, config, options.Now)
	}
}

package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/serve"
	"github.com/glassgate/glassgate/internal/gate/guard"
)

func init() { commands = append(commands, guardCommand) }

func guardCommand() *cobra.Command {
	var options guard.Options
	cmd := &cobra.Command{
		Use:   "guard",
		Short: "Run the gate's rules at admission, on every update and deletion of a CRD",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return guard.Run(cmd.Context(), options, serve.NewLogger(cmd.ErrOrStderr()))
		},
	}
	flags := cmd.Flags()
	options.Serve.AddFlags(flags)
	flags.StringVar(&options.Namespace, "namespace", "glassgate-system", "glassgate's own namespace, which has the receipts and the emergencies on CRDs")
	flags.StringVar(&options.SettingsFile, "settings", "/etc/glassgate/settings/settings.yaml", "The webhook's settings, which say who is a person")
	flags.StringArrayVar(&options.Policies, "policy", nil, "A folder or a bundle with more rules")
	flags.StringVar(&options.ConfigFile, "config", "", "The gate's file of severities and waivers")
	flags.StringVar(&options.Mode, "mode", v1alpha1.ModeEnforce, "enforce, or warn to deny nothing")
	flags.BoolVar(&options.FailClosed, "fail-closed", false, "Deny a change that could not be checked in full")
	flags.DurationVar(&options.Timeout, "timeout", 10*time.Second, "How long the API server waits for an answer")
	return cmd
}

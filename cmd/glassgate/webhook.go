package main

import (
	"github.com/spf13/cobra"

	"github.com/glassgate/glassgate/internal/admission/serve"
	"github.com/glassgate/glassgate/webhook"
)

func init() { commands = append(commands, webhookCommand) }

func webhookCommand() *cobra.Command {
	var options webhook.Options
	cmd := &cobra.Command{
		Use:   "webhook",
		Short: "Deny people's direct edits, record emergencies, and hold them against GitOps controllers",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			keepMemorySmall()
			return webhook.Run(cmd.Context(), options, serve.NewLogger(cmd.ErrOrStderr()))
		},
	}
	flags := cmd.Flags()
	options.Serve.AddFlags(flags)
	flags.StringVar(&options.Namespace, "namespace", "glassgate-system", "glassgate's own namespace, which has the emergencies for cluster-scoped objects")
	flags.StringVar(&options.SettingsFile, "settings", "/etc/glassgate/settings/settings.yaml", "The file with identities and exemptions")
	flags.StringVar(&options.PolicyDir, "policy", "", "A folder with Rego in package glassgate.emergency, which limits emergencies")
	return cmd
}

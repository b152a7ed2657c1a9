package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/glassgate/glassgate/policies"
)

func init() { commands = append(commands, testCommand) }

func testCommand() *cobra.Command {
	var options policies.Options
	var verbose bool
	cmd := &cobra.Command{
		Use:   "test DIR...",
		Short: "Run the Rego tests of your own rules, emergency policy or drift policy",
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.Paths = append(options.Paths, args...); len(options.Paths) == 0 {
				return errors.New("no rules to test: name their folder")
			}
			passed, err := policies.Test(cmd.Context(), options, cmd.OutOrStdout(), verbose)
			if err == nil && !passed {
				return errWanting
			}
			return err
		},
	}
	addPolicyFlags(cmd.Flags(), &options)
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "list every test, with what it prints")
	return cmd
}

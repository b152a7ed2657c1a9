// Package reference writes a program's page of the manual with cobra's generator. Programs
// have it only when they are built with the tag reference, as make generate does.
package reference

import (
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

// Command prints the page of the program that it is added to.
func Command() *cobra.Command {
	return &cobra.Command{
		Use:    "reference",
		Hidden: true,
		RunE:   func(cmd *cobra.Command, _ []string) error { return write(cmd.OutOrStdout(), cmd.Root()) },
	}
}

func write(page io.Writer, cmd *cobra.Command) error {
	cmd.DisableAutoGenTag = true
	if err := doc.GenMarkdownCustom(cmd, page, anchor); err != nil {
		return err
	}
	// The global flags stand once, at the top.
	cmd.PersistentFlags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	for _, subcommand := range cmd.Commands() {
		if !subcommand.IsAvailableCommand() {
			continue
		}
		if err := write(page, subcommand); err != nil {
			return err
		}
	}
	return nil
}

// anchor turns a link to a command's own file into one to its heading.
func anchor(file string) string {
	return "#" + strings.ReplaceAll(strings.TrimSuffix(file, ".md"), "_", "-")
}

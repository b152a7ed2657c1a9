package plugin

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/glassgate/glassgate/internal/plugin/doctor"
	"github.com/glassgate/glassgate/internal/text"
)

func init() { register(doctorCommand) }

func doctorCommand(s *session) *cobra.Command {
	d := &doctor.Doctor{Now: s.now}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check each link of the installation, and say how to mend it",
		Long: `Check each link of the installation, and say how to mend it.

Run it as a person who is a cluster admin. It stores nothing. It reads the
controller's Argo CD token, and sends it to Argo CD to try it.

The exit code is 1 if a link is broken, or else 2 if one could not be checked.`,
		Example: `  kubectl glassgate doctor
  kubectl glassgate doctor --unguarded sandbox --gitops-user deployer@shop.iam.gserviceaccount.com`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.runDoctor(cmd.Context(), d) },
	}
	cmd.Flags().StringVar(&d.ArgoCDURL, "argocd-url", "", "An address of Argo CD that this machine reaches, if the controller's is not one")
	cmd.Flags().StringArrayVar(&d.GitOpsUsers, "gitops-user", nil, "A user name under which Argo CD or Flux reaches this cluster; may be repeated")
	cmd.Flags().StringSliceVar(&d.Unguarded, "unguarded", nil, "Namespaces that are meant to be neither managed nor gated")
	return cmd
}

func (s *session) runDoctor(ctx context.Context, d *doctor.Doctor) (err error) {
	if d.Config, err = s.restConfig(); err != nil {
		return err
	}
	if d.Client, err = s.client(); err != nil {
		return err
	}
	first, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if d.Caller, err = s.whoami(first); err != nil {
		return err
	}
	d.Namespace = s.home
	d.Kubectl = "kubectl" + strings.TrimPrefix(s.suggest(""), "kubectl glassgate")

	seen := map[doctor.Status]int{}
	d.Run(ctx, func(finding doctor.Finding) {
		seen[finding.Status]++
		s.printf("%-8s%-14s%s\n", finding.Status, finding.Check, text.Line(finding.Message))
		label := "Fix:"
		for line := range strings.Lines(finding.Fix) {
			s.printf("%22s%-5s%s\n", "", label, text.Line(strings.TrimSuffix(line, "\n")))
			label = ""
		}
	})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case seen[doctor.Broken] > 0:
		return errWanting
	case seen[doctor.Unknown] > 0:
		return fmt.Errorf("nothing was found broken, but %d of the checks could not be made", seen[doctor.Unknown])
	}
	return nil
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/gate/sync"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/policies"
)

func init() { commands = append(commands, scanCommand) }

type scan struct {
	argo                 argoFlags
	plan                 planFlags
	judge                judgeFlags
	destinations         []string
	revision, repository string
}

func scanCommand() *cobra.Command {
	var s scan
	cmd := &cobra.Command{
		Use:   "scan [APPLICATION...]",
		Short: "Check the next sync of every Application that deploys to this cluster",
		Long: `Check the next sync of every Argo CD Application that deploys to this cluster,
and of every Flux Kustomization and HelmRelease, or of those named. Name one of
Flux's as KIND/NAMESPACE/NAME. It needs no hook, and changes nothing.

With --revision it checks a branch before it is merged, for each Application
that has a source in that branch's repository.`,
		Example: `  export ARGOCD_AUTH_TOKEN=...
  glassgate-compat scan --argocd-url https://argocd.example.com
  glassgate-compat scan --argocd-url https://argocd.example.com shop team/pay -o json
  glassgate-compat scan --argocd-url https://argocd.example.com --revision my-branch -o markdown`,
		RunE: func(cmd *cobra.Command, names []string) error {
			policy, err := s.judge.policy(cmd)
			var result *compat.Report
			if err = cmp.Or(err, s.plan.validate()); err == nil {
				result, err = s.run(cmd, names, policy)
			}
			return s.judge.finish(cmd, policy, result, err)
		},
	}
	s.argo.add(cmd.Flags())
	s.plan.add(cmd.Flags())
	s.judge.add(cmd.Flags())
	cmd.Flags().StringArrayVar(&s.destinations, "destination", nil, "this cluster's name or URL in Argo CD (repeatable; default: recognise it by its objects)")
	cmd.Flags().StringVar(&s.revision, "revision", "", "check this branch, tag or commit in place of what the Applications track")
	cmd.Flags().StringVar(&s.repository, "repo", "", "the URL of --revision's repository (default: each that has it)")
	return cmd
}

func (s *scan) run(cmd *cobra.Command, names []string, policy compat.Policy) (*compat.Report, error) {
	if s.revision == "" && (s.repository != "" || cmd.Flags().Changed("revision")) {
		return nil, errors.New("--revision needs a branch, a tag or a commit")
	}
	var fluxRefs []v1alpha1.ApplicationReference
	argoNames := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		ref, _ := gitops.ParseApplication(name) // Argo CD's part says what is wrong with a name.
		if ref.Kind != "" {
			fluxRefs = append(fluxRefs, ref)
		}
		return ref.Kind != ""
	})
	if len(names) > 0 && fluxRefs == nil {
		return s.runArgoCD(cmd, names, policy)
	}
	flux, err := s.connectFlux()
	switch {
	case (flux == nil || err != nil) && fluxRefs == nil:
		return s.runArgoCD(cmd, nil, policy)
	case flux == nil || err != nil:
		return nil, cmp.Or(err, errors.New("the cluster has no Flux"))
	}
	findings, err := flux.run(cmd, fluxRefs, policy)
	if len(argoNames) > 0 || len(names) == 0 && (s.argo.argo.IsSet() || s.revision != "") {
		result, argoErr := s.runArgoCD(cmd, argoNames, policy)
		if err = errors.Join(err, argoErr); result != nil {
			findings = append(result.Findings, findings...)
		}
	}
	return compat.NewReport(findings, err), err
}

func (s *scan) runArgoCD(cmd *cobra.Command, names []string, policy compat.Policy) (*compat.Report, error) {
	c, err := s.argo.connect()
	if err != nil {
		return nil, err
	}
	selection, err := s.selectApplications(cmd.Context(), c, names)
	if err != nil {
		return nil, err
	}
	var findings []policies.Finding
	for _, destination := range slices.Sorted(maps.Keys(selection.Unknown)) {
		findings = append(findings, policies.Finding{
			Rule: "not-provable", Severity: policies.Warn, Object: destination,
			Message: "Nothing shows whether this destination is this cluster. Not checked: " + strings.Join(selection.Unknown[destination], ", "),
			Fix:     "Name each of this cluster's destinations, such as with --destination " + text.Quote(destination),
		})
	}
	var failures []error
	if len(selection.Here) == 0 {
		failures = append(failures, fmt.Errorf("no Application that the token may read is known to deploy to the cluster at %s", c.config.Host))
	} else if len(names) > 0 && len(selection.Elsewhere) > 0 {
		failures = append(failures, fmt.Errorf("not checked, because they deploy to another cluster: %s", strings.Join(selection.Elsewhere, ", ")))
	}
	applications := selection.Here
	if s.revision != "" && len(applications) > 0 {
		c.branch = argocd.NewBranch(s.revision, s.repository)
		applications, err = s.touched(cmd, c, applications)
		failures = append(failures, err)
	}
	for i, application := range applications {
		if cmd.Context().Err() != nil {
			failures = append(failures, fmt.Errorf("interrupted, with %s to go", counted(len(applications)-i, "Application")))
			break
		}
		result := s.check(cmd, c, application.Ref, policy)
		say(cmd, "[%d/%d] %s: %s", i+1, len(applications), application.Ref, result.Verdict)
		for _, finding := range result.Findings {
			finding.Message += "\nIn the Application " + application.Ref.String() + "."
			if s.judge.output == "sarif" {
				finding.File = folderOf(application)
			}
			findings = append(findings, finding)
		}
		if result.Error != "" {
			failures = append(failures, fmt.Errorf("%s: %s", application.Ref, result.Error))
		}
	}
	say(cmd, "%s for this cluster, %d for others.", counted(len(selection.Here), "Application"), len(selection.Elsewhere))
	err = errors.Join(failures...)
	return compat.NewReport(findings, err), err
}

// touched keeps the Applications of the branch's repository. One that cannot be rendered at the
// branch may be broken by it, and so is an error, unless the others show that it is of another repository.
func (s *scan) touched(cmd *cobra.Command, c connection, all []gitops.Application) (touched []gitops.Application, err error) {
	var unsure []gitops.Application
	for _, application := range all {
		if isTouched, err := c.argo.Touches(cmd.Context(), application.Ref, c.branch); err != nil {
			unsure = append(unsure, application)
		} else if isTouched {
			touched = append(touched, application)
		}
	}
	var failures []error
	for _, application := range unsure {
		if isTouched, err := c.argo.Touches(cmd.Context(), application.Ref, c.branch); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", application.Ref, err))
		} else if isTouched {
			touched = append(touched, application)
		}
	}
	if len(touched)+len(failures) == 0 {
		return nil, fmt.Errorf("no Application of this cluster has a source in %s", cmp.Or(s.repository, "a repository with the revision "+s.revision+": is it pushed?"))
	}
	say(cmd, "%s at %s.", counted(len(touched), "Application"), s.revision)
	return touched, errors.Join(failures...)
}

// folderOf is where code scanning shows an Application's findings.
func folderOf(application gitops.Application) string {
	for _, source := range application.Sources {
		if source.Path != "" && path.Clean(source.Path) != "." {
			return source.Path
		}
	}
	return ""
}

// selectApplications trusts --destination. Without it, the cluster is known by its address or by its objects.
func (s *scan) selectApplications(ctx context.Context, c connection, names []string) (sync.Selection, error) {
	cluster := s.destinations
	var witnesser sync.Witnesser
	if len(cluster) == 0 {
		cluster, witnesser = []string{c.config.Host}, c.argo
	}
	applications, err := c.argo.Applications(ctx, names, cluster)
	if err != nil {
		return sync.Selection{}, err
	}
	return c.reader.Select(ctx, applications, witnesser)
}

func (s *scan) check(cmd *cobra.Command, c connection, application v1alpha1.ApplicationReference, policy compat.Policy) *compat.Report {
	next, err := c.argo.NextSync(cmd.Context(), application, c.branch)
	if err != nil {
		return compat.NewReport(nil, err)
	}
	result, err := s.plan.check(cmd, c, sync.NewPlan(next), policy)
	if result == nil {
		return compat.NewReport(nil, err)
	}
	return result
}

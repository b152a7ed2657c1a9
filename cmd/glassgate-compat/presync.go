package main

import (
	"cmp"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/gate/receipt"
	"github.com/glassgate/glassgate/policies"
)

func init() { commands = append(commands, presyncCommand) }

type presync struct {
	argo  argoFlags
	hook  hookFlags
	plan  planFlags
	judge judgeFlags
}

func presyncCommand() *cobra.Command {
	var p presync
	cmd := &cobra.Command{
		Use:   "presync --application NAME",
		Short: "Check the sync that is running, from an Argo CD PreSync hook",
		Long: `Check the sync that is running, from an Argo CD PreSync hook.

It asks Argo CD which manifests this very sync applies. Where that is not
certain, it exits with 2, unless --on-error is pass.
The chart manifests/hook/job sets its flags.
To check an Application that is not syncing, use scan.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			defer p.hook.limit(cmd)()
			policy, err := p.judge.policy(cmd)
			var result *compat.Report
			if err = cmp.Or(err, p.plan.validate()); err == nil {
				result, err = p.run(cmd, policy)
			}
			return p.hook.finish(cmd, &p.judge, policy, result, err)
		},
	}
	p.argo.add(cmd.Flags())
	p.hook.add(cmd.Flags())
	p.plan.add(cmd.Flags())
	p.judge.add(cmd.Flags())
	return cmd
}

func (p *presync) run(cmd *cobra.Command, policy compat.Policy) (*compat.Report, error) {
	c, err := p.argo.connect()
	if err != nil {
		return nil, err
	}
	plan, err := p.hook.plan(cmd, c, "PreSync")
	if err != nil {
		return nil, err
	}
	result, err := p.plan.check(cmd, c, plan, policy)
	verdict := compat.Error
	if err == nil {
		verdict = result.Verdict
	}
	if len(plan.Sync.OverriddenWindows) > 0 {
		auditOverride(cmd.ErrOrStderr(), plan.Sync, verdict, time.Now())
	}
	// After an edit, the CRDs that were checked need not be those that are applied.
	if verdict == compat.Pass && !plan.Sync.Edited {
		if err := receipt.Store(cmd.Context(), c.config, p.plan.home, plan.Manifests, time.Now()); err != nil {
			say(cmd, "Warning: the CRD guard will judge each CRD alone: %v", err)
		}
	}
	return result, err
}

func auditOverride(w io.Writer, sync policies.Sync, verdict compat.Verdict, now time.Time) {
	audit(w, "sync-window-override", now, map[string]any{
		"application": sync.Application, "project": sync.Project, "person": sync.StartedBy,
		"revisions": append([]string{}, sync.Revisions...), "windows": sync.OverriddenWindows, "verdict": verdict,
	})
}

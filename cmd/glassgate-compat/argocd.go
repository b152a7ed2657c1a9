package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/gate/sync"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/internal/text"
)

// argoFlags are the flags of every command that asks Argo CD.
type argoFlags struct {
	argo    argocd.Flags
	cluster clusterFlags
}

func (a *argoFlags) add(flags *pflag.FlagSet) {
	a.argo.Add(flags)
	a.cluster.add(flags)
}

// connection reaches Argo CD and the cluster that it syncs to.
type connection struct {
	argo   *argocd.Client
	config *rest.Config
	reader *sync.Reader
	// branch is set for a scan of one.
	branch *argocd.Branch
}

func (c connection) others() sync.Others {
	return sync.Others{
		List: func(ctx context.Context) ([]gitops.Application, bool, error) {
			if c.argo == nil {
				return nil, false, nil
			}
			applications, err := c.argo.Applications(ctx, nil, nil)
			isAll, _ := c.argo.SeesAll(ctx) // With no answer, it may not.
			return applications, isAll, err
		},
		Manifests: func(ctx context.Context, ref v1alpha1.ApplicationReference) ([]*unstructured.Unstructured, error) {
			if c.branch != nil {
				if _, err := c.argo.Touches(ctx, ref, c.branch); err != nil {
					return nil, err
				}
			}
			return c.argo.NextManifests(ctx, ref, c.branch)
		},
	}
}

func (a *argoFlags) connect() (c connection, err error) {
	if c.argo, err = a.argo.Client(); err != nil {
		return c, err
	}
	if c.config, _, err = a.cluster.connect(); err != nil {
		return c, err
	}
	c.reader, err = sync.NewReader(c.config)
	return c, err
}

// planFlags are the flags of the commands that judge an Application's sync.
type planFlags struct {
	home, targetVersion string
	maxPrunePercent     uint8
	noDryRun            bool
}

func (p *planFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&p.home, "glassgate-namespace", "glassgate-system", "the namespace in which glassgate is installed")
	flags.StringVar(&p.targetVersion, "target-version", "", "also warn of APIs that this Kubernetes release, such as 1.36, removes")
	flags.Uint8Var(&p.maxPrunePercent, "max-prune-percent", 50, "the share of an Application's live objects that one sync may prune")
	flags.BoolVar(&p.noDryRun, "no-dry-run", false, noDryRunUsage)
}

func (p *planFlags) validate() error {
	if p.maxPrunePercent > 100 {
		return fmt.Errorf("--max-prune-percent is %d, but a share is from 0 to 100", p.maxPrunePercent)
	}
	return nil
}

// check returns no report if it could not begin.
func (p *planFlags) check(cmd *cobra.Command, c connection, plan *sync.Plan, policy compat.Policy) (*compat.Report, error) {
	debts, err := c.reader.Debts(cmd.Context(), plan, p.home, time.Now())
	if err != nil {
		return nil, err
	}
	plan.Sync.MaxPrunePercent = int(p.maxPrunePercent)
	update, done := progress(cmd.ErrOrStderr())
	defer done()
	request := compat.Request{
		Namespace: plan.Sync.Namespace, Apply: plan.Apply, Pruned: plan.Pruned, Sync: &plan.Sync, Debts: debts,
		TargetVersion: p.targetVersion, Progress: update, NoDryRun: p.noDryRun, Users: plan.Users(cmd.Context(), c.others()),
	}
	for _, manifest := range plan.Manifests {
		request.Manifests = append(request.Manifests, compat.Manifest{Object: manifest})
	}
	return compat.Check(cmd.Context(), c.config, request, policy)
}

// say tells people what is going on, beside the report.
func say(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), text.Line(fmt.Sprintf(format, args...)))
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

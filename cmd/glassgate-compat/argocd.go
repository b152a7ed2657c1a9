package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/gate/report"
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
}

func (p *planFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&p.home, "glassgate-namespace", "glassgate-system", "the namespace in which glassgate is installed")
	flags.StringVar(&p.targetVersion, "target-version", "", "also warn of APIs that this Kubernetes release, such as 1.36, removes")
	flags.Uint8Var(&p.maxPrunePercent, "max-prune-percent", 50, "the share of an Application's live objects that one sync may prune")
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
		TargetVersion: p.targetVersion, Progress: update,
	}
	for _, manifest := range plan.Manifests {
		request.Manifests = append(request.Manifests, compat.Manifest{Object: manifest})
	}
	return compat.Check(cmd.Context(), c.config, request, policy)
}

// hookFlags tell a hook which sync it is part of.
type hookFlags struct {
	application, hook, terminationLog string
	wait                              time.Duration
}

func (h *hookFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&h.application, "application", "", "the Application that is syncing, as NAME or NAMESPACE/NAME")
	flags.StringVar(&h.hook, "hook", "", "the hook that this runs in, as Job/NAMESPACE/NAME or Pod/NAMESPACE/NAME (default: any of its phase)")
	flags.DurationVar(&h.wait, "wait", time.Minute, "how long Argo CD and the cluster may take to catch up")
	flags.StringVar(&h.terminationLog, "termination-log", "", "also write the start of the text report to this file, for Argo CD to show")
}

func (h *hookFlags) plan(cmd *cobra.Command, c connection, phase string) (*sync.Plan, error) {
	if h.application == "" {
		return nil, errors.New("name the Application with --application")
	}
	application, err := gitops.ParseApplication(h.application)
	if err != nil {
		return nil, err
	}
	hook, err := gitops.ParseHook(phase, h.hook)
	if err != nil {
		return nil, err
	}
	running, err := c.argo.RunningSync(cmd.Context(), argocd.Caller{Application: application, Hook: hook, Patience: h.wait, CheckOwner: c.reader.CheckOwner})
	if err != nil {
		return nil, err
	}
	plan := sync.NewPlan(running)
	from := "at " + strings.Join(plan.Sync.Revisions, ", ")
	if plan.Sync.Local {
		from = "from a local sync"
	}
	say(cmd, "Application %s %s: %s to apply, %d to prune.", plan.Sync.Application, from, counted(len(plan.Manifests), "object"), len(plan.Pruned))
	return plan, nil
}

// maxTerminationMessage is just under what the kubelet keeps. Of a longer
// message it would keep the end, while the gravest findings are at the start.
const maxTerminationMessage = 4000

func (h *hookFlags) leaveMessage(cmd *cobra.Command, result *compat.Report, err error) {
	if h.terminationLog == "" {
		return
	}
	var message strings.Builder
	if err != nil {
		fmt.Fprintf(&message, "Could not check: %s\n", text.Lines(err.Error()))
	}
	if result != nil {
		_ = report.Write(&message, "text", result, nil) // a strings.Builder does not fail
	}
	if err := os.WriteFile(h.terminationLog, []byte(shortened(message.String())), 0o600); err != nil {
		say(cmd, "Warning: the findings are only in this log: %v", err)
	}
}

func shortened(message string) string {
	const more = "...\nThe rest is in the hook's log.\n"
	if len(message) <= maxTerminationMessage {
		return message
	}
	return strings.ToValidUTF8(message[:maxTerminationMessage-len(more)], "") + more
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

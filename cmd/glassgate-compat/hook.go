package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/gate/report"
	"github.com/glassgate/glassgate/internal/gate/sync"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/policies"
)

// hookFlags tell a hook which sync it is part of.
type hookFlags struct {
	application, hook, terminationLog, onError string
	wait, timeout                              time.Duration
}

func (h *hookFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&h.application, "application", "", "the Application that is syncing, as NAME or NAMESPACE/NAME")
	flags.StringVar(&h.hook, "hook", "", "the hook that this runs in, as Job/NAMESPACE/NAME or Pod/NAMESPACE/NAME (default: any of its phase)")
	flags.DurationVar(&h.wait, "wait", time.Minute, "how long Argo CD and the cluster may take to catch up")
	flags.StringVar(&h.terminationLog, "termination-log", "", "also write the start of the text report to this file, for Argo CD to show")
	flags.StringVar(&h.onError, "on-error", "", "fail (the default), or pass to let the sync go on, loudly, when it could not be checked")
	flags.DurationVar(&h.timeout, "timeout", 0, "give up after this long, as on any other error (default: never)")
}

// limit starts the time limit. The caller calls stop.
func (h *hookFlags) limit(cmd *cobra.Command) (stop func()) {
	if h.timeout <= 0 {
		return func() {}
	}
	ctx, stop := context.WithTimeoutCause(cmd.Context(), h.timeout, fmt.Errorf("the check took more than its --timeout of %s", h.timeout))
	cmd.SetContext(ctx)
	return stop
}

// finish is judgeFlags.finish for a hook, which may be told to let a sync go on that it could not check.
func (h *hookFlags) finish(cmd *cobra.Command, judge *judgeFlags, policy compat.Policy, result *compat.Report, err error) error {
	if cause := context.Cause(cmd.Context()); err != nil && cause != nil && !errors.Is(err, cause) {
		err = fmt.Errorf("%w: %w", cause, err)
	}
	onError := cmp.Or(h.onError, policy.OnError)
	if invalid := (compat.Config{OnError: onError}).Validate(&policies.Set{}); invalid != nil && err == nil {
		err = invalid
	}
	// What was found before the error still counts.
	isBlocked := result != nil && slices.ContainsFunc(result.Findings, func(f policies.Finding) bool { return f.Severity == policies.Block })
	passes := err != nil && onError == "pass" && !isBlocked
	h.leaveMessage(cmd, result, err, passes)
	if finished := judge.finish(cmd, policy, result, err); !passes {
		return finished
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%sCould not check: %s\n", uncheckedWarning, text.Lines(err.Error()))
	audit(cmd.ErrOrStderr(), "not-checked", time.Now(), map[string]any{"application": h.application, "error": err.Error()})
	return nil
}

const uncheckedWarning = "WARNING: THIS SYNC WAS NOT CHECKED. It goes on, because onError is pass.\n"

// audit writes a line that docs/reference/argocd.md describes. Within a version of its schema, fields are only added.
func audit(w io.Writer, event string, now time.Time, fields map[string]any) {
	fields["schema"], fields["time"], fields["event"] = "glassgate.dev/sync-audit/v1", now.UTC().Format(time.RFC3339), event
	_ = json.NewEncoder(w).Encode(fields) // All of it is plain data, and there is nowhere else to say more.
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

func (h *hookFlags) leaveMessage(cmd *cobra.Command, result *compat.Report, err error, passes bool) {
	if h.terminationLog == "" {
		return
	}
	var message strings.Builder
	if passes {
		message.WriteString(uncheckedWarning)
	}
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

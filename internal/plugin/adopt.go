package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/plugin/adopt"
	"github.com/glassgate/glassgate/internal/version"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

func init() { register(adoptCommand) }

func adoptCommand(s *session) *cobra.Command {
	var o adopt.Options
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "adopt DIR",
		Short: "Add the gate's hook to every Application and ApplicationSet in a checkout",
		Long: `Add the hook's chart as one more source to each Application and ApplicationSet below DIR,
and allow it in their AppProjects. The hook starts in warn mode, and lets a sync pass that it
could not check. Only the changed lines are touched, and nothing is committed. It needs no cluster.

It skips glassgate's own Application, and those that have the hook. For one that is a
template, or that the edit could break, it says why and prints the lines to add.

The exit code is 1 if a file could not be read. The others are edited all the same.`,
		Example: `  kubectl glassgate adopt . --dry-run
  kubectl glassgate adopt clusters/prod --repository registry.example/platform/glassgate`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return s.adopt(args[0], o, dryRun) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&dryRun, "dry-run", false, "Show the diff, and write nothing")
	flags.StringVar(&o.Repository, "repository", version.Repository, "Where the release was pushed. The charts are below it, in charts")
	flags.StringVar(&o.Version, "chart-version", version.Release, "The version of the hook's chart")
	flags.StringVar(&o.HookNamespace, "hook-namespace", adopt.DefaultHookNamespace, "The namespace that is set up for hooks")
	return cmd
}

func (s *session) adopt(folder string, o adopt.Options, dryRun bool) error {
	isPlaceholder := o.Repository == version.PlaceholderRepository
	// Argo CD takes a chart's address without a scheme for a registry.
	repository := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(o.Repository, "oci://"), "/"), "/charts")
	switch {
	case repository == "" || strings.Contains(repository, "://") || strings.ContainsAny(repository, " \t\n@"):
		return fmt.Errorf("--repository is %q: name a registry and a path, such as %s", o.Repository, version.PlaceholderRepository)
	case o.Version == "":
		return errors.New("--chart-version is empty")
	case len(validation.IsDNS1123Label(o.HookNamespace)) > 0 || o.HookNamespace == s.home:
		return fmt.Errorf("--hook-namespace is %q: name a namespace other than glassgate's own", o.HookNamespace)
	}
	o.Repository, o.Home = repository+"/charts", s.home
	checkout, err := writeback.OpenCheckout(folder, nil)
	if err != nil {
		return err
	}
	plan, err := adopt.Plan(checkout.Workspace, checkout.Source.Folder, o)
	if err != nil {
		return err
	}
	edits := checkout.Edited(plan.Before, plan.After, plan.Neighbours)
	if dryRun {
		s.printf("%s", safeDiff(edits.Diff()))
	} else if err := checkout.Save(edits); err != nil {
		return err
	}
	s.printAdopted(plan, o, dryRun)
	if isPlaceholder && len(plan.After) > 0 {
		s.warnf("this build knows of no published chart, so %s is a placeholder, and no sync works with it. Push the charts with make charts, and pass --repository.", o.Repository)
	}
	if hasOutcome(plan, adopt.Unreadable) {
		return errWanting
	}
	return nil
}

func hasOutcome(plan *adopt.Result, outcome adopt.Outcome) bool {
	return slices.ContainsFunc(plan.Items, func(item adopt.Item) bool { return item.Outcome == outcome })
}

var outcomeHeadings = map[adopt.Outcome]string{
	adopt.Added:      "These get the hook, in warn mode:",
	adopt.Skipped:    "These are skipped:",
	adopt.ByHand:     "These are left for you:",
	adopt.Unreadable: "These could not be read:",
}

func (s *session) printAdopted(plan *adopt.Result, o adopt.Options, dryRun bool) {
	for i, item := range plan.Items {
		if i == 0 || item.Outcome != plan.Items[i-1].Outcome {
			s.printf("%s\n", outcomeHeadings[item.Outcome])
		}
		line := item.File
		if item.Object != "" {
			line = item.Object + " in " + line
		}
		s.printf("  %s\n", printable(strings.TrimSuffix(line+": "+item.Why, ": ")))
	}
	if hasOutcome(plan, adopt.ByHand) {
		s.printLines("Make an Application's source the first of its sources, and add the hook after it:", map[string]any{"sources": []any{o.Source()}})
	}
	if plan.Unseen != nil {
		s.printf("\nThese projects are not in the checkout: %s. Until one allows the hook, its Applications do not sync.\n", printable(strings.Join(plan.Unseen, ", ")))
	}
	if plan.Unseen != nil || hasOutcome(plan, adopt.ByHand) {
		s.printLines("A project that does not allow everything needs these, and the last only if it has such a list:", map[string]any{
			"sourceRepos":                []any{o.Repository},
			"destinations":               []any{map[string]any{"server": gitops.OwnClusterServer, "namespace": o.HookNamespace}},
			"namespaceResourceWhitelist": adopt.HookKinds,
		})
	}
	if plan.Projects != nil {
		s.printf("\nThese projects gain the hooks' token: %s.\nWhoever can commit to their Applications can run Pods in %s, and so read every Application and most objects, Secrets aside.\n",
			printable(strings.Join(plan.Projects, ", ")), o.HookNamespace)
	}
	if plan.Clusters != nil {
		s.printf("\nHooks run in the destination, so set up %s in these clusters too, or their syncs fail: %s.\n", o.HookNamespace, printable(strings.Join(plan.Clusters, ", ")))
	}
	switch {
	case len(plan.Items) == 0:
		s.printf("No Application or ApplicationSet was found.\n")
	case len(plan.After) == 0:
		s.printf("\nNo file was changed.\n")
	case dryRun:
		s.printf("\nNothing was written, because of --dry-run.\n")
	default:
		s.printf("\nFiles changed: %d. Once %s is set up, review them, then commit and push.\n", len(plan.After), o.HookNamespace)
	}
}

func (s *session) printLines(heading string, fields map[string]any) {
	lines, _ := yamledit.Append(nil, fields) // They are plain values.
	s.printf("\n%s\n", heading)
	for line := range strings.Lines(string(lines)) {
		s.printf("  %s", line)
	}
}

package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

func init() { register(writeBackCommand) }

type writeBackOptions struct {
	source, release string
	values          []string
	shared, dryRun  bool
	sideEffects     bool
}

func writeBackCommand(s *session) *cobra.Command {
	var o writeBackOptions
	cmd := &cobra.Command{
		Use:   "write-back KIND/NAME... [--source DIR]",
		Short: "Put an emergency change into your checkout, or ask for its pull request",
		Long: `Put an emergency change into Git.

With --source, edit the plain manifests, kustomization or Helm values in your own
checkout, and show the diff. The edit is proved by rendering again: the changed
fields are as they are live, and nothing else differs. If there is no such edit,
no file is touched, and you get the reason and what is owed. Nothing is staged
or committed, and your uncommitted work stays as it is.

Under Flux, name the folder of the Kustomization that deploys the object or its HelmRelease.

Name several objects if one Helm value or one images entry stands behind them all.

Without --source, ask the controller for the pull request now, instead of when
the emergency ends.`,
		Example: `  kubectl glassgate write-back -n shop deployment/checkout --source overlays/prod
  kubectl glassgate write-back -n shop deployment/checkout --source charts/shop -f envs/prod.yaml --release shop
  kubectl glassgate write-back -n shop deployment/checkout`,
		Args: func(cmd *cobra.Command, args []string) error {
			for _, object := range objectsIn(args) {
				if err := objectArgs(cmd, object); err != nil {
					return err
				}
			}
			return nil
		},
		ValidArgsFunction: s.completeDebts,
		RunE:              func(cmd *cobra.Command, args []string) error { return s.writeBack(cmd, args, o) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.source, "source", "", "The folder of the manifests, the kustomization or the chart")
	flags.StringSliceVarP(&o.values, "values", "f", nil, "The chart's value files, in Helm's order. The last is edited")
	flags.StringVar(&o.release, "release", "", "The Helm release's name (default: from the object's labels or its Application)")
	flags.BoolVar(&o.shared, "shared", false, "Edit a file even if other kustomizations or releases may use it")
	flags.BoolVar(&o.sideEffects, "side-effects", false, "Make an edit that also changes other fields, if no other is found")
	flags.BoolVar(&o.dryRun, "dry-run", false, "Show the diff, and write nothing")
	_ = cmd.MarkFlagDirname("source") // The flag exists.
	return cmd
}

// objectsIn splits KIND/NAME..., or KIND NAME, into the arguments of each object.
func objectsIn(args []string) [][]string {
	if len(args) == 0 || !strings.Contains(args[0], "/") {
		return [][]string{args}
	}
	return slices.Collect(slices.Chunk(args, 1))
}

func (s *session) writeBack(cmd *cobra.Command, args []string, o writeBackOptions) error {
	ctx := cmd.Context()
	var checkout *writeback.Checkout
	var err error
	if cmd.Flags().Changed("source") {
		checkout, err = openCheckout(o)
	} else if len(o.values) > 0 || o.release != "" || o.shared || o.sideEffects || o.dryRun {
		err = errors.New("--values, --release, --shared, --side-effects and --dry-run need --source")
	}
	if err != nil {
		return err
	}
	var debts []*v1alpha1.Debt
	for _, object := range objectsIn(args) {
		debt, err := s.openDebt(ctx, object)
		if err != nil {
			return err
		}
		debts = append(debts, debt)
	}
	if checkout == nil {
		return s.requestPullRequests(ctx, debts)
	}
	result, changes, err := s.planWriteBack(ctx, checkout, debts, o)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(result.Outcomes, func(o writeback.Outcome) bool { return o.Stall != nil }) {
		s.printStalls(changes, result)
		return errWanting
	}
	if !o.dryRun {
		if err := checkout.Save(result); err != nil {
			return err
		}
	}
	s.printEdits(checkout, changes, result, o)
	return nil
}

func openCheckout(o writeBackOptions) (*writeback.Checkout, error) {
	if o.source == "" {
		return nil, errors.New("--source is empty: name a folder, or . for this one")
	}
	// Argo CD names value files from the chart, and people copy them from there.
	for i, name := range o.values {
		if inChart := filepath.Join(o.source, name); !exists(name) && exists(inChart) {
			o.values[i] = inChart
		}
	}
	checkout, err := writeback.OpenCheckout(o.source, o.values)
	if err == nil && o.release != "" && checkout.Source.Helm == nil {
		err = fmt.Errorf("--release is for a chart, and %s has no Chart.yaml", o.source)
	}
	return checkout, err
}

func (s *session) planWriteBack(ctx context.Context, checkout *writeback.Checkout, debts []*v1alpha1.Debt, o writeBackOptions) (*writeback.Result, []writeback.Change, error) {
	request := writeback.Request{Workspace: checkout.Workspace, AcceptEffects: o.sideEffects}
	if !o.shared {
		request.Others = checkout.Others()
	}
	releases := []string{o.release}
	for _, debt := range debts {
		// The object only helps: it may be gone, or hidden from this person.
		live, _ := s.live(ctx, debt.CurrentObject())
		live = cmp.Or(live, &unstructured.Unstructured{})
		request.Changes = append(request.Changes, writeback.ChangeOf(debt, s.kind(ctx, debt.Spec.Object), live.Object))
		if o.release == "" && checkout.Source.Helm != nil {
			releases = append(releases, releaseNames(debt, live)...)
		}
	}
	renderer := &render.Renderer{}
	defer func() { _ = renderer.Close() }()
	if app := debts[0].Status.Application; app != nil && app.Kind != "" && checkout.Source.Helm == nil {
		if planned, known := s.asFluxDoes(ctx, checkout, *app, request); known {
			result, err := writeback.Plan(ctx, renderer, planned)
			return result, request.Changes, err
		}
	}
	source := checkout.Source
	source.Namespace = debts[0].Spec.Object.Namespace
	if app := debts[0].Status.Application; app != nil {
		source.Application = app.Name
	}
	if source.Helm != nil {
		var err error
		if source.Cluster, err = s.capabilities(); err != nil {
			return nil, nil, err
		}
		releases = append(slices.DeleteFunc(releases, func(name string) bool { return name == "" }), source.Application)
	}
	var first *writeback.Result
	for i, release := range releases {
		if slices.Index(releases, release) < i || i > 0 && o.release != "" {
			continue
		}
		if source.Helm != nil {
			source.Helm.ReleaseName = release
		}
		request.Sources = []render.Source{source}
		result, err := writeback.Plan(ctx, renderer, request)
		if err != nil || result.Outcomes[0].Stall == nil || result.Outcomes[0].Stall.Reason != writeback.NotInSource {
			return result, request.Changes, err
		}
		first = cmp.Or(first, result)
	}
	return first, request.Changes, nil
}

func (s *session) capabilities() (found render.Cluster, err error) {
	discovery, err := s.flags.ToDiscoveryClient()
	if err == nil {
		found, err = render.Discover(discovery)
	}
	if err != nil {
		return found, fmt.Errorf("asking the cluster for its versions: %w", err)
	}
	return found, nil
}

// releaseNames are the names that an object's release may have, likeliest first.
func releaseNames(debt *v1alpha1.Debt, live *unstructured.Unstructured) []string {
	if live.Object == nil { // A deleted object's labels are in its debt.
		live.Object = map[string]any{}
		for _, f := range debt.Status.Fields {
			_ = field.Undo(live.Object, f.FieldChange) // Any part of it will do.
		}
	}
	names := []string{live.GetAnnotations()["meta.helm.sh/release-name"], live.GetLabels()["app.kubernetes.io/instance"], live.GetLabels()["release"]}
	if app := debt.Status.Application; app != nil {
		names = append(names, app.Name)
	}
	// Most charts start their objects' names with it.
	name := debt.Spec.Object.Name
	for i, c := range name + "-" {
		if c == '-' && i <= 53 {
			names = append(names, name[:i])
		}
	}
	return names
}

func (s *session) printStalls(changes []writeback.Change, result *writeback.Result) {
	for i, outcome := range result.Outcomes {
		if outcome.Stall == nil {
			continue
		}
		s.printf("Stalled (%s): %s was not written back.\n%s\n", outcome.Stall.Reason, text.Line(changes[i].Object.String()), outcome.Stall.Message)
		if hint := writeBackHints[outcome.Stall.Reason]; hint != "" {
			s.printf("%s\n", hint)
		}
		s.printf("\nThis is what Git is owed:\n%s\n", safeDiff(changes[i].Owed()))
	}
	s.printf("No file was changed.\n")
}

var writeBackHints = map[writeback.Reason]string{
	writeback.NotInSource: "Check --source, and for a chart --values and --release.",
	writeback.Conflict:    "If this is another environment's value, check --source and --values. Otherwise decide which is right.",
	writeback.SharedFile:  "Name the overlay of this cluster as --source, or change all of them with --shared.",
	writeback.SideEffects: "To accept that, add --side-effects. If the emergency changed other objects in the same way, name them all in one command.",
}

func (s *session) printEdits(checkout *writeback.Checkout, changes []writeback.Change, result *writeback.Result, o writeBackOptions) {
	// The diff alone goes to standard output, so that it can be piped.
	s.printf("%s", safeDiff(result.Diff()))
	say := func(format string, args ...any) {
		_, _ = fmt.Fprintln(s.ErrOut, text.Line(fmt.Sprintf(format, args...)))
	}
	for i, outcome := range result.Outcomes {
		if len(outcome.Files) == 0 {
			say("The source already has the change to %s.", changes[i].Object)
		}
		for _, note := range outcome.Notes {
			say("%s", note)
		}
		for _, effect := range outcome.Effects {
			say("The edit also changes %s.", effect)
		}
	}
	own := checkout.Source.Folder.Join("values.yaml")
	if _, edited := result.Edits[own]; edited && len(o.values) == 0 && checkout.Source.Helm != nil {
		say("These are the chart's defaults, which every release gets. If this one has value files, name them with --values.")
	}
	switch {
	case len(result.Edits) == 0:
	case o.dryRun:
		say("Proved by rendering again. Nothing was written, because of --dry-run.")
	default:
		say("Written, and proved by rendering again. Review it, then commit and push.")
	}
}

// safeDiff keeps a diff from steering the terminal. Its tabs are meant.
func safeDiff(diff string) string {
	cells := strings.Split(diff, "\t")
	for i, cell := range cells {
		cells[i] = text.Lines(cell)
	}
	return strings.Join(cells, "\t")
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

package plugin

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
)

const reportPageSize = 500

func init() { register(reportCommand) }

func reportCommand(s *session) *cobra.Command {
	var since, until string
	cmd := &cobra.Command{
		Use:   "report",
		Short: "List every emergency change and how it ended, for an auditor",
		Long: `List every emergency change, oldest first: who, why, what, in which incident and Application,
when it was due, who deferred it, and how and by which pull request it was settled.
It covers the whole cluster unless -n is given. The table has only some of the columns.
It names fields and never shows their values. It needs the ClusterRole glassgate-auditor.`,
		Example: `  kubectl glassgate report --since 90d -o csv > emergencies.csv
  kubectl glassgate report --since 2026-01-01 --until 2026-03-31 -o json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().StringVar(&since, "since", "90d", "How far back to go: "+momentForms)
	cmd.Flags().StringVar(&until, "until", "", "Where to stop, in the same forms. A date counts to its end. Without --since, the report has the 90 days before it")
	output := outputFlag(cmd, "table", "csv", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		covered, err := parsePeriod(since, until, cmd.Flags().Changed("since"), s.now())
		if err != nil {
			return err
		}
		return s.report(cmd.Context(), covered, *output)
	}
	return cmd
}

func (s *session) report(ctx context.Context, covered period, output string) error {
	rows, err := s.reportRows(ctx, covered)
	if err != nil {
		return err
	}
	slices.SortStableFunc(rows, func(a, b reportRow) int { return a.Time.Compare(b.Time) })
	if err := reportFormats[output](s, rows); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

// openDebts has the debts that still owe, by the ID of their object. They know more than their changes do until those are settled.
func (s *session) openDebts(ctx context.Context) (map[string]*v1alpha1.Debt, error) {
	debts, err := s.debts(ctx, metav1.NamespaceAll)
	if apierrors.IsForbidden(err) {
		s.warnf("you may not list debts, so open changes have no deadline or pull request here.")
		return nil, nil
	}
	byObject := map[string]*v1alpha1.Debt{}
	for i := range debts {
		if owes(&debts[i]) {
			byObject[debts[i].Spec.Object.ID()] = &debts[i]
		}
	}
	return byObject, err
}

func (s *session) reportRows(ctx context.Context, covered period) ([]reportRow, error) {
	c, err := s.client()
	if err != nil {
		return nil, err
	}
	selector := client.MatchingLabels{}
	if namespace := *s.flags.Namespace; namespace != "" {
		selector[v1alpha1.LabelNamespace] = namespace
	}
	debts := sync.OnceValues(func() (map[string]*v1alpha1.Debt, error) { return s.openDebts(ctx) })
	rows := []reportRow{}
	for next, more := "", true; more; more = next != "" {
		var page v1alpha1.EmergencyChangeList
		err := c.List(ctx, &page, selector, client.Limit(reportPageSize), client.Continue(next))
		if apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("the report needs the ClusterRole glassgate-auditor: %w", err)
		}
		if err != nil {
			return nil, explain("listing changes", err)
		}
		open, err := debts()
		if err != nil {
			return nil, err
		}
		for i := range page.Items {
			if change := &page.Items[i]; covered.has(change.Spec.Time.Time) {
				rows = append(rows, newReportRow(change, open[debt.Subject(&change.Spec).ID()], s.now()))
			}
		}
		next = page.Continue
	}
	return rows, nil
}

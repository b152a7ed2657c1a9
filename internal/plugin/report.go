package plugin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

const reportPageSize = 500

func init() { register(reportCommand) }

func reportCommand(s *session) *cobra.Command {
	var since, output string
	cmd := &cobra.Command{
		Use:   "report",
		Short: "List every emergency change and how it ended, for an auditor",
		Long: `List every emergency change, oldest first: who, why, what, how it was settled,
at which commit, and how long that took. It covers the whole cluster unless -n is given.
It names fields and never shows their values. It needs the ClusterRole glassgate-auditor.`,
		Example:           "  kubectl glassgate report --since 90d -o csv > emergencies.csv",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return s.report(cmd.Context(), since, output) },
	}
	cmd.Flags().StringVar(&since, "since", "90d", "How far back to go: a length of time (90d, 12h), a date (2026-01-31, in UTC) or an RFC 3339 time")
	cmd.Flags().StringVarP(&output, "output", "o", "table", "The format: table, csv or json")
	completeFlag(cmd, "output", cobra.FixedCompletions(slices.Sorted(maps.Keys(reportFormats)), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (s *session) report(ctx context.Context, since, output string) error {
	write, ok := reportFormats[output]
	if !ok {
		return fmt.Errorf("-o is %q: use table, csv or json", output)
	}
	start, err := parseSince(since, s.now())
	if err != nil {
		return err
	}
	rows, err := s.reportRows(ctx, start)
	if err != nil {
		return err
	}
	slices.SortStableFunc(rows, func(a, b reportRow) int { return a.Time.Compare(b.Time) })
	if err := write(s, rows); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

func parseSince(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if start, err := time.Parse(layout, text); err == nil {
			return start, nil
		}
	}
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 20); err == nil && days > 0 {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	if length, err := time.ParseDuration(text); err == nil && length > 0 {
		return now.Add(-length), nil
	}
	return time.Time{}, fmt.Errorf("--since is %q: use a length of time (90d, 12h), a date (2026-01-31) or an RFC 3339 time", text)
}

func (s *session) reportRows(ctx context.Context, start time.Time) ([]reportRow, error) {
	c, err := s.client()
	if err != nil {
		return nil, err
	}
	selector := client.MatchingLabels{}
	if namespace := *s.flags.Namespace; namespace != "" {
		selector[v1alpha1.LabelNamespace] = namespace
	}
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
		for i := range page.Items {
			if change := &page.Items[i]; !change.Spec.Time.Time.Before(start) {
				rows = append(rows, newReportRow(change))
			}
		}
		next = page.Continue
	}
	return rows, nil
}

// reportRow is one change in a report. Every field is always present.
type reportRow struct {
	Time            time.Time  `json:"time"`
	Person          string     `json:"person"`
	Reason          string     `json:"reason"`
	Operation       string     `json:"operation"`
	Namespace       string     `json:"namespace"`
	Object          string     `json:"object"`
	Fields          []string   `json:"fields"`
	Outcome         string     `json:"outcome"`
	Resolution      string     `json:"resolution"`
	SettledAt       *time.Time `json:"settledAt"`
	SecondsToSettle *int64     `json:"secondsToSettle"`
	SettledBy       string     `json:"settledBy"`
	Commit          string     `json:"commit"`
	Note            string     `json:"note"`
	Record          string     `json:"record"`
}

func newReportRow(change *v1alpha1.EmergencyChange) reportRow {
	spec, status := change.Spec, change.Status
	if status.Outcome == "" && status.Settlement == nil {
		status = v1alpha1.SavedStatus(change)
	}
	row := reportRow{
		Time:       spec.Time.UTC(),
		Person:     spec.Person.Name,
		Reason:     spec.Reason,
		Operation:  string(spec.Operation),
		Namespace:  spec.Object.Namespace,
		Object:     spec.Object.String(),
		Fields:     []string{},
		Outcome:    string(status.Outcome),
		Resolution: string(v1alpha1.DebtOpen),
		Record:     change.Name,
	}
	for _, field := range spec.Fields {
		row.Fields = append(row.Fields, field.Path)
	}
	if settlement := status.Settlement; settlement != nil {
		row.Resolution = string(settlement.Resolution)
		row.SettledAt = new(settlement.Time.UTC())
		row.SecondsToSettle = new(max(0, int64(settlement.Time.Sub(spec.Time.Time).Seconds())))
		row.SettledBy, row.Commit, row.Note = settlement.By, settlement.Commit, settlement.Note
	}
	return row
}

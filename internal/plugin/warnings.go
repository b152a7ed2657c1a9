package plugin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/internal/admission/woulddeny"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/plugin/doctor"
)

func init() { register(warningsCommand) }

func warningsCommand(s *session) *cobra.Command {
	var since string
	cmd := &cobra.Command{
		Use:   "warnings",
		Short: "Sum up who would have been denied in warn mode, and what would let them pass",
		Long: `Sum up the writes that warn mode let through and enforce mode would deny: who, what and how often.
With each person come the chart values that would let those writes pass.

The webhook keeps 91 days, and adds new writes within a minute. It covers the whole
cluster unless -n is given. It needs the ClusterRole glassgate-auditor.`,
		Example:           "  kubectl glassgate warnings --since 14d",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().StringVar(&since, "since", fmt.Sprint(woulddeny.DaysKept, "d"), "From which day on: "+momentForms)
	output := outputFlag(cmd, "table", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		start, err := parseMoment("--since", since, s.now())
		if err != nil {
			return err
		}
		tally, err := s.tally(cmd.Context())
		if err != nil {
			return err
		}
		summary := sumUp(tally, start, *s.flags.Namespace)
		if *output == "json" {
			return s.printJSON(summary)
		}
		s.printWarnings(summary)
		return nil
	}
	return cmd
}

func (s *session) tally(ctx context.Context) (woulddeny.Tally, error) {
	c, err := s.client()
	if err != nil {
		return woulddeny.Tally{}, err
	}
	var stored corev1.ConfigMap
	switch err = c.Get(ctx, client.ObjectKey{Namespace: s.home, Name: woulddeny.ConfigMap}, &stored); {
	case err == nil:
		return woulddeny.Decode(stored.Data)
	case apierrors.IsForbidden(err):
		err = fmt.Errorf("this needs the ClusterRole glassgate-auditor: %w", err)
	case apierrors.IsNotFound(err):
		err = fmt.Errorf("%w in the namespace %s: upgrade the chart, or name its namespace with --glassgate-namespace", err, s.home)
	}
	return woulddeny.Tally{}, err
}

// warningSummary is what warnings shows, and its JSON. Every field is always present.
type warningSummary struct {
	Warnings []warningRow `json:"warnings"`
	// LeftOut counts the writes, in any namespace, that the tally had no room to describe.
	LeftOut int `json:"leftOut"`
}

type warningRow struct {
	Person    string   `json:"person"`
	Count     int      `json:"count"`
	First     string   `json:"first"`
	Last      string   `json:"last"`
	Namespace string   `json:"namespace"`
	Kind      string   `json:"kind"`
	Operation string   `json:"operation"`
	Fields    []string `json:"fields"`
	Example   string   `json:"example"`
	// Exemption is the entry of the value exemptions that covers these writes.
	Exemption map[string][]string `json:"exemption"`
	// Identity is the list of user names in the values that would take the person for a program.
	Identity string `json:"identity"`
}

func sumUp(tally woulddeny.Tally, start time.Time, namespace string) warningSummary {
	summary := warningSummary{Warnings: []warningRow{}}
	summary.LeftOut, _, _ = tally.LeftOut.Since(start)
	totals := map[string]int{}
	for _, e := range tally.Entries {
		count, first, last := e.Days.Since(start)
		if count == 0 || namespace != "" && e.Namespace != namespace && e.Namespace != "*" {
			continue
		}
		exemption := map[string][]string{"users": {e.Person}, "kinds": {e.Kind}}
		if e.Fields != nil {
			exemption["fields"] = e.Fields
		}
		totals[e.Person] += count
		summary.Warnings = append(summary.Warnings, warningRow{
			e.Person, count, first, last, e.Namespace, e.Kind, e.Operation, orEmpty(e.Fields), e.Example, exemption, identityFor(e.Person),
		})
	}
	slices.SortStableFunc(summary.Warnings, func(a, b warningRow) int {
		return cmp.Or(totals[b.Person]-totals[a.Person], cmp.Compare(a.Person, b.Person), b.Count-a.Count)
	})
	return summary
}

func identityFor(person string) string {
	switch {
	case strings.HasPrefix(person, "system:"):
		return "" // It is a machine already, and is guarded on purpose.
	case doctor.NamedAfterGitOps(person):
		return "identities.gitOps.users"
	}
	return "identities.machines.users"
}

func (s *session) printWarnings(summary warningSummary) {
	if summary.LeftOut > 0 {
		s.warnf("there was no room to describe %d more writes. The webhook's audit lines have them.", summary.LeftOut)
	}
	if len(summary.Warnings) == 0 {
		s.printf("Nobody would have been denied in that time.\n")
		return
	}
	table := [][]string{{"PERSON", "COUNT", "FIRST", "LAST", "NAMESPACE", "KIND", "SUCH AS", "CHANGE"}}
	for _, row := range summary.Warnings {
		change := cmp.Or(strings.Join(row.Fields, ", "), row.Operation)
		table = append(table, []string{row.Person, strconv.Itoa(row.Count), row.First, row.Last, cmp.Or(row.Namespace, "-"), row.Kind, row.Example, change})
	}
	s.printTable(table)
	s.printf("\nPeople who fix things need no setting: they open an emergency. For the rest, these chart values would do.\n")
	var shown []string
	for i, row := range summary.Warnings {
		if i == 0 || row.Person != summary.Warnings[i-1].Person {
			s.printf("\n%s\n", printable(row.Person))
			if row.Identity != "" {
				s.printf("  If it is a program, add it to %s.\n", row.Identity)
			}
			s.printf("  If this is routine and not in Git, add to exemptions, which hold in every namespace:\n")
		}
		if entry := string(field.Encode(row.Exemption).Raw); !slices.Contains(shown, entry) {
			shown = append(shown, entry)
			s.printf("    - %s\n", printable(entry))
		}
	}
}

package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

func init() { register(statusCommand) }

func statusCommand(s *session) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "status [KIND/NAME]",
		Short: "Show each incident: who is in it, and what it owes to Git",
		Example: `  kubectl glassgate status -n shop
  kubectl glassgate status -A -o json
  kubectl glassgate status -n shop deployment/checkout`,
		Args:              optionalObjectArgs,
		ValidArgsFunction: s.completeDebts,
	}
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "Show all namespaces")
	output := outputFlag(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return s.objectStatus(cmd.Context(), args, *output == "json")
		}
		namespace, err := s.namespace()
		if err != nil {
			return err
		}
		if all {
			namespace = metav1.NamespaceAll
		}
		return s.status(cmd.Context(), namespace, *output == "json")
	}
	return cmd
}

func (s *session) status(ctx context.Context, namespace string, asJSON bool) error {
	emergencies, err := s.emergencies(ctx, namespace)
	if err != nil {
		return err
	}
	debts, err := s.debts(ctx, namespace)
	if err != nil {
		return err
	}
	emergencies = those(emergencies, func(e *v1alpha1.Emergency) bool { return e.IsOpen(s.now()) })
	debts = slices.DeleteFunc(debts, func(debt v1alpha1.Debt) bool { return !owes(&debt) })
	view := newStatusView(emergencies, debts)
	if asJSON {
		return s.printJSON(view)
	}
	for _, incident := range view.Incidents {
		s.printIncident(incident)
	}
	where := "in namespace " + printable(namespace)
	if namespace == metav1.NamespaceAll {
		where = "in any namespace"
	}
	if len(emergencies) == 0 {
		s.printf("No emergency is open %s.\n", where)
	}
	if len(debts) == 0 {
		s.printf("Nothing is owed to Git %s.\n", where)
	}
	return nil
}

func (s *session) printIncident(incident *incidentView) {
	title := incident.Reason
	if incident.Placeholder {
		title += " (the placeholder, which joins no other)"
	}
	s.printTable([][]string{{"Incident:", title}, {"People:", strings.Join(incident.People, ", ")}})
	emergencies := [][]string{{"NAMESPACE", "EMERGENCY ON", "PERSON", "ENDS IN"}}
	for _, e := range incident.Emergencies {
		emergencies = append(emergencies, []string{e.Namespace, e.Object, e.Person, duration.HumanDuration(e.End.Sub(s.now()))})
	}
	debts := [][]string{{"NAMESPACE", "DEBT ON", "PHASE", "STANDING", "PEOPLE"}}
	for _, d := range incident.Debts {
		debts = append(debts, []string{d.Namespace, d.Object, d.Phase, s.standing(d.debt), strings.Join(d.People, ", ")})
	}
	for _, table := range [][][]string{emergencies, debts} {
		if len(table) > 1 {
			s.printf("\n")
			s.printTable(table)
		}
	}
	for _, d := range incident.Debts {
		s.printRemarks(d)
	}
	s.printf("\n")
}

func (s *session) printRemarks(d debtView) {
	object := printable(d.Object)
	if len(d.Reasons) > 1 {
		s.printf("\n%s was also changed for: %s\n", object, printable(strings.Join(d.Reasons[1:], "; ")))
	}
	if d.Lost != "" {
		s.printf("\nLOST %s: %s\n", object, printableLines(d.Lost))
	}
	if d.Stalled != "" {
		s.printf("\nSTALLED %s: %s\n", object, printableLines(d.Stalled))
	}
	if d.PullRequest != "" {
		s.printf("\nPull request for %s: %s\n", object, printable(d.PullRequest))
	}
}

func (s *session) objectStatus(ctx context.Context, args []string, asJSON bool) error {
	debt, err := s.debt(ctx, args)
	if err != nil {
		return err
	}
	if asJSON {
		return s.printJSON(newStatusView(nil, []v1alpha1.Debt{*debt}))
	}
	status := debt.Status
	rows := [][]string{
		{"Object:", debt.Spec.Object.String()},
		{"Phase:", fmt.Sprintf("%s, %s", status.Phase, s.standing(debt))},
		{"People:", strings.Join(status.People, ", ")},
		{"Reasons:", strings.Join(status.Reasons, "; ")},
		{"Pull request:", status.PullRequest},
	}
	if status.Application != nil {
		rows = append(rows, []string{"Application:", status.Application.String()})
	}
	for _, deferral := range status.Deferrals {
		rows = append(rows, []string{"Deferred:", fmt.Sprintf("until %s by %s: %s", s.when(deferral.Until.Time), deferral.By, deferral.Reason)})
	}
	if status.Hold != nil {
		rows = append(rows, []string{"Writes held:", fmt.Sprintf("%d, the last at %s", status.Hold.Count, s.when(status.Hold.LastTime.Time))})
	}
	for _, condition := range status.Conditions {
		if condition.Message != "" {
			rows = append(rows, []string{condition.Type + ":", fmt.Sprintf("%s. %s", condition.Status, condition.Message)})
		}
	}
	s.printTable(slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))
	if owes(debt) {
		s.printf("\nTo see what is owed:\n  %s\n", s.suggest(debt.Namespace, append([]string{"diff"}, args...)...))
	}
	return nil
}

// standing says in a few words when a debt is due, or how it ended.
func (s *session) standing(debt *v1alpha1.Debt) string {
	if settlement := debt.Status.Settlement; settlement != nil {
		text := string(settlement.Resolution)
		if settlement.By != "" {
			text += " by " + settlement.By
		}
		if settlement.Commit != "" {
			text += " at commit " + settlement.Commit
		}
		if settlement.Note != "" {
			text += ": " + settlement.Note
		}
		return printable(text)
	}
	if debt.Status.Deadline == nil {
		return "no deadline yet"
	}
	left := debt.Status.Deadline.Sub(s.now())
	if left < 0 {
		return "OVERDUE by " + duration.HumanDuration(-left)
	}
	if len(debt.Status.Deferrals) > 0 {
		return "deferred, due in " + duration.HumanDuration(left)
	}
	return "due in " + duration.HumanDuration(left)
}

// when gives a time near now on the person's own clock, with the day if that is another.
func (s *session) when(t time.Time) string {
	t = t.Local()
	if t.Format(time.DateOnly) != s.now().Format(time.DateOnly) {
		return t.Format("Jan 2 15:04 MST")
	}
	return t.Format("15:04 MST")
}

// debts lists a namespace's debts, settled or not. An empty namespace means all.
func (s *session) debts(ctx context.Context, namespace string) ([]v1alpha1.Debt, error) {
	c, err := s.client()
	if err != nil {
		return nil, err
	}
	var list v1alpha1.DebtList
	if err := c.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, explain("listing debts", err)
	}
	return list.Items, nil
}

// printTable aligns rows as kubectl does. Every cell is made printable.
func (s *session) printTable(rows [][]string) {
	table := tabwriter.NewWriter(s.Out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cell)
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush()
}

package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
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
		Short: "Show the open emergencies, and what is owed to Git",
		Example: `  kubectl glassgate status -n shop
  kubectl glassgate status -n shop deployment/checkout`,
		Args:              optionalObjectArgs,
		ValidArgsFunction: s.completeDebts,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return s.objectStatus(cmd.Context(), args)
			}
			namespace, err := s.namespace()
			if err != nil {
				return err
			}
			if all {
				namespace = metav1.NamespaceAll
			}
			return s.status(cmd.Context(), namespace)
		},
	}
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "Show all namespaces")
	return cmd
}

func (s *session) status(ctx context.Context, namespace string) error {
	emergencies, err := s.emergencies(ctx, namespace)
	if err != nil {
		return err
	}
	debts, err := s.debts(ctx, namespace)
	if err != nil {
		return err
	}
	where := "in namespace " + printable(namespace)
	if namespace == metav1.NamespaceAll {
		where = "in any namespace"
	}
	s.printEmergencies(emergencies, where)
	s.printf("\n")
	s.printDebts(debts, where)
	return nil
}

func (s *session) printEmergencies(emergencies []v1alpha1.Emergency, where string) {
	rows := [][]string{{"NAMESPACE", "EMERGENCY ON", "PERSON", "ENDS IN", "REASON"}}
	for _, emergency := range emergencies {
		spec := emergency.Spec
		if left := emergency.End().Sub(s.now()); left > 0 {
			rows = append(rows, []string{emergency.Namespace, spec.Object.String(), spec.Person.Name, duration.HumanDuration(left), spec.Reason})
		}
	}
	if len(rows) == 1 {
		s.printf("No emergency is open %s.\n", where)
		return
	}
	s.printTable(rows)
}

func (s *session) printDebts(debts []v1alpha1.Debt, where string) {
	debts = slices.DeleteFunc(debts, func(debt v1alpha1.Debt) bool { return !owes(&debt) })
	if len(debts) == 0 {
		s.printf("Nothing is owed to Git %s.\n", where)
		return
	}
	rows := [][]string{{"NAMESPACE", "DEBT ON", "PHASE", "STANDING", "PEOPLE", "REASONS"}}
	for _, debt := range debts {
		status := debt.Status
		rows = append(rows, []string{
			debt.Namespace, debt.Spec.Object.String(), string(status.Phase), s.standing(&debt),
			strings.Join(status.People, ", "), strings.Join(status.Reasons, "; "),
		})
	}
	s.printTable(rows)
	for _, debt := range debts {
		object := printable(debt.Spec.Object.String())
		for _, kind := range []string{v1alpha1.ConditionLost, v1alpha1.ConditionStalled} {
			if condition := meta.FindStatusCondition(debt.Status.Conditions, kind); condition != nil && condition.Status == metav1.ConditionTrue {
				s.printf("\n%s %s: %s\n", strings.ToUpper(kind), object, printableLines(condition.Message))
			}
		}
		if debt.Status.PullRequest != "" {
			s.printf("\nPull request for %s: %s\n", object, printable(debt.Status.PullRequest))
		}
	}
}

func (s *session) objectStatus(ctx context.Context, args []string) error {
	debt, err := s.debt(ctx, args)
	if err != nil {
		return err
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

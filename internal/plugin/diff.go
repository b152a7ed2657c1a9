package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pmezard/go-difflib/difflib"
	"github.com/spf13/cobra"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

func init() { register(diffCommand) }

func diffCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "diff [KIND/NAME]",
		Short: "Show what emergencies changed and Git does not have",
		Long: `Show each owed field, of one object or of all in the namespace: its value before
the emergency (-) and after it (+). A Secret shows the names of its keys only.`,
		Example: `  kubectl glassgate diff -n shop
  kubectl glassgate diff -n shop deployment/checkout`,
		Args:              optionalObjectArgs,
		ValidArgsFunction: s.completeDebts,
		RunE:              func(cmd *cobra.Command, args []string) error { return s.diff(cmd.Context(), args) },
	}
}

func (s *session) diff(ctx context.Context, args []string) error {
	if len(args) > 0 {
		debt, err := s.debt(ctx, args)
		if err == nil {
			s.printf("%s", s.debtDiff(debt))
		}
		return err
	}
	namespace, err := s.namespace()
	if err != nil {
		return err
	}
	// The first change to an object has no debt yet that could be found behind.
	if s.inEmergency(ctx, namespace) {
		_, _ = fmt.Fprintln(s.ErrOut, "An emergency is open, so this may be behind: an object's first change takes a moment to show. To wait for it, name the object.")
	}
	debts, err := s.debts(ctx, namespace)
	if err != nil {
		return err
	}
	var texts []string
	deadline := time.Now().Add(glanceWait)
	for i := range debts {
		if !owes(&debts[i]) {
			continue
		}
		debt, err := s.upToDate(ctx, &debts[i], deadline)
		if err != nil {
			return err
		}
		texts = append(texts, s.debtDiff(debt))
	}
	if texts == nil {
		s.printf("Nothing is owed to Git in namespace %s.\n", printable(namespace))
	}
	s.printf("%s", strings.Join(texts, "\n"))
	return nil
}

func (s *session) debtDiff(debt *v1alpha1.Debt) string {
	status, object := debt.Status, printable(debt.Spec.Object.String())
	if status.Phase == v1alpha1.DebtSettled {
		return object + " owes nothing: " + s.standing(debt) + "\n"
	}
	verb := map[v1alpha1.Operation]string{v1alpha1.OperationCreate: "created", v1alpha1.OperationUpdate: "changed", v1alpha1.OperationDelete: "deleted"}
	lines := []string{object + ", " + verb[status.Operation] + " by " + strings.Join(status.People, ", ") + ": " + strings.Join(status.Reasons, "; ")}
	if status.CurrentName != "" {
		lines = append(lines, "The fix has followed it to "+debt.CurrentObject().String()+".")
	}
	if meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionLost) {
		lines = append(lines, "LOST: "+meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionLost).Message)
	}
	for _, field := range status.Fields {
		lines = append(append(lines, "  "+field.Path), fieldDiffLines(field)...)
	}
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n") + "\n"
}

// fieldDiffLines shows the values as YAML. Of two long ones it shows the lines that differ.
func fieldDiffLines(f v1alpha1.OwedField) []string {
	before, after := newValueLines(field.Reverse(f.FieldChange)), newValueLines(f.FieldChange)
	lines := slices.Concat(prefixed("-   ", before), prefixed("+   ", after))
	if len(before) > 1 && len(after) > 1 {
		lines = changedLines(before, after)
	}
	// Of a removed value, Git's differs by its defaults, and is no news.
	if git, err := field.Decode(f.Git); err == nil && f.Operation != v1alpha1.OperationDelete && !field.IsOld(f.FieldChange, git) {
		lines = append(lines, "    (Git has "+field.DescribeValue(f.Git)+")")
	}
	return lines
}

func changedLines(before, after []string) []string {
	var lines []string
	for i, hunk := range difflib.NewMatcher(before, after).GetGroupedOpCodes(3) {
		if i > 0 {
			lines = append(lines, "    ...")
		}
		for _, op := range hunk {
			if op.Tag == 'e' {
				lines = append(lines, prefixed("    ", before[op.I1:op.I2])...)
			} else {
				lines = slices.Concat(lines, prefixed("-   ", before[op.I1:op.I2]), prefixed("+   ", after[op.J1:op.J2]))
			}
		}
	}
	return lines
}

func newValueLines(f v1alpha1.FieldChange) []string {
	switch {
	case f.Operation == v1alpha1.OperationDelete:
		return nil
	case f.New == nil:
		return []string{field.DescribeNew(f)}
	}
	return valueLines(f.New)
}

func valueLines(stored *apiextensionsv1.JSON) []string {
	value, _ := field.Decode(stored)
	// YAML would put a file with tabs or trailing spaces on one line.
	if text, ok := value.(string); ok && strings.Contains(text, "\n") {
		return strings.Split("|\n"+strings.ReplaceAll(text, "\t", "    "), "\n")
	}
	text, err := yaml.Marshal(value)
	if err != nil {
		return []string{field.DescribeValue(stored)}
	}
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

func prefixed(prefix string, lines []string) []string {
	result := make([]string, len(lines))
	for i, line := range lines {
		result[i] = prefix + line
	}
	return result
}

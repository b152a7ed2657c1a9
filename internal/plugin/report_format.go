package plugin

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

var reportFormats = map[string]func(*session, []reportRow) error{
	"table": writeReportTable,
	"csv":   writeReportCSV,
	"json":  writeReportJSON,
}

func writeReportTable(s *session, rows []reportRow) error {
	if len(rows) == 0 {
		s.printf("No emergency change was made in that time.\n")
		return nil
	}
	table := [][]string{{"TIME", "PERSON", "NAMESPACE", "OBJECT", "CHANGE", "RESOLUTION", "TOOK", "BY", "COMMIT", "REASON", "APPLICATION", "DEADLINE"}}
	for _, row := range rows {
		took := "-"
		if row.SecondsToSettle != nil {
			took = duration.HumanDuration(time.Duration(*row.SecondsToSettle) * time.Second)
		}
		reason := row.Reason
		if row.Placeholder {
			reason += " (placeholder)"
		}
		table = append(table, []string{
			row.Time.Format(time.RFC3339), row.Person, cmp.Or(row.Namespace, "-"), row.Object, row.summary(),
			row.Resolution, took, cmp.Or(row.SettledBy, "-"), cmp.Or(fmt.Sprintf("%.12s", row.Commit), "-"), reason,
			cmp.Or(row.Application, "-"), row.deadlineText(),
		})
	}
	s.printTable(table)
	return nil
}

func (row reportRow) summary() string {
	switch {
	case row.Operation != string(v1alpha1.OperationUpdate) || len(row.Fields) == 0:
		return row.Operation
	case len(row.Fields) == 1:
		return row.Fields[0]
	}
	return fmt.Sprintf("%s and %d more", row.Fields[0], len(row.Fields)-1)
}

func (row reportRow) deadlineText() string {
	var words string
	switch {
	case row.Deadline == nil:
		return "-"
	case row.DeadlineMet == nil:
		words = row.Deadline.Format(time.RFC3339)
	case *row.DeadlineMet:
		words = "met"
	default:
		words = "MISSED"
	}
	if len(row.Deferrals) > 0 {
		words += ", deferred " + row.deferralsText()
	}
	return words
}

func (row reportRow) deferralsText() string {
	var each []string
	for _, d := range row.Deferrals {
		each = append(each, fmt.Sprintf("by %s at %s from %s to %s: %s", d.By, timeText(&d.Time.Time), timeText(&d.From.Time), timeText(&d.Until.Time), d.Reason))
	}
	return strings.Join(each, "; ")
}

func timeText(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func optional[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

func writeReportCSV(s *session, rows []reportRow) error {
	records := [][]string{{
		"time", "person", "reason", "operation", "namespace", "object", "fields", "outcome",
		"resolution", "settledAt", "secondsToSettle", "settledBy", "commit", "note", "record",
		"incident", "placeholder", "application", "pullRequest", "deadline", "deadlineMet", "deferrals",
	}}
	for _, row := range rows {
		record := []string{
			row.Time.Format(time.RFC3339), row.Person, row.Reason, row.Operation, row.Namespace, row.Object, strings.Join(row.Fields, " "), row.Outcome,
			row.Resolution, timeText(row.SettledAt), optional(row.SecondsToSettle), row.SettledBy, row.Commit, row.Note, row.Record,
			row.Incident, strconv.FormatBool(row.Placeholder), row.Application, row.PullRequest, timeText(row.Deadline), optional(row.DeadlineMet), row.deferralsText(),
		}
		for i := range record {
			record[i] = csvText(record[i])
		}
		records = append(records, record)
	}
	return csv.NewWriter(s.Out).WriteAll(records)
}

// csvText keeps a spreadsheet from running a cell as a formula.
func csvText(cell string) string {
	cell = printable(cell)
	if strings.IndexAny(strings.TrimSpace(cell), "=+-@＝＋－＠") == 0 {
		return "'" + cell
	}
	return cell
}

func writeReportJSON(s *session, rows []reportRow) error {
	return s.printJSON(map[string][]reportRow{"changes": rows})
}

package plugin

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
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
	table := [][]string{{"TIME", "PERSON", "NAMESPACE", "OBJECT", "CHANGE", "RESOLUTION", "TOOK", "BY", "COMMIT", "REASON"}}
	for _, row := range rows {
		took := "-"
		if row.SecondsToSettle != nil {
			took = duration.HumanDuration(time.Duration(*row.SecondsToSettle) * time.Second)
		}
		table = append(table, []string{
			row.Time.Format(time.RFC3339), row.Person, cmp.Or(row.Namespace, "-"), row.Object, row.summary(),
			row.Resolution, took, cmp.Or(row.SettledBy, "-"), cmp.Or(fmt.Sprintf("%.12s", row.Commit), "-"), row.Reason,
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

func writeReportCSV(s *session, rows []reportRow) error {
	records := [][]string{{
		"time", "person", "reason", "operation", "namespace", "object", "fields", "outcome",
		"resolution", "settledAt", "secondsToSettle", "settledBy", "commit", "note", "record",
	}}
	for _, row := range rows {
		var settledAt, seconds string
		if row.SettledAt != nil {
			settledAt, seconds = row.SettledAt.Format(time.RFC3339), strconv.FormatInt(*row.SecondsToSettle, 10)
		}
		record := []string{
			row.Time.Format(time.RFC3339), row.Person, row.Reason, row.Operation, row.Namespace, row.Object, strings.Join(row.Fields, " "), row.Outcome,
			row.Resolution, settledAt, seconds, row.SettledBy, row.Commit, row.Note, row.Record,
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
	encoder := json.NewEncoder(s.Out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(map[string][]reportRow{"changes": rows})
}

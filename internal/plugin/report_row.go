package plugin

import (
	"cmp"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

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
	// Incident is the reason, unless that is the placeholder.
	Incident    string     `json:"incident"`
	Placeholder bool       `json:"placeholder"`
	Application string     `json:"application"`
	PullRequest string     `json:"pullRequest"`
	Deadline    *time.Time `json:"deadline"`
	// DeadlineMet is nil while there is time left, and where there is no deadline.
	DeadlineMet *bool                       `json:"deadlineMet"`
	Deferrals   []v1alpha1.AcceptedDeferral `json:"deferrals"`
}

// newReportRow takes the object's open debt, if it has one.
func newReportRow(change *v1alpha1.EmergencyChange, open *v1alpha1.Debt, now time.Time) reportRow {
	spec, status := change.Spec, change.Status
	if status.Outcome == "" && status.Settlement == nil {
		status = v1alpha1.SavedStatus(change)
	}
	row := reportRow{
		Time:        spec.Time.UTC(),
		Person:      spec.Person.Name,
		Reason:      spec.Reason,
		Operation:   string(spec.Operation),
		Namespace:   spec.Object.Namespace,
		Object:      spec.Object.String(),
		Fields:      []string{},
		Outcome:     string(status.Outcome),
		Resolution:  string(v1alpha1.DebtOpen),
		Record:      change.Name,
		Placeholder: v1alpha1.IsPlaceholder(spec.Reason),
	}
	if !row.Placeholder {
		row.Incident = spec.Reason
	}
	for _, field := range spec.Fields {
		row.Fields = append(row.Fields, field.Path)
	}
	terms := cmp.Or(status.Terms, &v1alpha1.Terms{})
	if settlement := status.Settlement; settlement != nil {
		row.Resolution = string(settlement.Resolution)
		row.SettledAt = new(settlement.Time.UTC())
		row.SecondsToSettle = new(max(0, int64(settlement.Time.Sub(spec.Time.Time).Seconds())))
		row.SettledBy, row.Commit, row.Note = settlement.By, settlement.Commit, settlement.Note
	} else if open != nil && spec.NotOwed == "" {
		terms = &v1alpha1.Terms{Application: open.Status.Application, PullRequest: open.Status.PullRequest, Deadline: open.Status.Deadline, Deferrals: open.Status.Deferrals}
	}
	row.Application = applicationText(cmp.Or(terms.Application, spec.Application))
	row.PullRequest, row.Deferrals = terms.PullRequest, orEmpty(terms.Deferrals)
	if terms.Deadline == nil {
		return row
	}
	row.Deadline = new(terms.Deadline.UTC())
	switch {
	case row.SettledAt != nil:
		row.DeadlineMet = new(!row.SettledAt.After(*row.Deadline))
	case now.After(*row.Deadline):
		row.DeadlineMet = new(false)
	}
	return row
}

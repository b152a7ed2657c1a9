package plugin

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

func TestParseMoment(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"9d":                        "2026-03-01T12:00:00Z",
		"1h30m":                     "2026-03-10T10:30:00Z",
		"2026-01-31":                "2026-01-31T00:00:00Z",
		"2026-01-31T09:00:00+09:00": "2026-01-31T00:00:00Z",
	} {
		if got, err := parseMoment("--since", text, now); err != nil || got.UTC().Format(time.RFC3339) != want {
			t.Errorf("%s gives %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "d", "0d", "-3d", "-1h", "90", "99999999999d"} {
		if got, err := parseMoment("--since", text, now); err == nil {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestAReportsPeriod(t *testing.T) {
	now := time.Date(2026, 12, 10, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		since, until string
		given        bool
		want         string
	}{
		{"2026-01-01", "2026-03-31", true, "2026-01-01T00:00:00Z 2026-04-01T00:00:00Z"},
		{"2026-03-31", "2026-03-31", true, "2026-03-31T00:00:00Z 2026-04-01T00:00:00Z"},
		{"90d", "2026-03-31", false, "2026-01-01T00:00:00Z 2026-04-01T00:00:00Z"},
		{"90d", "2999-01-01", false, "2026-09-11T12:00:00Z 2999-01-02T00:00:00Z"},
		{"2d", "12h", true, "2026-12-08T12:00:00Z 2026-12-10T00:00:00Z"},
		{"1d", "2d", true, "--until 2d is not after --since 1d"},
	} {
		p, err := parsePeriod(c.since, c.until, c.given, now)
		got := timeText(&p.start) + " " + timeText(&p.end)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("from %s to %s gives %s, want %s", c.since, c.until, got, c.want)
		}
	}
}

func TestWhetherADeadlineWasMet(t *testing.T) {
	deadline := metav1.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	settled := func(after time.Duration, terms *v1alpha1.Terms) v1alpha1.EmergencyChangeStatus {
		return v1alpha1.EmergencyChangeStatus{Settlement: &v1alpha1.Settlement{Time: metav1.NewTime(deadline.Add(after))}, Terms: terms}
	}
	open := &v1alpha1.Debt{Status: v1alpha1.DebtStatus{Deadline: &deadline}}
	for name, c := range map[string]struct {
		status v1alpha1.EmergencyChangeStatus
		now    time.Duration
		want   string
	}{
		"settled at the deadline":       {settled(0, &v1alpha1.Terms{Deadline: &deadline}), time.Hour, "true"},
		"settled late":                  {settled(time.Second, &v1alpha1.Terms{Deadline: &deadline}), time.Hour, "false"},
		"settled by an earlier release": {settled(0, nil), time.Hour, ""},
		"open, with time left":          {v1alpha1.EmergencyChangeStatus{}, -time.Hour, ""},
		"open and overdue":              {v1alpha1.EmergencyChangeStatus{}, time.Hour, "false"},
	} {
		if got := optional(newReportRow(&v1alpha1.EmergencyChange{Status: c.status}, open, deadline.Add(c.now)).DeadlineMet); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestACSVCellStaysText(t *testing.T) {
	for _, c := range []struct{ cell, want string }{
		{"=1+1", "'=1+1"}, {" @SUM(A1)", "' @SUM(A1)"}, {"-2", "'-2"}, {"＝1", "'＝1"}, {"\t=1", `\t=1`}, {"a=b", "a=b"}, {"障害", "障害"}, {"", ""},
	} {
		if got := csvText(c.cell); got != c.want {
			t.Errorf("%q gives %q, want %q", c.cell, got, c.want)
		}
	}
}

package settle

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

const day = 24 * time.Hour

func TestDeferralsMoveTheDeadlineUpToTheLimitAndOutlastTheDebt(t *testing.T) {
	s := newStory(t, "replicas: 2")
	s.MaxDeferral = 7 * day
	s.gitHas("replicas: 2")
	start := s.Now
	deferUntil := func(days time.Duration) {
		s.Debt.Spec.Deferral = &v1alpha1.Deferral{By: "bob", Reason: "the sale", Until: metav1.NewTime(start.Add(days * day))}
	}
	expect := func(step string, days time.Duration, deferrals int, overdue bool) {
		t.Helper()
		status := s.Debt.Status
		if status.Deadline.Sub(start) != days*day || len(status.Deferrals) != deferrals || meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionOverdue) != overdue {
			t.Fatalf("%s: got %+v", step, status)
		}
	}
	s.writes("replicas: 5")
	s.run(2 * day)
	expect("at first", 1, 0, true)

	deferUntil(4)
	s.run(time.Second)
	s.run(time.Second)
	expect("deferred", 4, 1, false)

	s.writes("replicas: 6")
	s.Debt = nil
	s.run(time.Second)
	expect("rebuilt", 4, 1, false)

	deferUntil(3)
	s.run(time.Second)
	expect("asked for less", 4, 1, false)

	deferUntil(20)
	s.run(time.Second)
	s.run(7 * day)
	expect("past the limit", 8, 2, true)

	s.Debt.Status.PullRequest = "https://git.example/pulls/1"
	s.gitHas("replicas: 6")
	s.run(time.Second)
	for _, change := range s.all {
		terms := change.Status.Terms
		if change.Status.Settlement == nil || terms.Deadline.Sub(start) != 8*day || terms.Application.Name != "shop" || terms.PullRequest == "" || terms.Deferrals[0].From.Sub(start) != day {
			t.Errorf("%s ends with %+v", change.Name, terms)
		}
	}
}

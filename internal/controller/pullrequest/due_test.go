package pullrequest

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/propose"
)

func TestDue(t *testing.T) {
	now := time.Unix(1_000_000, 0)
	request := func(d *v1alpha1.Debt) {
		d.Spec.WriteBackRequested, d.Generation = &metav1.Time{Time: now}, d.Generation+1
	}
	decline := func(d *v1alpha1.Debt) {
		answer(&d.Status, &propose.Answer{Stall: writeback.NewStall(writeback.Unavailable, "")}, d.Generation, now.Add(-time.Hour))
		answer(&d.Status, &propose.Answer{Stall: writeback.NewStall(writeback.PullRequestClosed, "")}, d.Generation, now)
	}
	for name, c := range map[string]struct {
		change                   func(*v1alpha1.Debt)
		open, unconfigured, want bool
	}{
		"the emergency has ended": {want: true},
		"it is open":              {open: true},
		"asked for":               {open: true, change: request, want: true},
		"a later change":          {open: true, change: func(d *v1alpha1.Debt) { d.Status.PullRequest = "there" }, want: true},
		"no write-back":           {unconfigured: true},
		"no write-back, asked":    {unconfigured: true, change: request, want: true},
		"settled":                 {change: func(d *v1alpha1.Debt) { request(d); d.Status.Phase = v1alpha1.DebtSettled }},
		"being discarded":         {change: func(d *v1alpha1.Debt) { d.Spec.Discard = &v1alpha1.Discard{} }},
		"Application not known":   {change: func(d *v1alpha1.Debt) { d.Status.Application = nil }},
		"declined":                {change: decline},
		"declined, asked again":   {change: func(d *v1alpha1.Debt) { decline(d); request(d) }, want: true},
		"declined, changed again": {change: func(d *v1alpha1.Debt) { decline(d); d.Status.LastChange.Time = now.Add(time.Minute) }, want: true},
	} {
		debt := &v1alpha1.Debt{Status: v1alpha1.DebtStatus{
			Phase: v1alpha1.DebtOpen, Application: &v1alpha1.ApplicationReference{Name: "shop"}, LastChange: &metav1.MicroTime{Time: now.Add(-time.Minute)},
		}}
		if c.change != nil {
			c.change(debt)
		}
		ends := now
		if c.open {
			ends = now.Add(time.Minute)
		}
		if got := due(debt, ends, now, !c.unconfigured); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestALateAnswerDoesNotReopenADebt(t *testing.T) {
	status := v1alpha1.DebtStatus{Phase: v1alpha1.DebtSettled}
	if answer(&status, &propose.Answer{PullRequest: "there"}, 1, time.Now()); status.Phase != v1alpha1.DebtSettled || status.PullRequest != "there" {
		t.Errorf("got %+v", status)
	}
}

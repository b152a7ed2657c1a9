package plugin

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// statusView is what status shows, and its JSON. Every field is always present.
type statusView struct {
	Incidents []*incidentView `json:"incidents"`
}

type incidentView struct {
	Reason      string `json:"reason"`
	Placeholder bool   `json:"placeholder"`
	// People have an emergency open in it, or have made one of its debts.
	People      []string        `json:"people"`
	Emergencies []emergencyView `json:"emergencies"`
	Debts       []debtView      `json:"debts"`
}

type emergencyView struct {
	Namespace string    `json:"namespace"`
	Object    string    `json:"object"`
	Person    string    `json:"person"`
	End       time.Time `json:"end"`
	Name      string    `json:"name"`
}

type debtView struct {
	Namespace   string                      `json:"namespace"`
	Object      string                      `json:"object"`
	Phase       string                      `json:"phase"`
	People      []string                    `json:"people"`
	Reasons     []string                    `json:"reasons"`
	Application string                      `json:"application"`
	PullRequest string                      `json:"pullRequest"`
	Deadline    *metav1.Time                `json:"deadline"`
	Overdue     bool                        `json:"overdue"`
	Deferrals   []v1alpha1.AcceptedDeferral `json:"deferrals"`
	// Lost and Stalled say why, and are empty if that is not so.
	Lost    string `json:"lost"`
	Stalled string `json:"stalled"`
	Name    string `json:"name"`

	debt *v1alpha1.Debt
}

// newStatusView puts a debt under the incident of its first change.
func newStatusView(emergencies []v1alpha1.Emergency, debts []v1alpha1.Debt) statusView {
	view := statusView{Incidents: []*incidentView{}}
	byIncident := map[v1alpha1.Incident]*incidentView{}
	viewOf := func(incident v1alpha1.Incident, people ...string) *incidentView {
		if byIncident[incident] == nil {
			byIncident[incident] = &incidentView{
				Reason: incident.Reason, Placeholder: v1alpha1.IsPlaceholder(incident.Reason), People: []string{}, Emergencies: []emergencyView{}, Debts: []debtView{},
			}
			view.Incidents = append(view.Incidents, byIncident[incident])
		}
		v := byIncident[incident]
		v.People = append(v.People, people...)
		slices.Sort(v.People)
		v.People = slices.Compact(v.People)
		return v
	}
	latest := latestOfEach(emergencies)
	slices.SortFunc(latest, func(a, b v1alpha1.Emergency) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Spec.Person.Name, b.Spec.Person.Name), cmp.Compare(a.Name, b.Name))
	})
	for _, e := range latest {
		v := viewOf(e.Incident(), e.Spec.Person.Name)
		v.Emergencies = append(v.Emergencies, emergencyView{e.Namespace, e.Spec.Object.String(), e.Spec.Person.Name, e.End().UTC(), e.Name})
	}
	for i := range debts {
		v := viewOf(debts[i].Incident(), debts[i].Status.People...)
		v.Debts = append(v.Debts, newDebtView(&debts[i]))
	}
	slices.SortStableFunc(view.Incidents, func(a, b *incidentView) int { return cmp.Compare(a.Reason, b.Reason) })
	return view
}

func newDebtView(debt *v1alpha1.Debt) debtView {
	status := debt.Status
	why := func(kind string) string {
		if !meta.IsStatusConditionTrue(status.Conditions, kind) {
			return ""
		}
		return meta.FindStatusCondition(status.Conditions, kind).Message
	}
	return debtView{
		Namespace: debt.Namespace, Object: debt.Spec.Object.String(), Phase: string(status.Phase), People: orEmpty(status.People), Reasons: orEmpty(status.Reasons),
		Application: applicationText(status.Application), PullRequest: status.PullRequest, Deadline: status.Deadline,
		Overdue: meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionOverdue), Deferrals: orEmpty(status.Deferrals),
		Lost: why(v1alpha1.ConditionLost), Stalled: why(v1alpha1.ConditionStalled), Name: debt.Name, debt: debt,
	}
}

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

func applicationText(ref *v1alpha1.ApplicationReference) string {
	if ref == nil {
		return ""
	}
	return ref.String()
}

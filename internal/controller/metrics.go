package controller

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/controller/debts"
	"github.com/glassgate/glassgate/internal/controller/notify"
	"github.com/glassgate/glassgate/internal/controller/retention"
	"github.com/glassgate/glassgate/internal/controller/settle"
)

const scrapeTimeout = 5 * time.Second

// No metric has a label for a namespace, an object or a person: `kubectl get debts` has those.
var (
	debtsDesc       = prometheus.NewDesc("glassgate_debts", "Debts, by phase.", []string{"phase"}, nil)
	overdueDesc     = prometheus.NewDesc("glassgate_debts_overdue", "Unsettled debts that are past their deadline.", nil, nil)
	stalledDesc     = prometheus.NewDesc("glassgate_debts_stalled", "Unsettled debts for which no pull request can be written.", nil, nil)
	lostDesc        = prometheus.NewDesc("glassgate_debts_lost", "Unsettled debts whose fix is no longer live.", nil, nil)
	unreachableDesc = prometheus.NewDesc("glassgate_debts_git_unreachable", "Unsettled debts that cannot be compared with Git, because Argo CD or Git does not answer.", nil, nil)
	oldestDesc      = prometheus.NewDesc("glassgate_oldest_debt_age_seconds", "The age of the oldest unsettled debt, or 0.", nil, nil)
	emergenciesDesc = prometheus.NewDesc("glassgate_emergencies_open", "Emergencies that have not ended.", nil, nil)
)

// census counts debts and emergencies in the cache when it is scraped.
type census struct {
	cache client.Reader
	now   func() time.Time
}

// Start publishes the metrics. It runs only on the leader, so that a sum over
// replicas counts each debt once.
func (c census) Start(ctx context.Context) error {
	for _, collector := range []prometheus.Collector{c, debts.SettledTotal, notify.PostsTotal, retention.LogSize} {
		if err := metrics.Registry.Register(collector); err != nil {
			return fmt.Errorf("registering metrics: %w", err)
		}
		defer metrics.Registry.Unregister(collector)
	}
	<-ctx.Done()
	return nil
}

// Describe implements prometheus.Collector.
func (c census) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{debtsDesc, overdueDesc, stalledDesc, lostDesc, unreachableDesc, oldestDesc, emergenciesDesc} {
		out <- desc
	}
}

// Collect implements prometheus.Collector. What cannot be counted is left out, and not shown as 0.
func (c census) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	var list v1alpha1.DebtList
	if c.cache.List(ctx, &list, client.UnsafeDisableDeepCopy) == nil {
		c.countDebts(list.Items, out)
	}
	var emergencies v1alpha1.EmergencyList
	if c.cache.List(ctx, &emergencies, client.UnsafeDisableDeepCopy) == nil {
		open := 0.0
		for i := range emergencies.Items {
			open += oneIf(emergencies.Items[i].IsOpen(c.now()))
		}
		out <- prometheus.MustNewConstMetric(emergenciesDesc, prometheus.GaugeValue, open)
	}
}

func (c census) countDebts(all []v1alpha1.Debt, out chan<- prometheus.Metric) {
	phases := map[v1alpha1.DebtPhase]float64{}
	gauges := map[*prometheus.Desc]float64{overdueDesc: 0, stalledDesc: 0, lostDesc: 0, unreachableDesc: 0, oldestDesc: 0}
	for i := range all {
		status := &all[i].Status
		phases[status.Phase]++
		if status.Phase == v1alpha1.DebtSettled || status.Since == nil {
			continue
		}
		inGit := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionInGit)
		gauges[overdueDesc] += oneIf(meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionOverdue))
		gauges[stalledDesc] += oneIf(meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionStalled))
		gauges[lostDesc] += oneIf(meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionLost))
		gauges[unreachableDesc] += oneIf(inGit != nil && inGit.Reason == settle.ReasonUnreachable)
		gauges[oldestDesc] = max(gauges[oldestDesc], c.now().Sub(status.Since.Time).Seconds())
	}
	for _, phase := range []v1alpha1.DebtPhase{v1alpha1.DebtOpen, v1alpha1.DebtProposed, v1alpha1.DebtSettled} {
		out <- prometheus.MustNewConstMetric(debtsDesc, prometheus.GaugeValue, phases[phase], string(phase))
	}
	for desc, value := range gauges {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

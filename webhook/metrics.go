package webhook

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// What became of a record.
const (
	recordStored  = "stored"
	recordQueued  = "queued"
	recordDropped = "dropped"
)

// What became of a GitOps controller's write to an object with open changes.
const (
	holdKept    = "kept"
	holdDenied  = "denied"
	holdGitWins = "git-wins"
	holdFailed  = "failed"
)

var (
	registered = promauto.With(metrics.Registry)

	decisions = counters(prometheus.CounterOpts{
		Name: "glassgate_webhook_decisions_total",
		Help: "People's writes, by decision: passed, dry-run, denied, warned, emergency, failed-open or failed-closed.",
	}, "decision", passed, dryRun, denied, warned, inEmergency, failedOpen, failedClosed)
	records = counters(prometheus.CounterOpts{
		Name: "glassgate_webhook_records_total",
		Help: "Emergencies and changes, by result: stored in time, queued for a retry, or dropped from the queue.",
	}, "result", recordStored, recordQueued, recordDropped)
	holds = counters(prometheus.CounterOpts{
		Name: "glassgate_webhook_holds_total",
		Help: "GitOps writes that met a debt, by result: kept, denied, git-wins, or failed if the changes could not be read.",
	}, "result", holdKept, holdDenied, holdGitWins, holdFailed)
	badReviews = registered.NewCounter(prometheus.CounterOpts{
		Name: "glassgate_webhook_bad_reviews_total",
		Help: "Calls that were refused as malformed, too large or too deep.",
	})
	uncheckedCalls = registered.NewCounter(prometheus.CounterOpts{
		Name: "glassgate_webhook_unchecked_calls_total",
		Help: "Calls without the secret, which got a bare answer. Unless failClosed is set, the API server makes none.",
	})
	shrunkRecords = registered.NewCounter(prometheus.CounterOpts{
		Name: "glassgate_webhook_records_over_budget_total",
		Help: "Changes that keep digests in place of values, because their object has used up its budget in the emergency.",
	})
	requestDuration = registered.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "glassgate_webhook_request_duration_seconds",
		Help:    "How long a decision took, by the path that was called.",
		Buckets: []float64{.001, .005, .025, .1, .25, 1, 2.5, 5},
	}, []string{"path"})
)

// counters starts each series at zero, so that an alert sees the first increase.
func counters[T ~string](options prometheus.CounterOpts, label string, values ...T) *prometheus.CounterVec {
	vector := registered.NewCounterVec(options, []string{label})
	for _, value := range values {
		vector.WithLabelValues(string(value))
	}
	return vector
}

func (w *webhook) addGauges() {
	registered.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "glassgate_webhook_queued_records",
		Help: "Records that wait in memory to be stored.",
	}, func() float64 { return float64(w.queue.Len()) })
	registered.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "glassgate_webhook_callers_checked",
		Help: "1 if both webhook configurations carry the secret that callers are checked by, and otherwise 0.",
	}, func() float64 {
		if w.checksCallers() {
			return 1
		}
		return 0
	})
}

func (w *webhook) checksCallers() bool { return w.validating.IsOn() && w.mutating.IsOn() }

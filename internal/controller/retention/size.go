package retention

import (
	"context"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

var (
	bytesDesc   = prometheus.NewDesc("glassgate_log_bytes", "About how many bytes the records of changes take in etcd.", nil, nil)
	recordsDesc = prometheus.NewDesc("glassgate_log_records", "The records of changes, open and settled.", nil, nil)
)

// LogSize is the size of the log: what the last sweep found, and what has been recorded since. The caller of Add registers it.
var LogSize = &logSize{}

type logSize struct {
	swept          atomic.Bool
	bytes, records atomic.Int64
}

// Describe implements prometheus.Collector.
func (s *logSize) Describe(out chan<- *prometheus.Desc) {
	out <- bytesDesc
	out <- recordsDesc
}

// Collect implements prometheus.Collector. Before the first sweep the size is not known.
func (s *logSize) Collect(out chan<- prometheus.Metric) {
	if s.swept.Load() {
		out <- prometheus.MustNewConstMetric(bytesDesc, prometheus.GaugeValue, float64(s.bytes.Load()))
		out <- prometheus.MustNewConstMetric(recordsDesc, prometheus.GaugeValue, float64(s.records.Load()))
	}
}

func (s *logSize) set(records, bytes int64) {
	s.records.Store(records)
	s.bytes.Store(bytes)
	s.swept.Store(true)
}

// follow adds each new record. They are all open at first, and so pass through the cache.
func (s *logSize) follow(ctx context.Context, informers cache.Informers) error {
	informer, err := informers.GetInformer(ctx, &v1alpha1.EmergencyChange{})
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerDetailedFuncs{AddFunc: func(change any, wasThere bool) {
		if !wasThere {
			s.records.Add(1)
			s.bytes.Add(int64(len(field.Encode(change).Raw)))
		}
	}})
	return err
}

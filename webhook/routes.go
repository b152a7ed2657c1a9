package webhook

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/glassgate/glassgate/internal/admission/callers"
	"github.com/glassgate/glassgate/internal/admission/serve"
	"github.com/glassgate/glassgate/webhook/internal/review"
)

type answerer func(context.Context, *review.Request) admissionv1.AdmissionResponse

// routes has a path for each entry of the webhook configurations. The API server
// has matched the namespace's label to choose one, so the webhook need not know it.
func (w *webhook) routes() http.Handler {
	mux := http.NewServeMux()
	for name, route := range map[string]struct {
		callers            *callers.Check
		trusted, unchecked answerer
	}{
		"enforce":   {w.validating, w.guardIn(enforce), w.guardUnchecked(func(*review.Request) mode { return enforce })},
		"warn":      {w.validating, w.guardIn(warn), allowUnchecked},
		"labelled":  {w.validating, w.guardLabelled, w.guardUnchecked(labelledMode)},
		"emergency": {w.validating, w.admitEmergency, allowUnchecked},
		"hold":      {w.mutating, w.hold, allowUnchecked},
		// The configuration of an earlier release calls this, until an upgrade has replaced it.
		"git-wins": {w.validating, w.announceGitWins, allowUnchecked},
	} {
		trusted := w.serve(route.trusted, requestDuration.WithLabelValues(name))
		unchecked := w.serve(route.unchecked, prometheus.ObserverFunc(func(float64) { uncheckedCalls.Inc() }))
		route.callers.Handle(mux, "/"+name, trusted, unchecked)
	}
	return mux
}

func (w *webhook) serve(answer answerer, duration prometheus.Observer) http.Handler {
	return serve.Webhook[review.Request]{
		Decode: review.Decode,
		Answer: func(ctx context.Context, request *review.Request) admissionv1.AdmissionResponse {
			start := time.Now()
			response := answer(ctx, request)
			response.UID = request.UID
			duration.Observe(time.Since(start).Seconds())
			return response
		},
		Refused: func(err error) {
			badReviews.Inc()
			w.log.Warn("refused a call", zap.Error(err))
		},
	}
}

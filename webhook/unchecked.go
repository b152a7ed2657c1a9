package webhook

import (
	"context"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/webhook/internal/review"
	"github.com/glassgate/glassgate/webhook/internal/store"
)

// What an unchecked caller is told is the same for every object and person.
const (
	bareDenial  = "this is managed by Git: change it there.\nIn an emergency, say why in the annotation " + v1alpha1.AnnotationEmergency + ", or with: kubectl glassgate open"
	bareRefusal = "glassgate could not check and record this write, and is set to fail closed. Try again, or ask someone in a responder group."
)

// headStart lets the checked entry's denial, which says more, be the one that the API server shows.
const headStart = 300 * time.Millisecond

func allowUnchecked(context.Context, *review.Request) admissionv1.AdmissionResponse { return allow() }

// guardUnchecked answers a call without the secret, and stores nothing. That is a
// forgery, or the entry that fails closed. Such an entry is called beside the
// checked one, and allows a write only once that has recorded it.
func (w *webhook) guardUnchecked(modeOf func(*review.Request) mode) answerer {
	return func(ctx context.Context, request *review.Request) admissionv1.AdmissionResponse {
		c := w.newCall(request, modeOf(request))
		if c.mode != enforce || request.DryRun || !c.examine(ctx) {
			return allow()
		}
		closed := !w.settings.FailsOpenFor(request.User)
		switch {
		case c.verdict.Denial == nil && !closed:
			return allow()
		case c.verdict.Denial == nil && c.unchecked == nil && c.awaitRecord(ctx):
			return allow()
		case closed:
			time.Sleep(min(headStart, time.Until(c.deadline())))
		}
		if c.verdict.Denial != nil {
			return forbid(bareDenial)
		}
		return forbid(bareRefusal)
	}
}

func (c *call) awaitRecord(ctx context.Context) bool {
	ctx, cancel := context.WithDeadline(ctx, c.deadline())
	defer cancel()
	isStored := c.isEmergencyStored
	if !c.write.Harmless(c.fields) {
		change := store.NewChange(c.describe(ctx))
		isStored = func(ctx context.Context) (bool, error) { return c.changes.Has(ctx, change) }
	}
	return wait.ExponentialBackoffWithContext(ctx, wait.Backoff{Duration: 5 * time.Millisecond, Factor: 1.5, Steps: 20}, isStored) == nil
}

func (c *call) isEmergencyStored(ctx context.Context) (bool, error) {
	stored, err := c.leases.Reread(ctx, nil, client.ObjectKeyFromObject(c.verdict.Under))
	return len(stored) > 0, err
}

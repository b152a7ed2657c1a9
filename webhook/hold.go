package webhook

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"go.uber.org/zap"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/webhook/internal/decide"
	"github.com/glassgate/glassgate/webhook/internal/hold"
	"github.com/glassgate/glassgate/webhook/internal/review"
	"github.com/glassgate/glassgate/webhook/internal/store"
)

// A dry run is left alone. Argo CD's server-side diff would otherwise call the
// Application Synced, and not look again when the hold ends.
func (w *webhook) holdApplies(request *review.Request) bool {
	return !request.DryRun && request.Subresource == "" && w.settings.Identities.GitOps.Match(request.User)
}

// hold keeps a GitOps controller's write from undoing what is owed.
func (w *webhook) hold(ctx context.Context, request *review.Request) admissionv1.AdmissionResponse {
	if !w.holdApplies(request) {
		return allow()
	}
	write := w.writeOf(request)
	changes, likely, err := w.openChanges(ctx, write.Object)
	if err != nil {
		return w.holdBlindly(write, likely, err)
	}
	owed := hold.Fold(changes, write.Current().GetUID())
	switch {
	case len(changes) == 0:
		return allow()
	case write.Operation == v1alpha1.OperationCreate && owed.Deleted != nil:
		return w.holdByDenial(ctx, write, owed.Deleted, "deleted")
	case write.Operation == v1alpha1.OperationDelete && owed.Created != nil:
		return w.holdByDenial(ctx, write, owed.Created, "created")
	case write.After == nil:
		return allow()
	}
	held, kept := owed.Keep(write.Before, write.After)
	if kept.Change == nil {
		return allow()
	}
	holds.WithLabelValues(holdKept).Inc()
	message := w.reportHold(ctx, write, kept.Change, fmt.Sprintf("Kept %s of %s", listPaths(kept.Paths), write.Object), "changed")
	response := allow(message)
	response.Patch, response.PatchType = hold.Patch(write.After, held), new(admissionv1.PatchTypeJSONPatch)
	return response
}

// openChanges misses nothing that was recorded before the call, on any replica.
// A change that the last survey lacks was made under an emergency that had not
// ended by then. After an error, likely tells whether there is a sign of any.
func (w *webhook) openChanges(ctx context.Context, object v1alpha1.ObjectReference) (changes []v1alpha1.EmergencyChange, likely bool, err error) {
	likely, asOf := w.unsettled.Known(object)
	if !likely {
		lookup, cancel := context.WithTimeout(ctx, store.LookupTimeout)
		defer cancel()
		home := decide.Home(object, w.namespace)
		emergencies, err := w.leases.List(lookup, home)
		if err != nil {
			emergencies = w.leases.Seen(home).Emergencies
		}
		likely = slices.ContainsFunc(emergencies, func(emergency v1alpha1.Emergency) bool {
			return emergency.Covers(object) && emergency.End().Add(decide.RecreateGrace).After(asOf)
		})
		if !likely {
			return nil, false, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, store.LookupTimeout)
	defer cancel()
	changes, err = w.unsettled.Of(ctx, object)
	return changes, true, err
}

// holdBlindly answers when the changes cannot be read. Only an object that is
// likely to have some has to wait: the controller will try again.
func (w *webhook) holdBlindly(write *decide.Write, likely bool, err error) admissionv1.AdmissionResponse {
	holds.WithLabelValues(holdFailed).Inc()
	w.log.Warn("could not look for a hold", zap.Reflect("object", write.Object), zap.Error(err))
	if !likely {
		return allow()
	}
	response := forbid(text.Line(fmt.Sprintf("%s may have emergency changes that glassgate cannot read just now: %v", write.Object, err)))
	response.Result.Code, response.Result.Reason = http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable
	return response
}

func (w *webhook) holdByDenial(ctx context.Context, write *decide.Write, change *v1alpha1.EmergencyChange, did string) admissionv1.AdmissionResponse {
	holds.WithLabelValues(holdDenied).Inc()
	message := w.reportHold(ctx, write, change, fmt.Sprintf("Kept %s %s", write.Object, did), did)
	discard := "kubectl glassgate discard " + text.Quote(write.Object.String())
	if write.Object.Namespace != "" {
		discard += " -n " + write.Object.Namespace
	}
	return forbid(message + " Put that into Git, or give it up: " + discard + " --reason WHY")
}

// reportHold counts a hold on the change, and makes its Event. It returns the Event's message.
func (w *webhook) reportHold(ctx context.Context, write *decide.Write, change *v1alpha1.EmergencyChange, what, did string) string {
	message := text.Line(fmt.Sprintf("%s against %s: %s %s it in an emergency (%s).",
		what, write.Person.Name, change.Spec.Person.Name, did, text.Shorten(change.Spec.Reason, 100)))
	w.events.about(write, corev1.EventTypeNormal, reasonHeld, "%s", message)
	w.log.Info("held", zap.Reflect("object", write.Object), zap.String("change", change.Name), zap.String("message", message))
	go func() {
		if err := w.unsettled.CountHold(context.WithoutCancel(ctx), change.Name); err != nil {
			w.log.Warn("could not count a hold", zap.String("change", change.Name), zap.Error(err))
		}
	}()
	return message
}

// announceGitWins runs in the validating phase, and never denies. Before every
// mutating webhook has had its turn, an old value can look like a third one.
func (w *webhook) announceGitWins(ctx context.Context, request *review.Request) admissionv1.AdmissionResponse {
	write := w.writeOf(request)
	if !w.holdApplies(request) || write.Operation != v1alpha1.OperationUpdate {
		return allow()
	}
	// Without the changes there is no Event, and the debt tells what happened.
	changes, _, _ := w.openChanges(ctx, write.Object)
	overridden := hold.Fold(changes, write.Current().GetUID()).Overridden(write.Before, write.After)
	if overridden.Change != nil {
		holds.WithLabelValues(holdGitWins).Inc()
		w.events.about(write, corev1.EventTypeWarning, reasonGitWins, "Git wins: %s wrote a new value to %s, over the emergency change of %s (%s).",
			write.Person.Name, listPaths(overridden.Paths), overridden.Change.Spec.Person.Name, text.Shorten(overridden.Change.Spec.Reason, 100))
	}
	return allow()
}

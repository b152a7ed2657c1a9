package webhook

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"go.uber.org/zap"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/webhook/internal/decide"
	"github.com/glassgate/glassgate/webhook/internal/hold"
	"github.com/glassgate/glassgate/webhook/internal/review"
)

// holdApplies is true for an engine's writes, and for Flux's dry runs, which would otherwise see drift
// at each reconcile. Argo CD's server-side diff must see that, or it would not look again when the hold ends.
func (w *webhook) holdApplies(request *review.Request) bool {
	identities, byFlux := w.settings.Identities, gitops.IsFluxManager(request.FieldManager)
	switch {
	case request.Subresource != "", request.DryRun && !byFlux, isGateTrial(request):
		return false
	case identities.GitOps.Match(request.User):
		return true
	}
	return identities.MayBeTenant(request.User) && (byFlux || looksLikeFlux(request))
}

// hold keeps an engine's write from undoing what is owed.
func (w *webhook) hold(ctx context.Context, request *review.Request) admissionv1.AdmissionResponse {
	if !w.holdApplies(request) {
		return allow()
	}
	write := w.writeOf(request)
	w.noteRelease(ctx, request, write)
	// Most writes of a sync change nothing, and so can undo nothing. They can still show what Git has.
	changesNothing := write.Operation == v1alpha1.OperationUpdate && field.Equal(write.Before, write.After)
	if changesNothing && !w.unsettled.Seen(write.Object) {
		return allow()
	}
	if isArgoCDsBookkeeping(write) {
		return allow()
	}
	decision, err := w.decideHold(ctx, request, write, false)
	switch {
	case err != nil:
		// A failed upgrade can cost a Helm release more than the fix is worth.
		mayRefuse := !changesNothing && !request.DryRun && request.FieldManager != gitops.HelmManager
		return w.holdBlindly(write, mayRefuse && w.mayOwe(write), err)
	case decision.Denied != nil:
		return w.holdByDenial(write, decision.Denied)
	case write.After == nil:
		w.announceLosses(write, decision.Lost)
		return allow()
	}
	if refusal := w.stopForOverdue(ctx, request, write, decision); refusal != "" {
		return forbid(refusal)
	}
	if decision.Held == nil && !decision.NeedsFinal {
		return allow()
	}
	return w.holdByPatch(request, write, decision)
}

// isArgoCDsBookkeeping tells its writes of an Application's status and operation. They have all of a
// fix in them, and would be taken for a sync of the Application's parent, which shows that Git has it.
func isArgoCDsBookkeeping(write *decide.Write) bool {
	isApplied := gitops.IsFluxManager(write.FieldManager) || write.FieldManager == gitops.ArgoCDManager
	return gitops.IsApplication(write.Object) && !isApplied && write.Harmless(write.Fields(field.Redactor{}, nil))
}

func (w *webhook) holdByPatch(request *review.Request, write *decide.Write, decision hold.Decision) admissionv1.AdmissionResponse {
	response := allow()
	if len(decision.Kept) > 0 && !request.DryRun {
		var paths []string
		latest := decision.Kept[0].Latest()
		for _, e := range decision.Kept {
			paths = append(paths, e.Path)
			if e.Latest().Spec.Time.After(latest.Spec.Time.Time) {
				latest = e.Latest()
			}
		}
		holds.WithLabelValues(holdKept).Inc()
		response = allow(w.reportHold(write, latest, fmt.Sprintf("Kept %s of %s", listPaths(paths), write.Object), "changed"))
	}
	held, byFlux := write.After, gitops.IsFluxManager(request.FieldManager)
	if decision.Held != nil {
		held = decision.Held
	}
	switch {
	case decision.NeedsFinal:
		held = marked(held, finalMark)
	case byFlux:
		held = marked(held, heldMark)
	}
	var ownership map[string]any
	if byFlux && decision.Held != nil && !request.DryRun {
		ownership = hold.KeepOwned(request.FieldManager, request.OldManaged.Owners(), request.Managed.Owners())
	}
	response.Patch, response.PatchType = hold.Patch(write.After, held, ownership), new(admissionv1.PatchTypeJSONPatch)
	return response
}

// The marks are put in metadata.selfLink, which nothing reads and the API server never stores.
const (
	// finalMark makes the API server show a write to the validating entry too, so
	// that every other write of an engine's costs one call.
	finalMark = "glassgate.dev/final"
	// heldMark tells a second call that the write has the hold's own work in it.
	heldMark = "glassgate.dev/held"
)

func isMarked(object map[string]any) bool {
	return slices.Contains([]string{finalMark, heldMark}, (&unstructured.Unstructured{Object: object}).GetSelfLink())
}

func marked(object map[string]any, mark string) map[string]any {
	marked := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(object)}
	marked.SetSelfLink(mark)
	return marked.Object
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

func (w *webhook) holdByDenial(write *decide.Write, change *v1alpha1.EmergencyChange) admissionv1.AdmissionResponse {
	did := "created"
	if change.Spec.Operation == v1alpha1.OperationDelete {
		did = "deleted"
	}
	holds.WithLabelValues(holdDenied).Inc()
	message := w.reportHold(write, change, fmt.Sprintf("Kept %s %s", write.Object, did), did)
	discard := "kubectl glassgate discard " + text.Quote(write.Object.String())
	if write.Object.Namespace != "" {
		discard += " -n " + write.Object.Namespace
	}
	return forbid(message + " Put that into Git, or give it up: " + discard + " --reason WHY")
}

// reportHold counts a hold on the change, and makes its Event. It returns the Event's message.
func (w *webhook) reportHold(write *decide.Write, change *v1alpha1.EmergencyChange, what, did string) string {
	message := text.Line(fmt.Sprintf("%s against %s: %s %s it in an emergency (%s).",
		what, write.Person.Name, change.Spec.Person.Name, did, text.Shorten(change.Spec.Reason, 100)))
	w.events.about(write, corev1.EventTypeNormal, reasonHeld, "%s", message)
	w.log.Info("held", zap.Reflect("object", write.Object), zap.String("change", change.Name), zap.String("message", message))
	w.notes.CountHold(change.Name)
	return message
}

// announceGitWins runs in the validating phase, and never denies. Only there is it certain what a write takes away.
func (w *webhook) announceGitWins(ctx context.Context, request *review.Request) admissionv1.AdmissionResponse {
	write := w.writeOf(request)
	if !w.holdApplies(request) || write.After == nil {
		return allow()
	}
	// Without the changes there is no Event, and the debt tells what happened.
	decision, _ := w.decideHold(ctx, request, write, true)
	w.announceLosses(write, decision.Lost)
	return allow()
}

func (w *webhook) announceLosses(write *decide.Write, losses []hold.Lost) {
	if len(losses) > 0 {
		holds.WithLabelValues(holdGitWins).Inc()
	}
	for len(losses) > 0 {
		first := losses[0]
		var paths []string
		losses = slices.DeleteFunc(losses, func(lost hold.Lost) bool {
			alike := lost.Cause == first.Cause && lost.Detail == first.Detail
			if alike {
				paths = append(paths, cmp.Or(lost.Path, "the object"))
			}
			return alike
		})
		w.announceLoss(write, first, listPaths(paths))
	}
}

func (w *webhook) announceLoss(write *decide.Write, lost hold.Lost, paths string) {
	engine := write.Person.Name
	change := fmt.Sprintf("the emergency change of %s (%s)", lost.Change.Spec.Person.Name, text.Shorten(lost.Change.Spec.Reason, 100))
	switch lost.Cause {
	case v1alpha1.LossNotCarried:
		w.events.about(write, corev1.EventTypeWarning, reasonFixLost,
			"THE EMERGENCY FIX IS NO LONGER LIVE. %s created the object anew, and the value of %s is not on record, so %s is gone.", engine, paths, change)
	case v1alpha1.LossHazard:
		w.events.about(write, corev1.EventTypeWarning, reasonFixLost,
			"THE EMERGENCY FIX IS NO LONGER LIVE. glassgate let %s undo %s, because %s.", engine, change, lost.Detail)
	case v1alpha1.LossTied:
		w.events.about(write, corev1.EventTypeWarning, reasonGitWins,
			"Git wins: %s also set %s, over %s, which does not go with Git's new values: %s.", engine, paths, change, lost.Detail)
	default:
		w.events.about(write, corev1.EventTypeWarning, reasonGitWins, "Git wins: %s wrote a new value to %s, over %s.", engine, paths, change)
	}
}

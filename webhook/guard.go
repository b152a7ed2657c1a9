package webhook

import (
	"context"
	"errors"
	"fmt"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/callers"
	"github.com/glassgate/glassgate/internal/admission/gatetrial"
	"github.com/glassgate/glassgate/webhook/internal/decide"
	"github.com/glassgate/glassgate/webhook/internal/review"
	"github.com/glassgate/glassgate/webhook/internal/store"
)

type mode string

const (
	enforce mode = v1alpha1.ModeEnforce
	warn    mode = v1alpha1.ModeWarn
	// unmanaged is for the write that labels an object. Nothing is denied, but
	// in an emergency it is recorded: it may put back what that emergency took.
	unmanaged mode = ""
)

// call is one person's write on its way to an answer.
type call struct {
	*webhook

	request *review.Request
	mode    mode
	write   *decide.Write
	fields  []v1alpha1.FieldChange
	// emergencies are those that the verdict rests on.
	emergencies []v1alpha1.Emergency
	verdict     decide.Verdict
	// change is set once the write is to be recorded.
	change *v1alpha1.EmergencyChange
	// shrunk is set if the record has digests in place of values, to keep to the budget.
	shrunk bool
	// warnings are for the person, beside the verdict.
	warnings []string
	// unchecked is why the verdict is a guess, and unstored why a record is not stored.
	unchecked, unstored error
}

func (w *webhook) guardIn(mode mode) answerer {
	return func(ctx context.Context, request *review.Request) admissionv1.AdmissionResponse {
		return w.guard(ctx, request, mode)
	}
}

// labelledMode is that of a cluster-scoped object. It is the one that the object
// had before the write, or removing the label would be the way round it.
func labelledMode(request *review.Request) mode {
	if before, _ := decide.Metadata(request.OldObject, "labels", v1alpha1.LabelMode); isMode(before) {
		return mode(before)
	}
	return unmanaged
}

func (w *webhook) guardLabelled(ctx context.Context, request *review.Request) admissionv1.AdmissionResponse {
	response := w.guard(ctx, request, labelledMode(request))
	if after, labelled := decide.Metadata(request.Object, "labels", v1alpha1.LabelMode); labelled && !isMode(after) {
		response.Warnings = append(response.Warnings, fmt.Sprintf("%s=%q has no effect: the modes are %s and %s.", v1alpha1.LabelMode, after, enforce, warn))
	}
	if request.DryRun && request.FieldManager == callers.ProbeManager {
		response.Warnings = append(response.Warnings, map[bool]string{true: callers.SaysChecked, false: callers.SaysUnchecked}[w.checksCallers()])
	}
	return response
}

func isMode(label string) bool { return mode(label) == enforce || mode(label) == warn }

func (w *webhook) guard(ctx context.Context, request *review.Request, mode mode) admissionv1.AdmissionResponse {
	if w.holdApplies(request) {
		return w.announceGitWins(ctx, request)
	}
	if isGateTrial(request) {
		return allow()
	}
	c := w.newCall(request, mode)
	if !c.examine(ctx) {
		return c.pass(c.warnings...)
	}
	if c.verdict.Under != nil && !request.DryRun && !c.failsClosed() {
		// A caller that gives up fails open, so its write needs the record all the more.
		c.record(context.WithoutCancel(ctx))
		if c.change != nil {
			c.warnings = append(c.warnings, c.fluxWarning(ctx), c.write.GeneratorWarning())
		}
	}
	return c.answer()
}

func isGateTrial(request *review.Request) bool {
	if !request.DryRun {
		return false
	}
	_, isMarked := decide.Metadata(request.Object, "annotations", gatetrial.Annotation)
	return isMarked
}

func (w *webhook) newCall(request *review.Request, mode mode) *call {
	c := &call{webhook: w, request: request, mode: mode, write: w.writeOf(request)}
	c.write.WasOpened = func(name string) bool { return w.leases.WasSeen(client.ObjectKey{Namespace: c.home(), Name: name}) }
	return c
}

// examine tells whether the write is glassgate's business, and if so sets the verdict. It stores nothing.
func (c *call) examine(ctx context.Context) bool {
	// A new namespace has no place for an emergency yet.
	newNamespace := decide.IsNamespace(c.write.Object) && c.write.Operation == v1alpha1.OperationCreate
	isGuarded := c.write.ViaArgoCD || c.settings.Identities.IsPerson(c.request.User)
	if c.write.Operation == "" || newNamespace || !isGuarded {
		return false
	}
	lookup, cancel := context.WithTimeout(ctx, store.LookupTimeout)
	defer cancel()
	c.unchecked = c.scales.toParent(lookup, c.request, c.write)
	if c.write.Exempt(c.settings.Exemptions) {
		return false
	}
	c.fields = c.write.Fields(c.settings.Redactor, c.settings.Exemptions)
	if _, given := c.write.Reason(); !given && c.write.Harmless(c.fields) {
		return c.judgeRepeatedReason(ctx, lookup)
	}
	c.judge(ctx, lookup)
	return true
}

func (c *call) home() string { return decide.Home(c.write.Object, c.namespace) }

func (c *call) deadline() time.Time { return c.write.Time.Add(store.CallTimeout) }

func (c *call) failsClosed() bool {
	return (c.unchecked != nil || c.unstored != nil) && c.mode == enforce && !c.settings.FailsOpenFor(c.write.Person)
}

// record stores the emergency, if it is new, and the change. What fails is queued.
func (c *call) record(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, min(store.RecordTimeout, time.Until(c.deadline())))
	defer cancel()
	if c.verdict.Opens {
		c.open(ctx)
	}
	if c.verdict.Under == nil || c.write.Harmless(c.fields) || c.failsClosed() {
		return
	}
	c.change = store.NewChange(c.describe(ctx))
	c.keepToBudget(ctx)
	name, err := c.changes.Record(ctx, c.change)
	c.unstored = errors.Join(c.unstored, err)
	switch {
	case err == nil:
		c.change.Name = name
		records.WithLabelValues(recordStored).Inc()
	case !c.failsClosed():
		records.WithLabelValues(recordQueued).Inc()
		c.changes.RecordLater(c.change)
	}
}

func (c *call) open(ctx context.Context) {
	err := c.leases.Open(ctx, c.verdict.Under)
	if apierrors.IsAlreadyExists(err) {
		// Another call has just used the name. If it was this person's, it permits this one too. A colleague's can be joined.
		var emergencies []v1alpha1.Emergency
		taken := c.verdict.Under.Name
		if emergencies, err = c.leases.Reread(ctx, c.emergencies, client.ObjectKeyFromObject(c.verdict.Under)); err == nil {
			c.emergencies, c.verdict = emergencies, c.write.Judge(c.home(), emergencies)
			if c.verdict.Opens && c.verdict.Under.Name != taken {
				c.open(ctx)
			}
			return
		}
	}
	switch c.unstored = err; {
	case err == nil:
		records.WithLabelValues(recordStored).Inc()
	case !c.failsClosed():
		records.WithLabelValues(recordQueued).Inc()
		c.leases.OpenLater(c.verdict.Under)
	}
}

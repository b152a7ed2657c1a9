package webhook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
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

const (
	unknownReason = "(unknown: the emergencies could not be read)"
	// For this long, a list of emergencies tells which one to ask for by name.
	hintLifetime = time.Second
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
	// unchecked is why the verdict is a guess, and unstored why a record is not stored.
	unchecked, unstored error
}

func (w *webhook) guardIn(mode mode) func(context.Context, *review.Request) admissionv1.AdmissionResponse {
	return func(ctx context.Context, request *review.Request) admissionv1.AdmissionResponse {
		return w.guard(ctx, request, mode)
	}
}

// guardLabelled is for cluster-scoped objects. Their mode is the one that they
// had before the write, or removing the label would be the way round it.
func (w *webhook) guardLabelled(ctx context.Context, request *review.Request) admissionv1.AdmissionResponse {
	before, _ := decide.Metadata(request.OldObject, "labels", v1alpha1.LabelMode)
	was := unmanaged
	if isMode(before) {
		was = mode(before)
	}
	response := w.guard(ctx, request, was)
	if after, labelled := decide.Metadata(request.Object, "labels", v1alpha1.LabelMode); labelled && !isMode(after) {
		response.Warnings = append(response.Warnings, fmt.Sprintf("%s=%q has no effect: the modes are %s and %s.", v1alpha1.LabelMode, after, enforce, warn))
	}
	return response
}

func isMode(label string) bool { return mode(label) == enforce || mode(label) == warn }

func (w *webhook) guard(ctx context.Context, request *review.Request, mode mode) admissionv1.AdmissionResponse {
	c := &call{webhook: w, request: request, mode: mode, write: w.writeOf(request)}
	// A new namespace has no place for an emergency yet.
	newNamespace := decide.IsNamespace(c.write.Object) && c.write.Operation == v1alpha1.OperationCreate
	if c.write.Operation == "" || newNamespace || !w.settings.Identities.IsPerson(request.User) {
		return c.pass()
	}
	lookup, cancel := context.WithTimeout(ctx, store.LookupTimeout)
	defer cancel()
	c.unchecked = w.scales.toParent(lookup, request, c.write)
	if c.write.Exempt(w.settings.Exemptions) {
		return c.pass()
	}
	c.fields = c.write.Fields(w.settings.Exemptions)
	if _, given := c.write.Reason(); !given && c.write.Harmless(c.fields) {
		return c.pass(c.repeatedReason(lookup)...)
	}
	c.judge(ctx, lookup)
	if c.verdict.Under != nil && !request.DryRun && !c.failsClosed() {
		// A caller that gives up fails open, so its write needs the record all the more.
		c.record(context.WithoutCancel(ctx))
	}
	return c.answer()
}

func (c *call) home() string { return decide.Home(c.write.Object, c.namespace) }

func (c *call) failsClosed() bool {
	return (c.unchecked != nil || c.unstored != nil) && c.mode == enforce && !c.settings.FailsOpenFor(c.write.Person)
}

// judge sets the verdict. Lookups have their own, shorter context.
func (c *call) judge(ctx, lookup context.Context) {
	if c.unchecked == nil {
		c.emergencies, c.unchecked = c.lookUp(lookup)
	}
	if c.unchecked == nil {
		c.verdict = c.write.Judge(c.home(), c.emergencies)
	} else {
		c.verdict = c.guess()
	}
	if c.verdict.Under != nil {
		denial, err := c.policy.check(ctx, c.verdict.Under, c.write, c.fields)
		if c.unchecked = errors.Join(c.unchecked, err); denial != nil {
			c.verdict = decide.Verdict{Denial: denial}
		}
	}
	if c.verdict.Denial != nil && c.write.Operation == v1alpha1.OperationCreate {
		c.allowRecreation(lookup)
	}
}

// allowRecreation lifts any denial of the second half of kubectl replace --force.
func (c *call) allowRecreation(ctx context.Context) {
	emergency := c.write.Permit(c.emergencies, c.write.Time.Add(-decide.RecreateGrace))
	if emergency == nil {
		return
	}
	history, err := c.changes.History(ctx, c.write.Object)
	if c.unchecked = errors.Join(c.unchecked, err); err != nil || c.write.Recreates(history) {
		c.verdict = decide.Verdict{Under: emergency}
	}
}

// repeatedReason warns someone who gives the reason that an object has already,
// as a colleague does who pastes the same command. The write changes nothing.
func (c *call) repeatedReason(ctx context.Context) (warnings []string) {
	_, present := decide.Metadata(c.write.After, "annotations", v1alpha1.AnnotationEmergency)
	if !present || c.request.FieldManager != "kubectl-annotate" || len(field.Diff(c.write.Before, c.write.After)) > 0 {
		return nil
	}
	emergencies, err := c.leases.List(ctx, c.home())
	if denial := c.write.Judge(c.home(), emergencies).Denial; err == nil && denial != nil {
		return slices.Concat([]string{"The reason is unchanged, so this opens no emergency."}, denial.What[1:], denial.WayOut)
	}
	return nil
}

func (c *call) lookUp(ctx context.Context) ([]v1alpha1.Emergency, error) {
	if emergency := c.stillOpen(ctx); emergency != nil {
		return []v1alpha1.Emergency{*emergency}, nil
	}
	return c.leases.List(ctx, c.home())
}

// stillOpen is the quick way through a run of writes. In a busy cluster a
// consistent list waits up to 100 ms for the API server's cache, and a get does not.
func (c *call) stillOpen(ctx context.Context) *v1alpha1.Emergency {
	seen := c.leases.Seen(c.home())
	hint := c.write.Permit(seen.Emergencies, c.write.Time)
	if _, given := c.write.Reason(); given || hint == nil || c.write.Time.Sub(seen.Listed) > hintLifetime {
		return nil
	}
	current, err := c.leases.Reread(ctx, hint)
	if err != nil {
		return nil
	}
	return c.write.Permit([]v1alpha1.Emergency{current}, c.write.Time)
}

// guess is the verdict when the emergencies cannot be read. A write that could
// have been denied is recorded as if one were open.
func (c *call) guess() decide.Verdict {
	verdict := c.write.Judge(c.home(), c.leases.Seen(c.home()).Emergencies)
	if _, given := c.write.Reason(); verdict.Under != nil || given || c.mode != enforce {
		return verdict
	}
	return decide.Verdict{Under: &v1alpha1.Emergency{Spec: v1alpha1.EmergencySpec{Reason: unknownReason}}}
}

// record stores the emergency, if it is new, and the change. What fails is queued.
func (c *call) record(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, store.RecordTimeout)
	defer cancel()
	if c.verdict.Opens {
		c.open(ctx)
	}
	if c.verdict.Under == nil || c.write.Harmless(c.fields) || c.failsClosed() {
		return
	}
	c.change = store.NewChange(c.describe(ctx))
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
		// Another call has just used the reason. If it was this person's, it permits this one too.
		var first v1alpha1.Emergency
		if first, err = c.leases.Reread(ctx, c.verdict.Under); err == nil {
			c.verdict = c.write.Judge(c.home(), []v1alpha1.Emergency{first})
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

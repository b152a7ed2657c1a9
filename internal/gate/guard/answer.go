package guard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/admission/gatetrial"
	"github.com/glassgate/glassgate/internal/gate/report"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/policies"
)

type decision string

const (
	allowed    decision = "allowed"
	onReceipt  decision = "receipt"
	denied     decision = "denied"
	overridden decision = "overridden"
	failedOpen decision = "failed-open"
)

var decisions = []decision{allowed, onReceipt, denied, overridden, failedOpen}

// The API server cuts every warning short once they come to 4,096 characters.
const (
	mostWarnings   = 6
	longestWarning = 480
)

// outcome is what is known of a change.
type outcome struct {
	receipt  bool
	findings []policies.Finding
	// unchecked is why the check is not whole, and trouble what went wrong with an emergency.
	unchecked, trouble error
	emergency          *v1alpha1.Emergency
	record             *v1alpha1.EmergencyChange
}

func (o *outcome) with(severity policies.Severity) []policies.Finding {
	return slices.DeleteFunc(slices.Clone(o.findings), func(f policies.Finding) bool { return f.Severity != severity })
}

// objections are the rules that block, or else that the check was not whole.
func (o *outcome) objections() []string {
	var rules []string
	for _, finding := range o.with(policies.Block) {
		rules = append(rules, finding.Rule)
	}
	if len(rules) == 0 && o.unchecked != nil {
		return []string{"not checked in full"}
	}
	return slices.Compact(rules)
}

func (o *outcome) decide(failClosed bool) decision {
	stopped := len(o.with(policies.Block)) > 0 || o.unchecked != nil && failClosed
	switch {
	case o.receipt:
		return onReceipt
	case stopped && o.emergency != nil:
		return overridden
	case stopped:
		return denied
	case o.unchecked != nil:
		return failedOpen
	}
	return allowed
}

func (g *guard) answer(ctx context.Context, c *change) admissionv1.AdmissionResponse {
	if c.dryRun && c.next != nil && c.next.Annotations[gatetrial.Annotation] != "" {
		return admissionv1.AdmissionResponse{UID: c.uid, Allowed: true}
	}
	o := g.examine(ctx, c)
	decision := o.decide(g.FailClosed && g.Mode == v1alpha1.ModeEnforce)
	if decision == overridden && !c.dryRun {
		// A caller that gives up may fail open, and its write needs the record all the more.
		ctx, cancel := g.until(context.WithoutCancel(ctx), c, recordEnd)
		defer cancel()
		o.record = c.record(g.redactor, o.emergency, o.objections())
		if err := client.IgnoreAlreadyExists(g.client.Create(ctx, o.record.DeepCopy())); err != nil {
			o.trouble = errors.Join(o.trouble, fmt.Errorf("the override is only in the guard's log, because its record could not be stored: %w", err))
		}
	}
	response := o.response(c, decision)
	if !c.dryRun {
		g.requests.WithLabelValues(string(decision)).Inc()
		response.AuditAnnotations = map[string]string{"decision": string(decision)}
		g.logDecision(c, o, decision)
	}
	return response
}

// answerUnchecked is for a call without the secret, and stores nothing. That is a
// forgery, or the entry that fails closed, which is called beside the checked one.
func (g *guard) answerUnchecked(ctx context.Context, c *change) admissionv1.AdmissionResponse {
	response := admissionv1.AdmissionResponse{UID: c.uid, Allowed: true}
	if !g.FailClosed || g.Mode != v1alpha1.ModeEnforce || c.dryRun {
		return response
	}
	c.dryRun = true
	if g.examine(ctx, c).decide(true) != denied {
		return response
	}
	// The API server shows the first denial, and that of the checked entry says more.
	late, cancel := g.until(ctx, c, recordEnd)
	defer cancel()
	select {
	case <-late.Done():
	case <-time.After(time.Since(c.time) + 500*time.Millisecond):
	}
	response.Allowed = false
	response.Result = &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: "glassgate's CRD guard does not allow this. A dry run says why."}
	return response
}

func (g *guard) examine(ctx context.Context, c *change) *outcome {
	lookups, cancel := g.until(ctx, c, lookupsEnd)
	defer cancel()
	o := &outcome{}
	o.emergency, o.trouble = g.open(lookups, c)
	if c.harmless() {
		return o
	}
	if o.receipt = g.hasReceipt(lookups, c); o.receipt {
		return o
	}
	// Before the check, which may use up the time.
	var unread error
	if o.emergency == nil {
		o.emergency, unread = g.permit(lookups, c)
	}
	o.findings, o.unchecked = g.check(ctx, c)
	if len(o.objections()) > 0 {
		o.trouble = errors.Join(o.trouble, unread)
	}
	return o
}

// response denies no dry run but Flux's, which then applies nothing of the commit. The gate's own, and Argo CD's diff, must get through.
func (o *outcome) response(c *change, decision decision) admissionv1.AdmissionResponse {
	response := admissionv1.AdmissionResponse{UID: c.uid, Allowed: true}
	warn := func(format string, args ...any) {
		message := strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")
		response.Warnings = append(response.Warnings, text.Shorten(text.Line("glassgate: "+message), longestWarning))
	}
	name, objections := c.live.Name, strings.Join(o.objections(), ", ")
	switch {
	case decision == denied && c.dryRun && !c.byFlux:
		warn("a real run would be denied: %s (%s).", name, objections)
	case decision == denied:
		response.Allowed = false
		response.Result = &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: o.denial(c)}
		return response
	case decision == overridden:
		warn("the emergency %q overrides the guard on %s (%s).", text.Shorten(o.emergency.Spec.Reason, 100), name, objections)
	}
	if o.unchecked != nil {
		warn("%s was not checked in full: %s", name, o.whyUnchecked(c))
	}
	if o.trouble != nil {
		warn("%v", o.trouble)
	}
	shown := slices.DeleteFunc(slices.Clone(o.findings), func(f policies.Finding) bool { return f.Severity == policies.Info && f.Waived == "" })
	for _, finding := range shown[:min(len(shown), mostWarnings)] {
		if finding.Waived != "" {
			warn("%s %s is waived: %s", finding.Rule, finding.Object, finding.Waived)
		} else {
			warn("%s %s: %s", finding.Rule, finding.Object, finding.Message)
		}
	}
	if len(shown) > mostWarnings {
		warn("and %d more findings, which glassgate-compat check shows.", len(shown)-mostWarnings)
	}
	return response
}

func (o *outcome) whyUnchecked(c *change) string {
	if apierrors.IsForbidden(o.unchecked) {
		return fmt.Sprintf("the guard may not read its objects. Add %s to the chart's guard.apiGroups.", c.live.Spec.Group)
	}
	return o.unchecked.Error()
}

func (o *outcome) denial(c *change) string {
	var message strings.Builder
	if blocks := o.with(policies.Block); len(blocks) > 0 {
		fmt.Fprintf(&message, "to %s %s would do harm.\n", strings.ToLower(string(c.operation())), c.live.Name)
		_ = report.Write(&message, "", compat.NewReport(blocks, nil), nil) // A strings.Builder does not fail.
	}
	if o.unchecked != nil {
		fmt.Fprintf(&message, "%s was not checked in full: %s\n", c.live.Name, text.Lines(o.whyUnchecked(c)))
	}
	if o.trouble != nil {
		fmt.Fprintf(&message, "Also, %s\n", text.Lines(o.trouble.Error()))
	}
	fmt.Fprintf(&message, "In an emergency, say why, then repeat the change:\n  kubectl annotate crd/%s %s=\"INC-123 why\" --overwrite", c.live.Name, v1alpha1.AnnotationEmergency)
	if c.byFlux {
		// With force: true, Flux deletes an object whose dry run fails with this word.
		return strings.ReplaceAll(message.String(), "immutable", "unchangeable")
	}
	return message.String()
}

func (g *guard) logDecision(c *change, o *outcome, decision decision) {
	fields := []zap.Field{
		zap.String("decision", string(decision)), zap.String("crd", c.live.Name), zap.String("operation", string(c.operation())),
		zap.Reflect("writer", c.writer), zap.String("request", string(c.uid)), zap.Reflect("findings", o.findings),
		zap.NamedError("unchecked", o.unchecked), zap.Error(o.trouble),
	}
	if o.record != nil {
		fields = append(fields, zap.String("change", o.record.Name), zap.Reflect("spec", o.record.Spec))
	}
	g.log.Info("decided", fields...)
}

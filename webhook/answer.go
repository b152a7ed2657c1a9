package webhook

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/internal/admission/woulddeny"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/webhook/internal/decide"
	"github.com/glassgate/glassgate/webhook/internal/store"
)

// decision is what became of a person's write, in the audit line and the metrics.
type decision string

const (
	passed       decision = "passed"
	dryRun       decision = "dry-run"
	denied       decision = "denied"
	warned       decision = "warned"
	inEmergency  decision = "emergency"
	failedOpen   decision = "failed-open"
	failedClosed decision = "failed-closed"
)

func allow(warnings ...string) admissionv1.AdmissionResponse {
	return admissionv1.AdmissionResponse{Allowed: true, Warnings: slices.DeleteFunc(warnings, func(line string) bool { return line == "" })}
}

// forbid answers 403. With 422, kubectl apply --force would delete the object.
func forbid(lines ...string) admissionv1.AdmissionResponse {
	return admissionv1.AdmissionResponse{Result: &metav1.Status{
		Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: strings.Join(lines, "\n"),
	}}
}

// pass allows a write that is none of glassgate's business.
func (c *call) pass(warnings ...string) admissionv1.AdmissionResponse {
	decisions.WithLabelValues(string(passed)).Inc()
	return allow(warnings...)
}

func (c *call) answer() admissionv1.AdmissionResponse {
	if c.verdict.Denial != nil && c.mode == unmanaged {
		return c.pass()
	}
	decision, response := c.respond()
	if c.shrunk && response.Allowed {
		response.Warnings = append(response.Warnings, text.Line(fmt.Sprintf(
			"This emergency has recorded over %d MiB of values for %s, so new records keep only digests. The fix is still held, but is lost if the object is recreated: write it back soon.",
			store.ValueBudget>>20, c.write.Object)))
	}
	if response.Allowed {
		response.Warnings = append(response.Warnings, allow(c.warnings...).Warnings...)
	}
	if c.request.DryRun {
		decision = dryRun
	} else {
		response.AuditAnnotations = c.audit(decision)
	}
	if decision == warned {
		c.events.about(c.write, corev1.EventTypeWarning, reasonWouldDeny, "In enforce mode %s would be denied: %s",
			c.write.Person.Name, summary(c.write, c.fields))
		c.tally.Count(woulddeny.EntryFor(c.write.Person, c.write.Object, c.write.Operation, pathsOf(c.fields), c.write.Time))
	}
	decisions.WithLabelValues(string(decision)).Inc()
	return response
}

func (c *call) respond() (decision, admissionv1.AdmissionResponse) {
	denial := c.verdict.Denial
	if denial == nil && c.failsClosed() {
		return failedClosed, c.refuse(&decide.Denial{What: []string{
			"glassgate could not check and record this write, and is set to fail closed: " + c.trouble(),
			"Try again, or ask someone in a responder group.",
		}})
	}
	switch {
	case denial != nil && c.mode == warn:
		return warned, allow(asWarnings("In enforce mode this would be denied: ", denial)...)
	case denial != nil:
		return denied, c.refuse(denial)
	case c.request.DryRun:
		return dryRun, allow(text.Line("A real run would be allowed and recorded, in the emergency: " + c.verdict.Under.Spec.Reason))
	case c.unchecked != nil:
		return failedOpen, allow("glassgate could not check this write, so it is allowed, and recorded as an emergency change: " + c.trouble())
	case c.unstored != nil:
		return inEmergency, allow(append(c.verdict.Notices(c.write.Time), "glassgate has logged this write, and will keep trying to store its record: "+c.trouble())...)
	}
	return inEmergency, allow(c.verdict.Notices(c.write.Time)...)
}

// trouble is what went wrong on glassgate's side, if anything did.
func (c *call) trouble() string {
	err := errors.Join(c.unchecked, c.unstored)
	if err == nil {
		return ""
	}
	return text.Shorten(text.Line(strings.ReplaceAll(err.Error(), "\n", "; ")), 500)
}

func (c *call) refuse(denial *decide.Denial) admissionv1.AdmissionResponse {
	if c.request.DryRun {
		return allow(asWarnings("A real run would be denied: ", denial)...)
	}
	response := forbid(slices.Concat(denial.What, denial.WayOut)...)
	if c.request.FieldManager == "kubectl-edit" && len(denial.InEditor) > 0 {
		// This answer makes kubectl reopen the editor, with the cause on top and the edit kept.
		status := response.Result
		status.Code, status.Reason = http.StatusUnprocessableEntity, metav1.StatusReasonInvalid
		status.Details = &metav1.StatusDetails{
			Group: c.write.Object.APIGroup, Kind: c.write.Object.Kind, Name: c.write.Object.Name,
			Causes: []metav1.StatusCause{{
				Type: metav1.CauseTypeForbidden, Field: "glassgate", Message: strings.Join(slices.Concat(denial.What, denial.InEditor), "\n"),
			}},
		}
	}
	return response
}

// asWarnings gives each line a warning of its own: one with a line break would be dropped.
func asWarnings(prefix string, denial *decide.Denial) []string {
	lines := slices.Concat(denial.What, denial.WayOut)
	lines[0] = prefix + lines[0]
	return lines
}

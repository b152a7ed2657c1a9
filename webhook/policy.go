package webhook

import (
	"context"
	"fmt"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/rego"
	"github.com/glassgate/glassgate/internal/rego/inputs"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/webhook/internal/decide"
	"github.com/glassgate/glassgate/webhook/internal/review"
)

const (
	policyPackage = inputs.EmergencyPackage
	policyTimeout = time.Second
)

// operationOpen is the policy's operation for opening an emergency with no other change.
const operationOpen = "Open"

// policy is the operator's limit on emergencies. A nil one allows them all.
type policy struct {
	rego *rego.Policy
}

func loadPolicy(dir string) (*policy, error) {
	if dir == "" {
		return nil, nil
	}
	loaded, err := rego.Load(rego.Options{Paths: []string{dir}, InputSchema: inputs.Emergency, Timeout: policyTimeout})
	if err != nil {
		return nil, fmt.Errorf("loading the emergency policy: %w", err)
	}
	if pkg, _ := loaded.Package(policyPackage); pkg.Rules["deny"] == "" {
		return nil, fmt.Errorf("loading the emergency policy: %s has no rule deny in package %s", dir, policyPackage)
	}
	return &policy{loaded}, nil
}

// check asks about each write, not only the one that opens an emergency: one on
// a namespace could otherwise reach the kinds that are off limits.
func (p *policy) check(ctx context.Context, under *v1alpha1.Emergency, write *decide.Write, fields []v1alpha1.FieldChange) (*decide.Denial, error) {
	if p == nil {
		return nil, nil
	}
	input, err := rego.NewInput(policyInput(under, write, fields))
	if err != nil {
		return nil, err
	}
	result, err := p.rego.Eval(ctx, policyPackage, "deny", input)
	if err != nil {
		return nil, fmt.Errorf("the emergency policy failed: %w", err)
	}
	objections, isSet := result.([]any)
	if result != nil && !isSet {
		return nil, fmt.Errorf("the emergency policy failed: %s.deny is not a set", policyPackage)
	}
	if len(objections) == 0 {
		return nil, nil
	}
	denial := &decide.Denial{
		What:     []string{text.Line(fmt.Sprintf("this cluster's policy does not allow that emergency on %s:", write.Object))},
		InEditor: []string{"Change " + v1alpha1.AnnotationEmergency + " or your edit, and save again."},
	}
	for _, objection := range objections {
		denial.What = append(denial.What, "  "+text.Line(objectionText(objection)))
	}
	return denial, nil
}

func objectionText(objection any) string {
	if fields, ok := objection.(map[string]any); ok && fields["msg"] != nil {
		objection = fields["msg"]
	}
	if text, ok := objection.(string); ok {
		return text
	}
	return string(field.Encode(objection).Raw)
}

// policyInput has every key, even when it is empty: in Rego a missing one silently switches a rule off.
func policyInput(under *v1alpha1.Emergency, write *decide.Write, fields []v1alpha1.FieldChange) map[string]any {
	operation, person, object := string(write.Operation), write.Person, write.Object
	if write.Harmless(fields) {
		operation = operationOpen
	}
	if person.Extra == nil {
		person.Extra = map[string][]string{}
	}
	return map[string]any{
		"reason":      under.Spec.Reason,
		"placeholder": v1alpha1.IsPlaceholder(under.Spec.Reason),
		"operation":   operation,
		"fields":      append([]v1alpha1.FieldChange{}, fields...),
		"person":      map[string]any{"name": person.Name, "uid": person.UID, "groups": append([]string{}, person.Groups...), "extra": person.Extra},
		"object":      map[string]any{"apiGroup": object.APIGroup, "kind": object.Kind, "namespace": decide.Home(object, ""), "name": object.Name},
	}
}

// admitEmergency is for an emergency that the webhook does not store itself. The
// policy applies to one that a person creates, as the plugin does, or that the CRD guard creates in their name.
func (w *webhook) admitEmergency(ctx context.Context, request *review.Request) admissionv1.AdmissionResponse {
	var emergency v1alpha1.Emergency
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(request.Object, &emergency); err != nil {
		return forbid(text.Line("this is not an Emergency: " + err.Error()))
	}
	person, byGuard := request.User, request.User.Name == "system:serviceaccount:"+w.namespace+":glassgate-guard"
	if byGuard {
		person = emergency.Spec.Person
	}
	c := &call{webhook: w, request: request, mode: enforce, write: &decide.Write{
		Time: w.now(), Person: person, Object: emergency.Spec.Object, Operation: v1alpha1.OperationUpdate,
	}}
	if byGuard || w.settings.Identities.IsPerson(person) {
		// An error does not refuse it: the policy is asked again about each write.
		c.verdict.Denial, _ = w.policy.check(ctx, &emergency, c.write, nil)
	}
	if c.verdict.Denial != nil {
		return c.answer()
	}
	if !request.DryRun {
		w.leases.Expect(ctx, &emergency)
	}
	return allow()
}

package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// RecreateGrace is how long someone who deleted an object in an emergency may
// create it again, even though the emergency has ended. kubectl replace --force
// would otherwise destroy the object.
const RecreateGrace = 15 * time.Minute

// Permit returns the emergency that permits the write at a time, or nil. Of
// several, it is the one on the object itself, and then the one that ends last.
func (w *Write) Permit(emergencies []v1alpha1.Emergency, at time.Time) *v1alpha1.Emergency {
	var best *v1alpha1.Emergency
	for i := range emergencies {
		emergency := &emergencies[i]
		if w.permittedBy(emergency, at) && (best == nil || w.prefers(emergency, best)) {
			best = emergency
		}
	}
	return best
}

func (w *Write) permittedBy(emergency *v1alpha1.Emergency, at time.Time) bool {
	// Whoever is behind Argo CD's server could be anyone who has an emergency.
	isTheirs := w.ViaArgoCD || emergency.Spec.Person.Is(w.Person)
	return isTheirs && emergency.Covers(w.Object) && emergency.IsOpen(at)
}

func (w *Write) prefers(a, b *v1alpha1.Emergency) bool {
	if whole := IsNamespace(a.Spec.Object); whole != IsNamespace(b.Spec.Object) {
		return !whole
	}
	if !a.End().Equal(b.End()) {
		return a.End().After(b.End())
	}
	// Times are whole seconds. Within one, the annotation tells which came last.
	reason, _ := Metadata(w.Current().Object, "annotations", v1alpha1.AnnotationEmergency)
	return a.Spec.Reason == strings.TrimSpace(reason)
}

// Reason returns the emergency annotation, if the write adds or changes it.
func (w *Write) Reason() (reason string, given bool) {
	reason, given = Metadata(w.After, "annotations", v1alpha1.AnnotationEmergency)
	if old, had := Metadata(w.Before, "annotations", v1alpha1.AnnotationEmergency); had && old == reason {
		return "", false
	}
	return strings.TrimSpace(reason), given
}

// CheckReason says why a reason will not do, or is empty if it will.
func CheckReason(reason string) string {
	visible := func(c rune) bool { return unicode.IsGraphic(c) && !unicode.IsSpace(c) }
	if !strings.ContainsFunc(reason, visible) {
		return "the reason is blank"
	}
	if length := utf8.RuneCountInString(reason); length > v1alpha1.MaxReasonLength {
		return fmt.Sprintf("the reason has %d characters, and the limit is %d", length, v1alpha1.MaxReasonLength)
	}
	return ""
}

// usedOn returns the emergency that a reason has opened on an object, or nil.
func usedOn(object v1alpha1.ObjectReference, reason string, emergencies []v1alpha1.Emergency) *v1alpha1.Emergency {
	if len(emergencies) == 0 {
		return nil
	}
	return named(object.EmergencyName(reason), emergencies)
}

func named(name string, emergencies []v1alpha1.Emergency) *v1alpha1.Emergency {
	if i := slices.IndexFunc(emergencies, func(e v1alpha1.Emergency) bool { return e.Name == name }); i >= 0 {
		return &emergencies[i]
	}
	return nil
}

// Recreates tells whether the write creates what the same person has just
// deleted. history is the object's changes, oldest first.
func (w *Write) Recreates(history []v1alpha1.EmergencyChange) bool {
	for _, change := range slices.Backward(history) {
		// An attempt to create it can fail while the old object is still going.
		if change.Status.Outcome == v1alpha1.OutcomeNotStored || change.Spec.Operation == v1alpha1.OperationCreate {
			continue
		}
		return change.Spec.Operation == v1alpha1.OperationDelete &&
			change.Spec.Person.Is(w.Person) && w.Time.Sub(change.Spec.Time.Time) < RecreateGrace
	}
	return false
}

package decide

import (
	"slices"
	"strings"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

const annotateManager = "kubectl-annotate"

// typedWith are the commands in which a person types an annotation. Others can bring
// back one that was left behind, as rollout undo does, and apply of a saved copy.
var typedWith = []string{annotateManager, "kubectl-edit", "kubectl-patch"}

// RepeatedReason returns the annotation that kubectl annotate has set to what it
// was, as for a colleague who pastes the same command. Such a write changes nothing.
func (w *Write) RepeatedReason() (reason string, repeated bool) {
	if w.FieldManager != annotateManager {
		return "", false
	}
	reason, present := Metadata(w.After, "annotations", v1alpha1.AnnotationEmergency)
	return strings.TrimSpace(reason), present && len(field.Diff(w.Before, w.After)) == 0
}

// Join returns the emergency with which the person joins a colleague's incident, or nil.
//
//	ann opens "INC-7" on a Deployment   the first emergency
//	bob annotates it with "INC-7"       joins, while a colleague's is open
//	bob does so again after closing     nothing: he has had his turn
//	cy does so after all have ended     nothing: the annotation is left behind
func (w *Write) Join(home, reason string, emergencies []v1alpha1.Emergency) *v1alpha1.Emergency {
	if !slices.Contains(typedWith, w.FieldManager) || !w.mayJoin(w.Object, reason, emergencies) {
		return nil
	}
	emergency := v1alpha1.NewEmergency(home, w.Person, w.Object, reason, w.Time, w.Length)
	if usedOn(w.Object, reason, emergencies) != nil {
		emergency.Name = w.Object.TurnName(reason, w.Person, 1)
	}
	return emergency
}

func (w *Write) mayJoin(object v1alpha1.ObjectReference, reason string, emergencies []v1alpha1.Emergency) bool {
	isGoingOn := slices.ContainsFunc(emergencies, func(e v1alpha1.Emergency) bool {
		return e.Spec.Reason == reason && e.IsOpen(w.Time) && !e.Spec.Person.Is(w.Person)
	})
	if !isGoingOn || v1alpha1.IsPlaceholder(reason) {
		return false
	}
	first := usedOn(object, reason, emergencies)
	wasFirst := first != nil && first.Spec.Person.Is(w.Person)
	return !wasFirst && named(object.TurnName(reason, w.Person, 1), emergencies) == nil
}

// Evidence names the emergencies that a verdict would rest on, given those that are known so far.
func (w *Write) Evidence(emergencies []v1alpha1.Emergency) (names []string) {
	reason, given := w.Reason()
	if !given {
		reason, given = w.RepeatedReason()
	}
	if given {
		names = append(names, w.Object.EmergencyName(reason))
	}
	if given && usedOn(w.Object, reason, emergencies) != nil {
		names = append(names, w.Object.TurnName(reason, w.Person, 1))
	}
	if permit := w.Permit(emergencies, w.Time); permit != nil {
		names = append(names, permit.Name)
	}
	return names
}

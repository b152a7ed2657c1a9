package decide

import (
	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/incident"
)

// offeredReason is one that would open an emergency on an object. It is that of the
// incident at hand, if there is one, and is numbered only where that would open nothing.
func (w *Write) offeredReason(object v1alpha1.ObjectReference, emergencies []v1alpha1.Emergency) string {
	reason := v1alpha1.PlaceholderReason
	if given, isGiven := w.Reason(); isGiven && CheckReason(given) == "" {
		reason = given
	} else if latest := w.latestIncident(emergencies); latest != nil {
		reason = latest.Spec.Reason
	}
	present, _ := Metadata(w.Before, "annotations", v1alpha1.AnnotationEmergency)
	isUsed := func(reason string) bool {
		wasOpened := w.WasOpened != nil && w.WasOpened(object.EmergencyName(reason))
		return reason == present || wasOpened || usedOn(object, reason, emergencies) != nil
	}
	if w.mayJoin(object, reason, emergencies) || !isUsed(reason) {
		return reason
	}
	return incident.FreshReason(reason, isUsed)
}

// latestIncident is the last recent emergency that covers the object. One on another object may be about something else.
func (w *Write) latestIncident(emergencies []v1alpha1.Emergency) (latest *v1alpha1.Emergency) {
	for i := range emergencies {
		emergency := &emergencies[i]
		isHere := emergency.Covers(w.Object) && w.Time.Sub(emergency.End()) < incident.Lull
		if isHere && (latest == nil || emergency.End().After(latest.End())) {
			latest = emergency
		}
	}
	return latest
}

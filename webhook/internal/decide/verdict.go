package decide

import (
	"github.com/glassgate/glassgate/api/v1alpha1"
)

// Verdict is what a write gets: an emergency to be made under, or a denial.
type Verdict struct {
	// Under permits the write. It is nil for a denial.
	Under *v1alpha1.Emergency
	// Opens tells that Under is new, and must be stored.
	Opens bool
	// Denial is set if Under is not.
	Denial *Denial
}

// Judge decides a write that is not harmless, or that gives a reason.
// emergencies are the recent ones in the namespace home, and any that the reason has opened.
func (w *Write) Judge(home string, emergencies []v1alpha1.Emergency) Verdict {
	why := ""
	if reason, given := w.Reason(); given {
		if problem := CheckReason(reason); problem != "" {
			return Verdict{Denial: w.deny(v1alpha1.AnnotationEmergency+" opens no emergency: "+problem+".", emergencies)}
		}
		used := usedOn(w.Object, reason, emergencies)
		if used == nil {
			return Verdict{Under: v1alpha1.NewEmergency(home, w.Person, w.Object, reason, w.Time, w.Length), Opens: true}
		}
		if joining := w.Join(home, reason, emergencies); joining != nil {
			return Verdict{Under: joining, Opens: true}
		}
		why = reasonUsed(used)
	}
	if emergency := w.Permit(emergencies, w.Time); emergency != nil {
		return Verdict{Under: emergency}
	}
	if why == "" {
		why = w.whyNotPermitted(emergencies)
	}
	return Verdict{Denial: w.deny(why, emergencies)}
}

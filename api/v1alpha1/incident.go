package v1alpha1

import (
	"regexp"
	"strconv"
)

// PlaceholderReason stands in a denial's command for the reason that a person should give.
const PlaceholderReason = "INC-123 why"

// A denial numbers the placeholder where it has been used before.
var placeholder = regexp.MustCompile(`^` + regexp.QuoteMeta(PlaceholderReason) + `( \(\d+\))?$`)

// IsPlaceholder tells a reason that was pasted from a denial as it stood.
func IsPlaceholder(reason string) bool { return placeholder.MatchString(reason) }

// Incident identifies what emergencies are part of: all that share a reason are
// one. Strangers share the placeholder, so each emergency with that stands alone.
type Incident struct {
	// Reason is the one that the emergencies share.
	Reason string
	// Emergency is the name of the only one, and is set only for the placeholder.
	Emergency string
}

func incidentOf(reason, emergency string) Incident {
	if IsPlaceholder(reason) {
		return Incident{reason, emergency}
	}
	return Incident{Reason: reason}
}

// Incident is the one that the emergency is part of.
func (e *Emergency) Incident() Incident { return incidentOf(e.Spec.Reason, e.Name) }

// Incident is the one that the change was made in.
func (c *EmergencyChange) Incident() Incident { return incidentOf(c.Spec.Reason, c.Spec.Emergency) }

// Incident is that of the debt's first change. A later reason does not move it to another.
func (d *Debt) Incident() Incident {
	return incidentOf(first(d.Status.Reasons), first(d.Status.Emergencies))
}

func first(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}

// TurnName names a further emergency with a reason whose EmergencyName is taken: that of
// a colleague who joins, or an extension. Each person's turns are counted from 1.
func (r ObjectReference) TurnName(reason string, person Person, turn int) string {
	return r.EmergencyName(reason) + "-" + digest(person.Pattern())[:8] + "-" + strconv.Itoa(turn)
}

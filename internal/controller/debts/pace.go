package debts

import (
	"time"

	"github.com/glassgate/glassgate/internal/controller/settle"
)

// pace says how often to look at something when nothing has called for a look.
// Few things are looked at often. With many, the rate of all looks stays the same, up to a limit.
type pace struct{ each, longest time.Duration }

var (
	// A debt is also looked at when its records, its object or its Application change.
	debtPace        = pace{each: 2 * time.Second, longest: 10 * time.Minute}
	applicationPace = pace{each: time.Second, longest: 2 * time.Minute}
)

// gap also grows with the time for which the thing has stayed as it is.
func (p pace) gap(count int, quiet time.Duration) time.Duration {
	return min(max(settle.LookEvery, time.Duration(count)*p.each, quiet/20), p.longest)
}

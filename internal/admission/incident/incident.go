// Package incident has what the webhook and the plugin both say of reasons, so that they agree.
package incident

import (
	"fmt"
	"regexp"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/text"
)

// Lull is how long after it has run out an emergency can be extended, and a denial brings it up.
const Lull = 4 * time.Hour

// PlaceholderWarning is for someone who has opened an emergency with a denial's own words.
const PlaceholderWarning = "That reason is the placeholder from the denial. It works, but joins no incident, and is marked in the report. Next time, say what is wrong."

var numbered = regexp.MustCompile(` \(\d+\)$`)

// FreshReason numbers a reason until it is one that is not used: "INC-7", "INC-7 (2)", "INC-7 (3)".
func FreshReason(reason string, isUsed func(string) bool) string {
	base := text.Shorten(numbered.ReplaceAllString(reason, ""), v1alpha1.MaxReasonLength-16)
	reason = base
	for n := 2; isUsed(reason); n++ {
		reason = fmt.Sprintf("%s (%d)", base, n)
	}
	return reason
}

package settle

import (
	"fmt"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// Located names an object for someone who is not looking at its namespace.
func Located(ref v1alpha1.ObjectReference) string {
	if ref.Namespace == "" {
		return ref.String()
	}
	return ref.String() + " in namespace " + ref.Namespace
}

// SettlementText says how a debt ended, by whom and at which commit.
func SettlementText(settlement v1alpha1.Settlement) string {
	text := string(settlement.Resolution)
	if settlement.By != "" {
		text += " by " + settlement.By
	}
	if settlement.Commit != "" {
		text += " at commit " + settlement.Commit
	}
	if settlement.Note != "" {
		text += fmt.Sprintf(", %q", settlement.Note)
	}
	return text
}

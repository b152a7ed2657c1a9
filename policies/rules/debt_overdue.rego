# METADATA
# title: An emergency change is overdue
# description: |
#   The Application has a debt that is past its deadline, and this sync does not pay it. A sync pays
#   a debt if its manifests have, for every owed field, the emergency's value or a newer one. A
#   Secret's values cannot be compared, so its debt ends only with a discard.
package glassgate.rules.debt_overdue

import data.glassgate.wording.debts

deny contains finding if {
	some debt in input.debts
	not debt.paid
	debt.overdue
	finding := {
		"object": debt.object,
		"msg": concat("\n", array.concat(debts.story(debt), [sprintf("It was due at %s.", [debt.deadline])])),
		"fix": debts.fix(debt),
	}
}

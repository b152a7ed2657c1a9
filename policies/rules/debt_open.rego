# METADATA
# title: An emergency change is not in Git yet
# description: |
#   The Application has a debt that this sync does not pay, and that is not overdue yet. The rule also
#   warns where the hook may not read debts.
package glassgate.rules.debt_open

import data.glassgate.wording.debts

warn contains finding if {
	some debt in input.debts
	not debt.paid
	not debt.overdue
	finding := {
		"object": debt.object,
		"msg": concat("\n", array.concat(debts.story(debt), _deadline(debt))),
		"fix": debts.fix(debt),
	}
}

warn contains finding if {
	some namespace in input.sync.debtsUnreadable
	finding := {
		"object": sprintf("Namespace/%s", [namespace]),
		"msg": "The gate may not read the debts here, so an overdue one would not stop this sync.",
		"fix": "Add it to `namespaces` in the hook's setup chart, or grant `list` on debts.glassgate.dev in it.",
	}
}

_deadline(debt) := [] if {
	debt.deadline == ""
} else := [sprintf("After %s, only a sync that pays this debt will pass.", [debt.deadline])]

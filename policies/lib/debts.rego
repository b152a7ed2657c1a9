# METADATA
# title: Wording about debts
# description: What debt-open and debt-overdue both say. Not a stable interface.
package glassgate.wording.debts

import data.glassgate.lib

# METADATA
# description: Lines that say who did what and why, and what Git lacks.
story(debt) := [
	sprintf("%s %s this in an emergency: %s", [_people(debt), _verb(debt), concat("; ", debt.reasons)]),
	_missing(debt),
]

# METADATA
# description: How to end a debt.
fix(debt) := concat("\n", ["Store the values where the Secret comes from, then say so:", _discard(debt, "WHERE")]) if {
	[debt.object.group, debt.object.kind, debt.operation] == ["", "Secret", "Update"]
} else := concat("\n", [_pay(debt), "Or give the change up, and let Git undo it:", _discard(debt, "WHY")])

_people(debt) := "Someone" if {
	debt.people == []
} else := concat(", ", debt.people)

_verb(debt) := object.get({"Create": "created", "Delete": "deleted"}, debt.operation, "changed")

_missing(debt) := "This sync still declares it." if {
	debt.operation == "Delete"
} else := "This sync does not have that change." if {
	debt.unpaid == []
} else := sprintf("This sync lacks:\n%s", [lib.lines(debt.unpaid)])

_pay(debt) := sprintf("Merge %s", [debt.pullRequest]) if {
	debt.pullRequest != ""
} else := concat("\n", [
	"Put the change into Git. In a checkout:",
	sprintf("  kubectl glassgate write-back %s --source DIR", [debt.arguments]),
])

_discard(debt, reason) := sprintf("  kubectl glassgate discard %s --reason %s", [debt.arguments, reason])

package glassgate.rules.debt_open_test

import data.glassgate.rules.debt_open

_debt := {
	"object": {"group": "", "kind": "ConfigMap", "namespace": "shop", "name": "flags"},
	"arguments": "-n shop configmap/flags",
	"operation": "Create",
	"people": ["ana", "bo"],
	"reasons": ["INC-1", "INC-2"],
	"deadline": "2026-01-02T00:00:00Z",
	"overdue": false,
	"pullRequest": "",
	"paid": false,
	"unpaid": [],
}

_input(debt, changes) := {"debts": [object.union(debt, changes)]}

test_an_open_debt_warns if {
	some finding in debt_open.warn with input as _input(_debt, {})
	startswith(finding.msg, "ana, bo created this in an emergency: INC-1; INC-2\n")
	contains(finding.msg, "After 2026-01-02T00:00:00Z")
}

test_a_debt_with_no_status_warns if {
	blank := {"operation": "", "people": [], "reasons": [], "deadline": ""}
	count(debt_open.warn) == 1 with input as _input(_debt, blank)
}

test_a_paid_debt_is_quiet if {
	debt_open.warn == set() with input as _input(_debt, {"paid": true})
}

test_an_overdue_debt_is_left_to_its_rule if {
	debt_open.warn == set() with input as _input(_debt, {"overdue": true})
}

test_unreadable_debts_warn if {
	some finding in debt_open.warn with input as {"debts": [], "sync": {"debtsUnreadable": ["pay"]}}
	finding.object == "Namespace/pay"
}
